// Puts one checked row into the changes table and the journal, with the owner's rights.

import type { WriteCommand } from '../../rewrite/catalog.js';
import { MOVED, VERSION } from '../../rewrite/names.js';
import type { IndexModel } from '../model.js';
import { evaluate, type Lines, type Unit, when, whenAny } from '../unit.js';
import { byCommand, writeParameters } from './commands.js';
import { appendToJournal } from './journal.js';
import { CURRENT_SESSION, DELETED, type Layout, SESSION, TRANSACTION } from './layout.js';
import { SESSION_CTID } from './merged.js';
import { shareTable } from './row-lock.js';
import { enqueueRow } from './stage.js';
import { definerTraits, type TablePlan } from './table-plan.js';
import { clashOf, constrainingIndexes, reasonsToCheck } from './unique.js';

/**
 * With arbiters ('{}' for all), a conflict on one of them is no error: the function then returns the keys and version
 * of the row in the way, marked as moved.
 */
export function storeSignature(layout: Layout): { name: string; parameters: string[]; returns: string } {
  return {
    name: layout.name('store'),
    parameters: [...writeParameters(layout), 'cow$arbiters oid[]'],
    returns: layout.rowType,
  };
}

export function addStoreFunction(unit: Unit, plan: TablePlan): void {
  const { layout } = plan;
  const storing = { INSERT: insertOrArbitrate(plan), UPDATE: storeUpdate(plan, PLACE), DELETE: storeDelete(plan) };
  unit.function({
    ...storeSignature(layout),
    traits: storeTraits(plan),
    executors: plan.writers,
    declare: [...STORE_VARIABLES, `cow$other ${layout.rowType}`],
    body: byCommand((command) => [
      ...storing[command],
      ...enqueueRow(plan, command),
      `RETURN ${command === 'DELETE' ? 'cow$old' : 'cow$new'};`,
    ]),
  });
}

export function storeTraits(plan: TablePlan): string {
  const hasExpressions = ({ predicate, keys }: IndexModel) => predicate || keys.some(({ column }) => !column);
  return definerTraits(plan, plan.table.indexes.some(hasExpressions));
}

/** What the statements below need, beside cow$old and cow$new. */
export const STORE_VARIABLES = [
  `cow$token uuid := ${CURRENT_SESSION}`,
  'cow$written_at timestamptz',
  'cow$revived_at timestamptz',
];

const STAMP = 'cow$written_at := clock_timestamp();';
/** A row's versions increase even if the clock steps back. */
const STAMP_AFTER_OLD = `cow$written_at := greatest(clock_timestamp(), cow$old.${VERSION} + interval '1 microsecond');`;
const NEW_SURROGATE = 'uuid_hash_extended(gen_random_uuid(), 0)';

/** It leaves the hidden columns of cow$new unset. */
export function storeInsert(plan: TablePlan): Lines {
  const { layout, table } = plan;
  return [
    evaluate(shareTable(table)),
    ...checkIndexes(plan, 'INSERT'),
    STAMP,
    ...reviveOr(layout, [], [`${insertion(layout, 'cow$new')};`]),
    appendToJournal(plan, 'INSERT'),
  ];
}

/** An upsert that loses a race for a value goes round again. */
function insertOrArbitrate(plan: TablePlan): Lines {
  const { layout, table } = plan;
  const outputs: Output[] = [
    ...PLACE,
    [`cow$new.${VERSION}`, VERSION],
    ...layout.keys.map((key): Output => [`cow$new.${key.hidden}`, key.column]),
    [`cow$new.${MOVED}`, 'false'],
    ['cow$new.tableoid', `${table.oid}::oid`],
  ];
  const arbitrate = constrainingIndexes(table).flatMap((index) =>
    when(`cow$arbiters = '{}' OR ${index.id} = ANY (cow$arbiters)`, ...returnConflict(layout, index)),
  );
  const insert = insertion(layout, 'cow$new');
  return [
    evaluate(shareTable(table)),
    'LOOP',
    [
      ...when('cow$arbiters IS NOT NULL', ...arbitrate),
      ...checkIndexes(plan, 'INSERT'),
      STAMP,
      ...reviveOr(layout, outputs, [
        'IF cow$arbiters IS NULL THEN',
        [`${insert}${returning(outputs)};`],
        'ELSE',
        [`${insert} ON CONFLICT DO NOTHING${returning(outputs)};`],
        'END IF;',
      ]),
      'EXIT WHEN FOUND;',
    ],
    'END LOOP;',
    appendToJournal(plan, 'INSERT'),
  ];
}

