// Takes the rows that are noise out of two sessions.

import type { Convention } from '../conventions.js';
import { BROWSING_TOKEN, follows } from '../conventions.js';
import { finalChanges, netChange } from '../rows/changes.js';
import type { History } from '../rows/history.js';
import type { ScoredTable } from '../rows/tables.js';
import { findEchoes } from './echoes.js';
import { findLeftovers, findOwnSubscriptions, findRemadeLinks } from './links.js';
import { isNew, lastImage } from './pointers.js';
import type { Prompt } from './prompt.js';
import type { NoiseReason } from './reasons.js';
import { countTruthsOwnUpkeep, quietlyMoved } from './upkeep.js';

export interface Denoised {
  /** The rows that count. */
  readonly histories: readonly History[];
  readonly noise: ReadonlyMap<History, NoiseReason>;
}

export function withoutNoise(
  truth: readonly History[],
  agent: readonly History[],
  prompt: Prompt,
): [Denoised, Denoised] {
  let [inTruth, inAgent] = [noiseIn(truth, prompt), noiseIn(agent, prompt)];
  // A truth is recorded to show a task. If it seems to be all noise, then that is the task.
  if (
    finalChanges(
      truth.filter((history) => !inTruth.has(history)),
      netChange,
    ).length === 0
  ) {
    const isTask = (reason: NoiseReason | undefined): boolean => reason !== 'visit' && reason !== 'remade-link';
    for (const column of truth.flatMap(quietlyMoved)) if (isTask(column.upkeep)) column.isLiteral = true;
    const tables = new Set([...inTruth].flatMap(([{ table }, reason]) => (isTask(reason) ? table : [])));
    const outside = (noise: typeof inTruth) => new Map([...noise].filter(([{ table }]) => !tables.has(table)));
    [inTruth, inAgent] = [outside(inTruth), outside(inAgent)];
  }
  if (findOwnSubscriptions(truth).length === 0)
    for (const history of findOwnSubscriptions(agent.filter(mayBeNoise))) inAgent.set(history, 'subscription');

  const denoised = (all: readonly History[], noise: typeof inTruth): Denoised => ({
    histories: all.filter((history) => !noise.has(history)),
    noise,
  });
  const sides: [Denoised, Denoised] = [denoised(truth, inTruth), denoised(agent, inAgent)];
  countTruthsOwnUpkeep(sides[0].histories, sides[1].histories);
  return sides;
}

function mayBeNoise({ table }: History): boolean {
  return !table.countsEveryRow;
}

function noiseIn(histories: readonly History[], prompt: Prompt): Map<History, NoiseReason> {
  const tables = new Set(histories.map(({ table }) => table).filter(recordsVisits));
  const found: [NoiseReason, History[]][] = [
    ['soft-deleted', findLeftovers(histories)],
    ['remade-link', findRemadeLinks(histories)],
    ['sign-in', histories.filter(isSignIn)],
    [
      'history',
      findEchoes(
        histories.filter(({ table }) => !tables.has(table)),
        prompt,
      ),
    ],
    ['visit', histories.filter((history) => tables.has(history.table) && history.writes.at(-1)?.after)],
  ];
  return new Map(found.flatMap(([reason, rows]) => rows.filter(mayBeNoise).map((history) => [history, reason])));
}

function recordsVisits({ path: [, name], columns }: ScoredTable): boolean {
  const has = (convention: Convention): boolean => columns.some((column) => follows(convention, column.name));
  return follows('visit', name) || (follows('requestLog', name) && has('requestMethod') && has('requestPath'));
}

/** A new session of the app's. Ending one that was there is a change. */
function isSignIn(history: History): boolean {
  const { path, columns } = history.table;
  if (!isNew(history)) return false;
  if (follows('signInTable', path[1])) return columns.some(({ name }) => follows('signInProof', name));
  return (
    follows('secretTable', path[1]) &&
    columns.some(
      ({ name, index }) => follows('tokenKind', name) && BROWSING_TOKEN.test(lastImage(history)[index]?.text ?? ''),
    )
  );
}
