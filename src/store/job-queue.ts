import { Logger, runMigrations } from 'graphile-worker';
import type pg from 'pg';
import { createPool } from './database.js';

export const JOB_SCHEMA = 'cow_jobs';

/** Creates or upgrades the job queue's schema. */
export async function installJobQueue(url: string): Promise<void> {
  const pgPool = createPool(url).on('connect', silenceMigrationNotice);
  try {
    await runMigrations({ pgPool, schema: JOB_SCHEMA, logger: new Logger(() => () => {}) });
  } finally {
    await pgPool.end();
  }
}

/**
 * Graphile Worker announces a migration on a channel that ignores the schema, and every worker that hears it shuts
 * down. If the app uses Graphile Worker too, those would be production's.
 */
function silenceMigrationNotice(client: pg.PoolClient): void {
  const query = client.query.bind(client) as (...args: unknown[]) => unknown;
  Object.assign(client, {
    query: (...args: unknown[]): unknown =>
      Array.isArray(args[1]) && args[1][0] === 'worker:migrate' ? query('SELECT') : query(...args),
  });
}
