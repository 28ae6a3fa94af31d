import { afterAll, expect, test } from 'vitest';
import { connect, using, value } from '../support/database.js';
import { eventually } from '../support/eventually.js';
import { buildEverything } from '../support/overlay.js';
import { startTestSidecar } from '../support/sidecar.js';

const idle = `idle_${Date.now()}`;
const sidecar = await startTestSidecar(
  `CREATE TYPE status AS ENUM ('open', 'done');
   CREATE TABLE tickets (id int PRIMARY KEY, state status); INSERT INTO tickets VALUES (1, 'open');
   CREATE TABLE notes (id int PRIMARY KEY); INSERT INTO notes VALUES (1);
   CREATE FUNCTION old_status_report() RETURNS int RETURN 1; CREATE FUNCTION status() RETURNS int RETURN 1;
   CREATE SCHEMA other; CREATE TYPE other.status AS ENUM (); CREATE TYPE "Status" AS ENUM ();
   CREATE TABLE old_tickets (status text); CREATE ROLE ${idle}`,
  { worker: false },
);
afterAll(sidecar.stop);
await buildEverything(sidecar.upstream);

const inSession = (work) => using(sidecar.url, { 'cow.session': 'trial' }, work);
const migrate = (text) => using(sidecar.upstream, {}, (client) => client.query(text));

/** The overlay's relations that a command locks, as the names of their tables. */
const touchedBy = (command) =>
  using(sidecar.upstream, {}, async (client) => {
    const relations = await value(
      client,
      "SELECT json_object_agg(oid, split_part(relname, '$', 1)) FROM pg_class WHERE relnamespace = 'cow_overlay'::regnamespace AND relkind <> 'i'",
    );
    await client.query(`BEGIN; ${command}`);
    const { rows } = await client.query('SELECT relation FROM pg_locks WHERE pid = pg_backend_pid()');
    return [...new Set(rows.flatMap(({ relation }) => JSON.parse(relations)[relation] ?? []))];
  });

test.each([
  'DROP FUNCTION old_status_report()',
  'DROP FUNCTION status()',
  'DROP TYPE other.status',
  'SET search_path = other, public; DROP TYPE status',
  'DROP TYPE "Status" -- DROP TYPE status',
  'DROP TYPE IF EXISTS /* status, */ nothing',
  'ALTER TABLE old_tickets DROP status',
  'ALTER TABLE tickets ADD type text, ALTER state DROP DEFAULT',
  `DROP OWNED BY ${idle}`,
])("%s leaves every table's overlay alone", async (command) => {
  expect(await touchedBy(command)).toEqual([]);
});

test.each([
  'ALTER TABLE tickets DROP state; DROP TYPE "Status", PUBLIC . Status',
  'alter table only "tickets" alter column state set data type text; drop /* old */ type if exists "status" restrict',
  "DO $$ BEGIN EXECUTE 'DROP TABLE tickets'; EXECUTE format('DROP TYPE %I', 'sta' || 'tus'); END $$",
])('%s takes only the overlay of its table', async (command) => {
  expect(await touchedBy(command)).toEqual(['tickets']);
});

test.each([
  ['an open transaction', 'BEGIN; SELECT FROM notes', 'idle in transaction'],
  ['a long read', 'SELECT pg_sleep(303) FROM notes', 'active'],
])("%s gives way to production's DDL, and the trial hears of it", async (_name, holding, state) => {
  const [bystander, client] = await Promise.all([1, 2].map(() => connect(sidecar.url, { 'cow.session': state })));
  await bystander.query('BEGIN; SELECT FROM tickets');
  const pid = await value(client, 'SELECT pg_backend_pid()');
  const ended = new Promise((resolve) => client.once('error', resolve).query(holding).catch(resolve));
  const locks = `SELECT FROM pg_locks WHERE pid = ${pid} AND relation = 'notes'::regclass`;
  await eventually(async () => (await migrate(locks)).rowCount).toBe(1);

  await migrate("BEGIN; SET lock_timeout = '20s'; ALTER TABLE notes ADD extra int; ROLLBACK");
  expect(await ended).toMatchObject({ code: '40001' });
  expect(await value(bystander, 'SELECT count(*) FROM tickets')).toBe('1');
  await bystander.end();
  const recording = await sidecar.call('GET', `/v1/sessions/${state}/recording`);
  expect(JSON.stringify(recording.body)).toContain('production was waiting');
});

test.each(
  [
    (n) => `SELECT t.a${n} FROM tickets t`,
    (n) => `UPDATE tickets SET a${n} = 1`,
    (n) => `INSERT INTO tickets (id, a${n}) VALUES (10 + ${n}, 1)`,
    () => 'SELECT * FROM tickets',
  ].map((form, kind) => [form(kind * 10), form, kind * 10]),
)('a new column is there as soon as its migration commits: %s', (_text, form, first) =>
  inSession(async (client) => {
    await client.query("UPDATE tickets SET state = 'done'");
    await using(sidecar.upstream, {}, async (direct) => {
      for (let n = first; n < first + 5; n++) {
        await direct.query(`ALTER TABLE tickets ADD a${n} int`);
        const { fields, command } = await client.query(form(n));
        if (command === 'SELECT') expect(fields.at(-1).name).toBe(`a${n}`);
      }
    });
  }),
);

test.each([
  ['SELECT * FROM notes', []],
  ['SELECT * FROM notes WHERE id = $1', [1]],
  ['UPDATE notes SET id = id WHERE id <= $1 RETURNING *', [1]],
])('a statement that waited for a migration is run after the rebuild: %s', (text, values) =>
  inSession(async (client) => {
    await client.query('UPDATE notes SET id = id');
    await using(sidecar.upstream, {}, async (direct) => {
      for (const [migration, row] of [
        ['ADD late int DEFAULT 7', { id: '1', late: '7' }],
        ['DROP late', { id: '1' }],
      ]) {
        await direct.query(`BEGIN; ALTER TABLE notes ${migration}`);
        const answer = client.query(text, values);
        await eventually(() =>
          value(
            direct,
            'SELECT count(*) FROM pg_locks WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid)) AND NOT granted',
          ),
        ).toBe('1');
        await direct.query('COMMIT');
        expect((await answer).rows).toEqual([row]);
      }
    });
  }),
);

test('a publication of all tables is refused, with the remedy', async () => {
  await expect(migrate('CREATE PUBLICATION everything FOR ALL TABLES')).rejects.toMatchObject({
    code: '0A000',
    hint: expect.stringContaining('FOR TABLES IN SCHEMA'),
  });
  await expect(migrate('CREATE PUBLICATION app FOR TABLES IN SCHEMA other')).resolves.toBeDefined();
});
