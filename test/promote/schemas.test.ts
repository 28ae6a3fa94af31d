import { describe, expect, test } from 'vitest';
import { contents, useScene } from './scene.js';

const SCHEMA = `
  CREATE TYPE mood AS ENUM ('low', 'high');
  CREATE TYPE pair AS (a int, b text);
  CREATE DOMAIN positive AS int CHECK (VALUE > 0);
  CREATE TABLE typed (
    id uuid PRIMARY KEY, f float8, n numeric(6, 2), at timestamptz, span interval, bytes bytea, doc json, list text[],
    m mood, p pair, d positive, fixed char(4), bits bit(3), spot point, sorted text COLLATE "C", other text COLLATE "POSIX"
  );
  CREATE TABLE loose (doc json, spot point, n numeric);
  CREATE TABLE padded (fixed char(3), free bpchar);
  CREATE DOMAIN word AS bpchar; CREATE DOMAIN noun AS word; CREATE TABLE nouns (free noun);
  CREATE TABLE "Odd ""name""; --" ("base" int PRIMARY KEY, "a b" text UNIQUE, "place" int, "number" int, "$1" text);
  CREATE TABLE numbered (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text UNIQUE NULLS NOT DISTINCT);
  CREATE TABLE animals (id int PRIMARY KEY, name text);
  CREATE TABLE dogs (PRIMARY KEY (id)) INHERITS (animals);
  CREATE TABLE parts (id int, kind text, code int, animal_id int, PRIMARY KEY (id, kind)) PARTITION BY LIST (kind);
  CREATE TABLE strict_parts PARTITION OF parts (code UNIQUE, animal_id REFERENCES animals) FOR VALUES IN ('strict');
  CREATE TABLE other_parts PARTITION OF parts DEFAULT;
  CREATE TABLE slots (row_number int, seat int, PRIMARY KEY (row_number, seat));
  CREATE TABLE tickets (id bigint PRIMARY KEY, r bigint, s int, FOREIGN KEY (r, s) REFERENCES slots ON DELETE CASCADE);

  CREATE TABLE watched (id int PRIMARY KEY);
  CREATE TABLE log (entry text);
  CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO log VALUES (TG_NAME); RETURN NULL; END $$;
  CREATE TRIGGER always AFTER INSERT ON watched FOR EACH ROW EXECUTE FUNCTION note();
  CREATE TRIGGER replica AFTER INSERT ON watched FOR EACH ROW EXECUTE FUNCTION note();
  CREATE TRIGGER disabled AFTER INSERT ON watched FOR EACH ROW EXECUTE FUNCTION note();
  CREATE CONSTRAINT TRIGGER deferred AFTER INSERT ON watched INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note();
  ALTER TABLE watched ENABLE ALWAYS TRIGGER always, ENABLE REPLICA TRIGGER replica, DISABLE TRIGGER disabled;
  CREATE TRIGGER per_statement AFTER DELETE ON tickets EXECUTE FUNCTION note();
  CREATE TRIGGER per_partition AFTER UPDATE ON parts FOR EACH ROW EXECUTE FUNCTION note();`;

const SEED = `
  INSERT INTO loose VALUES ('{"a":  1}', '(1,2)', 1.0), ('{"a":  1}', '(1,2)', 1.00), (NULL, NULL, NULL);
  INSERT INTO padded VALUES ('a', 'x'), ('a', 'x '), ('a', 'x  ');
  INSERT INTO nouns VALUES ('x'), ('x '), ('x  ');
  INSERT INTO numbered OVERRIDING SYSTEM VALUE VALUES (100, 'old');
  INSERT INTO animals VALUES (1, 'cat'); INSERT INTO dogs VALUES (1, 'dog');
  INSERT INTO parts VALUES (1, 'strict', 1, 1), (2, 'other', 2, 9);
  INSERT INTO slots VALUES (1, 1), (1, 2); INSERT INTO tickets VALUES (1, 1, 1)`;

const FIRING_MODES = `SELECT tgname, tgenabled FROM pg_trigger ORDER BY 1, 2`;

