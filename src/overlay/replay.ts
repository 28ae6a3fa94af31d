// Fills a changes table from the journal. This is how sessions follow a migration, and how they are forked and undone.

import { identifier, literal, qualified } from '../quote.js';
import type { ColumnModel } from './model.js';
import type { StoredShape } from './shapes.js';
import { type Layout, SURROGATE_OF_BASE_ROW } from './table/layout.js';
import { indent } from './unit.js';

/** One statement, in which $1 is the session. `shapes` are all that the table's root has had. */
export function replayStatement(layout: Layout, shapes: readonly StoredShape[]): string {
  const { table } = layout;
  const events = [
    'SELECT written_at, shape_id, side.live, side.fields FROM cow.journal, LATERAL (VALUES (false, before), (true, after)) AS side (live, fields)',
    `WHERE session_id = $1 AND shape_id IN (${shapes.map(({ id }) => id).join(', ')}) AND side.fields IS NOT NULL`,
  ];
  const read = (column: ColumnModel, production: string): string => journalled(layout, shapes, column, production);
  const stored = table.columns.map((column) =>
    column.generated && isMissing(layout, shapes, column) ? `(${column.expression})` : identifier(column.name),
  );
  const rows = layout.keyIndex ? latestByKey(layout, read) : netByValue(layout, read);
  return indent([
    `WITH events AS (${events.join(' ')})`,
    `INSERT INTO ${layout.object('changes')}`,
    `SELECT $1, cow$written_at, '0', NOT cow$live, ${[...(layout.keyIndex ? [] : ['cow$surrogate']), ...stored].join(', ')}`,
    `FROM (${rows}) AS ${identifier(table.name)}${table.bound ? ` WHERE ${table.bound}` : ''}`,
  ]);
}

type Reader = (column: ColumnModel, production: string) => string;

function latestByKey(layout: Layout, read: Reader): string {
  const keys = layout.keys.map(
    ({ column }) => layout.table.columns.find(({ name }) => identifier(name) === column) as ColumnModel,
  );
  const key = (index: number): string => `cow$key${index}`;
  const positions = keys.map((_, index) => key(index)).join(', ');
  const columns = layout.table.columns.map((column) => `${read(column, 'production')} AS ${identifier(column.name)}`);
  return indent([
    `SELECT events.written_at AS cow$written_at, events.live AS cow$live, ${columns.join(', ')} FROM (`,
    [
      `SELECT DISTINCT ON (${positions}) *, ${keys.map((column, index) => `${read(column, '')} AS ${key(index)}`).join(', ')}`,
      `FROM events ORDER BY ${positions}, written_at DESC, live DESC`,
    ],
    `) AS events LEFT JOIN ONLY ${qualified(layout.table)} AS production`,
    `ON ${layout.matchKeys(
      ({ column }) => `production.${column}`,
      (_, index) => `events.${key(index)}`,
    )}`,
  ]);
}

/** With no key, rows are a multiset: a value's count went up by new rows, or down by hiding equal rows of production. */
function netByValue(layout: Layout, read: Reader): string {
  const { table, columns } = layout;
  const comparable = table.columns.filter(({ generated }) => !generated).map(({ name }) => identifier(name));
  const text = `ROW(${comparable.join(', ')})::text`;
  const typed = table.columns.map((column) => `${read(column, '')} AS ${identifier(column.name)}`);
  return indent([
    `WITH typed AS (SELECT events.written_at AS cow$written_at, events.live AS cow$live, ${typed.join(', ')} FROM events),`,
    `net AS (SELECT DISTINCT ON (cow$text) *, ${text} AS cow$text,`,
    [
      `sum(CASE WHEN cow$live THEN 1 ELSE -1 END) OVER (PARTITION BY ${text}) AS cow$count FROM typed ORDER BY cow$text, cow$written_at DESC)`,
    ],
    `SELECT cow$written_at, true AS cow$live, uuid_hash_extended(gen_random_uuid(), 0) AS cow$surrogate, ${columns.join(', ')}`,
    'FROM net, generate_series(1, cow$count) AS cow$copy',
    'UNION ALL',
    `SELECT cow$written_at, false, cow$surrogate, ${columns.join(', ')} FROM (`,
    [
      'SELECT net.*, cow$surrogate, row_number() OVER (PARTITION BY cow$text) AS cow$copy FROM net',
      `JOIN (SELECT ${text} AS cow$text, ${SURROGATE_OF_BASE_ROW} AS cow$surrogate FROM ONLY ${qualified(table)}) AS production USING (cow$text)`,
      'WHERE cow$count < 0',
    ],
    ') AS hidden WHERE cow$copy <= -cow$count',
  ]);
}

/** Where a shape has today's column, counting from 0. A column is known by its number, so that it can be renamed. */
function positionIn({ shape, columnNumbers }: StoredShape, { root }: Layout, { name }: ColumnModel): number {
  const number = root.columns.find((column) => column.name === name)?.number ?? 0;
  return columnNumbers ? columnNumbers.indexOf(number) : shape.columns.findIndex((column) => column.name === name);
}

function isMissing(layout: Layout, shapes: readonly StoredShape[], column: ColumnModel): boolean {
  return shapes.some((shape) => positionIn(shape, layout, column) < 0);
}

/** A column that was added since takes production's value for that row if `production` names one, or its default. */
function journalled(layout: Layout, shapes: readonly StoredShape[], column: ColumnModel, production: string): string {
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

const CONVERTIBLE = /^(numeric|real|double precision|date|timestamp with(out)? time zone)$/;
