-- The view's trigger stores the row.
INSERT INTO issues (title) VALUES ('a') RETURNING id;
-- becomes
INSERT INTO cow_overlay.issues$OID AS issues (title) VALUES ('a') 
  RETURNING  id;

-- COPY has a view whose trigger gathers the rows into sets.
COPY issues (title) FROM STDIN;
-- becomes
COPY cow_overlay.issues$OID_copy (title)
  FROM STDIN;
