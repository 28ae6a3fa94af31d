-- Each batch is locked and stored. A row that has changed meanwhile is tested again.
DELETE FROM notes WHERE issue_id = 3;
-- becomes
INSERT INTO cow_overlay.notes$OID_set AS notes (id, issue_id, cow$delete) SELECT cow$proposed.id, cow$proposed.issue_id, true
  FROM (SELECT CASE WHEN cow$taken IS NULL THEN cow$old ELSE ARRAY(SELECT ROW(notes.*)::cow_overlay.notes$OID_rows
      FROM pg_catalog.unnest(COALESCE(cow$taken, cow$old)) AS notes
      WHERE CASE WHEN notes.cow$moved THEN issue_id = 3 ELSE true END) END AS cow$old
    FROM (SELECT pg_catalog.array_agg(cow$old) AS cow$old
      FROM (SELECT *, cow.batch(cow$number) AS cow$batch
        FROM (SELECT *, pg_catalog.sum(pg_catalog.pg_column_size(cow$old) + 256) OVER (ROWS UNBOUNDED PRECEDING) AS cow$number
          FROM (SELECT ROW(notes.*)::cow_overlay.notes$OID_rows AS cow$old
            FROM cow_overlay.notes$OID_many AS notes
            WHERE issue_id = 3 OFFSET 0) AS cow$batch) AS cow$batch ORDER BY cow$batch, cow$number) AS cow$batch GROUP BY cow$batch ORDER BY cow$batch) AS cow$batch, cow_overlay.notes$OID_take_set(cow$old, 'update') AS cow$taken OFFSET 0) AS cow$batch, pg_catalog.unnest(CASE WHEN cow_overlay.notes$OID_write_set('DELETE', cow$old, NULL, NULL, pg_catalog.pg_trigger_depth() + 1) > 0 THEN cow$old END) AS cow$proposed;

-- An UPDATE passes its values through the view first, which coerces them.
UPDATE issues SET points = points + 1 WHERE points < 9;
-- becomes
WITH cow$proposed (cow$old, cow$new) AS (INSERT INTO cow_overlay.issues$OID_set (id, title, points, cow$row) SELECT issues.id, issues.title, points + 1, ROW(issues.*)::cow_overlay.issues$OID_rows
    FROM (SELECT pg_catalog.array_agg(cow$old) AS cow$old
      FROM (SELECT *, cow.batch(cow$number) AS cow$batch
        FROM (SELECT *, pg_catalog.sum(pg_catalog.pg_column_size(cow$old) + 256) OVER (ROWS UNBOUNDED PRECEDING) AS cow$number
          FROM (SELECT ROW(issues.*)::cow_overlay.issues$OID_rows AS cow$old
            FROM cow_overlay.issues$OID_many AS issues
            WHERE points < 9 OFFSET 0) AS cow$batch) AS cow$batch ORDER BY cow$batch, cow$number) AS cow$batch GROUP BY cow$batch ORDER BY cow$batch) AS cow$batch, cow_overlay.issues$OID_take_set(cow$old, 'no key update') AS cow$taken, pg_catalog.unnest(COALESCE(cow$taken, cow$old)) AS issues
    WHERE CASE WHEN issues.cow$moved THEN points < 9 ELSE true END
    RETURNING cow$row, ROW(id, title, points)::cow_overlay.issues$OID_proposals) INSERT INTO cow_overlay.issues$OID_set AS issues (id, title, points, cow$update) SELECT cow$proposed.id, cow$proposed.title, cow$proposed.points, ARRAY['points']::text[]
  FROM (SELECT pg_catalog.array_agg(cow$old) AS cow$old, pg_catalog.array_agg(cow$new) AS cow$new
    FROM (SELECT *, cow.batch(cow$number) AS cow$batch
      FROM (SELECT *, pg_catalog.sum(pg_catalog.pg_column_size(cow$old) + pg_catalog.pg_column_size(cow$new) + 256) OVER (ROWS UNBOUNDED PRECEDING) AS cow$number
        FROM (SELECT cow$old AS cow$old, cow$new AS cow$new
          FROM cow$proposed OFFSET 0) AS cow$batch) AS cow$batch ORDER BY cow$batch, cow$number) AS cow$batch GROUP BY cow$batch ORDER BY cow$batch) AS cow$batch, pg_catalog.unnest(CASE WHEN cow_overlay.issues$OID_write_set('UPDATE', cow$old, cow$new, ARRAY['points']::text[], pg_catalog.pg_trigger_depth() + 1) > 0 THEN cow$new END) AS cow$proposed;

-- So does an INSERT, for its defaults too.
INSERT INTO notes (issue_id) SELECT id FROM issues RETURNING id;
-- becomes
WITH cow$proposed (cow$new) AS (INSERT INTO cow_overlay.notes$OID_proposals AS cow$new (issue_id) SELECT id
    FROM cow_overlay.issues$OID AS issues
    RETURNING cow$new) INSERT INTO cow_overlay.notes$OID_set AS notes (id, issue_id, cow$insert) SELECT cow$proposed.id, cow$proposed.issue_id, true
  FROM ((SELECT ARRAY[cow$new] AS cow$new
      FROM cow$proposed LIMIT 32)
    UNION ALL (SELECT pg_catalog.array_agg(cow$new) AS cow$new
      FROM (SELECT *, cow.batch(cow$number) AS cow$batch
        FROM (SELECT *, pg_catalog.sum(pg_catalog.pg_column_size(cow$new) + 256) OVER (ROWS UNBOUNDED PRECEDING) AS cow$number
          FROM (SELECT cow$new AS cow$new
            FROM (SELECT *
              FROM cow$proposed OFFSET 32) AS cow$proposed OFFSET 0) AS cow$batch) AS cow$batch ORDER BY cow$batch, cow$number) AS cow$batch GROUP BY cow$batch ORDER BY cow$batch)) AS cow$batch, pg_catalog.unnest(CASE WHEN cow_overlay.notes$OID_write_set('INSERT', NULL, cow$new, NULL, pg_catalog.pg_trigger_depth() + 1) > 0 THEN cow$new END) AS cow$proposed
  RETURNING  id;
