// Puts one checked row into the changes table and the journal, with the owner's rights.

import type { WriteCommand } from '../../rewrite/catalog.js';
import { MOVED, VERSION } from '../../rewrite/names.js';
import type { IndexModel } from '../model.js';
import { ALWAYS, evaluate, type Lines, type Unit, when, whenAny } from '../unit.js';
import {
  bury,
  IF_UNTOUCHED,
  insertion,
  newValues,
  type Output,
  oldSurrogate,
  overwrite,
  PLACE,
  returning,
  reviveOr,
} from './changes.js';
import { byCommand, writeParameters } from './commands.js';
import { appendToJournal } from './journal.js';
import { CURRENT_SESSION, type Layout } from './layout.js';
import { markRekeyed, shareTable } from './row-lock.js';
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
  // A move to another partition comes as a DELETE that has the UPDATE's columns.
  const isLeavingPartition = 'cow$assigned IS NOT NULL';
  const storing = {
    INSERT: insertOrArbitrate(plan),
    UPDATE: storeUpdate(plan, { outputs: PLACE }),
    DELETE: [...storeDelete(plan), ...(plan.table.bound ? when(isLeavingPartition, markRekeyed(layout)) : [])],
  };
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

/** It leaves the hidden columns of cow$new unset. */
export function storeInsert(plan: TablePlan): Lines {
  return [
    evaluate(shareTable(plan.table)),
    ...checkAndInsert(plan, [], [`${insertion(plan.layout, 'cow$new')};`]),
    appendToJournal(plan, 'INSERT'),
  ];
}

function checkAndInsert(plan: TablePlan, outputs: readonly Output[], insert: Lines): Lines {
  return [...checkIndexes(plan, 'INSERT'), STAMP, ...reviveOr(plan.layout, outputs, insert)];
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
      ...checkAndInsert(plan, outputs, [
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

export interface UpdateOptions {
  readonly outputs?: readonly Output[];
  /** None of the app's routines has run since the row was locked. */
  readonly isUntouched?: boolean;
}

export function storeUpdate(plan: TablePlan, { outputs = [], isUntouched }: UpdateOptions): Lines {
  const { layout, table } = plan;
  const insert = [`${insertion(layout, 'cow$new', oldSurrogate(layout))}${returning(outputs)};`];
  const keepsKey = layout.matchKeys(
    ({ column }) => `cow$old.${column}`,
    ({ column }) => `cow$new.${column}`,
  );
  const rekey = when(
    `NOT (${keepsKey})`,
    ...bury(layout),
    markRekeyed(layout),
    ...reviveOr(layout, outputs, insert),
    'EXIT stored;',
  );
  // One test spares the common update all of those behind it.
  const touchesIndex = reasonsToCheck(layout, constrainingIndexes(table), 'UPDATE');
  return [
    STAMP_AFTER_OLD,
    '<<stored>>',
    'BEGIN',
    [
      ...whenAny(
        touchesIndex,
        ...upgradeLock(plan, touchesIndex),
        ...checkIndexes(plan, 'UPDATE', touchesIndex),
        ...(layout.keyIndex ? rekey : []),
      ),
      ...when(
        `cow$old.${VERSION} IS NOT NULL`,
        `${overwrite(layout, newValues(layout))}${isUntouched ? '' : IF_UNTOUCHED}${returning(outputs)};`,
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

/** `known` are conditions of which one holds already. */
function checkIndexes({ layout, table }: TablePlan, command: WriteCommand, known: readonly string[] = []): Lines {
  return constrainingIndexes(table)
    .filter(({ deferrable }) => !deferrable)
    .flatMap((index) =>
      whenAny(
        given(known, reasonsToCheck(layout, [index], command)),
        evaluate(clashOf(layout, index, 'cow$new', true)),
      ),
    );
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
function upgradeLock({ layout, table }: TablePlan, known: readonly string[]): Lines {
  const referable = table.indexes.filter(
    ({ unique, predicate, keys }) => unique && !predicate && keys.every(({ column }) => column),
  );
  return whenAny(
    given(known, reasonsToCheck(layout, referable, 'UPDATE')),
    evaluate(layout.acquire('cow$old', 'update')),
  );
}

function given(known: readonly string[], conditions: readonly string[]): readonly string[] {
  return known.length > 0 && known.every((condition) => conditions.includes(condition)) ? [ALWAYS] : conditions;
}
