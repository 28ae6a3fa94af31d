// How a lane switch or a discard comes to hold on every proxy, though proxies answer from a cache.
//
// A proxy uses its cache only while it holds a lease: a shared advisory lock on the number in cow.epoch. Each change to
// a binding advances that number and notifies. A proxy that hears of it empties its cache, and only then gives up the
// lease. So whoever made the change waits until no lease on an earlier epoch is left.

import type pg from 'pg';
import { CowproxyError } from '../errors.js';
import { type Database, LOCK_NOT_AVAILABLE, type Queryable, sqlstate, transaction } from '../postgres/index.js';

export const EPOCH_CHANNEL = 'cow_epoch';

/** The `application_name` of the connection on which a proxy holds its lease. */
export const LEASE_HOLDER = 'cowproxy bindings';

/** The first key of the advisory locks: "cowE" in ASCII. */
const LEASE_CLASS = 0x636f7745;

const LEASES = `
  SELECT objid::int AS epoch FROM pg_locks
  WHERE locktype = 'advisory' AND classid = ${LEASE_CLASS} AND objsubid = 2 AND mode = 'ShareLock'
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;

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
        `SELECT pg_advisory_xact_lock(${LEASE_CLASS}, epoch)
         FROM (SELECT DISTINCT epoch FROM (${LEASES}) leases WHERE epoch < (SELECT number FROM cow.epoch) ORDER BY 1) earlier`,
      ),
    );
  } catch (cause) {
    if (sqlstate(cause) !== LOCK_NOT_AVAILABLE) throw cause;
    throw new CowproxyError(
      'unavailable',
      'the change is stored, but a proxy has not confirmed it and may still use the earlier binding',
      `Restart the proxy that hangs (its application_name in pg_stat_activity is "${LEASE_HOLDER}"), then try again.`,
      { cause },
    );
  }
}

/** How many proxies are serving this database now. */
export async function countProxies(db: Queryable): Promise<number> {
  // Not by their leases, since a proxy has none for a moment after each change.
  const { rows } = await db.query(
    'SELECT count(*)::int FROM pg_stat_activity WHERE datname = current_database() AND application_name = $1',
    [LEASE_HOLDER],
  );
  return rows[0].count;
}
