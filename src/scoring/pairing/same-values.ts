// Finds inserts that hold the same values in some columns, where a reference can be the same as several values.
import { entryOf, groupBy } from '../../collections.js';
import type { Change } from '../rows/changes.js';
import { literalOf } from '../rows/images.js';
import type { ScoredColumn } from '../rows/tables.js';
import type { Pairs } from './pairs.js';

/** A tree with one level for each reference, below a first level for all the other columns. */
interface Branch {
  readonly id: number;
  readonly branches: Map<string, Branch>;
  readonly rows: Change[];
}

export interface Candidates {
  readonly truth: Change[];
  readonly agent: Change[];
}

/** Groups of agent rows, each with the truth rows that they equal. Those with the least choice come first. */
export function sameValues(
  { truth, agent }: Candidates,
  columns: readonly ScoredColumn[],
  textOf: (row: Change, column: ScoredColumn) => string,
  pairs: Pairs,
): Candidates[] {
  const references = columns.filter(({ targets }) => targets.length > 0);
  const plain = columns.filter(({ targets }) => targets.length === 0);
  const plainOf = (row: Change): string => plain.map((column) => textOf(row, column)).join('\0,');
  let branches = 0;
  const sprout = (): Branch => ({ id: branches++, branches: new Map(), rows: [] });
  const root = sprout();
  for (const row of truth) {
    const path = [plainOf(row), ...references.map(({ index }) => literalOf(row.image[index]))];
    path.reduce((branch, step) => entryOf(branch.branches, step, sprout), root).rows.push(row);
  }
  const leavesOf = (row: Change): Branch[] =>
    [[plainOf(row)], ...references.map((column) => [...new Set(pairs.equivalents(row, column))])].reduce(
      (reached, steps) => reached.flatMap((branch) => steps.flatMap((step) => branch.branches.get(step) ?? [])),
      [root],
    );
  const found = agent.map((row) => ({ row, leaves: leavesOf(row) })).filter(({ leaves }) => leaves.length > 0);
  return [...groupBy(found, ({ leaves }) => leaves.map(({ id }) => id).join()).values()]
    .sort(([a], [b]) => a.leaves.length - b.leaves.length)
    .map((group) => ({ truth: group[0].leaves.flatMap(({ rows }) => rows), agent: group.map(({ row }) => row) }));
}
