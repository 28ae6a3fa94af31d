import { CowproxyError } from '../../errors.js';
import type { Database } from '../../postgres/index.js';
import type { Recording } from '../../scoring/index.js';
import { awaitQuiet } from '../../store/settle.js';
import type { Suite } from '../suite/suite.js';
import { runShell, type ShellOptions } from './shell.js';

/** Waits until the app's job queue is empty and the session has gone `quiet` seconds without a committed write. */
export function awaitSettled(
  db: Database,
  session: string,
  settle: Suite['settle'],
  shell: ShellOptions,
): Promise<void> {
  const { command, limit } = settle;
  // In every round, since a write may have queued another job.
  return awaitQuiet(db, session, settle, shell.signal, async (timeout) => {
    if (command !== undefined) await awaitQueue(command, limit, { ...shell, timeout });
  });
}

async function awaitQueue(command: string, limit: number, shell: ShellOptions): Promise<void> {
  const { status, timedOut, description } = await runShell(command, shell);
  if (status === 0) return;
  if (!timedOut) throw new CowproxyError('unavailable', `the settle command ${description}`, 'Its output says why.');
  const remedy = "Raise settle.limit, and check that the app's job worker is running.";
  throw new CowproxyError('unavailable', `the settle command did not return within ${limit} s`, remedy);
}

/** By the clock that stamps the writes, which need not agree with this machine's. */
export async function databaseTime(db: Database): Promise<number> {
  const { rows } = await db.query<{ now: string }>('SELECT cow.iso_time(clock_timestamp()) AS now');
  return Date.parse(rows[0]?.now ?? '');
}

/** The seconds from `time` to the last write after it, or 0. */
export function secondsWritingAfter(time: number, { writes }: Recording): number {
  return writes.reduce((latest, { writtenAt }) => Math.max(latest, Date.parse(writtenAt) - time), 0) / 1000;
}
