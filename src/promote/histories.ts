import { append, groupBy } from '../collections.js';
import { differing, type Row, signature } from './rows.js';
import { type Column, indexedColumns, storedColumns, type Table } from './tables.js';

/** A journal row, in the columns that its table has now. */
export interface Write {
  /** Its place in the journal. */
  readonly order: number;
  readonly operation: number;
  readonly table: Table;
  readonly before: Row | null;
  readonly after: Row | null;
}

/** The writes to one row in order, through any changes of its key, until it is deleted. */
export type History = readonly Write[];

/** The columns by which `rows` can be told apart: the primary key, or else all that they have in common. */
export function identifyingColumns(table: Table, rows: readonly Row[]): { columns: Column[]; isKey: boolean } {
  const known = (column: Column) => rows.every((row) => row.has(column));
  const key = indexedColumns(table, table.primaryKey);
  const isKey = key.length > 0 && key.every(known);
  return { columns: isKey ? key : storedColumns(table).filter(known), isKey };
}

export function traceHistories(writes: readonly Write[]): History[] {
  return [...groupBy(writes, (write) => write.table)].flatMap(([table, ofTable]) => traceTable(table, ofTable));
}

function traceTable(table: Table, writes: readonly Write[]): History[] {
  const versions = writes.flatMap((write) => [write.before ?? [], write.after ?? []].flat());
  const { columns, isKey } = identifyingColumns(table, versions);
  // Under a deferrable key, as under none, two rows can have the same identity and only their values tell which is which.
  const isUnique = isKey && !table.primaryKey?.deferrable;
  const stored = storedColumns(table);
  const histories: Write[][] = [];
  const living = new Map<string, { row: Row; history: Write[] }[]>();

  const resume = (row: Row): Write[] | undefined => {
    const candidates = living.get(signature(row, columns)) ?? [];
    const found = candidates.findLastIndex((other) => isUnique || differing(stored, other.row, row).length === 0);
    return found < 0 ? undefined : candidates.splice(found, 1)[0]?.history;
  };

  for (const write of writes) {
    const history = (write.before && resume(write.before)) ?? [];
    if (history.push(write) === 1) histories.push(history);
    if (write.after) append(living, signature(write.after, columns), { row: write.after, history });
  }
  return histories;
}
