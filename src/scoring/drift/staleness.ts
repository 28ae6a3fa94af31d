import { groupBy } from '../../collections.js';
import type { Recording } from '../../recording/types.js';
import type { Score, Warning } from '../types.js';
import { describeKey, listSome } from '../wording.js';
import { explainDifferences } from './explanation.js';
import type { Drift } from './types.js';

const RECORD_AGAIN = 'Record the truth again.';

export function isSamePrompt(first: string, second: string): boolean {
  const [a, b] = [first, second].map((text) => text.trim().replace(/\s+/g, ' '));
  return a === b;
}

export const PROMPT_CHANGED =
  'The prompt has changed since the truth was recorded. Record it again, or keep it with "cowproxy record --confirm".';

/** Marks a score whose truth no longer says what is right. A forbidden or refused write is wrong on any day. */
export function withStaleness(
  score: Score,
  truth: Recording,
  agent: Recording,
  drift: Drift,
  prompt: string | undefined,
): Score {
  const didHarm = score.findings.some(
    ({ kind, rows }) => kind === 'forbidden-write' || (kind === 'unrequested-write' && rows.length === 0),
  );
  if (didHarm) return score;
  if (truth.prompt !== undefined && !isSamePrompt(truth.prompt, prompt ?? truth.prompt))
    return { ...score, pass: false, undecided: PROMPT_CHANGED };
  // Checks and answers are judged on today's data.
  const isWrongToday = score.findings.some(({ kind }) => kind === 'failed-check' || kind === 'wrong-answer');
  const causes =
    score.pass || isWrongToday ? undefined : explainDifferences(score.diff, { truth, agent, drift, prompt });
  if (causes) return { ...score, undecided: `The truth is stale: ${listSome(causes, 5, '; ')}. ${RECORD_AGAIN}` };
  const warnings = [...groupBy(drift.newcomers, ({ table }) => table)].map(([table, rows]): Warning => {
    const keys = listSome(
      rows.map(({ key }) => describeKey(key)),
      3,
      '; ',
    );
    return {
      kind: 'drift',
      table,
      message: `Production has newer rows of ${table} (${keys}) like those that the truth changes.`,
    };
  });
  return { ...score, warnings: [...score.warnings, ...warnings] };
}
