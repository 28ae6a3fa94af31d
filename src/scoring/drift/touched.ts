// The rows of production on which a session's work rests.

import { zip } from '../../collections.js';
import type { Shape, Write } from '../../recording/types.js';
import { follows } from '../conventions.js';
import { isDigest } from '../privacy/digests.js';
import { namesTable, stemOf, typeColumnOf } from '../rows/column-names.js';
import { tableName } from '../rows/shapes.js';
import type { Fields } from '../types.js';
import type { TableNames } from '../unfit-rules.js';

export interface RowName {
  readonly table: string;
  readonly key: Fields;
}

export interface Touched extends RowName {
  readonly shape: Shape;
  /** As the session found it, and as it left it. */
  readonly before: Fields | null;
  readonly after: Fields | null;
}

export interface Parent extends RowName {
  /** The column that points at it. */
  readonly column: string;
  readonly place: Pick<Shape, 'schema' | 'table'>;
}

export function rowId({ table, key }: RowName): string {
  return JSON.stringify([table, Object.entries(key).sort()]);
}

export function pick(fields: Fields, names: readonly string[]): Fields {
  return Object.fromEntries(names.map((name) => [name, fields[name] ?? null]));
}

/** By `rowId`. A row with no key cannot be followed. */
export function touchedRows(writes: readonly Write[]): Map<string, Touched> {
  const rows = new Map<string, Touched>();
  for (const { shape, ...write } of writes.filter(({ shape }) => shape.key.length > 0)) {
    const [before = null, after = null] = [write.before, write.after].map(
      (row) => row && Object.fromEntries(shape.columns.map(({ name }, n) => [name, row[n] ?? null])),
    );
    const name = { table: tableName(shape), key: pick(before ?? after ?? {}, shape.key) };
    const id = rowId(name);
    rows.set(id, { ...name, shape, before, ...rows.get(id), after });
  }
  return rows;
}

/** The rows that these values point at, by a foreign key or by a column's name. */
export function parentsOf(shape: Shape, values: Fields, tables: readonly TableNames[]): Parent[] {
  return shape.columns.flatMap(({ name: column }): Parent[] => {
    const value = values[column];
    if (value == null || isDigest(value)) return [];
    const declared = shape.foreignKeys.find(({ columns }) => columns.at(-1) === column);
    if (declared) {
      const key = zip(declared.referencedColumns, declared.columns).map(([theirs, ours]) => [
        theirs,
        values[ours] ?? null,
      ]);
      return [{ column, place: declared, table: tableName(declared), key: Object.fromEntries(key) }];
    }
    if (!follows('reference', column)) return [];
    const name = values[typeColumnOf(column, shape.columns)?.name ?? ''] ?? stemOf(column);
    const place = tables.find(
      ({ schema, table, columns }) =>
        schema === shape.schema &&
        columns.includes('id') &&
        namesTable(
          name,
          table,
          columns.map((each) => ({ name: each })),
        ),
    );
    return place ? [{ column, place, table: tableName(place), key: { id: value } }] : [];
  });
}
