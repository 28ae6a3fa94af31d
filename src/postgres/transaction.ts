import type pg from 'pg';
import type { Database } from './connection.js';

export const BEGIN = {
  // A session's open transaction can hold its locks for minutes, and a user should hear of that.
  write: `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '10s'`,
  snapshot: 'BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY',
};

export async function inTransaction<Result>(
  client: pg.ClientBase,
  begin: string,
  work: () => Promise<Result>,
): Promise<Result> {
  try {
    await client.query(begin);
    const result = await work();
    await client.query('COMMIT');
    return result;
  } catch (error) {
    // This fails only if the connection is lost, which the first error tells better.
    await client.query('ROLLBACK').catch(() => {});
    throw error;
  }
}

/** On a connection from the pool, which discards it if it was lost. */
export async function transaction<Result>(
  db: Database,
  work: (client: pg.PoolClient) => Promise<Result>,
  mode: keyof typeof BEGIN = 'write',
): Promise<Result> {
  const client = await db.connect();
  return inTransaction(client, BEGIN[mode], () => work(client)).finally(() => client.release());
}
