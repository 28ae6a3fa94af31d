// How a lane switch or a discard comes to hold on every proxy, though proxies answer from a cache.
//
// A proxy uses its cache only while it holds a lease: a shared advisory lock on the number in cow.epoch. Each change to
// a binding advances that number and notifies. A proxy that hears of it empties its cache, and only then gives up the
// lease. So whoever made the change waits until no lease on an earlier epoch is left.
//
// Before it takes a new lease a proxy also stores the statements that it has seen, and with the lease it takes a lock
// for each lane on which it has a connection. So an epoch with no change of binding serves as a roll call.

import type pg from 'pg';
import { CowproxyError } from '../errors.js';
import { type Database, LOCK_NOT_AVAILABLE, type Queryable, sqlstate, transaction } from '../postgres/index.js';
import { textArray } from '../quote.js';

export const EPOCH_CHANNEL = 'cow_epoch';

/** The `application_name` of the connection on which a proxy holds its lease. */
export const LEASE_HOLDER = 'cowproxy bindings';

/** The first key of the advisory locks: "cowE" in ASCII. */
const LEASE_CLASS = 0x636f7745;

/** "cowC": a lane on which a proxy has a connection. */
const CONNECTED_CLASS = 0x636f7743;

const heldLocks = (lockClass: number): string => `
  SELECT objid::int AS key FROM pg_locks
  WHERE locktype = 'advisory' AND classid = ${lockClass} AND objsubid = 2 AND mode = 'ShareLock'
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;

export interface Lease {
  readonly epoch: number;
  readonly lanes: readonly string[];
}

/** What a proxy does before each new lease. It resolves with the lanes on which it has connections. */
export type RollCall = () => Promise<readonly string[]>;

/** Trades the client's lease for one on the current epoch. The client must already be listening. */
export async function renewLease(client: pg.Client, earlier: Lease | undefined, answer: RollCall): Promise<Lease> {
  // The epoch first, so that the answer is to this epoch's call or a later one.
  const { rows } = await client.query<{ number: number }>('SELECT number FROM cow.epoch');
  const lease = { epoch: rows[0]?.number ?? 0, lanes: await answer() };
  // The earlier lease goes last, since whoever waits for it reads the rest at once.
  const calls = (verb: string, { epoch, lanes }: Lease): string =>
    `SELECT pg_advisory_${verb}_shared(${CONNECTED_CLASS}, hashtext(lane)) FROM unnest(${textArray(lanes)}) AS lane;
     SELECT pg_advisory_${verb}_shared(${LEASE_CLASS}, ${epoch});`;
  await client.query(calls('lock', lease) + (earlier ? calls('unlock', earlier) : ''));
  return lease;
}

/** Returns once every proxy has stored all the statements that it had seen before the call. */
export async function confirmActivity(db: Database): Promise<void> {
  await transaction(db, (client) =>
    client.query(
      `SET LOCAL synchronous_commit = off; UPDATE cow.epoch SET number = number + 1; NOTIFY ${EPOCH_CHANNEL}`,
    ),
  );
  await awaitProxies(db);
}

/** Whether a client is connected on the lane now, through any proxy. */
export async function isLaneConnected(db: Database, lane: string): Promise<boolean> {
  await confirmActivity(db);
  const { rows } = await db.query(`SELECT hashtext($1) IN (${heldLocks(CONNECTED_CLASS)}) AS connected`, [lane]);
  return rows[0].connected;
}

/** Returns once no proxy can still answer from before the last commit. */
export async function awaitProxies(db: Database): Promise<void> {
  try {
    await transaction(db, async (client) => {
      const { rows } = await client.query('SELECT number FROM cow.epoch');
      const waitForEarlier = `
        SELECT pg_advisory_lock(${LEASE_CLASS}, key), pg_advisory_unlock(${LEASE_CLASS}, key)
        FROM (SELECT min(key) AS key FROM (${heldLocks(LEASE_CLASS)}) leases) earliest WHERE key < $1`;
      // A proxy may trade its lease for one that is still too early.
      while ((await client.query(waitForEarlier, [rows[0].number])).rowCount);
    });
  } catch (cause) {
    if (sqlstate(cause) !== LOCK_NOT_AVAILABLE) throw cause;
    throw new CowproxyError(
      'unavailable',
      'a proxy has not confirmed within 10 s. A change of binding is stored, but that proxy may still use the earlier one',
      `Restart the proxy that hangs (its application_name in pg_stat_activity is "${LEASE_HOLDER}"), then try again.`,
      { cause },
    );
  }
}

/** How many proxies are serving this database now, beside the one whose lease is on the backend `except`. */
export async function countProxies(db: Queryable, except = 0): Promise<number> {
  // Not by their leases, since a proxy has none for a moment after each change.
  const { rows } = await db.query(
    'SELECT count(*)::int FROM pg_stat_activity WHERE datname = current_database() AND application_name = $1 AND pid <> $2',
    [LEASE_HOLDER, except],
  );
  return rows[0].count;
}
