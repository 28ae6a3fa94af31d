// What src/rewrite/writes/by-key.ts calls: a function that locks one row, and a view that stores its next version.

import { DELETES, ROW, UPDATES, VERSION } from '../../../contract/names.js';
import { identifier, qualified } from '../../../quote.js';
import type { ColumnModel, RelationModel } from '../../catalog/model.js';
import { holders, mayReadAll } from '../grants.js';
import { evaluate, type Unit, when } from '../unit.js';
import { runsAppCode } from './check-row.js';
import { CURRENT_SESSION, DELETED, type Layout, SESSION } from './layout.js';
import { layoutChecks } from './merged.js';
import { IS_READ_COMMITTED, lockKey, shareTable } from './row-lock.js';
import { writeRow } from './row-triggers.js';
import { definerTraits, type TablePlan } from './table-plan.js';

/** Writes by key and bulk writes become another command, which skips column privileges and statement triggers. */
export function allowsShortcuts(table: RelationModel): boolean {
  return (
    holders(table, 'UPDATE', 'DELETE').every((role) => mayReadAll(table, role)) &&
    !table.grants.some(({ privilege, column }) => privilege === 'UPDATE' && column) &&
    !table.triggers.some(({ level }) => level === 'statement')
  );
}

/** The table's key, if rows can be written by it. */
export function quickKeyOf(layout: Layout): ColumnModel | undefined {
  const { table, keyIndex } = layout;
  const [key, ...others] = keyIndex?.keys.map(({ column }) => layout.column(column ?? '')) ?? [];
  const isPlainKey = key?.isBuiltIn && key.type === key.baseType && key.category !== 'A' && others.length === 0;
  return isPlainKey && allowsShortcuts(table) && !runsAppCode(layout) ? key : undefined;
}

export function addWritesByKey(unit: Unit, plan: TablePlan): void {
  const { layout, table } = plan;
  const key = quickKeyOf(layout);
  if (!key) return;
  addTakeFunction(unit, plan, identifier(key.name));

  const view = layout.object('by_key');
  const columns = [...layout.columns, ...layout.keys.map(({ hidden }) => hidden)];
  const blanks = [...columns, UPDATES, DELETES].map((column) => `(NULL::${layout.rowType}).${column}`);
  unit.relation('VIEW', layout.name('by_key'), [
    `AS SELECT ${blanks.join(', ')}, NULL::${layout.object('changes')} AS ${ROW}`,
  ]);
  const writers = holders(table, 'UPDATE', 'DELETE');
  unit.grant(`SELECT, INSERT (${[...columns, ROW].join(', ')})`, view, writers);
  unit.grant(`INSERT (${UPDATES})`, view, holders(table, 'UPDATE'));
  unit.grant(`INSERT (${DELETES})`, view, holders(table, 'DELETE'));
  const rowOf = (row: string): string =>
    layout.row(layout.fieldsOf(row), (column) => {
      if (column === VERSION) return `(NEW.${ROW}).${VERSION}`;
      return column === layout.keys[0]?.hidden ? `NEW.${column}` : 'NULL';
    });
  const old = rowOf(`(NEW.${ROW})`);
  unit.function({
    name: layout.name('on_key'),
    purpose: 'Takes what an UPDATE or DELETE by primary key makes of the row that `take` locked.',
    returns: 'trigger',
    body: [
      `IF NEW.${DELETES} THEN`,
      [evaluate(writeRow(layout, 'DELETE', old, 'NULL'))],
      'ELSE',
      [evaluate(writeRow(layout, 'UPDATE', old, rowOf('NEW')))],
      'END IF;',
      'RETURN NEW;',
    ],
  });
  unit.trigger('write_row', 'INSTEAD OF INSERT', view, 'ROW', `${layout.object('on_key')}()`);
}

/**
 * The key keeps the type that the client gave it, so that it compares as it would in WHERE. The loop at the end would
 * do for every case, but an UPDATE nearly always finds its row in one of the two tables with less work.
 */
function addTakeFunction(unit: Unit, plan: TablePlan, key: string): void {
  const { layout, table } = plan;
  const changes = layout.object('changes');
  const found = ['RETURN NEXT cow$row;', 'RETURN;'];
  const written = `FROM ${changes} WHERE ${SESSION} = cow$token AND ${key} = $1`;
  const read = (version: string, from: string): string =>
    `SELECT cow$token, ${version}, NULL, false, ${layout.columns.join(', ')} INTO cow$row FROM ${from} WHERE ${key} = $1`;
  const ofSession = [
    `SELECT * INTO cow$row ${written} AND NOT ${DELETED} AND ${layoutChecks(layout).join(' AND ')} FOR NO KEY UPDATE;`,
    ...when('FOUND', ...found),
  ];
  const ofProduction = [
    `${read('NULL', `ONLY ${qualified(table)}`)} AND NOT EXISTS (SELECT ${written});`,
    ...when(
      `FOUND AND ${IS_READ_COMMITTED}`,
      lockKey(layout, [`cow$row.${key}`]),
      `PERFORM ${written};`,
      ...when('NOT FOUND', ...found),
    ),
  ];
  const acquire = layout.acquireBy([`cow$row.${key}`, `cow$row.${VERSION}`], 'cow$strength');
  unit.function({
    name: layout.name('take'),
    purpose: 'Locks one row by its primary key, and returns its latest version.',
    parameters: ['anyelement', 'cow$strength text'],
    returns: `SETOF ${changes}`,
    traits: `ROWS 1 ${definerTraits(plan, false)}`,
    executors: holders(table, 'UPDATE', 'DELETE'),
    declare: [`cow$token uuid := ${CURRENT_SESSION}`, `cow$row ${changes}`],
    body: [
      evaluate(shareTable(table)),
      ...when("cow$strength = 'no key update'", ...ofSession, ...ofProduction),
      'LOOP',
      [`${read(VERSION, layout.rowType)};`, 'EXIT WHEN NOT FOUND;', ...when(`${acquire} = 'seen'`, ...found)],
      'END LOOP;',
    ],
  });
}
