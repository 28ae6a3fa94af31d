import type { ValueComparer } from '../compare/values.js';
import type { Change, Reduce } from '../rows/changes.js';
import type { History } from '../rows/history.js';
import type { Column, Table } from '../rows/tables.js';

export interface Match {
  readonly truth: Change;
  readonly agent: Change;
  /** The compared columns. */
  readonly columns: readonly { readonly column: Column; readonly similarity: number }[];
}

/** Counts the matched rows while the agent's changes come and go. */
export interface Tally {
  /** Whether the count is what matching the changes so far from scratch would give. */
  readonly exact: boolean;
  /** `sign` is 1 when a change comes and -1 when it goes. */
  count(change: Change, sign: 1 | -1): void;
  matched(): number;
}

/** All in which one profile differs from another. */
export interface Method {
  covers(table: Table): boolean;
  readonly reduce: Reduce;
  isCreatedAndDeleted(history: History): boolean;
  match(truth: readonly Change[], agent: readonly Change[], values: ValueComparer): Match[];
  /** `histories` are the agent's, and `matches` those of its final changes. */
  tally(
    truth: readonly Change[],
    histories: readonly History[],
    matches: readonly Match[],
    values: ValueComparer,
  ): Tally;
}
