// Each client does the same work on a plain database and in a session, and must see the same.
import { execFile } from 'node:child_process';
import path from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import pg from 'pg';
import postgres from 'postgres';
import { afterAll, expect, test } from 'vitest';
import { findPostgresBin } from '../../src/throwaway/binaries.js';
import { createStage, fresh, NOTES } from '../proxy/support/proxy.js';
import { createDatabase, using, value } from '../support/database.js';

// Where Debian's python3-psycopg, python3-asyncpg and libpostgresql-jdbc-java put the drivers.
const PYTHON = process.env.COW_TEST_PYTHON ?? '/usr/bin/python3';
const JDBC_JAR = process.env.COW_TEST_JDBC_JAR ?? '/usr/share/java/postgresql.jar';

const script = (name) => path.join(import.meta.dirname, 'clients', name);
const program = (name) => path.join(findPostgresBin(), name);
const output = (file, ...args) => promisify(execFile)(file, args, { env: { ...process.env, PYTHONUTF8: '1' } });
const contents = (url) => using(url, {}, (client) => value(client, 'SELECT array_agg(notes ORDER BY id) FROM notes'));

const stage = await createStage();
afterAll(() => stage.stop());
const proxy = await stage.proxy({ unbound: 'refuse' });

/** The driver's own way to pin a connection, as the manual gives it. */
const pinned = (session, viaOptions) =>
  `${proxy.url}?${viaOptions ? 'options=-c%20cow.session%3D' : 'cow.session='}${session}`;

async function withNodePostgres(connectionString) {
  const pool = new pg.Pool({ connectionString, max: 3 });
  const insert = (id) =>
    pool.query({ name: 'add', text: 'INSERT INTO notes VALUES ($1, $2) RETURNING *', values: [id, `é${id}`] });
  const inserted = await Promise.all([2, 3, 4, 5, 20].map(insert));
  const { code, table, constraint, detail } = await insert(1).catch((error) => error);
  const results = await pool.query(`UPDATE notes SET body = 'low' WHERE id < 3; DELETE FROM notes WHERE id = 3`);
  await pool.end();
  return [
    [...inserted, ...results].map(({ command, rowCount, rows }) => [command, rowCount, rows]),
    code,
    table,
    constraint,
    detail,
  ];
}

async function withPostgresJs(url) {
  const sql = postgres(url, { max: 1, onnotice: () => sleeper.cancel() });
  const sleeper = sql`DO $$ BEGIN RAISE NOTICE 'asleep'; PERFORM pg_sleep(30); END $$`;
  // It pipelines whatever is asked for at once.
  const inserts = [2, 3, 1, 4].map((id) => sql`INSERT INTO notes VALUES (${id}, ${`é${id}`}) RETURNING *`);
  const seen = await Promise.all(
    inserts.map((insert) =>
      insert.then(
        ([row]) => row,
        (error) => error.constraint_name,
      ),
    ),
  );
  await sql.begin((within) => [
    within`UPDATE notes SET body = 'low' WHERE id = 1`,
    within`DELETE FROM notes WHERE id = ${2}`,
  ]);
  for await (const rows of sql`SELECT * FROM notes ORDER BY id`.cursor(2)) seen.push([...rows]);
  await pipeline(Readable.from(['20\tcopied\n']), await sql`COPY notes FROM STDIN`.writable());
  seen.push(await sleeper.catch((error) => error.code));
  await sql.end();
  return seen;
}

function withJdbc(url) {
  const { host, pathname, username, search } = new URL(url);
  const jdbcUrl = `jdbc:postgresql://${host}${pathname}${search || '?'}&user=${username}`;
  return output('java', '-cp', JDBC_JAR, script('WithJdbc.java'), jdbcUrl);
}

test.each([
  ['psql', true, (url) => output(program('psql'), '-X', '-f', script('with_psql.sql'), url)],
  ['node-postgres', true, withNodePostgres],
  ['postgres.js', false, withPostgresJs],
  ['psycopg', true, (url) => output(PYTHON, script('with_psycopg.py'), url)],
  ['asyncpg', false, (url) => output(PYTHON, script('with_asyncpg.py'), url)],
  ['JDBC', true, withJdbc],
])('%s', async (_, viaOptions, work) => {
  const plain = await createDatabase(NOTES);
  const expected = [await work(plain.url), await contents(plain.url)];
  await plain.drop();
  expect(expected[1]).toContain('(20,');

  const session = fresh();
  expect([await work(pinned(session, viaOptions)), await contents(pinned(session, true))]).toEqual(expected);
  expect(await contents(stage.upstream)).toBe('{"(1,base)"}');
});

test.each(['simple', 'extended', 'prepared'])('pgbench -M %s keeps its books, in the session alone', async (mode) => {
  const database = await createDatabase();
  await output(program('pgbench'), '-iq', database.url);
  const bank = await createStage(database);
  const session = `${(await bank.proxy()).url}?options=-c%20cow.session%3Dbank`;
  await output(program('pgbench'), '-n', '-c4', '-t25', '-M', mode, session);

  const books = (url) =>
    using(url, {}, (client) =>
      value(
        client,
        `
      SELECT row(count(*), coalesce(sum(delta), 0) = ALL (SELECT sum(abalance) FROM pgbench_accounts UNION SELECT sum(bbalance) FROM pgbench_branches))
      FROM pgbench_history`,
      ),
    );
  expect([await books(session), await books(bank.upstream)]).toEqual(['(100,t)', '(0,t)']);
  await bank.stop();
});
