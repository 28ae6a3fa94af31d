import type { ValueComparer } from '../compare/values.js';
import type { NoiseReason } from '../noise/reasons.js';
import type { Change, Reduce } from '../rows/changes.js';
import type { History } from '../rows/history.js';
import type { ScoredColumn, ScoredTable } from '../rows/tables.js';

export interface Match {
  readonly truth: Change;
  readonly agent: Change;
  /** The compared columns. */
  readonly columns: readonly { readonly column: ScoredColumn; readonly similarity: number }[];
  readonly forgiven?: readonly {
    readonly column: ScoredColumn;
    readonly reason: NoiseReason;
    readonly note?: string;
  }[];
}

/** What one operation did to the agent's changes: each comes (1) or goes (-1). */
export type ScoredStep = readonly { readonly change: Change; readonly sign: 1 | -1 }[];

export interface ScoreProgress {
  /** How many rows match after each step. */
  readonly matched: readonly number[];
  /** Whether that is what matching the changes so far from scratch would give. */
  readonly exact: boolean;
}

/** All in which one profile differs from another. */
export interface Method {
  covers(table: ScoredTable): boolean;
  readonly knowsNoise: boolean;
  readonly reduce: Reduce;
  isCreatedAndDeleted(history: History): boolean;
  match(truth: readonly Change[], agent: readonly Change[], values: ValueComparer): Match[];
  /** `matches` are those after the last operation, which is not among the steps. */
  progress(
    truth: readonly Change[],
    steps: readonly ScoredStep[],
    matches: readonly Match[],
    values: ValueComparer,
  ): ScoreProgress;
}

/** The running total of what `count` says of each change as it comes or goes. */
export function runningCount(steps: readonly ScoredStep[], count: (change: Change, sign: 1 | -1) => number): number[] {
  let total = 0;
  return steps.map((step) => {
    for (const { change, sign } of step) total += count(change, sign);
    return total;
  });
}
