// How a lane switch or a discard comes to hold on every proxy, though proxies answer from a cache.
//
// A proxy uses its cache only while it holds a lease: a shared advisory lock on the number in cow.epoch. Each change to
// a binding advances that number and notifies. A proxy that hears of it empties its cache, and only then gives up the
// lease. So whoever made the change waits until no lease on an earlier epoch is left.

import type pg from 'pg';
import { CowproxyError } from '../errors.js';
import { type Database, transaction } from './database.js';
import { LOCK_NOT_AVAILABLE, sqlstate } from './failures.js';

export const EPOCH_CHANNEL = 'cow_epoch';

/** The first key of the advisory locks: "cowE" in ASCII. */
const LEASE_CLASS = 0x636f7745;

/** Trades the client's lease for one on the current epoch. The client must already be listening. */
export async function renewLease(client: pg.Client): Promise<void> {
  await client.query(
    `SELECT pg_advisory_unlock_all(); SELECT pg_advisory_lock_shared(${LEASE_CLASS}, number) FROM cow.epoch`,
  );
}

/** Returns once no proxy can still answer from before the last commit. */
export async function awaitProxies(db: Database): Promise<void> {
  try {
    await transaction(db, (client) =>
      client.query(
        `SELECT pg_advisory_xact_lock(${LEASE_CLASS}, epoch) FROM (
           SELECT DISTINCT objid::int AS epoch FROM pg_locks
           WHERE locktype = 'advisory' AND classid = ${LEASE_CLASS} AND objsubid = 2 AND mode = 'ShareLock'
             AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
             AND objid::int < (SELECT number FROM cow.epoch)
           ORDER BY 1
         ) leases`,
      ),
    );
  } catch (cause) {
    if (sqlstate(cause) !== LOCK_NOT_AVAILABLE) throw cause;
    throw new CowproxyError(
      'unavailable',
      'the change is stored, but a proxy has not confirmed it and may still use the earlier binding',
      'Restart the proxy that hangs (its application_name in pg_stat_activity is "cowproxy bindings"), then try again.',
      { cause },
    );
  }
}
