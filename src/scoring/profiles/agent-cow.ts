// The scoring of the agent-cow library, version 0.1.7, by the authors of the method.
import { groupBy } from '../../collections.js';
import { isTimestampType } from '../compare/time.js';
import type { ValueComparer } from '../compare/values.js';
import { heaviest } from '../pairing/assignment.js';
import { type Change, lastWrite } from '../rows/changes.js';
import { type Cell, fingerprint, type Image } from '../rows/images.js';
import type { ScoredColumn, ScoredTable } from '../rows/tables.js';
import { type Match, type Method, runningCount } from './method.js';

const TIME_COLUMN = /^(created_at|updated_at|deleted_at|timestamp)$|_timestamp$/;

/** Any two rows of one pool can match, however unlike they are. */
const poolOf = ({ table, kind }: Change): string => `${table.id} ${kind === 'delete'}`;

/** The truth's uuid for each of the agent's. */
type KeyMap = ReadonlyMap<string | null | undefined, Cell>;

export const agentCowMethod: Method = {
  covers: ({ key }) => key.length > 0,
  knowsNoise: false,
  reduce: lastWrite,

  isCreatedAndDeleted({ writes }) {
    const lastOfOperation = new Map(writes.map((write) => [write.operation, write]));
    return !writes.at(-1)?.after && [...lastOfOperation.values()].some(({ after }) => after);
  },

  match(truth, agent, values) {
    const agentPools = groupBy(agent, poolOf);
    const pools = [...groupBy(truth, poolOf)].map(([pool, rows]) => {
      const match = (keys: KeyMap): Match[] =>
        matchGreedily(rows[0].table, rows, agentPools.get(pool) ?? [], keys, values);
      return { match, first: match(new Map()), refers: rows[0].table.columns.some(({ declared }) => declared) };
    });
    const keys = uuidKeys(pools.flatMap(({ first }) => first));
    return pools.flatMap(({ match, first, refers }) => (refers && keys.size > 0 ? match(keys) : first));
  },

  progress(truth, steps) {
    const spare = new Map([...groupBy(truth, poolOf)].map(([pool, { length }]) => [pool, length]));
    const matched = runningCount(steps, (change, sign) => {
      const before = spare.get(poolOf(change)) ?? 0;
      spare.set(poolOf(change), before - sign);
      return Math.max(before, 0) - Math.max(before - sign, 0);
    });
    return { matched, exact: true };
  },
};

function comparedColumns({ columns, key }: ScoredTable): ScoredColumn[] {
  const isTime = ({ name, type, comparison }: ScoredColumn): boolean =>
    type === 'date' || isTimestampType(type) || TIME_COLUMN.test(name) || comparison === 'clock';
  return columns.filter((column) => column.shared && !column.ignored && !key.includes(column) && !isTime(column));
}

function uuidKeys(matches: readonly Match[]): KeyMap {
  const agentByTruth = new Map<string | null | undefined, [agent: string | null | undefined, truth: Cell]>();
  for (const { truth, agent } of matches) {
    for (const { index } of truth.table.key.filter(({ type }) => type === 'uuid')) {
      const cell = truth.image[index] as Cell;
      agentByTruth.set(cell.text, [agent.image[index]?.text, cell]);
    }
  }
  return new Map(agentByTruth.values());
}

/** Each truth row in turn takes the most similar agent row that is left. */
function matchGreedily(
  table: ScoredTable,
  truth: Change[],
  agent: Change[],
  keys: KeyMap,
  values: ValueComparer,
): Match[] {
  const columns = comparedColumns(table);
  const translate = (image: Image): Image =>
    image.map((cell, index) => (table.columns[index]?.declared && keys.get(cell?.text)) || cell);
  const candidates = agent.map((change) => {
    const image = translate(change.image);
    return { change, image, fingerprint: fingerprint(image, columns), used: false };
  });
  const identical = groupBy(candidates.toReversed(), (row) => row.fingerprint);
  const compare = (column: ScoredColumn, wanted: Image, got: Image, bound = false): number =>
    values.similarity(column, wanted[column.index] as Cell, got[column.index] as Cell, bound);

  let left = candidates;
  return truth.slice(0, agent.length).map((row) => {
    let best = identical.get(fingerprint(row.image, columns))?.at(-1);
    if (!best) {
      left = left.filter(({ used }) => !used);
      values.effort.spend(left.length);
      const total = ({ image }: { image: Image }, bound: boolean): number => {
        let sum = 0;
        for (const column of columns) sum += compare(column, row.image, image, bound);
        return sum;
      };
      best = left[heaviest(left, total).position] as (typeof left)[number];
    }
    best.used = true;
    // The earliest row wins a tie, so it is the earliest of its equals.
    identical.get(best.fingerprint)?.pop();
    const { change, image } = best;
    return {
      truth: row,
      agent: change,
      columns: columns.map((column) => ({ column, similarity: compare(column, row.image, image) })),
    };
  });
}
