// Who has a lane to itself: an eval, a record or a lease. The locks go with their connection, also if a process is killed.

import type pg from 'pg';
import { CowproxyError } from '../errors.js';
import type { Database } from '../postgres/index.js';
import { findLaneSession, type Lane, type LaneTarget, setLane } from './lanes.js';

/** The first key of the advisory locks on lanes: "cowL" in ASCII. */
const LOCK_CLASS = 0x636f774c;
/** "cowH": the lock's holder is a lease. */
const LEASED_CLASS = 0x636f7748;

/** False if another connection has the lane. */
export async function tryLockLane(holder: pg.ClientBase, lane: string): Promise<boolean> {
  const { rows } = await holder.query('SELECT pg_try_advisory_lock($1, hashtext($2)) AS got', [LOCK_CLASS, lane]);
  return rows[0].got;
}

export async function tryLeaseLane(holder: pg.ClientBase, lane: string): Promise<boolean> {
  if (!(await tryLockLane(holder, lane))) return false;
  await holder.query('SELECT pg_advisory_lock($1, hashtext($2))', [LEASED_CLASS, lane]);
  return true;
}

export async function unlockLeasedLane(holder: pg.ClientBase, lane: string): Promise<void> {
  const unlock = 'SELECT pg_advisory_unlock($1, hashtext($3)), pg_advisory_unlock($2, hashtext($3))';
  await holder.query(unlock, [LEASED_CLASS, LOCK_CLASS, lane]);
}

/** `setLane` for someone who does not hold the lane. A leased one takes labels, but stays in its case's session. */
export async function moveLane(db: Database, lane: string, target: LaneTarget): Promise<Lane> {
  const { rowCount: isLeased } = await db.query(
    `SELECT FROM pg_locks
     WHERE locktype = 'advisory' AND classid = $1 AND objid::int = hashtext($2) AND objsubid = 2
       AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`,
    [LEASED_CLASS, lane.replaceAll('\0', '')],
  );
  if (!isLeased || (await findLaneSession(db, lane)) === target.session) return setLane(db, lane, target);
  const remedy = 'Wait until its case has ended, or use another lane.';
  throw new CowproxyError('conflict', `lane "${lane}" is leased, so it stays in its session`, remedy);
}
