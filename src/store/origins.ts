// Asks the database where a session's values came from, which their look alone cannot tell. See `Write.origins`.

import type pg from 'pg';
import { entryOf, groupBy } from '../collections.js';
import { OWN_SCHEMAS } from '../contract/names.js';
import { identifier } from '../quote.js';
import type { Shape, ShapeColumn, Value, Write } from '../recording/types.js';
import { randomness, UUID } from '../scoring/compare/randomness.js';
import { snakeCase } from '../scoring/conventions.js';
import { COPIED, isNamedAsDrawn, isNamedAsDrawnKey } from '../scoring/noise/drawn.js';
import { ordinalOf, possibleParents, Siblings } from '../scoring/noise/ordinals.js';
import { tableName } from '../scoring/rows/shapes.js';
import type { Lookup } from './lookup.js';
import { lookupOn } from './lookup.js';

type Note = (write: Write, column: string, origins: readonly string[]) => void;

/** `inherited` gives the writes that came with a fork. It must be called inside a transaction. */
export async function withOrigins(
  client: pg.ClientBase,
  writes: readonly Write[],
  inherited: () => Promise<Write[]>,
): Promise<Write[]> {
  const found = new Map<Write, Record<string, string[]>>();
  const note: Note = (write, column, origins) => {
    if (origins.length === 0) return;
    const own = entryOf(found, write, (): Record<string, string[]> => ({}));
    own[column] = [...(own[column] ?? []), ...origins];
  };
  for (const [shape, own] of groupBy(writes, (write) => write.shape)) {
    const lookup = lookupOn(client);
    await noteCopies(lookup, shape, own, note);
    await notePlaces(lookup, shape, own, inherited, note);
  }
  return writes.map((write) => (found.has(write) ? { ...write, origins: found.get(write) } : write));
}

/** A column with no index is searched only in a table of at most this size. */
const SMALL_TABLE_BYTES = 8 * 2 ** 20;

/**
 * Columns that a value could be taken from: a unique one of the same name, or of a table that the name speaks of, and
 * the column itself if it allows repeats.
 */
const SOURCES = `
  SELECT format('%I.%I', nspname, relname) AS relation, quote_ident(attname) AS column, atttypid = 'uuid'::regtype AS "isUuid"
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_attribute ON attrelid = c.oid
  JOIN LATERAL (
    SELECT count(*) > 0 AS is_indexed, coalesce(bool_or(indisunique AND indnkeyatts = 1), false) AS is_unique
    FROM pg_index WHERE indrelid = c.oid AND indkey[0] = attnum
  ) AS indexes ON true,
  LATERAL (SELECT starts_with(lower(relname), $2) AS is_named, (nspname, relname, attname) = ($4, $5, $1) AS is_itself) AS name
  WHERE relkind IN ('r', 'p') AND NOT relispartition AND nspname !~ '^pg_' AND nspname !~ $3
    AND atttypid = ANY ('{uuid,text,varchar,bpchar}'::regtype[]) AND (is_itself OR is_named OR (attname = $1 AND $1 <> 'id'))
    AND CASE WHEN is_itself THEN NOT is_unique AND (is_indexed OR pg_relation_size(c.oid) <= ${SMALL_TABLE_BYTES}) ELSE is_unique END
  ORDER BY is_itself DESC, is_named DESC, 1, 2 LIMIT 10`;

async function noteCopies(lookup: Lookup, shape: Shape, writes: readonly Write[], note: Note): Promise<void> {
  for (const [n, column] of shape.columns.entries()) {
    const { name } = column;
    const isKey = String(shape.key) === name && isNamedAsDrawnKey(shape.table, name) && column.category === 'S';
    if (!isKey && !isNamedAsDrawn(shape.table, name, 'insert')) continue;
    const drawn = writes.filter(({ before, after }) => after?.[n] !== before?.[n] && randomness(after?.[n] ?? '') > 0);
    if (drawn.length === 0) continue;
    const byValue = groupBy(drawn, ({ after }) => after?.[n] as string);
    const stem = snakeCase(name).slice(0, 5).replace(/_.*/, '');
    const parameters = [name, stem === 'id' ? null : stem, OWN_SCHEMAS, shape.schema, shape.table];
    for (const source of (await lookup<{ relation: string; column: string; isUuid: boolean }>(SOURCES, parameters)) ??
      []) {
      const values = [...byValue.keys()].filter((value) => !source.isUuid || UUID.test(value));
      const query = `SELECT ${source.column}::text AS value FROM ${source.relation} WHERE ${source.column} = ANY ($1)`;
      for (const { value } of (await lookup<{ value: string }>(query, [values])) ?? [])
        for (const write of byValue.get(value) ?? []) note(write, name, [COPIED]);
    }
  }
}

async function notePlaces(
  lookup: Lookup,
  shape: Shape,
  writes: readonly Write[],
  inherited: () => Promise<Write[]>,
  note: Note,
): Promise<void> {
  const valueIn = ({ shape: { columns }, after }: Write, wanted: ShapeColumn | undefined): Value =>
    wanted ? (after?.[columns.findIndex(({ name }) => name === wanted.name)] ?? null) : '';
  for (const column of shape.columns) {
    const ordinal = ordinalOf(shape.table, column);
    const inserts = ordinal ? writes.filter((write) => !write.before && valueIn(write, column) !== null) : [];
    if (!ordinal || inserts.length === 0 || shape.key.includes(column.name)) continue;
    const earlier = (await inherited()).filter(
      (write) => tableName(write.shape) === tableName(shape) && valueIn(write, column) !== null,
    );
    const isOwn = new Set(inserts);
    for (const parent of possibleParents(shape, ordinal)) {
      const families = groupBy([...earlier, ...inserts], (write) => valueIn(write, parent));
      families.delete(null);
      const ranges =
        families.size > 0 ? await readRanges(lookup, shape, column, parent, [...families.keys()]) : undefined;
      for (const [key, family] of ranges ? families : []) {
        const siblings = new Siblings(ordinal, parent?.name ?? 'the table', ranges?.get(key));
        for (const write of family) {
          const origins = siblings.add(Number(valueIn(write, column)));
          if (isOwn.has(write)) note(write, column.name, origins);
        }
      }
    }
  }
}

/** The least and the greatest value that production has under each parent. */
async function readRanges(
  lookup: Lookup,
  shape: Shape,
  column: ShapeColumn,
  parent: ShapeColumn | undefined,
  parents: readonly Value[],
) {
  const [value, key] = [identifier(column.name), parent ? identifier(parent.name) : "''"];
  const rows = await lookup<{ key: Value; range: [number, number] }>(
    `SELECT ${key}::text AS key, ARRAY[min(${value}), max(${value})]::float8[] AS range
     FROM ${identifier(shape.schema)}.${identifier(shape.table)} WHERE ${value} IS NOT NULL AND ${key} = ANY ($1) GROUP BY 1`,
    [parents],
  );
  return rows && new Map(rows.map(({ key, range }) => [key, range]));
}
