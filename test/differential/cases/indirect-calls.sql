CREATE TABLE seats (id int PRIMARY KEY);
INSERT INTO seats VALUES (1), (2), (3);
CREATE FUNCTION seated() RETURNS int LANGUAGE sql STABLE AS 'SELECT count(*)::int FROM public.seats';
CREATE FUNCTION a_headcount(guests int DEFAULT seated(), hosts int[] DEFAULT ARRAY[1, seated()]) RETURNS int
LANGUAGE sql AS 'SELECT guests * 10 + hosts[2]';
CREATE FUNCTION plus_seated(n int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN n + public.seated(); END';
CREATE TABLE bills (n int, guests int DEFAULT a_headcount(), total int GENERATED ALWAYS AS (plus_seated(n)) STORED);
CREATE FUNCTION marked() RETURNS int[] LANGUAGE plpgsql AS $$
DECLARE marks int[];
BEGIN
  marks[seated()] := 1;
  marks[(SELECT min(id) + 1 FROM seats)] = 2;
  RETURN marks;
END $$;
CREATE FUNCTION fetched() RETURNS int LANGUAGE plpgsql AS $$
DECLARE numbers SCROLL CURSOR FOR SELECT generate_series(1, 20); n int;
BEGIN
  OPEN numbers;
  FETCH ABSOLUTE seated() FROM numbers INTO n;
  MOVE FORWARD seated() IN numbers;
  MOVE (SELECT count(*) FROM seats) FROM numbers;
  FETCH NEXT FROM numbers INTO n;
  RETURN n;
END $$;
CREATE FUNCTION shadowed() RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
  CREATE TEMP TABLE seats ();
  DROP TABLE seats;
  RETURN (SELECT count(*) FROM seats);
END $$;
-- case: a parameter's default
DELETE FROM seats WHERE id = 1;
SELECT a_headcount(), a_headcount(7);
CREATE FUNCTION pg_temp.echo(n int DEFAULT seated()) RETURNS int LANGUAGE sql AS 'SELECT n';
SELECT pg_temp.echo();
-- case: a column's default and a generated column
DELETE FROM seats WHERE id = 1;
INSERT INTO bills VALUES (100) RETURNING *;
-- case: a subscript that is assigned to, and the distance of a FETCH
DELETE FROM seats WHERE id = 1;
SELECT marked(), fetched();
-- case: a routine that has dropped its temporary table
DELETE FROM seats WHERE id = 1;
SELECT shadowed();
-- case: changes to a temporary table
DELETE FROM seats WHERE id = 1;
CREATE TEMP TABLE scratch AS SELECT 1 AS n;
ALTER TABLE scratch ADD guests int DEFAULT seated(), ALTER n TYPE bigint USING n + seated();
CREATE UNIQUE INDEX ON scratch (guests) WHERE n > plus_seated(0);
INSERT INTO scratch VALUES (3) ON CONFLICT DO NOTHING;
TABLE scratch;
