// Whether a probe, which reads through the app, reached a session.

import { groupBy } from '../collections.js';
import type { Database } from '../postgres/index.js';
import { statementsOf } from '../scoring/findings/statements.js';
import { statementForm } from '../scoring/refusals.js';
import { loadRecording } from './recording.js';

/** Each round makes it less likely that a poll of the app's own came at just the right time. */
export const PROBE_ROUNDS = 2;

/** How often each form of statement has run. */
export type StatementCounts = ReadonlyMap<string, number>;

/** Call `confirmActivity` first. */
export async function countStatements(db: Database, session: string): Promise<StatementCounts> {
  const byForm = groupBy(statementsOf(await loadRecording(db, session)), statementForm);
  return new Map([...byForm].map(([form, { length }]) => [form, length]));
}

/** `later` is counted after a pause of twice the probe's length, in which the app's own polls show at least as often. */
export function showsProbe(before: StatementCounts, after: StatementCounts, later: StatementCounts): boolean {
  return [...after].some(([form, count]) => count - (before.get(form) ?? 0) > (later.get(form) ?? 0) - count);
}
