// What src/rewrite/writes/sets.ts calls to lock and write a batch of rows. Each function first tries the batch as a set.
// If it is small, or anything is in its way, its rows go one by one, and so wait and fail as they always do.

import { RAISE_REKEYED, raiseAlreadyModified } from '../../../contract/locks.js';
import { DELETES, INSERTS, MOVED, ROW, UPDATES, VERSION } from '../../../contract/names.js';
import { SMALLEST_SET } from '../../../contract/settings.js';
import { identifier } from '../../../quote.js';
import { holders, mirrorGrants, WRITING } from '../grants.js';
import { evaluate, type Lines, type Unit, when } from '../unit.js';
import { allowsShortcuts } from './by-key.js';
import { checksUseTables } from './check-row.js';
import { addCopyView } from './copy.js';
import { CURRENT_SESSION, type Layout, SESSION } from './layout.js';
import { mergedView } from './reads-unit.js';
import { hashOfKey, IS_READ_COMMITTED, shareTable } from './row-lock.js';
import { addStoreSetFunction, batchParameters } from './store-set.js';
import { definerTraits, type TablePlan } from './table-plan.js';

/** A row must be stored as its statement made it, and have a key. */
export function takesSets({ table, keyIndex, isPartitioned }: Layout): boolean {
  const changesRows =
    table.columns.some(({ generated }) => generated) || table.triggers.some(({ timing }) => timing === 'before');
  const isPlain = !isPartitioned && !table.bound && !table.rowSecurity;
  return keyIndex !== undefined && isPlain && !changesRows && allowsShortcuts(table);
}

export function addSets(unit: Unit, plan: TablePlan): void {
  mergedView(unit, plan, 'many', 'many');
  mirrorGrants(unit, plan.table, plan.layout.object('many'), ['SELECT']);
  addSetView(unit, plan);
  addTakeSetFunction(unit, plan);
  addStoreSetFunction(unit, plan);
  addWriteSetFunction(unit, plan);
  addCopyView(unit, plan);
}

/** A statement names the marker of its command, so that PostgreSQL checks that privilege. */
function addSetView(unit: Unit, { layout, table }: TablePlan): void {
  const view = layout.object('set');
  const blanks = [...layout.columns, UPDATES, DELETES].map((column) => `(NULL::${layout.rowType}).${column}`);
  unit.relation('VIEW', layout.name('set'), [
    `AS SELECT ${blanks.join(', ')}, NULL::boolean AS ${INSERTS}, NULL::${layout.rowType} AS ${ROW}`,
  ]);
  mirrorGrants(unit, table, view, ['SELECT']);
  unit.grant(`INSERT (${[...layout.columns, ROW].join(', ')})`, view, holders(table, ...WRITING));
  unit.grant(`INSERT (${INSERTS})`, view, holders(table, 'INSERT'));
  unit.grant(`INSERT (${UPDATES})`, view, holders(table, 'UPDATE'));
  unit.grant(`INSERT (${DELETES})`, view, holders(table, 'DELETE'));
  unit.trigger('pass_row', 'INSTEAD OF INSERT', view, 'ROW', 'cow.pass_row()');
}

/** Other isolation levels must fail on a version that they cannot see, which only `acquire` finds. */
function isWorthASet(count: string): string {
  return `${count} >= ${SMALLEST_SET} AND ${IS_READ_COMMITTED}`;
}

