// The stage is an empty table with the base table's columns. It carries twins of the app's triggers, and constraint
// triggers for foreign keys and deferrable constraints. Rows pass through it, so that PostgreSQL fires them natively.

import { identifier, literal } from '../../quote.js';
import type { WriteCommand } from '../../rewrite/catalog.js';
import type { TriggerModel } from '../model.js';
import { addTwinTrigger, deferral } from '../trigger-twin.js';
import { type Lines, type Unit, when } from '../unit.js';
import { journalRows } from './journal.js';
import { differ, type Layout, typed } from './layout.js';
import type { TablePlan } from './table-plan.js';
import { constrainingIndexes, mayHaveChanged } from './unique.js';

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
  return (['INSERT', 'UPDATE', 'DELETE'] as const).filter((command) => commands.includes(command));
}

function isOneOf(commands: readonly WriteCommand[]): string[] {
  return commands.length > 0 ? [`cow$command IN (${commands.map(literal).join(', ')})`] : [];
}

/** When a row has to wait for the end of its statement. */
function reasonsToQueue(plan: TablePlan): string[] {
  if (plan.layout.isPartitioned) return [];
  const changes = (columns: string[], always: WriteCommand): string =>
    `(cow$command = '${always}' OR (cow$command = 'UPDATE' AND ${differ(columns, 'cow$old', 'cow$new')}))`;
  const referring = plan.outgoing.flatMap(({ pairs }) => pairs.map(({ child }) => child));
  const referred = plan.incoming.flatMap(({ pairs }) => pairs.map(({ parent }) => parent));
  return [
    ...isOneOf(commandsWithTriggers(plan, 'after row')),
    ...(referring.length > 0 ? [changes([...new Set(referring)], 'INSERT')] : []),
    ...(referred.length > 0 ? [changes([...new Set(referred)], 'DELETE')] : []),
    ...constrainingIndexes(plan.table)
      .filter(({ deferrable }) => deferrable)
      .map(mayHaveChanged),
  ];
}

export function hasStage(plan: TablePlan): boolean {
  return stagedTriggers(plan).length > 0 || reasonsToQueue(plan).length > 0;
}

export function enqueueRow(plan: TablePlan): Lines {
  const enqueue = (phase: string, reasons: string[]): Lines =>
    reasons.length > 0
      ? when(
          reasons.join(' OR '),
          `PERFORM cow.enqueue(cow$level, '${phase}', ${literal(plan.layout.name('fire'))}, cow$command, cow$assigned, ROW(${journalRows(plan.layout)}));`,
        )
      : [];
  return [
    ...enqueue('after row', reasonsToQueue(plan)),
    ...enqueue('transition', isOneOf(commandsWithTriggers(plan, 'after statement'))),
  ];
}

export function fireBeforeRow(plan: TablePlan): Lines {
  const { layout } = plan;
  const [applies] = isOneOf(commandsWithTriggers(plan, 'before row'));
  if (!applies) return [];
  return when(
    applies,
    // A BEFORE trigger sees no value in a generated column.
    ...plan.table.columns
      .filter(({ generated }) => generated)
      .map(({ name }) => `cow$new.${identifier(name)} := (NULL::${layout.rowType}).${identifier(name)};`),
    `SELECT * INTO cow$staged FROM ${layout.object('fire')}('before row', cow$command, cow$assigned, ARRAY[ROW(${journalRows(layout)})::cow.row_change]);`,
    ...when('NOT FOUND', 'RETURN NULL;'),
    ...when(
      `cow$command <> 'INSERT' AND ${layout.object('acquire')}(${layout.identityOf('cow$old')}, 'key share', 'wait') <> 'seen'`,
      "RAISE triggered_data_change_violation USING MESSAGE = format('tuple to be %sd was already modified by an operation triggered by the current command', lower(cow$command));",
    ),
    ...when(
      "cow$command <> 'DELETE'",
      `cow$new := ${layout.row(layout.fieldsOf('cow$staged'), (column) => `cow$new.${column}`)};`,
    ),
  );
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
      'PERFORM cow.swap_phase(ARRAY[cow$phase, cow$assigned::text, cow$depth::text]);',
      "IF cow$command = 'INSERT' THEN",
      pass(insert('after')),
      "ELSIF cow$command = 'UPDATE' THEN",
      pass(
        `UPDATE ${stage} AS cow$staged SET (${layout.columns.join(', ')}) = ROW(${valuesOf(layout, 'after')}) FROM unnest(cow$changes) WITH ORDINALITY AS change WHERE cow$staged.ctid = cow$seeded[change.ordinality]`,
      ),
      'ELSE',
      pass(`DELETE FROM ${stage} AS cow$staged WHERE ctid = ANY (cow$seeded)`),
      'END IF;',
      'PERFORM cow.swap_phase(NULL);',
      `DELETE FROM ${stage} WHERE ctid = ANY (cow$seeded || cow$left);`,
      'PERFORM cow.swap_phase(cow$outer);',
    ],
  });
}

function valuesOf({ table, root }: Layout, side: string): string {
  const position = (name: string): number => root.columns.findIndex((column) => column.name === name) + 1;
  return table.columns.map(({ name, looseType }) => `change.${side}[${position(name)}]::${looseType}`).join(', ');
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
