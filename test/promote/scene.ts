import { afterAll, beforeAll, beforeEach, expect } from 'vitest';
import { install } from '../../src/overlay/index.js';
import { promote, undoOperations } from '../../src/promote/index.js';
import { createSession, openDatabase } from '../../src/store/index.js';
import { connect, createDatabase, using } from '../support/database.js';
import { startSidecarOn } from '../support/sidecar.js';

const TABLES = `
  SELECT oid::regclass::text AS name FROM pg_class
  WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition ORDER BY 1`;

const RESTART_SEQUENCES = `
  SELECT setval(oid, 1, false) FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = 'S'`;

async function tableNames(client) {
  return (await client.query(TABLES)).rows.map(({ name }) => name);
}

/** Every row of every table, as `client` sees them. */
export async function contents(client) {
  const tables = {};
  for (const name of await tableNames(client)) {
    const { rows } = await client.query({ text: `SELECT * FROM ${name}`, rowMode: 'array' });
    tables[name] = rows.map((row) => JSON.stringify(row)).sort();
  }
  return tables;
}

/** Gives the database to a new role that is no superuser, and returns that role's URL. */
async function handOver({ name, url }) {
  await using(url, {}, (client) => client.query(`CREATE ROLE ${name} LOGIN; ALTER DATABASE ${name} OWNER TO ${name}`));
  return Object.assign(new URL(url), { username: name }).href;
}

/**
 * Production behind a sidecar, and a plain clone of it. Each test starts from `seed` and has a new session.
 * `production`, `clone` and `session` are connections. `role` is 'superuser' or 'owner'.
 */
export function useScene(schema, seed, role = 'superuser') {
  let databases = [];
  let sessions = 0;
  const runEach = async (client, statements) => {
    for (const statement of statements) await client.query(statement);
  };

  const scene = {
    /** Each argument is an operation. */
    inSession: (...operations) => runEach(scene.session, operations),
    inClone: (...operations) => runEach(scene.clone, operations),
    promote: (options = {}) => promote(scene.db, scene.name, { apply: true, ...options }),
    undo: (...selectors) => undoOperations(scene.db, scene.name, selectors),
    viewOf: (name) => using(scene.sidecar.url, { 'cow.session': name }, contents),
    async expectLikeClone(client = scene.production) {
      expect(await contents(client)).toEqual(await contents(scene.clone));
    },
    async reset() {
      // Not TRUNCATE, after which the overlay is rebuilt. The second pass takes what the triggers logged in the first.
      const deletes = (await tableNames(scene.clone)).map((name, n) => `d${n} AS (DELETE FROM ${name})`);
      const restart = `${`WITH ${deletes} SELECT;`.repeat(2)} ${RESTART_SEQUENCES}; ${seed}`;
      await Promise.all([scene.production.query(restart), scene.clone.query(restart), scene.session?.end()]);
      scene.name = (await createSession(scene.db, { name: `trial-${++sessions}` })).name;
      scene.session = await connect(scene.sidecar.url, { 'cow.session': scene.name });
    },
  };

  beforeAll(async () => {
    databases = [await createDatabase(), await createDatabase(schema)];
    scene.url = role === 'owner' ? await handOver(databases[0]) : databases[0].url;
    scene.production = await connect(scene.url);
    scene.clone = await connect(databases[1].url);
    await scene.production.query(schema);
    await install(scene.url);
    scene.db = await openDatabase(scene.url);
    scene.sidecar = await startSidecarOn(scene.url, { worker: false });
  });
  beforeEach(() => scene.reset());
  afterAll(async () => {
    await Promise.all([scene.session, scene.production, scene.clone, scene.db].map((client) => client?.end()));
    await scene.sidecar?.stop();
    for (const database of databases) await database.drop();
  });
  return scene;
}
