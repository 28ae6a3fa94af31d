// "Due tomorrow" is another date each day.

import type { Value } from '../../recording/types.js';
import { instantOf } from '../compare/time.js';
import type { Prompt } from '../noise/prompt.js';
import type { ColumnDiff } from '../types.js';

const DAY = 24 * 60 * 60_000;
/** As Unix time, a smaller number lies before 2001. */
const UNIX_TIME = /^\d{10}(\d{3})?(\.\d+)?$/;

function momentIn(value: Value): number {
  if (value === null) return Number.NaN;
  if (/^\d{4}-\d\d-\d\d$/.test(value)) return Date.parse(value);
  return UNIX_TIME.test(value) || value.includes(':') ? instantOf(value) : Number.NaN;
}

/** Whether the two dates are as many days apart as their sessions, by UTC's days or this machine's. */
export function movedWithTheDay(
  { truth, agent }: Pick<ColumnDiff, 'truth' | 'agent'>,
  sessions: readonly [truth: number, agent: number],
  prompt: Prompt,
): boolean {
  const days = (momentIn(agent) - momentIn(truth)) / DAY;
  // A change to summer time moves a local midnight by an hour.
  if (!(Math.abs(days - Math.round(days)) <= 1.001 / 24) || Math.round(days) === 0) return false;
  const dayIn = (time: number, isLocal: boolean): number =>
    Math.floor((time - (isLocal ? new Date(time).getTimezoneOffset() * 60_000 : 0)) / DAY);
  const isSpelt = (isLocal: boolean): boolean =>
    prompt.givesTime(new Date(dayIn(momentIn(truth), isLocal) * DAY).toISOString().slice(0, 10));
  if (isSpelt(false) || (truth?.length !== 'YYYY-MM-DD'.length && isSpelt(true))) return false;
  return [false, true].some(
    (isLocal) => dayIn(sessions[1], isLocal) - dayIn(sessions[0], isLocal) === Math.round(days),
  );
}
