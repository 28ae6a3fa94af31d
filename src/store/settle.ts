import { setTimeout as sleep } from 'node:timers/promises';
import { CowproxyError } from '../errors.js';
import type { Database } from '../postgres/index.js';
import { readJournalMark } from './activity.js';

export interface Settle {
  /** Seconds without a write after which the app counts as settled. */
  readonly quiet: number;
  /** Seconds after which an app that still writes is an error. */
  readonly limit: number;
}

/** Waits until the session has gone `quiet` seconds without a committed write. */
export async function awaitQuiet(
  db: Database,
  session: string,
  { quiet, limit }: Settle,
  signal: AbortSignal,
  beforeEachRound?: (secondsLeft: number) => Promise<void>,
): Promise<void> {
  const deadline = performance.now() + limit * 1000;
  do {
    await beforeEachRound?.(Math.max(0, deadline - performance.now()) / 1000);
    if (quiet === 0) return;
    const mark = await readJournalMark(db, session);
    await sleep(quiet * 1000, undefined, { signal });
    if (mark === (await readJournalMark(db, session))) return;
  } while (performance.now() < deadline);
  throw new CowproxyError(
    'unavailable',
    `the app was still writing after ${limit} s`,
    'Raise settle.limit. If the app never stops, lower settle.quiet and ignore the tables that it keeps writing.',
  );
}
