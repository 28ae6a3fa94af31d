// cowproxy's own connections to the upstream. Their URLs come from `requireReachable`.

import pg from 'pg';

export type Database = pg.Pool;

/** The pool, or one connection. */
export type Queryable = pg.Pool | pg.ClientBase;

/** A query that was using a lost connection fails by itself, and a pool replaces it. */
const ignore = (): void => {};

export function connectionConfig(url: string): pg.ClientConfig {
  return { connectionString: url, application_name: 'cowproxy', connectionTimeoutMillis: 10_000, keepAlive: true };
}

/** Connects on first use. */
export function createPool(url: string, size = 5): Database {
  const pool = new pg.Pool({ ...connectionConfig(url), max: size });
  return pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
}

export async function connect(url: string): Promise<pg.Client> {
  const client = new pg.Client(connectionConfig(url));
  await client.on('error', ignore).connect();
  return client;
}

export async function withClient<Result>(url: string, work: (client: pg.Client) => Promise<Result>): Promise<Result> {
  const client = await connect(url);
  try {
    return await work(client);
  } finally {
    await client.end();
  }
}
