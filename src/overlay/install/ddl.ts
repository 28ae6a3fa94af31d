import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { CowproxyError } from '../../errors.js';
import { inTransaction, isBusy } from '../../postgres/index.js';

/** Production's statements queue behind a lock that we wait for, so we never wait long. */
const LOCK_TIMEOUT = '100ms';

/** Two-int advisory key: only one process changes the overlay at a time. */
const BUILD_LOCK = '1668249410, 0';

/** Adding a unit disturbs nobody who holds the overlay steady, so adders only take turns among themselves. */
export const BEGIN_ADDING = `SELECT pg_advisory_xact_lock_shared(${BUILD_LOCK}); SELECT pg_advisory_xact_lock(1668249410, 2)`;

export const BUILD_SETTINGS = `SET LOCAL cow.building = on; SET LOCAL jit = off; SET LOCAL search_path = pg_catalog;
  SET LOCAL client_min_messages = warning; SET LOCAL statement_timeout = 0`;

export async function withBuildLock<Result>(client: pg.ClientBase, work: () => Promise<Result>): Promise<Result> {
  await client.query(`SELECT pg_advisory_lock(${BUILD_LOCK})`);
  try {
    return await work();
  } finally {
    await client.query(`SELECT pg_advisory_unlock(${BUILD_LOCK})`).catch(() => {});
  }
}

/** Until the caller's transaction ends. */
export async function holdOverlaySteady(client: pg.ClientBase): Promise<void> {
  await client.query(`SELECT pg_advisory_xact_lock_shared(${BUILD_LOCK})`);
}

/**
 * Runs DDL in a transaction of its own, and tries again for as long as `patience` allows while locks are in the way.
 * `prelude` may wait for longer.
 */
export async function change(
  client: pg.ClientBase,
  subject: string,
  patienceMilliseconds: number,
  work: () => Promise<unknown>,
  prelude = '',
): Promise<void> {
  const begin = `BEGIN ISOLATION LEVEL READ COMMITTED; ${BUILD_SETTINGS}; ${prelude}; SET LOCAL lock_timeout = '${LOCK_TIMEOUT}'`;
  const deadline = Date.now() + patienceMilliseconds;
  for (let pause = 50; ; pause = Math.min(2 * pause, 1000)) {
    try {
      await inTransaction(client, begin, work);
      return;
    } catch (error) {
      if (!isBusy(error)) throw error;
      if (Date.now() > deadline) {
        const remedy =
          'A long transaction is in the way. Run the command again once it has ended: what is done stays done.';
        throw new CowproxyError('unavailable', `could not lock ${subject}`, remedy, { cause: error });
      }
    }
    await sleep(pause);
  }
}
