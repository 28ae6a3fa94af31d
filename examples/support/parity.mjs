// Runs an app's workflows on a plain clone and then in sessions, and compares every reply of its API.
import assert from 'node:assert';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { interruptible } from '../../dist/cli/signals.js';
import { loadSuite } from '../../dist/eval/suite/suite.js';
import { provideDatabase } from '../../dist/launch/database.js';
import { startGateway } from '../../dist/launch/gateway.js';
import { startInstance } from '../../dist/launch/instance.js';
import { databaseVariables, readLogin } from '../../dist/launch/variables.js';
import { install } from '../../dist/overlay/index.js';
import { withClient } from '../../dist/postgres/index.js';
import { assemble } from '../../dist/sidecar/index.js';
import { countWrites, openDatabase, setLane } from '../../dist/store/index.js';
import { report } from './checks.mjs';

const TIMESTAMP = /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/;

const query = (url, text) => withClient(url, (client) => client.query(text));

/** The app's tables, as quoted names. */
async function tablesOf(url) {
  const { rows } = await query(url, `SELECT quote_ident(tablename) AS name FROM pg_tables WHERE schemaname = 'public'`);
  return rows.map(({ name }) => name).sort();
}

/** Every row of the app's tables, read directly. */
async function rowsOf(url) {
  const selects = (await tablesOf(url)).map((table) => `SELECT tableoid::regclass || t::text AS row FROM ${table} t`);
  return (await query(url, `${selects.join(' UNION ALL ')} ORDER BY 1`)).rows.map(({ row }) => row);
}

async function cloneOf(url, defer) {
  const at = (database) => Object.assign(new URL(url), { pathname: database }).href;
  const name = new URL(url).pathname.slice(1);
  await query(at('postgres'), `CREATE DATABASE ${name}_clone TEMPLATE ${name}`);
  defer(() => query(at('postgres'), `DROP DATABASE ${name}_clone WITH (FORCE)`));
  return at(`${name}_clone`);
}

/** A function that puts the clone's rows back. Like a new session, it leaves the sequences where they are. */
async function rememberRows(clone) {
  const tables = await tablesOf(clone);
  const forEach = (statement) => tables.map(statement).join(';');
  await query(clone, `CREATE SCHEMA seed; ${forEach((table) => `CREATE TABLE seed.${table} AS TABLE ${table}`)}`);
  return () => query(clone, `TRUNCATE ${tables}; ${forEach((table) => `INSERT INTO ${table} TABLE seed.${table}`)}`);
}

/** One instance of the app serves all the workflows. */
async function transcripts({ app, connect, workflows, readBack, signal }, database, startAfresh) {
  const startedAt = Math.floor(Date.now() / 1000) * 1000;
  // The two passes cannot run at the same moment. Nothing else in a reply is masked.
  const isNow = (value) => TIMESTAMP.test(value) && Date.parse(value) >= startedAt && Date.parse(value) <= Date.now();
  const mask = (reply) =>
    JSON.parse(JSON.stringify(reply), (_, value) => (typeof value === 'string' && isNow(value) ? 'now' : value));
  const instance = await startInstance(app, database, signal);
  const all = {};
  try {
    for (const [name, workflow] of Object.entries(workflows)) {
      signal.throwIfAborted();
      const replies = [];
      const client = connect(instance.url, (reply) => replies.push(mask(reply)));
      await startAfresh(name);
      const failure = await workflow(client)
        .then(() => readBack(client))
        .catch((error) => error);
      all[name] = { replies, failure };
    }
    return all;
  } finally {
    await instance.close();
  }
}

function compare(name, expected, { replies, failure }, writes) {
  try {
    assert.ifError(expected.failure ?? failure);
    for (const [index, reply] of expected.replies.entries()) assert.deepStrictEqual(replies[index], reply);
    assert.equal(replies.length, expected.replies.length);
    assert.ok(writes > 0, 'its session holds no write');
    report(true, `${name}: ${replies.length} replies are the same, and the session holds ${writes} row writes`);
  } catch (error) {
    report(false, `${name}: ${error.message}`);
  }
}

/**
 * The app and its database are those of the `suite` file. `connect(url, onReply)` gives the client that each workflow
 * gets. `readBack` reads what a workflow may have changed, since many writes have an empty reply.
 */
export async function checkParity({ suite, ...check }) {
  const { path, app, database: source } = await loadSuite(fileURLToPath(suite));
  const directory = dirname(path);
  await interruptible('Nothing was left running.', async (signal) => {
    const run = { ...check, app: { ...app, directory }, signal };
    const { close } = await assemble(async (defer) => {
      console.log('Installing and seeding the app. The first time takes a minute or two.');
      const production = await provideDatabase({ source, directory, env: app.env }, signal);
      defer(production.close);
      const seeded = await rowsOf(production.url);

      console.log('Running the workflows on a plain clone.');
      const clone = await cloneOf(production.url, defer);
      const expected = await transcripts(run, databaseVariables(await readLogin(clone)), await rememberRows(clone));

      console.log('Running them through the proxy, each in a new session.');
      await install(production.url);
      const db = await openDatabase(production.url);
      defer(() => db.end());
      const gateway = await startGateway(production.url);
      defer(gateway.close);
      const { env } = await gateway.open('default');
      const actual = await transcripts(run, env, (session) => setLane(db, 'default', { session }));

      const writes = await countWrites(db, Object.keys(actual));
      for (const name of Object.keys(actual)) compare(name, expected[name], actual[name], writes.get(name));
      const unchanged = JSON.stringify(await rowsOf(production.url)) === JSON.stringify(seeded);
      report(unchanged, `production's ${seeded.length} rows are unchanged`);
      return {};
    });
    await close();
  });
}
