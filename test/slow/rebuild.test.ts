// Only what a migration changes is read and built again. What results must be what reading and building everything gives.

import { beforeAll, expect, test } from 'vitest';
import { install } from '../../src/overlay/index.js';
import { connect, createDatabase, value } from '../support/database.js';
import { buildEverything } from '../support/overlay.js';

const SCHEMA = `
  DO $$ BEGIN CREATE ROLE rebuilt; EXCEPTION WHEN duplicate_object THEN END $$;
  CREATE TABLE teams (id integer PRIMARY KEY, name text);
  CREATE FUNCTION first_team() RETURNS integer LANGUAGE sql AS 'SELECT min(id) FROM teams';
  CREATE FUNCTION usual_rank() RETURNS integer LANGUAGE sql AS 'SELECT 1';
  CREATE TABLE players (id integer PRIMARY KEY, team integer DEFAULT first_team() REFERENCES teams, rank integer DEFAULT usual_rank());
  CREATE VIEW ranked AS SELECT * FROM players WHERE rank > 0;
  CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE teams SET name = name; RETURN NULL; END'`;

const OVERLAY = `
  WITH schemas AS (SELECT oid FROM pg_namespace WHERE nspname ~ '^cow_'),
  relations AS (SELECT * FROM pg_class WHERE relnamespace IN (TABLE schemas))
  SELECT line FROM (
    SELECT concat_ws(' ', relname, relowner, pg_get_viewdef(oid), pg_get_indexdef(oid),
                     ARRAY(SELECT unnest(coalesce(relacl, acldefault('r', relowner))::text[]) ORDER BY 1))
    FROM relations
    UNION ALL SELECT concat_ws(' ', relname, attname, attacl, pg_get_expr(adbin, adrelid))
    FROM relations JOIN pg_attribute ON attrelid = oid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    UNION ALL SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid IN (SELECT oid FROM relations)
    UNION ALL SELECT concat_ws(' ', pg_get_functiondef(oid), proowner, proacl) FROM pg_proc WHERE pronamespace IN (TABLE schemas)
  ) AS lines (line) ORDER BY line`;

let url: string;
let inspection: Awaited<ReturnType<typeof buildEverything>>['inspection'];
let client: Awaited<ReturnType<typeof connect>>;
beforeAll(async () => {
  const database = await createDatabase(SCHEMA);
  url = database.url;
  await install(url);
  inspection = (await buildEverything(url)).inspection;
  client = await connect(url);
  return () => client.end().then(database.drop);
});

const overlay = async () => (await client.query(OVERLAY)).rows.map(({ line }) => line);

// Each builds on those before it.
test.each([
  ['ALTER TABLE players ADD CONSTRAINT sane CHECK (rank < 100)'],
  ['ALTER TABLE players ALTER rank SET NOT NULL'],
  ['ALTER TABLE players ALTER rank SET DEFAULT 2', 'DROP FUNCTION usual_rank'],
  ["CREATE OR REPLACE FUNCTION first_team() RETURNS integer LANGUAGE sql AS 'SELECT max(id) FROM teams'"],
  ['CREATE TRIGGER touch BEFORE INSERT ON players EXECUTE FUNCTION touch()'],
  [
    "CREATE OR REPLACE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN DELETE FROM teams; RETURN NULL; END'",
  ],
  ['DROP TRIGGER touch ON players'],
  ['CREATE UNIQUE INDEX one_name ON teams (name)'],
  ['DROP INDEX one_name'],
  ['CREATE TABLE matches (home integer REFERENCES teams ON DELETE CASCADE) PARTITION BY LIST (home)'],
  ['CREATE TABLE other_matches PARTITION OF matches DEFAULT'],
  ['ALTER TABLE other_matches ADD CHECK (home > 0)'],
  ['ALTER TABLE matches DETACH PARTITION other_matches'],
  ['GRANT ALL ON players, ranked TO rebuilt'],
  [
    'ALTER TABLE players ENABLE ROW LEVEL SECURITY',
    'CREATE POLICY own ON players USING (team IN (SELECT id FROM teams))',
  ],
  ['ALTER POLICY own ON players WITH CHECK (team = first_team())'],
  ['REVOKE ALL ON players FROM rebuilt'],
  ['ALTER TABLE players OWNER TO rebuilt'],
  ['ALTER VIEW ranked ALTER rank SET DEFAULT 5'],
  ['CREATE VIEW best AS SELECT * FROM ranked WHERE rank = 1 WITH CHECK OPTION'],
  ['CREATE OR REPLACE VIEW ranked AS SELECT * FROM players WHERE rank > first_team()'],
  ['CREATE RULE quiet AS ON DELETE TO players DO INSTEAD NOTHING'],
  ['DROP RULE quiet ON players'],
  ['CREATE TRIGGER touch INSTEAD OF INSERT ON ranked FOR EACH ROW EXECUTE FUNCTION touch()'],
  ['ALTER FUNCTION touch RENAME TO nudge'],
  ['CREATE FUNCTION roster() RETURNS bigint BEGIN ATOMIC SELECT count(*) + first_team() FROM best; END'],
  ['ALTER TABLE players ALTER CONSTRAINT players_team_fkey DEFERRABLE'],
  ['ALTER INDEX players_pkey RENAME TO players_id'],
  ['ALTER TABLE teams RENAME id TO number', 'ALTER TABLE players RENAME rank TO place'],
  ['ALTER TABLE teams RENAME number TO id', 'ALTER TABLE players RENAME place TO rank'],
  ['CREATE TABLE cups (id serial, holder teams CHECK ((holder).name > $$$$))'],
  ['ALTER TABLE teams RENAME name TO title'],
  ['ALTER SEQUENCE cups_id_seq RENAME TO cup_numbers'],
  ['ALTER SEQUENCE cup_numbers OWNED BY teams.id'],
  ['DROP TABLE cups'],
  ['ALTER TABLE matches ATTACH PARTITION other_matches DEFAULT'],
  ['CREATE TABLE home_matches PARTITION OF matches FOR VALUES IN (1)'],
  ['CREATE DOMAIN score AS integer DEFAULT first_team()', 'ALTER TABLE matches ADD goals score'],
  ['ALTER DOMAIN score SET DEFAULT 0'],
  ['ALTER FUNCTION first_team SECURITY DEFINER', 'REVOKE ALL ON FUNCTION first_team FROM PUBLIC'],
  ["CREATE OR REPLACE FUNCTION first_team() RETURNS integer LANGUAGE sql AS 'SELECT 1'"],
  ["CREATE OR REPLACE FUNCTION first_team() RETURNS integer LANGUAGE sql AS 'SELECT min(id) FROM public.teams'"],
  ['CREATE SCHEMA league', 'ALTER TABLE players SET SCHEMA league', 'ALTER FUNCTION first_team SET SCHEMA league'],
  ['ALTER SCHEMA league RENAME TO club'],
  ['DROP FUNCTION club.first_team CASCADE'],
  ['DROP TABLE teams CASCADE'],
])('%s', async (...statements) => {
  for (const statement of statements) await client.query(statement);
  ({ inspection } = await buildEverything(url, inspection));
  expect(await value(client, 'SELECT failures FROM cow.installation')).toBe('{}');
  const followed = await overlay();

  await client.query('SELECT cow.drop_unit(key) FROM cow.units');
  expect(await overlay()).toEqual([]);
  expect((await buildEverything(url)).inspection).toEqual(inspection);
  expect(followed).toEqual(await overlay());
});
