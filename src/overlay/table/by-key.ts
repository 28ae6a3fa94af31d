// What src/rewrite/by-key.ts calls: a function that locks one row, and a view that stores its next version.

import { identifier, qualified } from '../../quote.js';
import { DELETES, ROW, UPDATES, VERSION } from '../../rewrite/names.js';
import { holders, mayReadAll } from '../grants.js';
import type { ColumnModel } from '../model.js';
import { evaluate, type Unit, when } from '../unit.js';
import { CURRENT_SESSION, DELETED, type Layout, SESSION } from './layout.js';
import { layoutChecks } from './merged.js';
import { IS_READ_COMMITTED, lockKey, shareTable } from './row-lock.js';
import { storeInTrigger } from './row-triggers.js';
import { STORE_VARIABLES, storeTraits } from './store.js';
import { definerTraits, type TablePlan } from './table-plan.js';
import { runsAppCode } from './write.js';

/** The table's key, if rows can be written by it. The way has no room for column privileges or statement triggers. */
export function quickKeyOf(layout: Layout): ColumnModel | undefined {
  const { table, keyIndex } = layout;
  const [key, ...others] = keyIndex?.keys.map(({ column }) => layout.column(column ?? '')) ?? [];
  const isOpenToWriters =
    holders(table, 'UPDATE', 'DELETE').every((role) => mayReadAll(table, role)) &&
    !table.grants.some(({ privilege, column }) => privilege === 'UPDATE' && column);
  const hasStatementTriggers = table.triggers.some(({ level }) => level === 'statement');
  const isPlainKey = key?.isBuiltIn && key.type === key.baseType && key.category !== 'A' && others.length === 0;
  return isPlainKey && isOpenToWriters && !hasStatementTriggers && !runsAppCode(layout) ? key : undefined;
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
  unit.function({
    name: layout.name('on_key'),
    returns: 'trigger',
    traits: storeTraits(plan),
    executors: [],
    declare: [`cow$old ${layout.object('changes')} := NEW.${ROW}`, 'cow$new ALIAS FOR NEW', ...STORE_VARIABLES],
    body: [
      ...when(`NEW.${DELETES}`, ...storeInTrigger(plan, 'DELETE'), 'RETURN NEW;'),
      ...storeInTrigger(plan, 'UPDATE', { isUntouched: true }),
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
