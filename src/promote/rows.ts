import type { Value } from '../scoring/recording.js';
import { type Column, indexedColumns, type Table } from './tables.js';

/** A row lacks the columns that were added to its table after it was journalled. */
export type Row = ReadonlyMap<Column, Value>;

/** A row as users see it, by column name. */
export type Fields = Readonly<Record<string, Value>>;

export function rowOf(columns: readonly Column[], values: readonly Value[]): Row {
  return new Map(columns.map((column, position) => [column, values[position] ?? null]));
}

/** Later rows win. */
export function overlaid(...rows: readonly Row[]): Row {
  return new Map(rows.flatMap((row) => [...row]));
}

export function only(row: Row, columns: readonly Column[]): Row {
  return new Map([...row].filter(([column]) => columns.includes(column)));
}

/** Those of `columns` for which both rows have a value, and not the same one. */
export function differing(columns: readonly Column[], one: Row, other: Row): Column[] {
  return columns.filter((column) => one.has(column) && other.has(column) && one.get(column) !== other.get(column));
}

/** Equal for rows that agree on `columns`. */
export function signature(row: Row, columns: readonly Column[]): string {
  return JSON.stringify(columns.map((column) => row.get(column)));
}

export function fields(row: Row): Fields {
  return Object.fromEntries([...row].map(([column, value]) => [column.name, value]));
}

/** The primary key, or the whole row of a table that has none. */
export function keyOf(table: Table, row: Row): Fields {
  return fields(table.primaryKey ? only(row, indexedColumns(table, table.primaryKey)) : row);
}
