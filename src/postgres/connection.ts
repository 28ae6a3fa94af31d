// cowproxy's own connections to the upstream. Their URLs come from `requireReachable`.

import pg from 'pg';
import { ProtectedClient, type ProtectedConfig } from './protected-client.js';
import { readProtection } from './protection.js';

export type Database = pg.Pool;

/** The pool, or one connection. */
export type Queryable = pg.Pool | pg.ClientBase;

/** A query that was using a lost connection fails by itself, and a pool replaces it. */
const ignore = (): void => {};

function connectionConfig(url: string): ProtectedConfig {
  const { protection, address } = readProtection(url);
  const { mayBePlain, isDirect, tls, channelBinding } = protection;
  const config = { connectionString: address, sslnegotiation: 'postgres' as const, ssl: false };
  // As in libpq, a Unix socket has no TLS.
  const isEncrypted = !mayBePlain && !new pg.Client(config).host.startsWith('/');
  return {
    ...config,
    ...(isEncrypted && { ssl: tls, sslnegotiation: isDirect ? 'direct' : 'postgres' }),
    protection,
    enableChannelBinding: isEncrypted && channelBinding !== 'disable',
    application_name: 'cowproxy',
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
  };
}

/** Not yet connected. */
export function createClient(url: string, config: pg.ClientConfig = {}): ProtectedClient {
  return new ProtectedClient({ ...connectionConfig(url), ...config }).on('error', ignore);
}

const poolUrls = new WeakMap<Database, string>();

/** The URL that the pool was created with. */
export function urlOf(db: Database): string {
  return poolUrls.get(db) as string;
}

/** Connects on first use. */
export function createPool(url: string, size = 5): Database {
  const pool = new pg.Pool({ ...connectionConfig(url), max: size, Client: ProtectedClient });
  poolUrls.set(pool, url);
  return pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
}

export async function connect(url: string): Promise<ProtectedClient> {
  const client = createClient(url);
  await client.connect();
  return client;
}

export async function withClient<Result>(
  url: string,
  work: (client: ProtectedClient) => Promise<Result>,
): Promise<Result> {
  const client = await connect(url);
  try {
    return await work(client);
  } finally {
    await client.end();
  }
}
