// What each operation added to the score.
import { entryOf, groupBy, mean } from './collections.js';
import type { Match, Method, Tally } from './profiles/method.js';
import type { Operation, Recording } from './recording.js';
import type { Change } from './rows/changes.js';
import type { History, RowWrite, Session } from './rows/history.js';
import type { OperationScore } from './types.js';

export function structOf(matched: number, truthChanges: number, agentChanges: number): number {
  const union = truthChanges + agentChanges - matched;
  return union === 0 ? 1 : matched / union;
}

export function similarityOf({ columns }: Match): number {
  return mean(columns.map(({ similarity }) => similarity)) ?? 1;
}

interface Replay {
  readonly recording: Recording;
  readonly session: Session;
  readonly method: Method;
  readonly tally: Tally;
  readonly truthChanges: number;
  readonly matches: readonly Match[];
}

/** Applies the agent's operations one by one. Operations may overlap, so each row keeps the journal's order. */
export function scoreOperations({
  recording,
  session,
  method,
  tally,
  truthChanges,
  matches,
}: Replay): OperationScore[] {
  const writes = groupBy(
    session.histories.flatMap((history) => history.writes.map(({ operation }, n) => ({ history, operation, n }))),
    ({ operation }) => operation,
  );
  const matchedLast = groupBy(matches, ({ agent }) => agent.operation);
  const matched = new Set(matches.map(({ agent }) => agent.history));
  const wasted = new Set(session.histories.filter((row) => method.isCreatedAndDeleted(row) && !matched.has(row)));
  const rows = new Map<History, { first: number; last: number; change: Change | null }>();
  let agentChanges = 0;
  let struct = structOf(0, truthChanges, 0);
  const count = (change: Change | null, sign: 1 | -1): void => {
    if (!change) return;
    tally.count(change, sign);
    agentChanges += sign;
  };

  return session.operations.map((number, position) => {
    const written = writes.get(number) ?? [];
    for (const { history, n } of written) {
      const row = entryOf(rows, history, () => ({ first: n, last: n, change: null }));
      count(row.change, -1);
      row.first = Math.min(row.first, n);
      row.last = Math.max(row.last, n);
      row.change = method.reduce(history, history.writes[row.first] as RowWrite, history.writes[row.last] as RowWrite);
      count(row.change, 1);
    }
    const before = struct;
    const isLast = position === session.operations.length - 1;
    struct = structOf(isLast ? matches.length : tally.matched(), truthChanges, agentChanges);
    const { id, label } = recording.operations[number - 1] as Operation;
    return {
      number,
      id,
      label,
      struct: struct - before,
      content: mean(matchedLast.get(number)?.map(similarityOf) ?? []),
      wasted: written.every(({ history }) => wasted.has(history)),
    };
  });
}