export function storeUpdate(plan: TablePlan, outputs: readonly Output[]): Lines {
  const { layout, table } = plan;
  const insert = [`${insertion(layout, 'cow$new', oldSurrogate(layout))}${returning(outputs)};`];
  const keepsKey = layout.matchKeys(
    ({ column }) => `cow$old.${column}`,
    ({ column }) => `cow$new.${column}`,
  );
  const rekey = when(`NOT (${keepsKey})`, ...bury(layout), ...reviveOr(layout, outputs, insert), 'EXIT stored;');
  // One test spares the common update all of those behind it.
  const touchesIndex = reasonsToCheck(constrainingIndexes(table), 'UPDATE');
  return [
    STAMP_AFTER_OLD,
    '<<stored>>',
    'BEGIN',
    [
      ...whenAny(
        touchesIndex,
        ...upgradeLock(plan),
        ...checkIndexes(plan, 'UPDATE'),
        ...(layout.keyIndex ? rekey : []),
      ),
      ...when(
        `cow$old.${VERSION} IS NOT NULL`,
        `${overwrite(layout, newValues(layout))}${returning(outputs)};`,
        'EXIT stored WHEN FOUND;',
      ),
      ...insert,
    ],
    'END;',
    appendToJournal(plan, 'UPDATE'),
  ];
}

export function storeDelete(plan: TablePlan): Lines {
  return [STAMP_AFTER_OLD, ...bury(plan.layout), appendToJournal(plan, 'DELETE')];
}

function checkIndexes({ layout, table }: TablePlan, command: WriteCommand): Lines {
  return constrainingIndexes(table)
    .filter(({ deferrable }) => !deferrable)
    .flatMap((index) => whenAny(reasonsToCheck([index], command), evaluate(clashOf(layout, index, 'cow$new', true))));
}

function returnConflict(layout: Layout, index: IndexModel): Lines {
  if (index.deferrable) {
    const message = 'ON CONFLICT does not support deferrable unique constraints/exclusion constraints as arbiters';
    return [layout.violate('55000', message, "''", { constraint: index.name })];
  }
  // A role that may only insert must not learn the other row's values.
  const blanks = layout.fieldsOf(`(NULL::${layout.rowType})`);
  const identity = layout.row(blanks, (column) => (column === MOVED ? 'true' : `cow$other.${column}`));
  return [
    `cow$other := ${clashOf(layout, index, 'cow$new', false)};`,
    ...when('cow$other.tableoid IS NOT NULL', `RETURN ${identity};`),
  ];
}

/** PostgreSQL locks a row more strongly if an update changes a column that a foreign key could refer to. */
function upgradeLock({ layout, table }: TablePlan): Lines {
  const referable = table.indexes.filter(
    ({ unique, predicate, keys }) => unique && !predicate && keys.every(({ column }) => column),
  );
  return whenAny(reasonsToCheck(referable, 'UPDATE'), evaluate(layout.acquire('cow$old', 'update')));
}

/** A variable, and the column of the changes table that it gets. */
export type Output = readonly [target: string, value: string];

/** For a cow$new that has system columns. */
export const PLACE: readonly Output[] = [
  ['cow$new.ctid', SESSION_CTID],
  ['cow$new.xmin', 'xmin'],
  ['cow$new.xmax', "'0'::xid"],
];

function returning(outputs: readonly Output[]): string {
  if (outputs.length === 0) return '';
  return ` RETURNING ${outputs.map(([, value]) => value).join(', ')} INTO ${outputs.map(([target]) => target).join(', ')}`;
}

function oldSurrogate({ keys }: Layout): string {
  return `cow$old.${keys[0]?.hidden}`;
}

function newValues({ columns }: Layout): string[] {
  return [`${DELETED} = false`, ...columns.map((column) => `${column} = cow$new.${column}`)];
}

function insertion(layout: Layout, row: 'cow$old' | 'cow$new', surrogate = NEW_SURROGATE): string {
  const values = [
    'cow$token',
    'cow$written_at',
    'pg_current_xact_id()',
    String(row === 'cow$old'),
    ...(layout.keyIndex ? [] : [surrogate]),
    ...layout.fieldsOf(row),
  ];
  return `INSERT INTO ${layout.object('changes')} VALUES (${values.join(', ')})`;
}

function update(layout: Layout, assignments: readonly string[], keyOf: Parameters<Layout['matchKeys']>[1]): string {
  const key = layout.matchKeys(({ column }) => `written.${column}`, keyOf);
  const set = [...assignments, `${TRANSACTION} = pg_current_xact_id()`].join(', ');
  return `UPDATE ${layout.object('changes')} AS written SET ${set} WHERE written.${SESSION} = cow$token AND ${key}`;
}

function overwrite(layout: Layout, assignments: readonly string[]): string {
  return update(layout, [...assignments, `${VERSION} = cow$written_at`], (key) => `cow$old.${layout.storedKey(key)}`);
}

function bury(layout: Layout): Lines {
  return [
    `${overwrite(layout, [`${DELETED} = true`])};`,
    ...when('NOT FOUND', `${insertion(layout, 'cow$old', oldSurrogate(layout))};`),
  ];
}

/** Under a new key there may be a tombstone, which the row must follow in time. */
function reviveOr(layout: Layout, outputs: readonly Output[], insert: Lines): Lines {
  if (!layout.keyIndex) return insert;
  const later = `${VERSION} = greatest(cow$written_at, written.${VERSION} + interval '1 microsecond')`;
  return [
    `${update(layout, [...newValues(layout), later], (key) => `cow$new.${key.column}`)} AND written.${DELETED}${returning([...outputs, ['cow$revived_at', VERSION]])};`,
    'IF FOUND THEN',
    ['cow$written_at := cow$revived_at;'],
    'ELSE',
    insert,
    'END IF;',
  ];
}
