import pg from 'pg';
import { CowproxyError } from '../errors.js';
import { requireInstalled } from '../overlay/index.js';
import { TOKEN_SETTING } from '../settings.js';
import { explainDatabaseError, unreachable } from './failures.js';

/** cowproxy's own connections to the upstream. */
export type Database = pg.Pool;

/** The pool, or one of its connections inside a transaction. */
export type Queryable = pg.Pool | pg.ClientBase;

export function connectionConfig(url: string): pg.ClientConfig {
  return { connectionString: url, application_name: 'cowproxy', connectionTimeoutMillis: 10_000, keepAlive: true };
}

/** Connects on first use. `openDatabase` also checks that this will work. */
export function createPool(url: string, size = 5): Database {
  const pool = new pg.Pool({ ...connectionConfig(url), max: size });
  // The pool replaces a lost connection, and a query that was using it fails by itself.
  const ignore = (): void => {};
  return pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
}

/** Fails with a clear error unless `url` leads straight to a PostgreSQL database that accepts us. */
export async function requireReachable(url: string): Promise<void> {
  if (!/^postgres(ql)?:\/\//.test(url)) throw malformedUrl();
  const client = newClient(url);
  try {
    await client.connect().catch((error: Error) => {
      throw unreachable(error, client);
    });
    const { rows } = await client.query('SELECT current_setting($1, true) AS token', [TOKEN_SETTING]);
    if (rows[0].token !== null) {
      throw new CowproxyError(
        'invalid',
        `the upstream at ${client.host}:${client.port} is itself a cowproxy`,
        'Give --upstream the address of PostgreSQL. Only the app connects to the proxy.',
      );
    }
  } finally {
    await client.end();
  }
}

function newClient(url: string): pg.Client {
  try {
    return new pg.Client(connectionConfig(url));
  } catch (error) {
    // A certificate file that the URL names is read at this point too.
    if (error instanceof TypeError || error instanceof URIError) throw malformedUrl();
    throw new CowproxyError('invalid', `cannot use the upstream URL: ${(error as Error).message}`, 'Correct the URL.');
  }
}

// The URL may hold a password, so it is not repeated.
function malformedUrl(): CowproxyError {
  return new CowproxyError(
    'invalid',
    'the upstream is not a PostgreSQL URL',
    'Write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded.',
  );
}

/** Opens a database in which cowproxy is installed. The caller ends the pool. */
export async function openDatabase(url: string): Promise<Database> {
  await requireReachable(url);
  const db = createPool(url);
  try {
    await requireInstalled(db);
    return db;
  } catch (error) {
    await db.end();
    throw explainDatabaseError(error) ?? error;
  }
}

const BEGIN = {
  // A session's open transaction can hold its locks for minutes, and a user should hear of that.
  write: `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '10s'`,
  snapshot: 'BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY',
};

export async function transaction<T>(
  db: Database,
  work: (client: pg.PoolClient) => Promise<T>,
  mode: keyof typeof BEGIN = 'write',
): Promise<T> {
  const client = await db.connect();
  try {
    await client.query(BEGIN[mode]);
    const result = await work(client);
    await client.query('COMMIT');
    client.release();
    return result;
  } catch (error) {
    await client.query('ROLLBACK').then(
      () => client.release(),
      (lost: Error) => client.release(lost),
    );
    throw error;
  }
}
