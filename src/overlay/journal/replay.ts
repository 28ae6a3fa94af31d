// Fills a changes table from the journal. This is how sessions follow a migration, and how they are forked and undone.

import type pg from 'pg';
import { isBadData } from '../../postgres/index.js';
import { identifier, literal, qualified } from '../../quote.js';
import type { ColumnModel } from '../catalog/model.js';
import { NEW_SURROGATE } from '../generate/table/changes.js';
import { asText } from '../generate/table/journal.js';
import { PRESENT_HORIZON, valuesHash } from '../generate/table/keyless.js';
import { type Layout, SURROGATE_OF_BASE_ROW } from '../generate/table/layout.js';
import { indent } from '../generate/unit.js';
import { CONVERSION_SETTINGS, journalled, positionIn } from './journalled.js';
import type { StoredShape } from './shapes.js';

/** One statement, in which $1 is the session. `shapes` are all that the table's root has had. */
export function replayStatement(layout: Layout, shapes: readonly StoredShape[]): string {
  const { table } = layout;
  const events = [
    'SELECT written_at, transaction_id, shape_id, side.live, side.fields FROM cow.journal, LATERAL (VALUES (false, before), (true, after)) AS side (live, fields)',
    `WHERE session_id = $1 AND ${hasShape(shapes)} AND side.fields IS NOT NULL`,
  ];
  const read = (column: ColumnModel, production: string): string => journalled(layout, shapes, column, production);
  const isMissing = (column: ColumnModel): boolean => shapes.some((shape) => positionIn(shape, layout, column) < 0);
  const stored = table.columns.map((column) =>
    column.generated && isMissing(column) ? `(${column.expression})` : identifier(column.name),
  );
  const rows = layout.keyIndex ? latestByKey(layout, read) : netByValue(layout, read);
  const identity = layout.keyIndex ? [] : ['cow$surrogate', 'cow$place', 'cow$hash', 'cow$horizon'];
  return indent([
    `WITH events AS (${events.join(' ')})`,
    `INSERT INTO ${layout.object('changes')}`,
    `SELECT $1, cow$written_at, '0', NOT cow$live, ${[...identity, ...stored].join(', ')}`,
    `FROM (${rows}) AS ${identifier(table.name)} WHERE CASE WHEN ${table.bound ?? 'true'} THEN ${unlessInDoubt(layout, shapes)} END`,
  ]);
}

/** Returns why the session's rows do not fit, if they do not. */
export async function tryReplay(client: pg.ClientBase, replay: string, sessionId: string): Promise<string | undefined> {
  await client.query(`${CONVERSION_SETTINGS}; SAVEPOINT replay`);
  try {
    await client.query(replay, [sessionId]);
    await client.query('RELEASE replay');
    return undefined;
  } catch (error) {
    if (!isBadData(error)) throw error;
    await client.query('ROLLBACK TO replay; RELEASE replay');
    return (error as Error).message;
  }
}

function hasShape(shapes: readonly StoredShape[]): string {
  return `shape_id IN (${shapes.map(({ id }) => id).join(', ')})`;
}

/**
 * A row is lost if its writes do not lead from a row of production, or from nothing, to its last version. Production
 * may just have deleted it. But if rows were told apart in another way when the session wrote, it could show twice.
 */
function unlessInDoubt(layout: Layout, shapes: readonly StoredShape[]): string {
  const unlike = shapes.filter((shape) => !identifiesAlike(layout, shape));
  if (unlike.length === 0) return 'true';
  const message = literal(`a migration changed what identifies the rows of table "${layout.root.name}"`);
  const isInDoubt = `cow$lost AND EXISTS (SELECT FROM events WHERE ${hasShape(unlike)})`;
  return `CASE WHEN ${isInDoubt} THEN cow.raise('23000', ${message}, NULL) IS NULL ELSE true END`;
}

function identifiesAlike(layout: Layout, stored: StoredShape): boolean {
  const { columns, key } = stored.shape;
  const names = identifyingColumns(layout).map((column) => columns[positionIn(stored, layout, column)]?.name);
  if (names.includes(undefined)) return false;
  // A shape knows only of primary keys.
  if (!layout.keyIndex?.primary && key.length === 0) return true;
  return !layout.keyIndex || (key.length === names.length && key.every((name) => names.includes(name)));
}

function identifyingColumns(layout: Layout): ColumnModel[] {
  const key = layout.keyIndex?.keys.map(({ column }) => layout.column(column ?? ''));
  return key ?? layout.table.columns.filter(({ generated }) => !generated);
}

