// A partitioned table stores nothing. Its functions hand each row to those of the right partition.

import { MOVED } from '../../../contract/names.js';
import { raising } from '../../../contract/refusal.js';
import { literal } from '../../../quote.js';
import { Source } from '../../../rewrite/index.js';
import { type Lines, type Unit, when } from '../unit.js';
import { addWriteFunction, checkBound, newRowPolicies } from './check-row.js';
import { byCommand } from './commands.js';
import type { Layout } from './layout.js';
import { lockParameters, positionalKeys } from './row-lock.js';
import { enqueueRow } from './stage.js';
import { storeSignature } from './store.js';
import type { TablePlan } from './table-plan.js';

function leavesOf(plan: TablePlan): TablePlan[] {
  return plan.layout.storage.flatMap(({ oid }) => plan.planOf(oid) ?? []);
}

function forLeaf(leaves: readonly TablePlan[], oid: string, body: (leaf: Layout) => Lines): Lines {
  return leaves.flatMap((leaf) => when(`${oid} = ${leaf.table.oid}`, ...body(leaf.layout)));
}

export function addRoutingFunctions(unit: Unit, plan: TablePlan): void {
  const { layout, table } = plan;
  const leaves = leavesOf(plan);

  const enqueue = byCommand((command) => enqueueRow(plan, command));

  /** Calls a partition's `write` or `store`, and leaves its result in cow$result. */
  const call = (part: 'write' | 'store', oid: string, command: string, last: string): Lines =>
    forLeaf(leaves, oid, (leaf) => {
      const down = (row: string, absentOn: string): string =>
        `CASE WHEN ${command} <> '${absentOn}' THEN ${leaf.row(leaf.fieldsOf(row), (column) => `${row}.${column}`)} END`;
      const up = layout.row(
        layout.fieldsOf('cow$stored'),
        (column) => `cow$stored.${column === layout.keys.at(-1)?.hidden ? 'tableoid' : column}`,
      );
      return [
        `DECLARE cow$stored ${leaf.rowType} := ${leaf.object(part)}(${command}, ${down('cow$old', 'INSERT')}, ${down('cow$new', 'DELETE')}, cow$assigned, cow$level, ${last});`,
        `BEGIN cow$result := CASE WHEN cow$stored.tableoid IS NOT NULL THEN ${up} END; END;`,
      ];
    });

  const route = leaves.map(({ table: leaf }) => `WHEN ${leaf.bound ?? 'true'} THEN ${leaf.oid}`).join(' ');
  const noPartition = layout.violate(
    '23514',
    `no partition of relation "${table.name}" found for row`,
    partitionKeyDetail(layout),
  );
  const isReferenced = leaves.some(({ incoming }) => incoming.length > 0);
  const refuseMove = raising({
    code: '0A000',
    message: `cannot move a row of "${table.name}" to another partition in a cowproxy session`,
    hint: 'Foreign keys refer to this table. Insert the new row and delete the old one.',
  });
  addWriteFunction(unit, plan, [
    `DECLARE cow$leaf oid := cow$old.tableoid; cow$result ${layout.rowType};`,
    'BEGIN',
    [
      ...when(
        "cow$command <> 'DELETE'",
        ...checkBound(layout),
        `cow$leaf := ${route ? layout.evaluate(`CASE ${route} END`, 'cow$new') : 'NULL'};`,
        ...when('cow$leaf IS NULL', noPartition),
      ),
      "IF cow$command = 'UPDATE' AND cow$leaf <> cow$old.tableoid THEN",
      [
        isReferenced && `PERFORM ${refuseMove};`,
        ...call('write', 'cow$old.tableoid', "'DELETE'", "'cascade'"),
        ...when('cow$result.tableoid IS NULL', 'RETURN NULL;'),
        `cow$new := ${layout.row(layout.fieldsOf('cow$new'))};`,
        ...call('write', 'cow$leaf', "'INSERT'", "'cascade'"),
      ],
      'ELSE',
      call('write', 'cow$leaf', 'cow$command', "CASE cow$caller WHEN 'proposal' THEN cow$caller ELSE 'cascade' END"),
      'END IF;',
      ...when('cow$result.tableoid IS NULL', 'RETURN NULL;'),
      'cow$new := cow$result;',
      ...newRowPolicies(plan),
      ...when("cow$caller <> 'proposal'", ...enqueue),
      'RETURN cow$result;',
    ],
    'END;',
  ]);

  unit.function({
    ...storeSignature(layout),
    purpose: 'Stores a row in its partition.',
    declare: [`cow$result ${layout.rowType}`],
    body: [
      ...call('store', 'cow$new.tableoid', 'cow$command', 'cow$arbiters'),
      ...when(`NOT cow$result.${MOVED}`, ...enqueue),
      'RETURN cow$result;',
    ],
  });
}

export function addRoutedAcquireFunction(unit: Unit, plan: TablePlan): void {
  const { layout } = plan;
  const keys = positionalKeys(layout.keys.length);
  unit.function({
    name: layout.name('acquire'),
    purpose: 'Locks a row in its partition.',
    parameters: lockParameters(layout),
    returns: 'text',
    body: [
      ...forLeaf(leavesOf(plan), keys.at(-1) ?? '', (leaf) => [
        `RETURN ${leaf.object('acquire')}(${keys.slice(0, -1).join(', ')}, cow$seen, cow$strength, cow$wait);`,
      ]),
      "RETURN CASE WHEN cow$strength IS NULL THEN 'seen' ELSE 'gone' END;",
    ],
  });
}

function partitionKeyDetail(layout: Layout): string {
  const source = new Source(layout.table.partitionKey ?? '');
  const { tokens } = source;
  // An element may go on with a collation and an operator class.
  const expressions = tokens.split(source.all).map(({ from }) => {
    const name = tokens.word(from) === '(' ? from : tokens.afterName(from);
    return source.toString(source.text({ from, to: tokens.word(name) === '(' ? tokens.after(name) : name }));
  });
  const values = expressions.map((expression) => `cow.shown(${layout.evaluate(expression, 'cow$new')}, 64)`);
  const start = literal(`Partition key of the failing row contains (${expressions.join(', ')}) = (`);
  return `${start} || concat_ws(', ', ${values.join(', ')}) || ').'`;
}
