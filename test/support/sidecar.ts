import { pino } from 'pino';
import { install } from '../../src/overlay/index.js';
import { startSidecar } from '../../src/sidecar/index.js';
import { openDatabase } from '../../src/store/index.js';
import { createDatabase, using } from './database.js';

const FREE_PORT = { host: '127.0.0.1', port: 0 };

/** A new database in which `setup` has run and cowproxy is installed. `db` is the store's pool. */
export async function createInstalledDatabase(setup = '') {
  const database = await createDatabase(setup);
  await install(database.url);
  const db = await openDatabase(database.url);
  return { ...database, db, drop: () => db.end().then(database.drop) };
}

/** A sidecar in this process. Its scoring threads run what is in dist/, so build first. */
export async function startSidecarOn(upstream, options = {}) {
  const logger = pino({ level: process.env.COW_LOG_LEVEL ?? 'silent' });
  const sidecar = await startSidecar({
    upstream,
    listen: FREE_PORT,
    http: FREE_PORT,
    unbound: 'lane',
    logger,
    ...options,
  });
  return { ...clientsOf(upstream, sidecar.address.port, sidecar.httpUrl), stop: sidecar.close };
}

/** Both of the above. `upstream` is production, and `url` leads through the proxy. */
export async function startTestSidecar(setup = '', options = {}) {
  const { url: upstream, db, drop } = await createInstalledDatabase(setup);
  const sidecar = await startSidecarOn(upstream, options);
  return { ...sidecar, upstream, db, stop: () => sidecar.stop().then(drop) };
}

export function clientsOf(upstream, port, http) {
  const url = Object.assign(new URL(upstream), { hostname: '127.0.0.1', port }).href;
  return {
    url,
    http,
    /** Runs each statement as a transaction of its own in a session, and returns the rows of the last. */
    run: (session, ...statements) =>
      using(url, { 'cow.session': session }, async (client) => {
        let result = { rows: [] };
        for (const statement of statements) result = await client.query(statement);
        return result.rows;
      }),
    /** Calls the HTTP API. A JSON body comes back parsed. */
    async call(method, path, body = undefined, headers = {}) {
      const response = await fetch(http + path, {
        method,
        headers: { ...(body !== undefined && { 'content-type': 'application/json' }), ...headers },
        body: typeof body === 'object' ? JSON.stringify(body) : body,
      });
      const isJson = response.headers.get('content-type')?.includes('json');
      return {
        status: response.status,
        headers: response.headers,
        body: await (isJson ? response.json() : response.text()),
      };
    },
  };
}