describe.each(['superuser', 'owner'])('promoted by the %s', (role) => {
  const scene = useScene(SCHEMA, SEED, role);

  test.each([
    [
      'values of many types, from a client with other settings',
      `SET LOCAL DateStyle = 'SQL, DMY'; SET LOCAL TimeZone = 'Asia/Tokyo'; SET LOCAL IntervalStyle = sql_standard; SET LOCAL extra_float_digits = -3;
       INSERT INTO typed VALUES ('00000000-0000-0000-0000-000000000001', 0.1::float8 + 0.2, 1.5, '2020-02-03 04:05:06.789', '-1 day -2 hours',
         '\\x00ff', '{"a":  "\\u00e9"}', '{NULL,"NULL","a,b"}', 'low', '(,)', 1, 'ab', '101', '(0.1,2)', 'é', '');
       UPDATE typed SET m = 'high', p = '(1,"x y")'`,
    ],
    [
      'rows with no key and no equality',
      `DELETE FROM loose WHERE n::text = '1.00'; UPDATE loose SET n = 3 WHERE n IS NULL`,
    ],
    [
      'trailing blanks',
      `DELETE FROM padded WHERE octet_length(free) = 2; UPDATE padded SET fixed = 'b'; INSERT INTO padded VALUES ('c', 'y ')`,
    ],
    ['trailing blanks in a domain over a domain', 'DELETE FROM nouns WHERE octet_length(free) = 2'],
    ['odd names', `INSERT INTO "Odd ""name""; --" VALUES (1, '''); --', 2, 3, '$2')`],
    [
      'an identity column',
      `INSERT INTO numbered (name) VALUES ('new'); UPDATE numbered SET id = DEFAULT WHERE id = 100`,
    ],
    ['a table that another inherits from', `UPDATE ONLY animals SET name = 'lion'; DELETE FROM dogs`],
    [
      'rows outside a partition that has constraints of its own',
      `INSERT INTO parts VALUES (3, 'other', 1, 9); UPDATE parts SET code = 5 WHERE id = 2`,
    ],
    [
      'a cascade that fires a statement trigger',
      'DELETE FROM slots WHERE seat = 1; INSERT INTO tickets VALUES (2, 1, 2), (3, 7, NULL)',
    ],
    ['triggers in every firing mode', 'INSERT INTO watched VALUES (1), (2)'],
  ])('production equals a plain clone after %s', async (_, sql) => {
    await scene.inSession(sql);
    const modes = (await scene.production.query(FIRING_MODES)).rows;
    await scene.inClone(sql);
    expect(await scene.promote()).toMatchObject({ applied: true, conflicts: [] });
    await scene.expectLikeClone();
    expect((await scene.production.query(FIRING_MODES)).rows).toEqual(modes);
  });

  test.each([
    ['unique', 'UPDATE numbered SET name = NULL', 'INSERT INTO numbered (name) VALUES (NULL)'],
    ['unique', `INSERT INTO parts VALUES (3, 'strict', 7)`, `INSERT INTO parts VALUES (4, 'strict', 7)`],
    ['missing-parent', 'INSERT INTO tickets VALUES (2, 1, 2)', 'DELETE FROM slots WHERE seat = 2'],
    ['missing-parent', 'UPDATE tickets SET s = 2', 'INSERT INTO slots VALUES (2, 1); UPDATE tickets SET r = 2'],
  ])('a conflict (%s) is found in "%s"', async (kind, session, production) => {
    await scene.inSession(session);
    await scene.production.query(production);
    expect(await scene.promote()).toMatchObject({ applied: false, conflicts: [{ kind }] });
  });

  if (role === 'superuser') return;

  test('a policy that binds the owner is an error, and hides no row from the checks', async () => {
    await scene.inSession(`UPDATE ONLY animals SET name = 'lion'`);
    const before = await contents(scene.production);
    await scene.production.query('ALTER TABLE animals ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY');
    await expect(scene.promote()).rejects.toMatchObject({ remedy: expect.stringContaining('BYPASSRLS') });
    await scene.production.query('ALTER TABLE animals DISABLE ROW LEVEL SECURITY');
    expect(await contents(scene.production)).toEqual(before);
  });
});
