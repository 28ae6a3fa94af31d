// Tells the rows that production has written since a moment, by the transaction that PostgreSQL notes in each.

import type { Queryable } from '../postgres/index.js';
import type { Moment } from '../recording/types.js';

const SERVER = 'SELECT system_identifier::text FROM pg_control_system()';
/** A row notes only the low bits of its transaction's number. Numbers below this one mean "long ago". */
const FIRST_NORMAL = 3n;

export async function readMoment(db: Queryable): Promise<Moment> {
  const { rows } = await db.query<Moment>(
    `SELECT (${SERVER}) AS server, pg_snapshot_xmax(pg_current_snapshot())::text AS transaction`,
  );
  return rows[0] as Moment;
}

export async function readFirstWrite(db: Queryable, sessionId: string): Promise<Moment | undefined> {
  const { rows } = await db.query<Moment>(
    `SELECT (${SERVER}) AS server, transaction_id::text AS transaction
     FROM cow.journal WHERE session_id = $1 AND NOT inherited ORDER BY written_at LIMIT 1`,
    [sessionId],
  );
  return rows[0];
}

/** `xmin` is of a row that was visible at `now`. */
export function isWrittenSince(xmin: string, since: Moment | undefined, now: Moment): boolean {
  if (since?.server !== now.server || BigInt(xmin) < FIRST_NORMAL) return false;
  const next = BigInt(now.transaction);
  return next - BigInt.asUintN(32, next - BigInt(xmin)) >= BigInt(since.transaction);
}
