// `write` takes one row through all that PostgreSQL does before it stores it, with the caller's rights.

import { identifier, literal } from '../../../quote.js';
import { type Lines, type Unit, when, whenAny } from '../unit.js';
import { byCommand, writeParameters } from './commands.js';
import type { Layout } from './layout.js';
import { enforce, rejectRow } from './policies.js';
import { fireBeforeRow } from './stage.js';
import type { TablePlan } from './table-plan.js';

/** Whether any of the app's own code decides about a row before it is stored. */
export function runsAppCode(layout: Layout): boolean {
  const { table } = layout;
  return (
    layout.isPartitioned ||
    table.bound !== null ||
    table.rowSecurity ||
    table.checks.length > 0 ||
    table.columns.some(({ generated }) => generated) ||
    table.triggers.some(({ timing, level }) => timing === 'before' && level === 'row')
  );
}

/**
 * Returns the row as stored or deleted, or NULL if it was skipped. cow$caller says where the row comes from:
 *   statement  a row that the policies forbid to change is skipped
 *   sink       an upsert or MERGE, for which such a row is an error
 *   proposal   an upsert, which stores the row itself
 *   cascade    a foreign key, to which policies do not apply
 */
export function addWriteFunction(unit: Unit, plan: TablePlan, finish: Lines): void {
  const { layout, table } = plan;
  const secured = `cow$caller <> 'cascade' AND row_security_active(${table.oid}::oid)`;
  const skipOrReject = (policy: string): Lines => [
    ...when("cow$caller = 'statement'", 'RETURN NULL;'),
    ...rejectRow(plan, ' (USING expression)')(policy),
  ];
  const oldRowPolicies = (['UPDATE', 'DELETE'] as const).flatMap((command) =>
    when(`cow$command = '${command}' AND ${secured}`, ...enforce(plan, command, 'using', 'cow$old', skipOrReject)),
  );
  unit.function({
    name: layout.name('write'),
    purpose: "Takes a row through policies, BEFORE triggers and checks with the caller's rights, then to `store`.",
    parameters: [...writeParameters(layout), 'cow$caller text'],
    returns: layout.rowType,
    declare: ['cow$passes boolean', 'cow$staged record'],
    body: [...(table.rowSecurity ? oldRowPolicies : []), ...finish],
  });
}

export function newRowPolicies(plan: TablePlan): Lines {
  if (!plan.table.rowSecurity) return [];
  const check = (command: 'INSERT' | 'UPDATE' | 'SELECT'): Lines =>
    enforce(plan, command, command === 'SELECT' ? 'using' : 'check', 'cow$new', rejectRow(plan));
  return when(
    `cow$command <> 'DELETE' AND cow$caller <> 'cascade' AND row_security_active(${plan.table.oid}::oid)`,
    ...when("cow$command = 'INSERT'", ...check('INSERT')),
    ...when("cow$command = 'UPDATE'", ...check('UPDATE'), ...check('SELECT')),
  );
}

export function checkAndStore(plan: TablePlan): Lines {
  const { layout, table } = plan;
  const generated = table.columns
    .filter((column) => column.generated)
    .map(
      ({ name, expression }) =>
        `cow$new.${identifier(name)} := ${layout.evaluate(plan.rewrite(expression ?? 'NULL'), 'cow$new')};`,
    );
  return [
    ...byCommand((command) => fireBeforeRow(plan, command)),
    ...when("cow$command <> 'DELETE'", ...generated),
    ...newRowPolicies(plan),
    // Otherwise there are only NOT NULL constraints, which `store` checks.
    ...(runsAppCode(layout) ? when("cow$command <> 'DELETE'", ...constraints(plan)) : []),
    ...when("cow$caller = 'proposal'", `cow$new.tableoid := ${table.oid};`, 'RETURN cow$new;'),
    `RETURN ${layout.object('store')}(cow$command, cow$old, cow$new, cow$assigned, cow$level, NULL);`,
  ];
}

export function checkNotNull(layout: Layout): Lines {
  const { table } = layout;
  const required = table.columns.filter(({ notNull }) => notNull).map(({ name }) => name);
  const field = (name: string): string => `cow$new.${identifier(name)}`;
  return whenAny(
    required.map((name) => `${field(name)} IS NULL`),
    ...required.flatMap((name) => {
      const message = `null value in column "${name}" of relation "${table.name}" violates not-null constraint`;
      // IS NULL would also hold for a composite value whose fields are all NULL.
      return when(
        `num_nulls(${field(name)}) = 1`,
        layout.violate('23502', message, failingRowOf(layout), { column: name }),
      );
    }),
  );
}

/** Such a check may read the rows that were written before its own. */
export function checksUseTables(plan: TablePlan): boolean {
  return plan.table.checks.some(({ expression }) => plan.rewrite(expression) !== expression);
}

export function constraints(plan: TablePlan): Lines {
  const { layout, table } = plan;
  const failingRow = failingRowOf(layout);
  const checks = table.checks.flatMap(({ name, expression }) => {
    const message = `new row for relation "${table.name}" violates check constraint "${name}"`;
    return when(
      `NOT ${layout.evaluate(plan.rewrite(expression), 'cow$new')}`,
      layout.violate('23514', message, failingRow, { constraint: name }),
    );
  });
  return [...checkNotNull(layout), ...checks, ...checkBound(layout)];
}

export function checkBound(layout: Layout): Lines {
  const { bound, name } = layout.table;
  if (!bound) return [];
  const message = `new row for relation "${name}" violates partition constraint`;
  return when(`NOT ${layout.evaluate(bound, 'cow$new')}`, layout.violate('23514', message, failingRowOf(layout)));
}

function failingRowOf(layout: Layout): string {
  return `${layout.object('failing_row')}(cow$new)`;
}

export function addFailingRowFunction(unit: Unit, layout: Layout): void {
  const shown = layout.root.columns.map(({ name }) => `cow.shown($1.${identifier(name)}, 64)`);
  unit.function({
    name: layout.name('failing_row'),
    purpose: 'The detail of an error about a row, as PostgreSQL words it.',
    parameters: ['anyelement'],
    returns: 'text',
    body: [
      `RETURN ${literal('Failing row contains (')} || array_to_string(ARRAY[${shown.join(', ')}]::text[], ', ') || ').';`,
    ],
  });
}
