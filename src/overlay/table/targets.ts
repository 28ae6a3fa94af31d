// The views that statements write to, and their triggers.

import { identifier, literal } from '../../quote.js';
import type { WriteCommand } from '../../rewrite/catalog.js';
import { DELETES, INSERTS, type Part, ROW, SYSTEM_COLUMNS, UPDATES } from '../../rewrite/names.js';
import { holders, mirrorGrants, updatableColumns, WRITING } from '../grants.js';
import { type Lines, type Unit, when } from '../unit.js';
import { addWritesByKey, quickKeyOf } from './by-key.js';
import { COMMANDS } from './commands.js';
import { defaultOf } from './defaults.js';
import type { Layout } from './layout.js';
import { addRowTriggerFunctions } from './row-triggers.js';
import { commandsWithTriggers, hasStage } from './stage.js';
import type { TablePlan } from './table-plan.js';

const MARKERS: Record<WriteCommand, string> = { INSERT: INSERTS, UPDATE: UPDATES, DELETE: DELETES };

export function addTargets(unit: Unit, plan: TablePlan): void {
  const { layout, table } = plan;
  const inserted: Part[] = ['view', 'rows', ...(table.rowSecurity ? (['visible'] as const) : [])];
  if (table.rowSecurity) {
    unit.relation('VIEW', layout.name('visible'), [`AS SELECT * FROM ${layout.object('view')}`]);
    mirrorGrants(unit, table, layout.object('visible'), ['SELECT', 'INSERT']);
  }
  addProposals(unit, plan);
  addSink(unit, plan);
  addRowTriggerFunctions(unit, plan);
  addWritesByKey(unit, plan);

  const trigger = (name: string, event: string, part: Part, each: 'ROW' | 'STATEMENT', call: string): void =>
    unit.trigger(name, event, layout.object(part), each, call);
  for (const part of inserted)
    trigger('insert_row', 'INSTEAD OF INSERT', part, 'ROW', `${layout.object('on_insert')}('${part}')`);
  trigger('update_row', 'INSTEAD OF UPDATE', 'rows', 'ROW', `${layout.object('on_update')}()`);
  trigger('write_row', 'INSTEAD OF UPDATE', 'sink', 'ROW', `${layout.object('on_sink')}()`);
  trigger('pass_row', 'INSTEAD OF INSERT', 'proposals', 'ROW', 'cow.pass_row()');

  for (const part of [...inserted, 'proposals'] as const) {
    const defaults = table.columns.flatMap((column) => {
      const value = defaultOf(plan, column, unit);
      return value ? `ALTER ${identifier(column.name)} SET DEFAULT ${value}` : [];
    });
    if (defaults.length > 0) unit.add(`ALTER VIEW ${layout.object(part)} ${defaults.join(', ')}`);
  }

  if (![plan, ...layout.storage.flatMap(({ oid }) => plan.planOf(oid) ?? [])].some(hasStage)) return;
  if (quickKeyOf(layout)) trigger('after', 'AFTER INSERT', 'by_key', 'STATEMENT', 'cow.after_statement()');
  // Which hidden column an UPDATE sets tells the command that the client wrote.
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
      trigger(`before_${order}_${command}`, `BEFORE ${event}`, part, 'STATEMENT', `cow.before_statement(${args})`);
    trigger(
      `after_${2 - order}_${command}`,
      `AFTER ${event}`,
      part,
      'STATEMENT',
      `cow.after_statement(${has('after') ? args : ''})`,
    );
  }
}

/** A NULL of each column's type that a NOT NULL domain does not reject. */
function blanks({ table }: Layout, rowType: string): string[] {
  return table.columns.map(({ name }) => `(NULL::${rowType}).${identifier(name)}`);
}

function addProposals(unit: Unit, { layout, table }: TablePlan): void {
  unit.relation('VIEW', layout.name('proposals'), [`AS SELECT ${blanks(layout, layout.rowType).join(', ')}`]);
  mirrorGrants(unit, table, layout.object('proposals'), ['INSERT']);
  unit.grant('SELECT', layout.object('proposals'), holders(table, 'INSERT'));
}

function addSink(unit: Unit, plan: TablePlan): void {
  const { layout, table } = plan;
  const sink = layout.object('sink');
  // Without their domains, since the columns of a skipped row are NULL.
  const columns = table.columns.map(
    ({ name, baseType, collation }) =>
      `NULL::${baseType}${collation ? ` COLLATE ${collation}` : ''} AS ${identifier(name)}`,
  );
  unit.relation('VIEW', layout.name('sink'), [
    `AS SELECT ${[...columns, 'NULL::tid AS ctid, NULL::xid AS xmin, NULL::xid AS xmax, NULL::oid AS tableoid'].join(', ')},`,
    [
      `NULL::${layout.object('rows')} AS ${ROW}, NULL::boolean AS ${INSERTS}, NULL::text[] AS ${UPDATES}, NULL::boolean AS ${DELETES}`,
    ],
  ]);
  mirrorGrants(unit, table, sink, ['SELECT']);
  unit.grant(`UPDATE (${ROW})`, sink, holders(table, ...WRITING));
  unit.grant(`UPDATE (${[INSERTS, ...layout.columns].join(', ')})`, sink, holders(table, 'INSERT'));
  unit.grant(`UPDATE (${DELETES})`, sink, holders(table, 'DELETE'));
  for (const role of holders(table, 'UPDATE'))
    unit.grant(`UPDATE (${[UPDATES, ...updatableColumns(table, role)].join(', ')})`, sink, [role]);

  const write = (command: WriteCommand, old: string, row: string, assigned: string): string =>
    `cow$new := ${layout.object('write')}('${command}', ${old}, ${row}, ${assigned}, pg_trigger_depth(), 'sink');`;
  const result = [
    ...layout.fieldsOf('cow$new'),
    ...SYSTEM_COLUMNS.map((column) => `cow$new.${column}`),
    'NULL',
    ...Object.values(MARKERS).map((marker) => `NEW.${marker}`),
  ];
  unit.function({
    name: layout.name('on_sink'),
    returns: 'trigger',
    declare: [`cow$old ${layout.rowType}`, `cow$new ${layout.rowType}`],
    body: [
      ...when(`(NEW.${ROW}).tableoid IS NOT NULL`, `cow$old := ROW((NEW.${ROW}).*);`),
      `IF NEW.${INSERTS} AND cow$old.tableoid IS NOT NULL THEN`,
      ['cow$new := cow$old;'],
      `ELSIF NEW.${INSERTS} THEN`,
      [write('INSERT', 'NULL', layout.row(layout.fieldsOf('NEW')), 'NULL')],
      `ELSIF NEW.${DELETES} THEN`,
      [write('DELETE', 'cow$old', 'NULL', 'NULL')],
      `ELSIF NEW.${UPDATES} IS NOT NULL THEN`,
      [
        ...applyAssignments(layout),
        write('UPDATE', 'cow$old', 'cow$new', `NEW.${UPDATES}`),
        '-- Apps test xmax = 0 to tell an inserted row from an updated one.',
        'cow$new.xmax := cow$new.xmin;',
      ],
      'END IF;',
      `RETURN CASE WHEN cow$new.tableoid IS NOT NULL THEN ROW(${result.join(', ')})::${sink} END;`,
    ],
  });
}

function applyAssignments({ table }: Layout): Lines {
  return [
    'cow$new := cow$old;',
    ...table.columns.map(
      ({ name }) =>
        `IF ${literal(name)} = ANY (NEW.${UPDATES}) THEN cow$new.${identifier(name)} := NEW.${identifier(name)}; END IF;`,
    ),
  ];
}