function addTakeSetFunction(unit: Unit, plan: TablePlan): void {
  const { layout, table } = plan;
  const keysOf = (row: string): string[] => layout.keys.map(({ hidden }) => `${row}.${hidden}`);
  const sameRow = layout.matchKeys(
    ({ column }) => `written.${column}`,
    ({ hidden }) => `cow$old.${hidden}`,
  );
  const written = `FROM ${layout.object('changes')} AS written WHERE written.${SESSION} = cow$token`;
  const version = `(SELECT written.${VERSION} ${written} AND ${sameRow} FOR NO KEY UPDATE)`;
  const hashes = `ARRAY(SELECT ${hashOfKey(layout, keysOf('cow$old'))} FROM unnest(cow$olds) AS cow$old)`;
  const asSet = when(
    `cow.lock_set(${hashes}, cow$strength)`,
    `PERFORM FROM unnest(cow$olds) AS cow$old WHERE EXISTS (SELECT ${written}) AND cow$old.${VERSION} IS DISTINCT FROM ${version} LIMIT 1;`,
    ...when('NOT FOUND', 'RETURN NULL;'),
  );
  unit.function({
    name: layout.name('take_set'),
    purpose: 'Locks rows, and returns the latest versions of those that are still there, or NULL if none has changed.',
    parameters: [`cow$olds ${layout.rowType}[]`, 'cow$strength text'],
    returns: `${layout.rowType}[]`,
    traits: definerTraits(plan, false),
    executors: holders(table, 'UPDATE', 'DELETE'),
    declare: [
      `cow$token uuid := ${CURRENT_SESSION}`,
      `cow$row ${layout.rowType}`,
      `cow$taken ${layout.rowType}[] := '{}'`,
      'cow$state text',
    ],
    body: [
      ...when(isWorthASet('cardinality(cow$olds)'), evaluate(shareTable(table)), ...asSet),
      'FOREACH cow$row IN ARRAY cow$olds LOOP',
      [
        `cow$state := ${layout.acquireBy([...keysOf('cow$row'), `cow$row.${VERSION}`], 'cow$strength')};`,
        ...when(
          "cow$state <> 'seen'",
          ...when("cow$state = 'rekeyed'", `PERFORM ${RAISE_REKEYED};`),
          ...when("cow$state = 'own' AND cow$strength = 'update'", `PERFORM ${raiseAlreadyModified('deleted')};`),
          ...when("cow$state = 'own'", `PERFORM ${raiseAlreadyModified('updated')};`),
          `cow$row := ${layout.object('latest')}(${keysOf('cow$row').join(', ')});`,
          'CONTINUE WHEN cow$row.tableoid IS NULL;',
          `cow$row.${MOVED} := true;`,
        ),
        'cow$taken := array_append(cow$taken, cow$row);',
      ],
      'END LOOP;',
      'RETURN cow$taken;',
    ],
  });
}

function addWriteSetFunction(unit: Unit, plan: TablePlan): void {
  const { layout, table } = plan;
  const required = table.columns.filter(({ notNull }) => notNull).map(({ name }) => `cow$new.${identifier(name)}`);
  const failures = [
    `num_nulls(${required.join(', ')}) > 0`,
    ...table.checks.map(({ expression }) => `NOT ${layout.evaluate(expression, 'cow$new')}`),
  ];
  const asSet: Lines = when(
    isWorthASet('cow$count'),
    `PERFORM FROM unnest(cow$news) AS cow$new WHERE ${failures.join(' OR ')} LIMIT 1;`,
    ...when(
      `NOT FOUND AND ${layout.object('store_set')}(cow$command, cow$olds, cow$news, cow$assigned, cow$level)`,
      'RETURN cow$count;',
    ),
  );
  const row = layout.row(layout.fieldsOf('cow$values'), (column) => `cow$before.${column}`);
  unit.function({
    name: layout.name('write_set'),
    purpose: "Takes rows through the checks with the caller's rights, and has them stored.",
    parameters: batchParameters(layout),
    returns: 'integer',
    declare: [
      'cow$count integer := coalesce(cardinality(cow$olds), cardinality(cow$news), 0)',
      'cow$pair record',
      `cow$before ${layout.rowType}`,
      `cow$values ${layout.object('proposals')}`,
    ],
    body: [
      ...(checksUseTables(plan) ? [] : asSet),
      'FOR cow$pair IN SELECT unnest(cow$olds) AS before, unnest(cow$news) AS after LOOP',
      [
        'cow$before := cow$pair.before;',
        'cow$values := cow$pair.after;',
        evaluate(
          `${layout.object('write')}(cow$command, cow$before, CASE WHEN cow$news IS NOT NULL THEN ${row} END, cow$assigned, cow$level, 'statement')`,
        ),
      ],
      'END LOOP;',
      'RETURN cow$count;',
    ],
  });
}
