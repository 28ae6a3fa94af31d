// `store` puts one checked row into the changes table and the journal. Only `store_set` also writes a session's rows.
//
// Its variables: cow$old and cow$new are the row before and after, cow$token is the session, and cow$written_at is
// the version that the row gets.

import type { WriteCommand } from '../../../contract/catalog.js';
import { MOVED, VERSION } from '../../../contract/names.js';
import type { IndexModel } from '../../catalog/model.js';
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
  returningInto,
  reviveOr,
} from './changes.js';
import { checkNotNull, runsAppCode } from './check-row.js';
import { byCommand, writeParameters } from './commands.js';
import { appendToJournal } from './journal.js';
import { CURRENT_SESSION, type Layout } from './layout.js';
import { markRekeyed, shareTable } from './row-lock.js';
import { enqueueRow } from './stage.js';
import { definerTraits, type TablePlan } from './table-plan.js';
import { clashOf, constrainingIndexes, hasIndexedExpressions, reasonsToCheck, referableIndexes } from './unique.js';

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
  const { layout, table } = plan;
  const storing = { INSERT: storeInsert(plan), UPDATE: storeUpdate(plan), DELETE: storeDelete(plan) };
  unit.function({
    ...storeSignature(layout),
    purpose: "Stores one row in the session's changes and in the journal, with the owner's rights.",
    traits: definerTraits(plan, hasIndexedExpressions(table)),
    executors: plan.writers,
    declare: [
      `cow$token uuid := ${CURRENT_SESSION}`,
      'cow$written_at timestamptz',
      'cow$revived_at timestamptz',
      `cow$other ${layout.rowType}`,
    ],
    body: byCommand((command) => [
      ...(command === 'DELETE' || runsAppCode(layout) ? [] : checkNotNull(layout)),
      '-- 1. Check the unique indexes, and write the changes table.',
      ...storing[command],
      "-- 2. Count the row against the session's quota, and journal it.",
      ...appendToJournal(plan, command),
      '-- 3. Leave foreign keys and AFTER triggers, if there are any, for the end of the statement.',
      ...enqueueRow(plan, command),
      `RETURN ${command === 'DELETE' ? 'cow$old' : 'cow$new'};`,
    ]),
  });
}

/** A row's versions increase even if the clock steps back. */
const STAMP_AFTER_OLD = `cow$written_at := greatest(clock_timestamp(), cow$old.${VERSION} + interval '1 microsecond');`;

function storeInsert(plan: TablePlan): Lines {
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
      'cow$written_at := clock_timestamp();',
      ...reviveOr(layout, outputs, [
        'IF cow$arbiters IS NULL THEN',
        [`${insert}${returningInto(outputs)};`],
        'ELSE',
        [`${insert} ON CONFLICT DO NOTHING${returningInto(outputs)};`],
        'END IF;',
      ]),
      '-- An upsert that has lost a race for a value goes round again.',
      'EXIT WHEN FOUND;',
    ],
    'END LOOP;',
  ];
}

function storeUpdate(plan: TablePlan): Lines {
  const { layout, table } = plan;
  const insert = [`${insertion(layout, 'cow$new', oldSurrogate(layout))}${returningInto(PLACE)};`];
  const keepsKey = layout.matchKeys(
    ({ column }) => `cow$old.${column}`,
    ({ column }) => `cow$new.${column}`,
  );
  const rekey = when(
    `NOT (${keepsKey})`,
    '-- The old key gets a tombstone.',
    ...bury(layout),
    markRekeyed(layout),
    ...reviveOr(layout, PLACE, insert),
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
      "-- Overwrite the session's own version, or else add its first.",
      ...when(
        `cow$old.${VERSION} IS NOT NULL`,
        `${overwrite(layout, newValues(layout))}${IF_UNTOUCHED}${returningInto(PLACE)};`,
        'EXIT stored WHEN FOUND;',
      ),
      ...insert,
    ],
    'END;',
  ];
}

function storeDelete({ layout, table }: TablePlan): Lines {
  // A move to another partition comes as a DELETE that has the UPDATE's columns.
  const ifMoving = table.bound ? when('cow$assigned IS NOT NULL', markRekeyed(layout)) : [];
  return [STAMP_AFTER_OLD, ...bury(layout), ...ifMoving];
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
  return whenAny(
    given(known, reasonsToCheck(layout, referableIndexes(table), 'UPDATE')),
    evaluate(layout.acquire('cow$old', 'update')),
  );
}

function given(known: readonly string[], conditions: readonly string[]): readonly string[] {
  return known.length > 0 && known.every((condition) => conditions.includes(condition)) ? [ALWAYS] : conditions;
}
