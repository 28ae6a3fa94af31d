CREATE TABLE slugs (id serial PRIMARY KEY, name text, kind varchar(9), live boolean, hits int DEFAULT 0, "Order" int);
CREATE UNIQUE INDEX ON slugs (name) WHERE live = true;
CREATE UNIQUE INDEX ON slugs (coalesce("Order", 0)) WHERE kind = 'top';
INSERT INTO slugs (name, kind, live) VALUES ('a', 'top', true), ('a', 'low', false), ('it''s', 'low', true);
CREATE TABLE visits (id serial PRIMARY KEY, slug_id int REFERENCES slugs);
INSERT INTO visits (slug_id) VALUES (1), (1), (3);
CREATE FUNCTION pick(shown text, tested text, wanted text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
  RETURN QUERY EXECUTE format('SELECT s.%I::text FROM slugs s WHERE %I = %L AND ''a'' LIKE ''%%'' ORDER BY %1$I', shown, tested, wanted);
END $$;
CREATE FUNCTION page(sort text, size int, part text) RETURNS SETOF int LANGUAGE plpgsql AS $$
DECLARE
  statement text := 'SELECT id FROM slugs WHERE name LIKE ''%' || part || '%'' ORDER BY ' || sort || ' DESC, id LIMIT ' || size;
BEGIN
  RETURN QUERY EXECUTE statement;
END $$;
CREATE FUNCTION put(field text, content text, wanted int) RETURNS int LANGUAGE plpgsql AS $$
DECLARE changed int;
BEGIN
  EXECUTE 'UPDATE slugs SET ' || quote_ident(field) || ' = ' || quote_nullable(content) || ' WHERE id >= $1' USING wanted;
  GET DIAGNOSTICS changed = ROW_COUNT;
  RETURN changed;
END $$;
CREATE FUNCTION bump(field text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE result int;
BEGIN
  EXECUTE format('UPDATE %I SET %I = coalesce(%2$I, 0) + 1 WHERE id = %s RETURNING %2$I', 'slugs', field, 1 + 1) INTO result;
  EXECUTE 'DELETE FROM visits WHERE id = 1';
  RETURN result;
END $$;

-- case: dynamic SQL that reads fixed tables
UPDATE slugs SET hits = 4 WHERE id > 1;
SELECT pick('hits', 'name', 'it''s'), pick('Order', 'id', '2'), pick('name', 'hits', '4');
SELECT pick('name', 'name', E'back\\slash'), pick('name', 'name', NULL);
SELECT array_agg(page) FROM page('hits', 2, 'a');

-- case: dynamic SQL that writes fixed tables
SELECT put('name', E'100% \\ ''sure''', 3), put('kind', NULL, 2), put('Order', '5', 1);
SELECT bump('hits'), bump('Order');
-- error: 23505
SELECT put('name', 'a', 3);

-- case: parameters in a conflict target
-- params: [true]
INSERT INTO slugs (name, live) VALUES ('a', true) ON CONFLICT (name) WHERE live = $1 DO UPDATE SET hits = 1 RETURNING id, hits;
-- params: ["top", 0]
INSERT INTO slugs (kind) VALUES ('top') ON CONFLICT (coalesce("Order", $2)) WHERE kind = $1 DO UPDATE SET hits = 2 RETURNING id;
-- params: [false]
-- error: 42P10
INSERT INTO slugs (name, live) VALUES ('a', true) ON CONFLICT (name) WHERE live = $1 DO NOTHING;

-- case: a lock on a join with a locked subquery
UPDATE slugs SET hits = 5 WHERE id = 1;
SELECT s.hits, v.id FROM (SELECT id, hits FROM slugs ORDER BY id LIMIT 1 FOR UPDATE) s JOIN visits v ON v.slug_id = s.id ORDER BY v.id FOR UPDATE;
SELECT s.hits, v.id FROM (SELECT * FROM slugs ORDER BY id LIMIT 2 FOR SHARE OF slugs) s LEFT JOIN visits v ON v.slug_id = s.id ORDER BY 2 FOR UPDATE OF s LIMIT 9;
-- error: 0A000
SELECT FROM visits LEFT JOIN (SELECT id FROM slugs FOR UPDATE) s USING (id) FOR UPDATE;
