// Looks up what a session's references point at, so that a page can say "status: Closed" for `status_id = 5`.

import { entryOf, groupBy } from '../collections.js';
import { identifier } from '../quote.js';
import type { Title } from '../recording/title.js';
import type { Shape, Write } from '../recording/types.js';
import { follows } from '../scoring/conventions.js';
import { isDigest, isHidden } from '../scoring/privacy/digests.js';
import { namesTable, singular, stemOf, titleColumn, typeColumnOf } from '../scoring/rows/column-names.js';
import { tableName } from '../scoring/rows/shapes.js';
import type { TableNames } from '../scoring/unfit-rules.js';
import type { Lookup } from './lookup.js';

/** A page shows a few hundred rows. */
const MAX_TITLES = 1000;
/** Anything longer is prose, and no name. */
const MAX_TITLE_LENGTH = 300;

/** A table whose rows have a title, and the column by which they are referred to. */
interface Target {
  readonly source: Title['source'];
  readonly key: string;
}

interface Wanted extends Omit<Title, 'title' | 'source'> {
  readonly target: Target;
}

/** `earlier` are the writes that the session started from. Its own rows come first, then those, then production's. */
export async function readTitles(
  lookup: Lookup,
  tables: readonly TableNames[],
  writes: readonly Write[],
  earlier: readonly Write[],
): Promise<Title[]> {
  const titles: Title[] = [];
  for (const [, group] of groupBy(wantedBy(writes, tables), ({ target }) => JSON.stringify(target))) {
    const [{ target }] = group;
    const { source } = target;
    const known = writtenTitles([...earlier, ...writes], target);
    const unknown = group.map(({ value }) => value).filter((value) => !known.has(value));
    for (const { value, title } of await productionTitles(lookup, target, unknown)) known.set(value, title);
    for (const { table, column, value } of group) {
      const title = known.get(value);
      if (title && title.length <= MAX_TITLE_LENGTH) titles.push({ table, column, value, title, source });
    }
  }
  return titles;
}

/** Only values that a stored session keeps in any case: keys, and references that were set or changed. */
function wantedBy(writes: readonly Write[], tables: readonly TableNames[]): Wanted[] {
  const wanted = new Map<string, Wanted>();
  const targets = new Map<Shape, (Target | undefined)[]>();
  for (const { shape, before, after } of writes) {
    const table = tableName(shape);
    const own = entryOf(targets, shape, () => shape.columns.map(({ name }) => targetOf(shape, name, tables)));
    for (const [n, { name: column }] of shape.columns.entries()) {
      const target = own[n];
      const isDeclared = shape.foreignKeys.some(({ columns }) => columns.includes(column));
      const isShown = shape.key.includes(column) || (after ? before?.[n] !== after[n] : isDeclared);
      if (!target || !isShown) continue;
      for (const value of [before?.[n], after?.[n]]) {
        if (value && !isDigest(value))
          wanted.set(JSON.stringify([table, column, value]), { table, column, value, target });
      }
    }
    if (wanted.size >= MAX_TITLES) break;
  }
  return [...wanted.values()];
}

function targetOf(shape: Shape, column: string, tables: readonly TableNames[]): Target | undefined {
  const titled = (table: TableNames | undefined, key: string | undefined): Target | undefined => {
    const title = table && titleColumn(table.columns.map((name) => ({ name })))?.name;
    return title && key && key !== title ? { source: [table.schema, table.table, title], key } : undefined;
  };
  const find = ({ schema, table }: Pick<Shape, 'schema' | 'table'>): TableNames | undefined =>
    tables.find((other) => other.schema === schema && other.table === table);

  const foreignKeys = shape.foreignKeys.filter(({ columns }) => columns.includes(column));
  const single = foreignKeys.find(({ columns }) => columns.length === 1);
  if (foreignKeys.length > 0) return single && titled(find(single), single.referencedColumns[0]);
  if (String(shape.key) === column) return titled(find(shape), column);
  return titled(guessTable(shape, column, tables), 'id');
}

/** For a reference with no foreign key. A wrong title would mislead, so a name that fits several tables gets none. */
function guessTable(shape: Shape, column: string, tables: readonly TableNames[]): TableNames | undefined {
  const stem = stemOf(column);
  const isPolymorphic = typeColumnOf(column, shape.columns) || follows('anyRow', stem);
  if (!follows('reference', column) || isPolymorphic) return undefined;
  const fitting = tables.filter(
    ({ schema, table, columns }) =>
      schema === shape.schema &&
      columns.includes('id') &&
      namesTable(
        stem,
        table,
        columns.map((name) => ({ name })),
      ),
  );
  const exact = fitting.filter(({ table }) => [stem, `${singular(shape.table)}_${stem}`].includes(singular(table)));
  const candidates = exact.length > 0 ? exact : fitting;
  return candidates.length === 1 ? candidates[0] : undefined;
}

function writtenTitles(writes: readonly Write[], { source: [schema, table, column], key }: Target) {
  const titles = new Map<string, string | null>();
  for (const { shape, before, after } of writes) {
    if (shape.table !== table || shape.schema !== schema) continue;
    const [value, title = null] = [key, column].map(
      (wanted) => (after ?? before)?.[shape.columns.findIndex(({ name }) => name === wanted)],
    );
    if (value && !isHidden(title)) titles.set(value, title);
  }
  return titles;
}

async function productionTitles(lookup: Lookup, { source: [schema, table, column], key }: Target, values: string[]) {
  if (values.length === 0) return [];
  const rows = await lookup<{ value: string; title: string | null }>(
    `SELECT ${identifier(key)}::text AS value, left(${identifier(column)}::text, ${MAX_TITLE_LENGTH + 1}) AS title
     FROM ${identifier(schema)}.${identifier(table)} WHERE ${identifier(key)} = ANY ($1)`,
    [values],
  );
  return rows ?? [];
}
