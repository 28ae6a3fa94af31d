// Reads today's columns out of journal rows that were written under any of a table's shapes.

import { identifier, literal } from '../quote.js';
import type { ColumnModel } from './model.js';
import type { StoredShape } from './shapes.js';
import type { Layout } from './table/layout.js';

const CONVERTIBLE = /^(numeric|real|double precision|date|timestamp with(out)? time zone)$/;

/** Where a shape has today's column, counting from 0. A column is known by its number, so that it can be renamed. */
export function positionIn({ shape, columnNumbers }: StoredShape, { root }: Layout, { name }: ColumnModel): number {
  const number = root.columns.find((column) => column.name === name)?.number ?? 0;
  return columnNumbers ? columnNumbers.indexOf(number) : shape.columns.findIndex((column) => column.name === name);
}

/** A column that was added since takes production's value for that row if `production` names one, or its default. */
export function journalled(
  layout: Layout,
  shapes: readonly StoredShape[],
  column: ColumnModel,
  production: string,
): string {
  const fresh = column.identity
    ? `nextval(${column.sequence}::oid)`
    : (!column.generated && column.expression) || 'NULL';
  const added = production
    ? `CASE WHEN ${production}.tableoid IS NULL THEN ${fresh} ELSE ${production}.${identifier(column.name)} END`
    : fresh;
  const cases = shapes.map((shape) => {
    const position = positionIn(shape, layout, column);
    const then = shape.shape.columns[position];
    // 1.6 becomes an integer by way of numeric, but not straight from text.
    const via = then && CONVERTIBLE.test(then.type) && then.category === column.category ? `::${then.type}` : '';
    const text = `events.fields[${position + 1}]`;
    const value = column.category === 'E' ? `cow.current_label(${literal(column.looseType)}, ${text})` : text + via;
    return `WHEN ${shape.id} THEN (${then ? value : added})::${column.looseType}`;
  });
  // Under a nondeterministic collation, two spellings are one key.
  const collate = column.effectiveCollation ? ` COLLATE ${column.effectiveCollation}` : '';
  return `CASE events.shape_id ${cases.join(' ')} END${collate}`;
}
