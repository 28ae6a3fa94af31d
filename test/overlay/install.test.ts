import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { diagnose, install, uninstall } from '../../src/overlay/index.js';
import { findPostgresBin } from '../../src/throwaway/binaries.js';
import { cowproxy } from '../support/cli.js';
import { createDatabase, using, value } from '../support/database.js';
import { startSidecarOn } from '../support/sidecar.js';

const SETUP = `
  CREATE TYPE mood AS ENUM ('calm');
  CREATE TABLE notes (id serial PRIMARY KEY, body text UNIQUE, mood mood);
  CREATE TABLE tags (note_id integer REFERENCES notes ON DELETE CASCADE, name text);
  CREATE FUNCTION note_count() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM notes';
  INSERT INTO notes (body) VALUES ('one')`;

async function database(setup = SETUP) {
  const created = await createDatabase(setup);
  onTestFinished(created.drop);
  return { ...created, ask: (text) => using(created.url, {}, (client) => value(client, text)) };
}

const OBJECTS = `SELECT string_agg(name, ' ' ORDER BY name) FROM (
  SELECT concat(relname, relacl) FROM pg_class UNION ALL SELECT proname FROM pg_proc UNION ALL SELECT nspname FROM pg_namespace
  UNION ALL SELECT tgname FROM pg_trigger UNION ALL SELECT evtname FROM pg_event_trigger) objects (name)`;

test('a second install changes nothing, and uninstall leaves nothing', async () => {
  const { url, ask } = await database();
  const before = await ask(OBJECTS);
  const oids = "SELECT sum(oid::bigint) FROM pg_class WHERE relnamespace = 'cow_overlay'::regnamespace";
  expect(await cowproxy('install', '--upstream', url)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('2 tables'),
  });
  const first = await ask(oids);
  await install(url);
  expect(await ask(oids)).toBe(first);
  expect(await cowproxy('uninstall', '--upstream', url)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--yes'),
  });
  expect(await uninstall(url)).toBe(true);
  expect(await ask(OBJECTS)).toBe(before);
  expect(await uninstall(url)).toBe(false);
});

test('install gives way to a long transaction, and finishes when it is run again', async () => {
  const { url } = await database();
  await using(url, {}, async (holder) => {
    await holder.query("BEGIN; INSERT INTO tags VALUES (NULL, 'held')");
    await expect(install(url, { patienceMilliseconds: 0 })).rejects.toThrow('could not lock table "public"."tags"');
    expect((await cowproxy('session', 'list', '--upstream', url)).stderr).toContain('has not finished');
  });
  expect(await install(url)).toEqual({ tables: 2 });
});

test.each([
  [
    'a publication of all tables',
    'SET client_min_messages = error; CREATE PUBLICATION everything FOR ALL TABLES',
    /FOR ALL TABLES/,
  ],
  ["a schema of the app's with our name", 'CREATE SCHEMA cow', /not cowproxy's/],
])('install stops at %s', async (_name, setup, message) => {
  await expect(install((await database(setup)).url)).rejects.toThrow(message);
});

test('install refuses to downgrade', async () => {
  const { url, ask } = await database();
  await install(url);
  await ask('UPDATE cow.installation SET version = version + 1');
  await expect(install(url)).rejects.toThrow('newer version');
});

test('doctor names limits before install, and a weakened guard after it', async () => {
  const { url, ask } = await database(`${SETUP};
    CREATE RULE quiet AS ON INSERT TO tags DO INSTEAD NOTHING;
    CREATE FUNCTION run(statement text) RETURNS void LANGUAGE plpgsql AS 'BEGIN EXECUTE statement; END';
    CREATE FUNCTION rewind() RETURNS bigint LANGUAGE sql AS $$ SELECT setval('notes_id_seq', 1) $$;
    CREATE FUNCTION age(notes) RETURNS bigint LANGUAGE sql AS 'SELECT max(id) - $1.id FROM notes';
    CREATE SCHEMA tenant; CREATE FUNCTION tenant.note_count() RETURNS integer LANGUAGE sql AS 'SELECT 0';
    SET check_function_bodies = off; CREATE FUNCTION garbled() RETURNS void LANGUAGE sql AS $$ SELECT 'unclosed $$`);
  const subjects = async (severity) =>
    (await diagnose(url)).diagnoses.filter((found) => found.severity === severity).map(({ subject }) => subject);
  expect(await subjects('warning')).toEqual([
    'public.tags',
    'public.garbled()',
    'public.run()',
    'public.rewind()',
    'public.age()',
  ]);
  expect(await ask("SELECT to_regnamespace('cow')")).toBeNull();

  await install(url);
  await ask('ALTER TABLE notes ENABLE TRIGGER ALL');
  expect(await cowproxy('doctor', '--upstream', url)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('error: public.notes'),
  });
  await install(url);
  expect(await subjects('error')).toEqual([]);
});

