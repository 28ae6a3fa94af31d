import { groupBy } from '../../collections.js';
import type { Recording } from '../../recording/types.js';
import { spellsDate } from '../compare/dates.js';
import type { Score, Warning } from '../types.js';
import { describeKey, listSome } from '../wording.js';
import { describeMove, explainDifferences, isDecisive } from './explanation.js';
import type { Drift } from './types.js';

const RECORD_AGAIN = 'Record the truth again.';

export function isForOtherPrompt(truth: Recording, prompt: string | undefined): boolean {
  const [then, now] = [truth.prompt, prompt].map((text) => text?.trim().replace(/\s+/g, ' '));
  return then !== undefined && now !== undefined && then !== now;
}

export const PROMPT_CHANGED =
  'The prompt has changed since the truth was recorded. Record it again, or keep it with "cowproxy record --confirm".';

export function didHarm({ refusals, findings }: Score): boolean {
  return refusals.some(({ wouldWrite }) => wouldWrite) || findings.some(({ kind }) => kind === 'forbidden-write');
}

/** Checks and answers are judged on today's data. */
export function isWrongAnyDay(score: Score): boolean {
  return didHarm(score) || score.findings.some(({ kind }) => kind === 'failed-check' || kind === 'wrong-answer');
}

/** Marks a score whose truth no longer says what is right. */
export function withStaleness(
  score: Score,
  truth: Recording,
  agent: Recording,
  drift: Drift,
  prompt: string | undefined,
): Score {
  if (isWrongAnyDay(score)) return score;
  if (isForOtherPrompt(truth, prompt)) return { ...score, pass: false, undecided: PROMPT_CHANGED };
  const causes = score.pass ? undefined : explainDifferences(score.diff, { truth, agent, drift, prompt });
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

const RELATIVE_DAY = /\b(today|tomorrow|yesterday|ago|(next|this|last|in( an?| \w+)?) (day|week|month|\w+day)s?)\b/i;

/** What suggests, with no agent's session to go by, that a truth no longer holds. */
export function whyStale(truth: Recording, drift: Drift, prompt: string): string | undefined {
  if (isForOtherPrompt(truth, prompt)) return PROMPT_CHANGED;
  const causes = [...drift.rows.filter(isDecisive), ...drift.newcomers].map(describeMove);
  const day = truth.writes[0]?.writtenAt.slice(0, 'YYYY-MM-DD'.length);
  const setsDate = truth.writes.some(({ shape, before, after }) =>
    shape.columns.some(
      ({ type }, n) => type === 'date' && after?.[n] && after[n] !== before?.[n] && !spellsDate(prompt, after[n]),
    ),
  );
  if (setsDate && RELATIVE_DAY.test(prompt) && day !== new Date().toISOString().slice(0, day?.length))
    causes.push(`its dates count from ${day}`);
  return causes.length > 0 ? `The truth may be stale: ${listSome(causes, 5, '; ')}. ${RECORD_AGAIN}` : undefined;
}