type Reader = (column: ColumnModel, production: string) => string;

const COUNT = 'sum(CASE WHEN cow$live THEN 1 ELSE -1 END)';

function latestByKey(layout: Layout, read: Reader): string {
  const keys = identifyingColumns(layout);
  const key = (index: number): string => `cow$key${index}`;
  const positions = keys.map((_, index) => key(index)).join(', ');
  const columns = layout.table.columns.map((column) => `${read(column, 'production')} AS ${identifier(column.name)}`);
  const newestFirst = 'written_at DESC, live DESC';
  const isLost = '(cow$found AND production.tableoid IS NULL) OR cow$found::int + cow$count <> cow$live::int';
  return indent([
    `SELECT events.written_at AS cow$written_at, cow$live, ${isLost} AS cow$lost, ${columns.join(', ')} FROM (`,
    [
      `SELECT DISTINCT ON (${positions}) *, NOT last_value(live) OVER history AS cow$found, ${COUNT} OVER history AS cow$count`,
      `FROM (SELECT *, live AS cow$live, ${keys.map((column, index) => `${read(column, '')} AS ${key(index)}`).join(', ')} FROM events) AS keyed`,
      `WINDOW history AS (PARTITION BY ${positions} ORDER BY ${newestFirst} ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)`,
      `ORDER BY ${positions}, ${newestFirst}`,
    ],
    `) AS events LEFT JOIN ONLY ${qualified(layout.table)} AS production`,
    `ON ${layout.matchKeys(
      ({ column }) => `production.${column}`,
      (_, index) => `events.${key(index)}`,
    )}`,
    // A new type can make one key of two. Both are then stored, for the index to refuse.
    'JOIN (VALUES (1), (2)) AS copies (cow$copy) ON cow$copy <= greatest(1, cow$found::int + cow$count)',
  ]);
}

/** With no key, rows are a multiset: a value's count went up by new rows, or down by hiding equal rows of production. */
function netByValue(layout: Layout, read: Reader): string {
  const { table, columns } = layout;
  const text = `ROW(${identifyingColumns(layout).map(comparable).join(', ')})::text`;
  const typed = table.columns.map((column) => `${read(column, '')} AS ${identifier(column.name)}`);
  return indent([
    `WITH typed AS (SELECT events.written_at AS cow$written_at, events.live AS cow$live, events.transaction_id AS cow$transaction, ${typed.join(', ')} FROM events),`,
    `net AS (SELECT DISTINCT ON (cow$text) *, ${text} AS cow$text,`,
    [`${COUNT} OVER (PARTITION BY ${text}) AS cow$count FROM typed ORDER BY cow$text, cow$written_at DESC)`],
    `SELECT cow$written_at, true AS cow$live, false AS cow$lost, ${NEW_SURROGATE} AS cow$surrogate,`,
    [`NULL::tid AS cow$place, NULL::bigint AS cow$hash, NULL::xid8 AS cow$horizon, ${columns.join(', ')}`],
    'FROM net, generate_series(1, cow$count) AS cow$copy',
    'UNION ALL',
    // A row that is not found keeps its tombstone, since production may have changed it rather than deleted it.
    `SELECT cow$written_at, false, cow$found < -cow$count, coalesce(cow$surrogate, ${NEW_SURROGATE}), cow$place, ${valuesHash(layout, 'hidden')},`,
    [`CASE WHEN cow$place IS NULL THEN cow$transaction ELSE ${PRESENT_HORIZON} END, ${columns.join(', ')} FROM (`],
    [
      'SELECT net.*, cow$surrogate, cow$place, row_number() OVER equal AS cow$copy, count(cow$surrogate) OVER equal AS cow$found FROM net',
      `LEFT JOIN (SELECT ${text} AS cow$text, ${SURROGATE_OF_BASE_ROW} AS cow$surrogate, ctid AS cow$place FROM ONLY ${qualified(table)}) AS production USING (cow$text)`,
      'WHERE cow$count < 0 WINDOW equal AS (PARTITION BY cow$text)',
    ],
    ') AS hidden WHERE cow$copy <= -cow$count',
  ]);
}

/** Prints alike from the journal and from the table. A cast would cut a string short where storing it must fail. */
function comparable(column: ColumnModel): string {
  const value = identifier(column.name);
  return /^(character|bit)\b/.test(column.typeName) ? asText(column, value) : `${value}::${column.baseType}`;
}