test('an owner who is no superuser installs, serves and migrates', async () => {
  const created = await database(`
    DO $$ BEGIN CREATE ROLE plain_owner LOGIN; EXCEPTION WHEN duplicate_object THEN END $$;
    DO $$ BEGIN EXECUTE format('ALTER DATABASE %I OWNER TO plain_owner', current_database()); END $$;
    CREATE TABLE foreign_owned (n integer); GRANT ALL ON foreign_owned TO plain_owner;
    SET ROLE plain_owner; ${SETUP}`);
  const url = Object.assign(new URL(created.url), { username: 'plain_owner' }).href;
  await install(url);
  expect((await diagnose(url)).diagnoses.map(({ problem }) => problem).join()).toContain('no event triggers');
  const sidecar = await startSidecarOn(url, { worker: false });
  onTestFinished(sidecar.stop);
  const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 100 });

  await sidecar.run('s', "INSERT INTO notes (body, mood) VALUES ('two', 'calm')", "INSERT INTO tags VALUES (2, 'x')");
  await expect(sidecar.run('s', 'INSERT INTO foreign_owned VALUES (1)')).rejects.toMatchObject({ code: '0A000' });
  await expect(sidecar.run('s', "DO $$ BEGIN EXECUTE 'CREATE TABLE made ()'; END $$")).rejects.toMatchObject({
    code: '0A000',
  });

  await using(url, {}, (client) => client.query('ALTER TABLE notes DROP body; CREATE TABLE later (n integer)'));
  await eventually(() => sidecar.run('s', 'INSERT INTO later VALUES (1)'));
  const dropType = `new (require('pg').Pool)({ connectionString: process.argv[1], allowExitOnIdle: true }).query('ALTER TABLE notes ALTER mood TYPE text; DROP TYPE mood')`;
  expect(await cowproxy('migrate', '--upstream', url, '--', process.execPath, '-e', dropType, url)).toMatchObject({
    code: 0,
  });
  await eventually(async () =>
    expect(await sidecar.run('s', 'SELECT max(mood), note_count() FROM notes')).toEqual([
      { max: 'calm', note_count: '2' },
    ]),
  );
  expect(await created.ask('SELECT count(*) + (SELECT count(*) FROM later) FROM notes')).toBe('1');
  expect(await uninstall(url)).toBe(true);
});

const bin = findPostgresBin();

test.runIf(bin && !process.env.COW_POSTGRES_URL)('a restored dump has its sessions', async () => {
  const original = await database(
    `CREATE TABLE gaps (gone integer, id integer PRIMARY KEY, body text); ALTER TABLE gaps DROP gone; ${SETUP}`,
  );
  await install(original.url);
  const before = await startSidecarOn(original.url, { worker: false });
  await before.run(
    'kept',
    "INSERT INTO gaps VALUES (1, 'mine')",
    "INSERT INTO tags VALUES (1, 'x')",
    "UPDATE notes SET mood = 'calm'",
  );
  await before.stop();

  const restored = await database('');
  const input = execFileSync(path.join(bin, 'pg_dump'), [original.url]);
  execFileSync(path.join(bin, 'psql'), ['-X', '-v', 'ON_ERROR_STOP=1', restored.url], { input });
  await install(restored.url);
  const after = await startSidecarOn(restored.url, { worker: false });
  onTestFinished(after.stop);
  expect(await after.run('kept', 'SELECT gaps.body, name, mood FROM gaps, tags, notes')).toEqual([
    { body: 'mine', name: 'x', mood: 'calm' },
  ]);
});
