import { bearsOnPairing, pairInserts } from '../pairing/inserts.js';
import { type Change, isCreatedAndDeleted, netChange } from '../rows/changes.js';
import type { Column } from '../rows/tables.js';
import type { Method } from './method.js';

/** What pairing the inserts again after every operation may cost, in all, and what each row adds to one pairing. */
const MAX_REPAIRING_STEPS = 10_000_000;
const STEPS_PER_ROW = 100;

const nameOf = ({ kind, history }: Change): string => `${kind} ${history.identity}`;

function comparedColumns(truth: Change, agent: Change): readonly Column[] {
  if (truth.kind === 'insert') return truth.table.compared;
  return truth.table.columns.filter((column) => truth.changed.includes(column) || agent.changed.includes(column));
}

export const defaultMethod: Method = {
  covers: () => true,
  reduce: netChange,
  isCreatedAndDeleted,

  match(truthChanges, agentChanges, values) {
    const pairs = pairInserts(truthChanges.filter(bearsOnPairing), agentChanges.filter(bearsOnPairing), values);
    const byName = new Map(agentChanges.map((change) => [nameOf(change), change]));
    return truthChanges.flatMap((truth) => {
      const agent = truth.kind === 'insert' ? pairs.partner(truth) : byName.get(nameOf(truth));
      if (!agent) return [];
      const columns = comparedColumns(truth, agent).flatMap((column) => {
        const similarity = pairs.columnSimilarity(column, truth, agent);
        return similarity === null ? [] : [{ column, similarity }];
      });
      return [{ truth, agent, columns }];
    });
  },

  tally(truthChanges, histories, matches, values) {
    const names = new Set(truthChanges.map(nameOf));
    const finallyMatched = new Set(matches.map(({ agent }) => agent.history));
    const truth = truthChanges.filter(bearsOnPairing);
    const agent = new Set<Change>();

    const inserted = histories.filter(({ writes }) => !writes[0]?.before);
    const operations = new Set(inserted.flatMap(({ writes }) => writes.map(({ operation }) => operation)));
    const stepsOfPairing = values.effort.steps + STEPS_PER_ROW * (truth.length + inserted.length);
    const exact = operations.size <= 1 || operations.size * stepsOfPairing <= MAX_REPAIRING_STEPS;

    let byKey = 0;
    let inserts = 0;
    let stale = false;
    return {
      exact,
      count(change, sign) {
        if (change.kind !== 'insert') byKey += sign * Number(names.has(nameOf(change)));
        else inserts += sign * Number(finallyMatched.has(change.history));
        if (!exact || !bearsOnPairing(change)) return;
        if (sign > 0) agent.add(change);
        else agent.delete(change);
        stale ||= change.kind === 'insert';
      },
      matched() {
        if (stale) {
          const pairs = pairInserts(truth, [...agent], values);
          inserts = truth.filter((change) => change.kind === 'insert' && pairs.partner(change)).length;
          stale = false;
        }
        return byKey + inserts;
      },
    };
  },
};
