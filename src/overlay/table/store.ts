// `store` puts one checked row into the changes table and the journal, with the owner's rights.

import { MOVED, VERSION } from '../../rewrite/names.js';
import type { IndexModel } from '../model.js';
import { type Lines, type Unit, when } from '../unit.js';
import { journalRows } from './journal.js';
import { CURRENT_SESSION, DELETED, differ, type Layout, SESSION, TRANSACTION } from './layout.js';
import { SESSION_CTID } from './merged.js';
import { shareTable } from './row-lock.js';
import { enqueueRow } from './stage.js';
import { definerTraits, type TablePlan } from './table-plan.js';
import { clashOf, constrainingIndexes, mayHaveChanged } from './unique.js';
import { writeParameters } from './write.js';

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
  const indexes = constrainingIndexes(table).filter(({ deferrable }) => !deferrable);
  const arbitrate = constrainingIndexes(table).flatMap((index) =>
    when(`cow$arbiters = '{}' OR ${index.id} = ANY (cow$arbiters)`, ...returnConflict(layout, index)),
  );
  const check = indexes.flatMap((index) =>
    when(mayHaveChanged(index), `PERFORM ${clashOf(layout, index, 'cow$new', true)};`),
  );
  unit.function({
    ...storeSignature(layout),
    traits: definerTraits(
      plan,
      table.indexes.some(({ predicate, keys }) => predicate || keys.some(({ column }) => !column)),
    ),
    executors: plan.writers,
    declare: [
      `cow$token uuid := ${CURRENT_SESSION}`,
      `cow$written_at timestamptz := greatest(clock_timestamp(), cow$old.${VERSION} + interval '1 microsecond')`,
      'cow$keeps_key boolean := false',
      `cow$other ${layout.rowType}`,
    ],
    body: [
      "IF cow$command = 'INSERT' THEN",
      [`PERFORM ${shareTable(table)};`],
      "ELSIF cow$command = 'UPDATE' THEN",
      [`cow$keeps_key := ${keepsKey(layout)};`, ...upgradeLock(plan)],
      'END IF;',
      "IF cow$command = 'DELETE' THEN",
      bury(layout),
      'ELSE',
      [
        'LOOP',
        [
          ...when('cow$arbiters IS NOT NULL', ...arbitrate),
          ...check,
          ...(layout.keyIndex ? when("cow$command = 'UPDATE' AND NOT cow$keeps_key", ...bury(layout)) : []),
          ...keep(layout),
        ],
        'END LOOP;',
      ],
      'END IF;',
      `PERFORM cow.record_write(${plan.shapeId}, greatest(cow$written_at, cow$new.${VERSION}), ${journalRows(layout)});`,
      ...enqueueRow(plan),
      "RETURN CASE cow$command WHEN 'DELETE' THEN cow$old ELSE cow$new END;",
    ],
  });
}

function keepsKey(layout: Layout): string {
  if (!layout.keyIndex) return 'true';
  return layout.matchKeys(
    ({ column }) => `cow$old.${column}`,
    ({ column }) => `cow$new.${column}`,
  );
}

function returnConflict(layout: Layout, index: IndexModel): Lines {
  if (index.deferrable) {
    const message = 'ON CONFLICT does not support deferrable unique constraints/exclusion constraints as arbiters';
    return [layout.violate('55000', message, "''", { constraint: index.name })];
  }
  return [
    `cow$other := ${clashOf(layout, index, 'cow$new', false)};`,
    ...when('cow$other.tableoid IS NOT NULL', `RETURN ${identityOnly(layout, 'cow$other')};`),
  ];
}

/** PostgreSQL locks a row more strongly if an update changes a column that a foreign key could refer to. */
function upgradeLock({ layout, table }: TablePlan): Lines {
  const referable = table.indexes.filter(
    ({ unique, predicate, keys }) => unique && !predicate && keys.every(({ column }) => column),
  );
  const columns = [...new Set(referable.flatMap(({ keys }) => keys.map(({ column }) => column ?? '')))];
  if (columns.length === 0) return [];
  return when(
    `cow$command = 'UPDATE' AND ${differ(columns, 'cow$old', 'cow$new')}`,
    `PERFORM ${layout.object('acquire')}(${layout.identityOf('cow$old')}, 'update', 'wait');`,
  );
}

function insertion(layout: Layout, row: string, deleted: boolean, surrogate: string): string {
  const values = [
    'cow$token',
    'cow$written_at',
    'pg_current_xact_id()',
    String(deleted),
    ...(layout.keyIndex ? [] : [surrogate]),
    ...layout.fieldsOf(row),
  ];
  return `INSERT INTO ${layout.object('changes')} VALUES (${values.join(', ')})`;
}

const STAMP = `${VERSION} = greatest(cow$written_at, written.${VERSION} + interval '1 microsecond'), ${TRANSACTION} = pg_current_xact_id()`;

function update(layout: Layout, assignments: string, keyOf: Parameters<Layout['matchKeys']>[1]): string {
  const key = layout.matchKeys(({ column }) => `written.${column}`, keyOf);
  return `UPDATE ${layout.object('changes')} AS written SET ${assignments}, ${STAMP} WHERE written.${SESSION} = cow$token AND ${key}`;
}

function bury(layout: Layout): Lines {
  return [
    `${update(layout, `${DELETED} = true`, (key) => `cow$old.${key.hidden}`)};`,
    ...when('NOT FOUND', `${insertion(layout, 'cow$old', true, `cow$old.${layout.keys[0]?.hidden}`)};`),
  ];
}

/** Leaves the loop once the row is stored. An upsert that loses a race for a value goes round again. */
function keep(layout: Layout): Lines {
  const { keyIndex } = layout;
  const assignments = [`${DELETED} = false`, ...layout.columns.map((column) => `${column} = cow$new.${column}`)].join(
    ', ',
  );
  const surrogate = `coalesce(cow$old.${layout.keys[0]?.hidden}, uuid_hash_extended(gen_random_uuid(), 0))`;
  const outputs = [
    [`cow$new.${VERSION}`, VERSION],
    ...layout.keys.map((key) => [`cow$new.${key.hidden}`, key.column]),
    [`cow$new.${MOVED}`, 'false'],
    ['cow$new.ctid', SESSION_CTID],
    ['cow$new.xmin', 'xmin'],
    ['cow$new.xmax', "'0'::xid"],
    ['cow$new.tableoid', `${layout.table.oid}::oid`],
  ];
  const returning = `RETURNING ${outputs.map(([, value]) => value).join(', ')} INTO ${outputs.map(([target]) => target).join(', ')};`;
  const insert = insertion(layout, 'cow$new', false, surrogate);
  return [
    // Under a new key there may be a tombstone to revive.
    ...when(
      `cow$old.${VERSION} IS NOT NULL${keyIndex ? ' OR NOT cow$keeps_key' : ''}`,
      `${update(layout, assignments, (key) => (keyIndex ? `cow$new.${key.column}` : `cow$old.${key.hidden}`))} AND (cow$keeps_key OR written.${DELETED})`,
      returning,
      'EXIT WHEN FOUND;',
    ),
    'IF cow$arbiters IS NULL THEN',
    [insert, returning],
    'ELSE',
    [`${insert} ON CONFLICT DO NOTHING`, returning],
    'END IF;',
    'EXIT WHEN FOUND;',
  ];
}

/** A role that may only insert must not learn the other row's values. */
function identityOnly(layout: Layout, row: string): string {
  const blanks = layout.fieldsOf(`(NULL::${layout.rowType})`);
  return layout.row(blanks, (column) => (column === MOVED ? 'true' : `${row}.${column}`));
}
