// What each operation added to the score.

import { entryOf, groupBy, mean, zip } from '../collections.js';
import type { Operation, Recording } from '../recording/types.js';
import type { ValueComparer } from './compare/values.js';
import { type Match, type Method, runningCount, type ScoredStep } from './profiles/method.js';
import type { Change } from './rows/changes.js';
import type { History, RowWrite } from './rows/history.js';
import type { OperationScore, RefusedStatement, Score } from './types.js';

export function structOf(matched: number, truthChanges: number, agentChanges: number): number {
  const union = truthChanges + agentChanges - matched;
  return union === 0 ? 1 : matched / union;
}

export function similarityOf({ columns }: Match): number {
  return mean(columns.map(({ similarity }) => similarity)) ?? 1;
}

interface Outcome {
  readonly recording: Recording;
  readonly histories: readonly History[];
  /** The numbers of the operations that wrote them. */
  readonly writers: readonly number[];
  readonly truth: readonly Change[];
  readonly matches: readonly Match[];
  /** Writes that were refused. Each counts as an extra row. */
  readonly attempts: readonly RefusedStatement[];
}

interface Written {
  readonly history: History;
  /** The write's place in the history. */
  readonly n: number;
}

export function scoreOperations(
  { recording, histories, writers, truth, matches, attempts }: Outcome,
  method: Method,
  values: ValueComparer,
): Pick<Score, 'operations' | 'exactUtilities'> {
  const byOperation = groupBy(
    histories.flatMap((history) => history.writes.map(({ operation }, n) => ({ history, operation, n }))),
    ({ operation }) => operation,
  );
  const attemptsIn = groupBy(attempts, ({ operation }) => operation);
  const numbers = [...new Set([...writers, ...attemptsIn.keys()])];
  if (numbers.length > writers.length) numbers.sort((a, b) => a - b);
  const steps = replay(
    numbers.map((number) => byOperation.get(number) ?? []),
    method,
  );
  const { matched, exact } = method.progress(truth, steps.slice(0, -1), matches, values);
  let attempted = 0;
  const made = zip(
    numbers,
    runningCount(steps, (_, sign) => sign),
  ).map(([number, changes]) => {
    attempted += attemptsIn.get(number)?.length ?? 0;
    return changes + attempted;
  });
  const counts = zip([...matched, matches.length], made);
  const structs = [[0, 0] as const, ...counts].map(([count, changes]) => structOf(count, truth.length, changes));

  const matchedLast = groupBy(matches, ({ agent }) => agent.operation);
  const matchedRows = new Set(matches.map(({ agent }) => agent.history));
  const wasted = new Set(histories.filter((row) => method.isCreatedAndDeleted(row) && !matchedRows.has(row)));
  const operations = numbers.map((number, position): OperationScore => {
    const { id, label } = recording.operations[number - 1] as Operation;
    return {
      number,
      id,
      label,
      struct: (structs[position + 1] as number) - (structs[position] as number),
      content: mean(matchedLast.get(number)?.map(similarityOf) ?? []),
      wasted: byOperation.get(number)?.every(({ history }) => wasted.has(history)) ?? false,
    };
  });
  return { operations, exactUtilities: exact };
}

/** Applies the operations one by one. They may overlap in time, so each row keeps the order of its own writes. */
function replay(operations: readonly Written[][], { reduce }: Method): ScoredStep[] {
  const rows = new Map<History, { first: number; last: number; change: Change | null }>();
  return operations.map((written) =>
    written.flatMap(({ history, n }) => {
      const row = entryOf(rows, history, () => ({ first: n, last: n, change: null }));
      const gone = row.change;
      row.first = Math.min(row.first, n);
      row.last = Math.max(row.last, n);
      row.change = reduce(history, history.writes[row.first] as RowWrite, history.writes[row.last] as RowWrite);
      return [
        gone && { change: gone, sign: -1 as const },
        row.change && { change: row.change, sign: 1 as const },
      ].filter((move) => move !== null);
    }),
  );
}
