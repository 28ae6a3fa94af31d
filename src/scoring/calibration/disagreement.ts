import { type Group, groupBy } from '../../collections.js';
import type { Recording } from '../../recording/types.js';
import { clockFor } from '../compare/time.js';
import { isSetByBoth } from '../findings/settling-rules.js';
import type { Prompt } from '../noise/prompt.js';
import type { ScoredTable } from '../rows/tables.js';
import type { ColumnDiff, Fields, RowDiff, Warning } from '../types.js';
import { quoteDifference } from '../wording.js';

/** How the first recording and one other compare in one table. */
export interface Disagreement {
  readonly table: ScoredTable;
  readonly recordings: readonly [Recording, Recording];
  readonly rows: readonly RowDiff[];
  /** The rows of all tables. */
  readonly diff: readonly RowDiff[];
  /** Those about this table. */
  readonly warnings: readonly Warning[];
  readonly prompt: Prompt;
  readonly isScripted: boolean;
}

/** What a row that only one side wrote holds, key included. */
function valuesInRuns({ truth, agent, columns }: RowDiff): Fields {
  const written = columns.map((column) => [column.name, truth ? column.truth : column.agent]);
  return { ...(truth ?? agent)?.key, ...Object.fromEntries(written) };
}

/** The inserts that found no match, if each side has as many. */
export function strayInserts(rows: readonly RowDiff[]): [missing: Fields[], extra: Fields[]] | undefined {
  const of = (status: string) => rows.filter((row) => row.kind === 'insert' && row.status === status).map(valuesInRuns);
  const [missing, extra] = [of('missing'), of('extra')];
  return missing.length > 0 && missing.length === extra.length ? [missing, extra] : undefined;
}

export type Difference = Pick<ColumnDiff, 'name' | 'truth' | 'agent'>;

/** The pairs of values on which the recordings disagree, by column. */
export function differences({ table, rows, warnings }: Disagreement): Map<string, Group<Difference>> {
  // A value that follows from the one before it, as a counter's does, differs when production moves.
  const drifted = new Set(warnings.map(({ key }) => JSON.stringify(key)));
  const comparable = rows.filter(
    ({ status, truth }) => status === 'matched' && !drifted.has(JSON.stringify(truth?.key)),
  );
  const found: Difference[] = comparable.flatMap((row) =>
    row.columns.filter((column) => !column.pass && isSetByBoth(row, column)),
  );
  // Rows with a key of their own are unmatched because of that key, not of their other columns.
  const strays = table.key.length === 0 || table.generatedKey ? strayInserts(rows) : undefined;
  for (const { name } of strays ? table.compared.filter(({ type }) => !clockFor(type)) : []) {
    const [wanted = [], got = []] = (strays ?? []).map((side) => side.map((row) => row[name] ?? null).sort());
    wanted.forEach((truth, n) => {
      if (truth !== got[n]) found.push({ name, truth, agent: got[n] ?? null });
    });
  }
  return groupBy(found, ({ name }) => name);
}

export function example(
  { recordings: [first, second] }: Disagreement,
  { truth, agent }: Omit<Difference, 'name'>,
): string {
  const [wanted, got] = quoteDifference(truth, agent);
  return `${wanted} in ${first.session} and ${got} in ${second.session}`;
}
