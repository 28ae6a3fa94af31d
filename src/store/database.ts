import pg from 'pg';
import { requireInstalled } from '../overlay/index.js';
import { explainDatabaseError } from './failures.js';
import { connectionConfig, requireReachable } from './upstream.js';

/** cowproxy's own connections to the upstream. */
export type Database = pg.Pool;

/** The pool, or one of its connections inside a transaction. */
export type Queryable = pg.Pool | pg.ClientBase;

/** Connects on first use. `openDatabase` also checks that this will work. */
export function createPool(url: string, size = 5): Database {
  const pool = new pg.Pool({ ...connectionConfig(url), max: size });
  // The pool replaces a lost connection, and a query that was using it fails by itself.
  const ignore = (): void => {};
  return pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
}

/** Opens a database in which cowproxy is installed. The caller ends the pool. */
export async function openDatabase(url: string): Promise<Database> {
  const db = createPool(await requireReachable(url));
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
