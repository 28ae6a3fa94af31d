import { sum, zip } from '../../collections.js';
import type { ValueComparer } from '../compare/values.js';
import { Effort } from '../limits.js';
import { bearsOnPairing, pairInserts } from '../pairing/inserts.js';
import type { Pairs } from '../pairing/pairs.js';
import { type Change, isCreatedAndDeleted, netChange } from '../rows/changes.js';
import type { ScoredColumn } from '../rows/tables.js';
import type { Match } from './method.js';
import { type Method, runningCount, type ScoredStep } from './method.js';

/** What pairing the inserts again after every operation may cost, in all, and what each row adds to one pairing. */
const MAX_REPLAY_STEPS = 10_000_000;
const STEPS_PER_ROW = 100;

const nameOf = ({ kind, history }: Change): string => `${kind} ${history.identity}`;

function comparedColumns(truth: Change, agent: Change): readonly ScoredColumn[] {
  if (truth.kind === 'insert') return truth.table.compared;
  return truth.table.columns.filter((column) => truth.changed.includes(column) || agent.changed.includes(column));
}

function compareRows(truth: Change, agent: Change, pairs: Pairs): Match {
  const [columns, forgiven]: [Match['columns'][number][], NonNullable<Match['forgiven']>[number][]] = [[], []];
  for (const column of comparedColumns(truth, agent)) {
    const [wanted, got] = [truth.image[column.index], agent.image[column.index]];
    const own = pairs.columnSimilarity(column, truth, agent);
    const note = own !== null && own < 1 ? pairs.values.rulingOn(truth.table, column, wanted, got) : undefined;
    const similarity = note === undefined ? own : 1;
    if (similarity !== null) columns.push({ column, similarity });
    if (!wanted || !got || wanted.canonical === got.canonical || (similarity ?? 1) < 1) continue;
    const reason = note === undefined ? pairs.excuse(column, truth, agent) : 'model';
    if (reason) forgiven.push({ column, reason, note });
  }
  return { truth, agent, columns, forgiven };
}

export const defaultMethod: Method = {
  covers: () => true,
  knowsNoise: true,
  reduce: netChange,
  isCreatedAndDeleted,

  match(truthChanges, agentChanges, values) {
    const pairs = pairInserts(truthChanges, agentChanges, values);
    const byName = new Map(agentChanges.map((change) => [nameOf(change), change]));
    return truthChanges.flatMap((truth) => {
      const agent = truth.kind === 'insert' ? pairs.partner(truth) : byName.get(nameOf(truth));
      return agent ? [compareRows(truth, agent, pairs)] : [];
    });
  },

  progress(truth, steps, matches, values) {
    const names = new Set(truth.filter(({ kind }) => kind !== 'insert').map(nameOf));
    const byKey = runningCount(steps, (change, sign) => sign * Number(names.has(nameOf(change))));
    const finallyPaired = new Set(matches.map(({ agent }) => agent.history));
    const exactly = pairAfterEach(truth.filter(bearsOnPairing), steps, values.spending(new Effort(MAX_REPLAY_STEPS)));
    const inserts =
      exactly ??
      runningCount(steps, ({ kind, history }, sign) => sign * Number(kind === 'insert' && finallyPaired.has(history)));
    return { matched: zip(byKey, inserts).map(sum), exact: exactly !== undefined };
  },
};

/** How many inserts pair after each step, or undefined if finding out is too much work. */
function pairAfterEach(
  truth: readonly Change[],
  steps: readonly ScoredStep[],
  values: ValueComparer,
): number[] | undefined {
  const wanted = new Set(truth.filter(({ kind }) => kind === 'insert').map(({ table }) => table));
  const relevant = steps.map((step) =>
    step.filter(({ change }) =>
      change.kind === 'insert' ? wanted.has(change.table) : wanted.size > 0 && bearsOnPairing(change),
    ),
  );
  const sizes = zip(
    relevant,
    runningCount(relevant, (_, sign) => sign),
  );
  const agent = new Set<Change>();
  let paired = 0;
  try {
    values.effort.spend(STEPS_PER_ROW * sum(sizes.map(([step, size]) => (step.length > 0 ? truth.length + size : 0))));
    return relevant.map((step) => {
      if (step.length === 0) return paired;
      for (const { change, sign } of step) sign > 0 ? agent.add(change) : agent.delete(change);
      const pairs = pairInserts(truth, [...agent], values);
      paired = truth.filter((change) => change.kind === 'insert' && pairs.partner(change)).length;
      return paired;
    });
  } catch (error) {
    if (values.effort.exhausted) return undefined;
    throw error;
  }
}
