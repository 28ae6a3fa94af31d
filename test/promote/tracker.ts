/** A schema with most of what makes promotion hard. */
export const SCHEMA = `
  CREATE TABLE teams (id int PRIMARY KEY, code text NOT NULL UNIQUE, lead_id int, open_tasks int NOT NULL DEFAULT 0);
  CREATE TABLE people (
    id int PRIMARY KEY,
    team_id int NOT NULL REFERENCES teams ON DELETE CASCADE ON UPDATE CASCADE,
    email text,
    active boolean NOT NULL DEFAULT true,
    mentor_id int REFERENCES people ON DELETE SET NULL ON UPDATE CASCADE
  );
  CREATE UNIQUE INDEX people_email ON people (lower(email)) WHERE active;
  ALTER TABLE teams ADD FOREIGN KEY (lead_id) REFERENCES people DEFERRABLE INITIALLY DEFERRED;
  CREATE TABLE tasks (
    id int PRIMARY KEY,
    team_id int REFERENCES teams ON DELETE CASCADE,
    position int UNIQUE,
    title text,
    low int NOT NULL DEFAULT 0,
    high int NOT NULL DEFAULT 9,
    span int GENERATED ALWAYS AS (high - low) STORED,
    CONSTRAINT in_order CHECK (low <= high)
  );
  CREATE TABLE tags (task_id int REFERENCES tasks ON DELETE CASCADE ON UPDATE CASCADE, tag text);
  CREATE TABLE bookings (id int PRIMARY KEY, during int4range, CONSTRAINT no_overlap EXCLUDE USING gist (during WITH &&));
  CREATE TABLE seats (id int PRIMARY KEY DEFERRABLE, holder text);
  CREATE TABLE events (id int, year int, person_id int REFERENCES people ON DELETE CASCADE ON UPDATE CASCADE, PRIMARY KEY (id, year))
    PARTITION BY RANGE (year);
  CREATE TABLE events_old PARTITION OF events FOR VALUES FROM (MINVALUE) TO (2000);
  CREATE TABLE events_new (person_id int, year int NOT NULL, id int NOT NULL);
  ALTER TABLE events ATTACH PARTITION events_new FOR VALUES FROM (2000) TO (MAXVALUE);
  CREATE TABLE audit (entry text);

  CREATE FUNCTION count_tasks() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN
    UPDATE teams SET open_tasks = open_tasks - 1 WHERE id = OLD.team_id;
    UPDATE teams SET open_tasks = open_tasks + 1 WHERE id = NEW.team_id;
    RETURN NULL;
  END $$;
  CREATE TRIGGER count_tasks AFTER INSERT OR DELETE OR UPDATE OF team_id ON tasks FOR EACH ROW EXECUTE FUNCTION count_tasks();
  CREATE FUNCTION mark_title() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.title := NEW.title || '!'; RETURN NEW; END $$;
  CREATE TRIGGER mark_title BEFORE INSERT ON tasks FOR EACH ROW EXECUTE FUNCTION mark_title();
  CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN
    INSERT INTO audit VALUES (TG_ARGV[0] || ' ' || TG_OP);
    RETURN NULL;
  END $$;
  CREATE TRIGGER note AFTER INSERT OR DELETE ON people FOR EACH ROW EXECUTE FUNCTION note('people');`;

export const SEED = `
  INSERT INTO teams (id, code) VALUES (1, 'red'), (2, 'blue'), (3, 'green');
  INSERT INTO people (id, team_id, email) VALUES (1, 1, 'ann'), (2, 1, 'bob'), (3, 2, 'cy');
  INSERT INTO tasks (id, team_id, position, title) VALUES (1, 1, 1, 'one'), (2, 1, 2, 'two'), (3, 2, 3, 'three');
  INSERT INTO tags VALUES (1, 'bug'), (1, 'bug'), (1, 'bug'), (2, 'chore');
  INSERT INTO bookings VALUES (1, '[1,3)'), (2, '[3,5)');
  INSERT INTO seats VALUES (1, 'ann'), (2, 'bob');
  INSERT INTO events VALUES (1, 1999, 1), (2, 2020, 3)`;
