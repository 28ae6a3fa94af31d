// Unique and exclusion constraints, checked against production's rows and the session's together.

import type { WriteCommand } from '../../../contract/catalog.js';
import { identifier } from '../../../quote.js';
import type { IndexKeyModel, IndexModel, RelationModel } from '../../catalog/model.js';
import { ALWAYS, type Lines, type Unit, when } from '../unit.js';
import { CURRENT_SESSION, type Layout, shownKey } from './layout.js';
import { isSettledByIndex } from './storage-unit.js';
import { definerTraits, type TablePlan } from './table-plan.js';

export function constrainingIndexes({ indexes }: RelationModel): IndexModel[] {
  return indexes.filter(({ unique, exclusion }) => unique || exclusion);
}

/** Those that a foreign key could refer to. */
export function referableIndexes({ indexes }: RelationModel): IndexModel[] {
  return indexes.filter(({ unique, predicate, keys }) => unique && !predicate && keys.every(({ column }) => column));
}

export function hasIndexedExpressions({ indexes }: RelationModel): boolean {
  return indexes.some(({ predicate, keys }) => predicate || keys.some(({ column }) => !column));
}

/** Conditions on cow$old and cow$new, of which one holds if the write may have broken one of the indexes. */
export function reasonsToCheck(layout: Layout, indexes: readonly IndexModel[], command: WriteCommand): string[] {
  if (command === 'DELETE' || indexes.length === 0) return [];
  const keys = indexes.flatMap((index) => index.keys);
  const columns = keys.flatMap(({ column }) => column ?? []);
  const isComputed = columns.length < keys.length || indexes.some(({ predicate }) => predicate);
  return [command === 'INSERT' || isComputed ? ALWAYS : layout.differ([...new Set(columns)], 'cow$old', 'cow$new')];
}

/** A call that finds another row in the way of `row`, and returns it or raises. */
export function clashOf(layout: Layout, index: IndexModel, row: string, raises: boolean): string {
  return `${layout.object(`index_${index.oid}`)}(${row}, ${raises})`;
}

function keyValue(layout: Layout, key: IndexKeyModel, row: string): string {
  return key.column ? `${row}.${identifier(key.column)}` : layout.evaluate(key.expression, row);
}

/** FROM and WHERE for the rows that the index sets against cow$new, but for the one with the hidden key of `itself`. */
export function rowsInTheWay(layout: Layout, index: IndexModel, itself: string): Lines {
  const matches = index.keys.map((key) => {
    const stored = `(${key.expression})${key.collation ? ` COLLATE ${key.collation}` : ''}`;
    const value = keyValue(layout, key, 'cow$new');
    const match = `${stored} ${key.operator} ${value}`;
    return index.nullsNotDistinct ? `(${match} OR (${stored} IS NULL AND ${value} IS NULL))` : match;
  });
  const alias = identifier(layout.table.name);
  const isItself = layout.matchKeys(
    (key) => `${alias}.${key.hidden}`,
    (key) => `${itself}.${key.hidden}`,
  );
  return [
    `FROM ${layout.rowType} AS ${alias}`,
    `WHERE ${[...matches, ...(index.predicate ? [index.predicate] : [])].join(' AND ')} AND (${isItself}) IS NOT TRUE`,
  ];
}

export function addClashFunction(unit: Unit, plan: TablePlan, index: IndexModel): void {
  const { layout } = plan;
  const keyOf = (row: string): string =>
    shownKey(
      index.keys.map(({ shown }) => shown),
      index.keys.map((key) => keyValue(layout, key, row)),
    );
  const about = { constraint: index.name };
  const violate = index.exclusion
    ? layout.violate(
        '23P01',
        `conflicting key value violates exclusion constraint "${index.name}"`,
        `'Key ' || ${keyOf('cow$new')} || ' conflicts with existing key ' || ${keyOf('cow$other')} || '.'`,
        about,
      )
    : layout.violate(
        '23505',
        `duplicate key value violates unique constraint "${index.name}"`,
        `'Key ' || ${keyOf('cow$new')} || ' already exists.'`,
        about,
      );

  unit.function({
    name: layout.name(`index_${index.oid}`),
    purpose: 'Finds a row that a unique index or an exclusion constraint sets against this one.',
    parameters: ['cow$new anyelement', 'cow$raises boolean'],
    returns: layout.rowType,
    // It runs only inside functions that have the owner's rights already.
    executors: [],
    declare: [`cow$other ${layout.rowType}`],
    body: [
      ...(index.predicate ? when(`${layout.evaluate(index.predicate, 'cow$new')} IS NOT TRUE`, 'RETURN NULL;') : []),
      ...(isSettledByIndex(index) ? [] : lockValue(layout, index)),
      'LOOP',
      [
        `SELECT * INTO cow$other ${rowsInTheWay(layout, index, 'cow$new').join(' ')};`,
        ...when('NOT FOUND', 'RETURN NULL;'),
        '-- A transaction that is still open may be about to free the value.',
        `EXIT WHEN ${layout.acquire('cow$other', 'writers')} = 'seen';`,
      ],
      'END LOOP;',
      ...when('cow$raises', violate),
      'RETURN cow$other;',
    ],
  });
}

/** Makes transactions that check the same value take turns. */
function lockValue(layout: Layout, index: IndexModel): Lines {
  const compared = index.keys.flatMap(({ column, operator }) =>
    column && operator.endsWith('.=)') && layout.column(column).hashable ? `cow$new.${identifier(column)}` : [],
  );
  const seed = `cow.session_lock_key(${CURRENT_SESSION}, ${index.oid})`;
  return [`PERFORM cow.lock_row(hash_record_extended(ROW(${['true', ...compared].join(', ')}), ${seed}), 'update');`];
}

/** The function of a constraint trigger on the stage. By now the row may have changed again, so it goes by value. */
export function addDeferredCheck(unit: Unit, plan: TablePlan, index: IndexModel): void {
  const { layout } = plan;
  unit.function({
    name: layout.name(`check_${index.oid}`),
    purpose: 'Checks a deferrable unique or exclusion constraint.',
    returns: 'trigger',
    traits: definerTraits(plan, true),
    executors: [],
    declare: [`cow$holder ${layout.rowType}`],
    body: [
      `cow$holder := ${clashOf(layout, index, layout.row(layout.fieldsOf('NEW')), false)};`,
      ...when('cow$holder.tableoid IS NOT NULL', `PERFORM ${clashOf(layout, index, 'cow$holder', true)};`),
      'RETURN NULL;',
    ],
  });
}
