import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { createDatabase, using, value } from '../support/database.js';
import { eventually } from '../support/eventually.js';
import { startSidecarOn } from '../support/sidecar.js';
import { createStage, fresh } from './support/proxy.js';
import { bind, execute, parse, query, SYNC, values, WireClient } from './support/wire-client.js';

const stage = await createStage(
  await createDatabase(`
    CREATE TABLE teams (id int PRIMARY KEY, name text);
    CREATE TABLE people (id int PRIMARY KEY, team int REFERENCES teams ON DELETE CASCADE);
    CREATE TABLE events (day int) PARTITION BY LIST (day);
    CREATE TABLE early PARTITION OF events FOR VALUES IN (1);
    CREATE TABLE counter (n int);
    CREATE TABLE audited (n int);
    CREATE VIEW staff AS SELECT * FROM people;
    CREATE FUNCTION count_up() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE counter SET n = n + 1; RETURN NULL; END';
    CREATE TRIGGER count_up AFTER INSERT ON audited EXECUTE FUNCTION count_up();
    INSERT INTO teams VALUES (1, 'red'); INSERT INTO people VALUES (1, 1); INSERT INTO counter VALUES (0)`),
);
const proxy = await stage.proxy();
afterAll(stage.stop);

const inSession = (url, session, work) => using(url, { 'cow.session': session }, work);

/** The server tells which text it ran. */
async function overlaid(client, from, options = {}) {
  const { rows } = await client.query({ text: `SELECT current_query() FROM ${from}`, ...options });
  return Array.from(rows[0].current_query.matchAll(/"cow_overlay"\."(\w+)\$\d+\w*" AS/g), ([, table]) => table);
}

test.each([
  ['by itself', '', {}],
  ['in a transaction', 'BEGIN', {}],
  ['under REPEATABLE READ', 'BEGIN ISOLATION LEVEL REPEATABLE READ', {}],
  ['as a prepared statement', 'BEGIN', { name: 'prepared' }],
])('a query %s reads only the written tables through the overlay', (_name, prelude, options) =>
  inSession(proxy.url, fresh(), async (client) => {
    const join = 'teams JOIN people ON team = teams.id';
    await client.query(prelude);
    for (let n = 0; n < 3; n++) expect(await overlaid(client, join, options)).toEqual([]);
    await client.query('INSERT INTO people VALUES (2, 1)');
    expect(await overlaid(client, join, options)).toEqual(['people']);
  }),
);

test.each([
  ['with a lock', '', 'teams FOR SHARE'],
  ['under SERIALIZABLE', 'BEGIN ISOLATION LEVEL SERIALIZABLE', 'teams'],
  ['under SERIALIZABLE that is set later', 'BEGIN; SET TRANSACTION ISOLATION LEVEL SERIALIZABLE', 'teams'],
  ['under SERIALIZABLE by default', 'SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL SERIALIZABLE', 'teams'],
])('a read %s goes through the overlay', (_name, prelude, from) =>
  inSession(proxy.url, fresh(), async (client) => {
    await client.query(prelude);
    expect(await overlaid(client, from)).toEqual(['teams']);
  }),
);

test('direct reads can be turned off', async () => {
  const { url } = await stage.proxy({ directReads: false });
  expect(await inSession(url, fresh(), (client) => overlaid(client, 'teams'))).toEqual(['teams']);
});

test('a prepared statement in a transaction sees at once what another proxy has written, by whatever way', async () => {
  const other = await startSidecarOn(stage.upstream, { worker: false });
  onTestFinished(other.stop);
  for (const [write, text, before, after] of [
    ['DELETE FROM people', 'SELECT count(*) FROM people', '1', '0'],
    ['DELETE FROM teams', 'SELECT count(*) FROM people', '1', '0'],
    ['DELETE FROM staff', 'SELECT count(*) FROM people', '1', '0'],
    ['INSERT INTO early VALUES (1)', 'SELECT count(*) FROM events', '0', '1'],
    ['INSERT INTO events VALUES (1)', 'SELECT count(*) FROM early', '0', '1'],
    ['INSERT INTO audited VALUES (1)', 'SELECT n AS count FROM counter', '0', '1'],
  ]) {
    const session = fresh();
    await inSession(proxy.url, session, async (client) => {
      const read = async () => (await client.query({ name: 'read', text })).rows[0].count;
      await client.query('BEGIN');
      const first = [await read(), await read()];
      await other.run(session, write);
      expect([...first, await read()], write).toEqual([before, before, after]);
    });
  }
});

test('a temporary function that writes is followed into the next session', () =>
  using(proxy.url, {}, async (client) => {
    await client.query(`SET cow.session = '${fresh()}'`);
    await client.query("CREATE FUNCTION pg_temp.bump() RETURNS void LANGUAGE sql AS 'UPDATE counter SET n = 5'");
    await client.query(`SET cow.session = '${fresh()}'`);
    await client.query('SELECT pg_temp.bump()');
    expect(await value(client, 'TABLE counter')).toBe('5');
  }));

test('a query behind a statement that waits sees the write that it waited for', async () => {
  const session = fresh();
  const reader = await WireClient.connect(proxy.url, { 'cow.session': session });
  const pid = values(await reader.exchange(query('SELECT pg_backend_pid()')))[0];
  await inSession(proxy.url, session, async (writer) => {
    await writer.query('BEGIN; SELECT pg_advisory_xact_lock(1)');
    const run = (text) => [parse({ text }), bind(), execute()];
    const answer = reader.exchange([...run('SELECT pg_advisory_xact_lock(1)'), ...run('TABLE counter'), SYNC]);
    await eventually(() => value(writer, `SELECT cardinality(pg_blocking_pids(${pid}))`)).toBe('1');
    await writer.query('UPDATE counter SET n = 1; COMMIT');
    expect(values(await answer).at(-1)).toBe('1');
  });
  reader.end();
});

test('a query that waits for a lock never sees half of a transaction', async () => {
  const session = fresh();
  await using(stage.upstream, {}, (admin) =>
    inSession(proxy.url, session, async (reader) => {
      await reader.query("UPDATE teams SET name = 'red'");
      const pid = await value(reader, 'SELECT pg_backend_pid()');
      await admin.query('BEGIN; LOCK audited');
      const answer = value(reader, 'SELECT name || n FROM teams, counter WHERE NOT EXISTS (TABLE audited)');
      await eventually(() => value(admin, `SELECT cardinality(pg_blocking_pids(${pid}))`)).toBe('1');
      const write = inSession(proxy.url, session, (writer) =>
        writer.query("UPDATE teams SET name = 'blue'; UPDATE counter SET n = 1"),
      );
      await Promise.race([write, sleep(1500)]);
      await admin.query('COMMIT');
      expect(await answer).toBe('red0');
      await write;
    }),
  );
});

test('an unnamed statement that is bound again sees what was written since', async () => {
  const session = fresh();
  const client = await WireClient.connect(proxy.url, { 'cow.session': session });
  expect(values(await client.exchange(parse({ text: 'TABLE counter' }), bind(), execute(), SYNC))).toEqual(['0']);
  await inSession(proxy.url, session, (writer) => writer.query('UPDATE counter SET n = 1'));
  expect(values(await client.exchange(bind(), execute(), SYNC))).toEqual(['1']);
  client.end();
});
