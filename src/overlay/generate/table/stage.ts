// The stage is an empty table with the base table's columns. It carries twins of the app's triggers, and constraint
// triggers for foreign keys and deferrable constraints. Rows pass through it, so that PostgreSQL fires them natively.

import type { WriteCommand } from '../../../contract/catalog.js';
import { identifier, literal } from '../../../quote.js';
import type { TriggerModel } from '../../catalog/model.js';
import { addTwinTrigger, deferral } from '../trigger-twin.js';
import { ALWAYS, type Lines, type Unit, when, whenAny } from '../unit.js';
import { COMMANDS } from './commands.js';
import { journalRows } from './journal.js';
import { type Layout, typed } from './layout.js';
import type { TablePlan } from './table-plan.js';
import { constrainingIndexes, reasonsToCheck } from './unique.js';

type Phase = `${'before' | 'after'} ${TriggerModel['level']}`;

/** A partitioned table's row triggers have clones on its partitions, which fire instead. */
function stagedTriggers({ table, layout }: TablePlan): TriggerModel[] {
  return table.triggers.filter(
    ({ level, commands }) =>
      !(layout.isPartitioned && level === 'row') && commands.some((command) => command !== 'TRUNCATE'),
  );
}

export function commandsWithTriggers(plan: TablePlan, phase: Phase): WriteCommand[] {
  const commands = stagedTriggers(plan).flatMap(({ timing, level, commands }) =>
    `${timing} ${level}` === phase ? commands : [],
  );
  return COMMANDS.filter((command) => commands.includes(command));
}

function hasTriggers(plan: TablePlan, phase: Phase, command: WriteCommand): boolean {
  return commandsWithTriggers(plan, phase).includes(command);
}

/** When a row has to wait for the end of its statement. */
export function reasonsToQueue(plan: TablePlan, command: WriteCommand): string[] {
  if (plan.layout.isPartitioned) return [];
  const referring = command === 'DELETE' ? [] : plan.outgoing.flatMap(({ pairs }) => pairs.map(({ child }) => child));
  const referred = command === 'INSERT' ? [] : plan.incoming.flatMap(({ pairs }) => pairs.map(({ parent }) => parent));
  const columns = [...new Set([...referring, ...referred])];
  const deferrable = constrainingIndexes(plan.table).filter((index) => index.deferrable);
  return [
    ...(hasTriggers(plan, 'after row', command) ? [ALWAYS] : []),
    ...(columns.length > 0 ? [command === 'UPDATE' ? plan.layout.differ(columns, 'cow$old', 'cow$new') : ALWAYS] : []),
    ...reasonsToCheck(plan.layout, deferrable, command),
  ];
}

export function hasStage(plan: TablePlan): boolean {
  return stagedTriggers(plan).length > 0 || COMMANDS.some((command) => reasonsToQueue(plan, command).length > 0);
}

/** `level` is the trigger depth of the statement's row triggers, and `assigned` the columns that an UPDATE names. */
export function enqueueRow(
  plan: TablePlan,
  command: WriteCommand,
  level = 'cow$level',
  assigned = 'cow$assigned',
): Lines {
  const enqueue = (phase: string): string => `PERFORM ${enqueuing(plan, command, phase, level, assigned)};`;
  return [
    ...whenAny(reasonsToQueue(plan, command), enqueue('after row')),
    hasTriggers(plan, 'after statement', command) && enqueue('transition'),
  ];
}

export function enqueuing(
  { layout }: TablePlan,
  command: WriteCommand,
  phase: string,
  level = 'cow$level',
  assigned = 'cow$assigned',
): string {
  return `cow.enqueue(${level}, '${phase}', ${literal(layout.name('fire'))}, '${command}', ${assigned}, ROW(${journalRows(layout, command)}))`;
}

export function fireBeforeRow(plan: TablePlan, command: WriteCommand): Lines {
  const { layout } = plan;
  if (!hasTriggers(plan, 'before row', command)) return [];
  const modified = `tuple to be ${command.toLowerCase()}d was already modified by an operation triggered by the current command`;
  const generated = command === 'DELETE' ? [] : plan.table.columns.filter((column) => column.generated);
  return [
    // A BEFORE trigger sees no value in a generated column.
    ...generated.map(({ name }) => `cow$new.${identifier(name)} := (NULL::${layout.rowType}).${identifier(name)};`),
    `SELECT * INTO cow$staged FROM ${layout.object('fire')}('before row', '${command}', cow$assigned, ARRAY[ROW(${journalRows(layout, command)})::cow.row_change]);`,
    ...when('NOT FOUND', 'RETURN NULL;'),
    ...whenAny(
      command === 'INSERT' ? [] : [`${layout.acquire('cow$old', 'key share')} <> 'seen'`],
      `RAISE triggered_data_change_violation USING MESSAGE = ${literal(modified)};`,
    ),
    command !== 'DELETE' && `cow$new := ${layout.row(layout.fieldsOf('cow$staged'), (column) => `cow$new.${column}`)};`,
  ];
}

