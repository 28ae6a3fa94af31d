// A row as the journal holds it: text, in the order of the root's columns, whatever the client's settings are.

import { identifier } from '../../quote.js';
import type { WriteCommand } from '../../rewrite/catalog.js';
import { CANONICAL_TEXT } from '../../settings.js';
import type { Unit } from '../unit.js';
import type { Layout } from './layout.js';
import type { TablePlan } from './table-plan.js';

const SAME_TEXT_EVERYWHERE = /^(smallint|integer|bigint|numeric|boolean|text|character( varying)?|uuid|jsonb?)(\[\])?$/;

const COLUMNS = 'session_id, operation_id, label, written_at, transaction_id, shape_id, before, after';

export function addJournal(unit: Unit, { layout, owner }: TablePlan): void {
  if (dependsOnSettings(layout)) {
    unit.function({
      name: layout.name('as_text'),
      parameters: ['anyelement'],
      returns: 'text[]',
      traits: `STABLE SET ${CANONICAL_TEXT.join(' SET ')}`,
      body: [`RETURN ${casts(layout, '$1')};`],
    });
  }
  if (layout.isPartitioned) return;
  // A grant on the journal itself would outlive the table, and keep its owner's role from being dropped.
  unit.relation('VIEW', layout.name('journal'), [`AS SELECT ${COLUMNS} FROM cow.journal`], true);
  unit.grant('INSERT', layout.object('journal'), owner ? [owner] : []);
}

export function appendToJournal({ layout, shapeId }: TablePlan, command: WriteCommand): string {
  const values = `cow$token, cow.admitted_operation(), cow.label(), cow$written_at, pg_current_xact_id(), ${shapeId}`;
  return `INSERT INTO ${layout.object('journal')} VALUES (${values}, ${journalRows(layout, command)});`;
}

/** Two expressions: cow$old and cow$new, as far as the command has them. */
export function journalRows(layout: Layout, command: WriteCommand): string {
  const text = (row: string, absentOn: WriteCommand): string => {
    if (command === absentOn) return 'NULL';
    if (!dependsOnSettings(layout)) return casts(layout, row);
    return `CASE WHEN cow.prints_canonically() THEN ${casts(layout, row)} ELSE ${layout.object('as_text')}(${row}) END`;
  };
  return `${text('cow$old', 'INSERT')}, ${text('cow$new', 'DELETE')}`;
}

function casts({ root }: Layout, row: string): string {
  return `ARRAY[${root.columns.map(({ name }) => `${row}.${identifier(name)}::text`).join(', ')}]`;
}

function dependsOnSettings({ root }: Layout): boolean {
  return root.columns.some(({ typeName, category }) => category !== 'E' && !SAME_TEXT_EVERYWHERE.test(typeName));
}
