// A row as the journal holds it: text, in the order of the root's columns, whatever the client's settings are.

import type { WriteCommand } from '../../../contract/catalog.js';
import { CANONICAL_TEXT, ROW_OVERHEAD_BYTES } from '../../../contract/settings.js';
import { identifier } from '../../../quote.js';
import type { ColumnModel } from '../../catalog/model.js';
import { type Lines, type Unit, when } from '../unit.js';
import type { Layout } from './layout.js';
import type { TablePlan } from './table-plan.js';

const SAME_TEXT_EVERYWHERE = /^(smallint|integer|bigint|numeric|boolean|text|character( varying)?|uuid|jsonb?)$/;

/** For the types whose text depends on a setting: whether that setting is as good as CANONICAL_TEXT's. */
const SETTING_TESTS: readonly (readonly [types: RegExp, test: string])[] = [
  [/^(date|timestamp with(out)? time zone)$/, "starts_with(current_setting('DateStyle'), 'ISO')"],
  [/^timestamp with time zone$/, "current_setting('TimeZone') IN ('UTC', 'Etc/UTC')"],
  [/^interval$/, "current_setting('IntervalStyle') = 'postgres'"],
  [/^(real|double precision)$/, "current_setting('extra_float_digits') IN ('1', '2', '3')"],
  [/^bytea$/, "current_setting('bytea_output') = 'hex'"],
];

const COLUMNS = 'session_id, operation_id, label, written_at, transaction_id, shape_id, before, after';

export function addJournal(unit: Unit, { layout, owner }: TablePlan): void {
  if (canonicalTest(layout)) {
    unit.function({
      name: layout.name('as_text'),
      purpose: "Gives a row as the journal holds it, whatever the client's settings are.",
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

export function appendToJournal(plan: TablePlan, command: WriteCommand): Lines {
  return [
    ...charge(command, String(ROW_OVERHEAD_BYTES), 'cow$old', 'cow$new'),
    `INSERT INTO ${plan.layout.object('journal')} VALUES (${journalEntry(plan, command, 'cow.admitted_operation(), cow.label()', 'cow$written_at')});`,
  ];
}

/** `operation` is its id and its label. */
export function journalEntry(
  { layout, shapeId }: TablePlan,
  command: WriteCommand,
  operation: string,
  time: string,
): string {
  return `cow$token, ${operation}, ${time}, pg_current_xact_id(), ${shapeId}, ${journalRows(layout, command)}`;
}

/** `before` and `after` are rows, or arrays of them. */
export function charge(command: WriteCommand, overhead: string, before: string, after: string): Lines {
  // The changes table takes one row, and the journal one or two.
  const rows = { INSERT: [after, after], UPDATE: [before, after, after], DELETE: [before, before] };
  const size = [overhead, ...rows[command].map((row) => `pg_column_size(${row})::bigint`)].join(' + ');
  return when(`${size} > cow.lot(cow$written_at)`, `PERFORM cow.charge(${size});`);
}

/** Two expressions: cow$old and cow$new, as far as the command has them. */
export function journalRows(layout: Layout, command: WriteCommand): string {
  const test = canonicalTest(layout);
  const text = (row: string, absentOn: WriteCommand): string => {
    if (command === absentOn) return 'NULL';
    if (!test) return casts(layout, row);
    return `CASE WHEN ${test} THEN ${casts(layout, row)} ELSE ${layout.object('as_text')}(${row}) END`;
  };
  return `${text('cow$old', 'INSERT')}, ${text('cow$new', 'DELETE')}`;
}

function casts({ root }: Layout, row: string): string {
  return `ARRAY[${root.columns.map((column) => asText(column, `${row}.${identifier(column.name)}`)).join(', ')}]`;
}

/** A cast drops trailing blanks, and only a `char` that has a length gets them back. */
export function asText({ baseType }: Pick<ColumnModel, 'baseType'>, value: string): string {
  return baseType === 'bpchar' ? `textin(bpcharout(${value}))` : `${value}::text`;
}

/** A condition under which plain casts do, so that no setting need be changed first. Empty if they always do. */
function canonicalTest({ root }: Layout): string {
  const needed = root.columns.flatMap(({ typeName, category }) => {
    const element = typeName.replace(/\[\]$/, '');
    if (category === 'E' || SAME_TEXT_EVERYWHERE.test(element)) return [];
    const own = SETTING_TESTS.filter(([types]) => types.test(element));
    // Any other type may hold values of these.
    return own.length > 0 ? own : SETTING_TESTS;
  });
  return [...new Set(needed)].map(([, test]) => test).join(' AND ');
}
