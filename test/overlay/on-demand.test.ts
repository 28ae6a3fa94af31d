import { expect, onTestFinished, test } from 'vitest';
import { importSession, loadRecording } from '../../src/store/index.js';
import { using, value } from '../support/database.js';
import { startTestSidecar } from '../support/sidecar.js';

const SETUP = `
  CREATE TABLE teams (id int PRIMARY KEY, name text); INSERT INTO teams VALUES (1, 'red');
  CREATE TABLE people (id serial PRIMARY KEY, team int REFERENCES teams ON UPDATE CASCADE); INSERT INTO people (team) VALUES (1);
  CREATE TABLE badges (person int REFERENCES people ON DELETE CASCADE); INSERT INTO badges VALUES (1);
  CREATE TABLE quiet (id int PRIMARY KEY, n int);
  CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
  CREATE TRIGGER note AFTER UPDATE OF n ON quiet EXECUTE FUNCTION note()`;

async function start() {
  const sidecar = await startTestSidecar(SETUP, { worker: false });
  onTestFinished(sidecar.stop);
  const ask = (text) => using(sidecar.upstream, {}, (client) => value(client, text));
  const built = (kind) =>
    ask(
      `SELECT string_agg(split_part(key, ' ', 2)::oid::regclass::text, ' ' ORDER BY key) FROM cow.units WHERE key ~ '^${kind}'`,
    );
  return { ...sidecar, ask, built: async () => [await built('reads'), await built('writes')] };
}

test('only what a statement can reach is built', async () => {
  const { run, built } = await start();
  await run('s', 'BEGIN', 'SELECT FROM teams, people, badges');
  expect(await built()).toEqual([null, null]);
  await run('s', "UPDATE teams SET name = 'blue'");
  expect(await built()).toEqual(['teams', 'teams']);
  expect(await run('s', 'UPDATE teams SET id = 2', 'SELECT team FROM people')).toEqual([{ team: '2' }]);
  expect(await built()).toEqual(['teams people', 'teams people']);
  expect(await run('s', 'DELETE FROM people', 'TABLE badges')).toEqual([]);
});

test('a transaction can write a table whose views it already holds', async () => {
  const { run } = await start();
  const statements = ['BEGIN ISOLATION LEVEL REPEATABLE READ', 'SELECT FROM people FOR UPDATE'];
  expect(await run('s', ...statements, 'INSERT INTO people (team) VALUES (1) RETURNING id')).toEqual([{ id: '2' }]);
});

test('a limit that shows on first use is refused in the open transaction, and leaves the table readable', async () => {
  const { run } = await start();
  await expect(run('s', 'BEGIN', 'DELETE FROM badges', 'INSERT INTO quiet VALUES (1)')).rejects.toMatchObject({
    code: '0A000',
    hint: expect.stringContaining('column list'),
  });
  expect(await run('s', 'TABLE quiet')).toEqual([]);
});

test('an imported session is the first to have written a table', async () => {
  const [source, target] = [await start(), await start()];
  await source.run('s', 'DELETE FROM people');
  await importSession(target.db, await loadRecording(source.db, 's'), { name: 'copy' });
  expect(await target.run('copy', 'SELECT FROM people UNION ALL SELECT FROM badges')).toEqual([]);
});
