CREATE DOMAIN label AS varchar(12) NOT NULL;
CREATE TABLE teams (id int PRIMARY KEY, name label);
INSERT INTO teams SELECT g, 'team ' || g FROM generate_series(1, 60) g;
CREATE TABLE tasks (
  id serial PRIMARY KEY, team_id int NOT NULL REFERENCES teams ON DELETE CASCADE, code text UNIQUE, mail text,
  points int CHECK (points >= 0), due timestamptz DEFAULT '2020-01-01 00:00+00');
CREATE UNIQUE INDEX ON tasks (lower(mail)) WHERE points > 0;
INSERT INTO tasks (team_id, code, mail, points) SELECT 1 + g % 50, 'c' || g, 'm' || g, g FROM generate_series(1, 200) g;
CREATE TABLE pins (task_id int REFERENCES tasks DEFERRABLE, place int, PRIMARY KEY (task_id, place));
INSERT INTO pins VALUES (200, 1);
CREATE TABLE slots (id int PRIMARY KEY, rank int UNIQUE DEFERRABLE, span int4range, EXCLUDE USING gist (span WITH &&));
INSERT INTO slots SELECT g, g, int4range(g, g + 1) FROM generate_series(1, 80) g;
CREATE TABLE notes (id int PRIMARY KEY, body text);
INSERT INTO notes SELECT g, 'n' FROM generate_series(1, 250) g;
CREATE TABLE history (id serial PRIMARY KEY, what text);
CREATE FUNCTION remember() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO history (what) VALUES (concat_ws(' ', TG_OP, OLD, NEW, pg_trigger_depth()));
  RETURN NULL;
END $$;
CREATE TRIGGER remember AFTER INSERT OR UPDATE OF body OR DELETE ON notes FOR EACH ROW EXECUTE FUNCTION remember();
CREATE TABLE tickets (number bigint PRIMARY KEY, body text);
CREATE FUNCTION next_number() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT count(*) + 1 FROM tickets); END $$;
ALTER TABLE tickets ALTER number SET DEFAULT next_number();

-- case: many rows are inserted, updated, deleted and inserted again
SET TimeZone = 'Asia/Tokyo';
INSERT INTO tasks (team_id, code, points) SELECT 1 + g % 7, 'new' || g, g FROM generate_series(1, 100) g RETURNING *;
-- params: [5, 150]
UPDATE tasks t SET points = points + $1, due = due + interval '1 day' WHERE t.id > $2 RETURNING id, points, due;
UPDATE public.tasks SET team_id = (SELECT max(id) FROM teams), mail = upper(mail) WHERE public.tasks.id % 2 = 0;
DELETE FROM tasks WHERE id BETWEEN 100 AND 260 AND id <> 200 RETURNING tasks.*;
INSERT INTO tasks SELECT g, 3, 'c' || g FROM generate_series(100, 199) g;
UPDATE tasks SET code = code || '!';
UPDATE tasks SET id = id + 1000 WHERE id < 90;

-- case: the first bad row of many gives the error
-- error: 23505
INSERT INTO tasks SELECT 1000 + g, 1, CASE g WHEN 70 THEN 'c9' END, NULL, 80 - g FROM generate_series(1, 100) g;
-- error: 23514
INSERT INTO tasks SELECT 1000 + g, 1, CASE g WHEN 70 THEN 'c9' END, NULL, 60 - g FROM generate_series(1, 100) g;
-- error: 23505
INSERT INTO tasks SELECT 1000 + g % 90, 1 FROM generate_series(1, 40) g UNION ALL SELECT 2000 + g % 50, 1 FROM generate_series(1, 60) g;
-- error: 23505
INSERT INTO tasks SELECT 1000 + g, 1, 'x' || least(g, 90) FROM generate_series(1, 100) g;
-- error: 23502
UPDATE tasks SET team_id = nullif(team_id, 40);
-- error: 23503
INSERT INTO tasks SELECT 1000 + g, g FROM generate_series(1, 100) g;
-- error: 23503
UPDATE tasks SET team_id = team_id + 20;
-- error: 23505
UPDATE tasks SET mail = CASE id WHEN 50 THEN 'M51' WHEN 51 THEN 'other' ELSE mail END;
-- error: 22001
UPDATE teams SET name = name || repeat('!', id / 10);
-- error: 23503
DELETE FROM tasks;
-- error: 23P01
INSERT INTO slots SELECT 100 + g, 100 + g, int4range(100 + least(g, 70), 101 + g) FROM generate_series(1, 80) g;

-- case: a short failing statement draws no more from a sequence than it reached
-- error: 23505
INSERT INTO tasks (team_id, code) SELECT 1, 'c' || 203 - g FROM generate_series(1, 9) g;
INSERT INTO tasks (team_id) VALUES (1) RETURNING id;

-- case: deferred constraints and cascades of many rows
UPDATE slots SET rank = rank + 1;
-- error: 23505
UPDATE slots SET rank = least(rank, 70);
BEGIN;
SET CONSTRAINTS ALL DEFERRED;
INSERT INTO pins SELECT 900 + g % 2, g FROM generate_series(1, 100) g;
INSERT INTO tasks (id, team_id) VALUES (900, 1), (901, 1);
COMMIT;
DELETE FROM teams WHERE id > 1;

-- case: AFTER triggers fire for many rows in their order
DELETE FROM notes WHERE id > 10;
INSERT INTO notes SELECT 300 - g, g FROM generate_series(1, 250) g;
UPDATE notes SET id = id;
DELETE FROM history WHERE id > 480;

-- case: a default that reads its table sees the rows before its own
INSERT INTO tickets (body) SELECT 'a' FROM generate_series(1, 100);
INSERT INTO tickets SELECT next_number(), 'b' FROM generate_series(1, 100);

-- case: rows that fill several batches
INSERT INTO tasks (team_id, mail) SELECT 1, repeat(md5(g::text), 1500) FROM generate_series(1, 150) g;
UPDATE tasks SET mail = left(mail, 9) WHERE id > 200;

-- case: a bulk write is rolled back to a savepoint
BEGIN;
UPDATE tasks SET points = 1;
SAVEPOINT s;
DELETE FROM tasks WHERE id < 150;
ROLLBACK TO s;
UPDATE tasks SET points = points + 1;
COMMIT;
