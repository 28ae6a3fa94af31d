// The views that statements write to, and their triggers.

import type { WriteCommand } from '../../../contract/catalog.js';
import type { Part } from '../../../contract/names.js';
import { literal } from '../../../quote.js';
import { mirrorGrants } from '../grants.js';
import type { Unit } from '../unit.js';
import { addWritesByKey, quickKeyOf } from './by-key.js';
import { COMMANDS } from './commands.js';
import { addDefaults } from './defaults.js';
import { addUnseenView } from './policies.js';
import { addRowTriggerFunctions } from './row-triggers.js';
import { addSets, takesSets } from './sets.js';
import { commandsWithTriggers, hasStage } from './stage.js';
import type { TablePlan } from './table-plan.js';
import { addProposals, addSink, MARKERS } from './upsert-views.js';

export function addTargets(unit: Unit, plan: TablePlan): void {
  const { layout, table } = plan;
  const inserted: Part[] = ['view', 'rows', ...(table.rowSecurity ? (['visible'] as const) : [])];
  if (table.rowSecurity) {
    unit.relation('VIEW', layout.name('visible'), [`AS SELECT * FROM ${layout.object('view')}`]);
    mirrorGrants(unit, table, layout.object('visible'), ['SELECT', 'INSERT']);
    addDefaults(unit, plan, 'visible');
    addUnseenView(unit, plan);
  }
  addProposals(unit, plan);
  addDefaults(unit, plan, 'proposals');
  addSink(unit, plan);
  addRowTriggerFunctions(unit, plan);
  addWritesByKey(unit, plan);
  if (takesSets(layout)) addSets(unit, plan);

  for (const part of inserted)
    unit.trigger(
      'insert_row',
      'INSTEAD OF INSERT',
      layout.object(part),
      'ROW',
      `${layout.object('on_insert')}('${part}')`,
    );
  unit.trigger('update_row', 'INSTEAD OF UPDATE', layout.object('rows'), 'ROW', `${layout.object('on_update')}()`);
  unit.trigger('write_row', 'INSTEAD OF UPDATE', layout.object('sink'), 'ROW', `${layout.object('on_sink')}()`);
  unit.trigger('pass_row', 'INSTEAD OF INSERT', layout.object('proposals'), 'ROW', 'cow.pass_row()');

  const stored = layout.storage.flatMap(({ oid }) => plan.planOf(oid) ?? []);
  if ([plan, ...stored].some(hasStage)) addStatementTriggers(unit, plan, inserted);
}

/** They fire the app's statement triggers, and whatever the rows have queued. */
function addStatementTriggers(unit: Unit, plan: TablePlan, inserted: readonly Part[]): void {
  const { layout } = plan;
  const shortcuts: Part[] = [
    ...(quickKeyOf(layout) ? (['by_key'] as const) : []),
    ...(takesSets(layout) ? (['set', 'copy'] as const) : []),
  ];
  for (const part of shortcuts)
    unit.trigger('after', 'AFTER INSERT', layout.object(part), 'STATEMENT', 'cow.after_statement()');
  const events: [Part, WriteCommand, string][] = [
    ...inserted.map((part): [Part, WriteCommand, string] => [part, 'INSERT', 'INSERT']),
    ...(['UPDATE', 'DELETE'] as const).map((command): [Part, WriteCommand, string] => [
      'rows',
      command,
      `UPDATE OF ${MARKERS[command]}`,
    ]),
    ...COMMANDS.map((command): [Part, WriteCommand, string] => ['sink', command, `UPDATE OF ${MARKERS[command]}`]),
  ];
  for (const [part, command, event] of events) {
    const args = `${literal(command)}, ${literal(layout.name('fire'))}`;
    const has = (timing: 'before' | 'after'): boolean =>
      commandsWithTriggers(plan, `${timing} statement`).includes(command);
    // Triggers fire by name, and PostgreSQL's order is INSERT, UPDATE, DELETE before and the reverse after.
    const order = COMMANDS.indexOf(command);
    if (has('before'))
      unit.trigger(
        `before_${order}_${command}`,
        `BEFORE ${event}`,
        layout.object(part),
        'STATEMENT',
        `cow.before_statement(${args})`,
      );
    unit.trigger(
      `after_${2 - order}_${command}`,
      `AFTER ${event}`,
      layout.object(part),
      'STATEMENT',
      `cow.after_statement(${has('after') ? args : ''})`,
    );
  }
}