export function addStage(unit: Unit, plan: TablePlan): void {
  const { layout, table } = plan;
  const stage = layout.object('stage');
  unit.relation('UNLOGGED TABLE', layout.name('stage'), [
    `(${table.columns.map((column) => `${identifier(column.name)} ${typed(column)}`).join(', ')})`,
  ]);
  // A cascade fires the triggers of tables on which the caller has no privilege. No row here is ever committed.
  unit.grant('SELECT, INSERT, UPDATE, DELETE', stage, [null]);
  for (const trigger of stagedTriggers(plan)) addTwinTrigger(unit, trigger, stage, plan.resolver(), true);

  const pass = (statement: string): Lines => [
    `FOR cow$passed IN ${statement} RETURNING cow$staged.ctid AS tid, cow$staged AS fields LOOP`,
    ['cow$left := cow$left || cow$passed.tid;', 'RETURN NEXT cow$passed.fields;'],
    'END LOOP;',
  ];
  const insert = (side: string): string =>
    `INSERT INTO ${stage} AS cow$staged SELECT ${valuesOf(layout, side)} FROM unnest(cow$changes) AS change`;
  unit.function({
    name: layout.name('fire'),
    purpose: 'Passes rows through the stage, where the twins of the triggers of one phase fire.',
    parameters: ['cow$phase text', 'cow$command text', 'cow$assigned text[]', 'cow$changes cow.row_change[]'],
    returns: `SETOF ${stage}`,
    // A bulk write fills the stage with dead rows long before its statistics say so.
    traits: 'SET enable_seqscan = off',
    declare: [
      "cow$depth integer := coalesce(nullif(current_setting('cow.depth', true), '')::integer, 0) + 1",
      'cow$outer text[] := cow.swap_phase(NULL)',
      'cow$seeded tid[]',
      'cow$left tid[]',
      'cow$passed record',
    ],
    body: [
      ...when(
        "cow$command <> 'INSERT'",
        `WITH seeded AS (${insert('before')} RETURNING ctid) SELECT array_agg(ctid) INTO cow$seeded FROM seeded;`,
      ),
      ...keepFirstReferrers(plan),
      'PERFORM cow.swap_phase(ARRAY[cow$phase, cow$assigned::text, cow$depth::text]);',
      "IF cow$command = 'INSERT' THEN",
      pass(insert('after')),
      "ELSIF cow$command = 'UPDATE' THEN",
      pass(
        `UPDATE ${stage} AS cow$staged SET (${layout.columns.join(', ')}) = ROW(${valuesOf(layout, 'after')}) FROM unnest(cow$changes) WITH ORDINALITY AS change WHERE cow$staged.ctid = cow$seeded[change.ordinality]`,
      ),
      'ELSE',
      pass(
        `DELETE FROM ${stage} AS cow$staged USING unnest(cow$seeded) AS cow$place WHERE cow$staged.ctid = cow$place`,
      ),
      'END IF;',
      'PERFORM cow.swap_phase(NULL);',
      `DELETE FROM ${stage} WHERE ctid = ANY (cow$seeded || cow$left);`,
      'PERFORM cow.swap_phase(cow$outer);',
    ],
  });
}

/** If new rows wait only for their foreign keys, the first that refers to each parent stands for all. */
function keepFirstReferrers(plan: TablePlan): Lines {
  const { layout, outgoing } = plan;
  if (outgoing.length === 0 || reasonsToQueue({ ...plan, outgoing: [] }, 'INSERT').length > 0) return [];
  const changes = 'FROM unnest(cow$changes) WITH ORDINALITY AS change';
  const firsts = outgoing.map(({ pairs }) => {
    const parent = pairs.map(({ child }) => `${textOf(layout, 'after', child)} COLLATE "C"`);
    return `SELECT min(ordinality) ${changes} GROUP BY ${parent.join(', ')}`;
  });
  return when(
    "cow$phase = 'after row' AND cow$command = 'INSERT' AND cardinality(cow$changes) > 1",
    `cow$changes := ARRAY(SELECT ROW(before, after)::cow.row_change ${changes} WHERE ordinality IN (${firsts.join(' UNION ')}) ORDER BY ordinality);`,
  );
}

function textOf({ root }: Layout, side: string, column: string): string {
  return `change.${side}[${root.columns.findIndex(({ name }) => name === column) + 1}]`;
}

export function valuesOf(layout: Layout, side: string): string {
  return layout.table.columns.map(({ name, looseType }) => `${textOf(layout, side, name)}::${looseType}`).join(', ');
}

/** A constraint trigger that fires with the app's AFTER triggers, in the order of their names as in PostgreSQL. */
export function addConstraintTrigger(
  unit: Unit,
  layout: Layout,
  name: string,
  events: string,
  timing: { readonly deferrable: boolean; readonly deferred: boolean },
  call: string,
  condition?: string,
): void {
  unit.add([
    `CREATE CONSTRAINT TRIGGER ${identifier(name)} AFTER ${events} ON ${layout.object('stage')}${deferral(timing)}`,
    `FOR EACH ROW WHEN (cow.in_phase('after row')${condition ? ` AND ${condition}` : ''}) EXECUTE FUNCTION ${call}()`,
  ]);
}
