// SET lists and INSERT columns, with the checks that PostgreSQL makes for a table but not for a view.

import type { Node, OverridingKind, RangeVar, ReturningClause, WithClause } from 'libpg-query';
import type { Column, Overlaid } from '../../contract/catalog.js';
import type { Writing } from '../../contract/plan.js';
import { invalid, unsupported } from '../../contract/refusal.js';
import { textArray } from '../../quote.js';
import { certainCallsOverRows, isAggregate } from '../expressions/function-call.js';
import type { Context } from '../scope/context.js';
import { starOf } from '../scope/stars.js';
import { as, each, findAll, firstLocation } from '../syntax/nodes.js';
import { type Fragment, sql } from '../syntax/splice.js';
import { lost, type Span } from '../syntax/tokens.js';

export interface Assignment {
  /** Several for `(a, b) = (SELECT …)`. */
  readonly columns: readonly Column[];
  /** The column with any subscripts, or the list of columns without its parentheses. */
  readonly target: Fragment;
  readonly isPartial: boolean;
  readonly isSubquery: boolean;
  readonly node: Node;
  readonly value: Fragment;
}

/** An UPDATE with this SET list. */
export function updating(targetList: Node[] | undefined): Writing {
  return { kind: 'UPDATE', columns: each(targetList, 'ResTarget').map(({ name = '' }) => name) };
}

export function assignmentsOf(
  context: Context,
  relation: Overlaid,
  nodes: Node[] | undefined,
  set: Span,
): Assignment[] {
  const { tokens, source } = context;
  const pending = each(nodes, 'ResTarget');
  const assignments = tokens.split(set).flatMap((item): Assignment[] => {
    const value = { from: tokens.find(item, '=') + 1, to: item.to };
    const multiple = as(pending[0]?.val, 'MultiAssignRef');
    const targets = pending.splice(0, multiple?.ncolumns ?? 1);
    const columns = targets.map(({ name = '', location }) => columnNamed(context, relation, name, location));
    const assignment = (indexes: number[], target: Span, node: Node | undefined, text: Span): Assignment => ({
      columns: columns.filter((_, index) => indexes.includes(index)),
      target: source.text(target),
      isPartial: indexes.some((index) => targets[index]?.indirection),
      isSubquery: node === multiple?.source,
      node: node ?? lost(),
      value: source.text(text),
    });
    if (!multiple) return [assignment([0], { from: item.from, to: value.from - 1 }, targets[0]?.val, value)];
    const row = as(multiple.source, 'RowExpr');
    const all = assignment([...targets.keys()], tokens.inside(item.from), multiple.source, value);
    if (!row) return [all];
    const fields = tokens.inside(tokens.find(value, '('));
    // Only PostgreSQL can count a star's values.
    if (row.args?.some((val) => starOf({ val }))) return [{ ...all, value: sql`(SELECT ${source.text(fields)})` }];
    const values = tokens.split(fields);
    if (values.length !== targets.length) invalid('42601', 'number of columns does not match number of values');
    return tokens
      .split(tokens.inside(item.from))
      .map((target, index) => assignment([index], target, row.args?.[index], values[index] ?? lost()));
  });
  rejectAggregates(context, nodes, 'UPDATE');
  const twice = repeated(assignments.flatMap(({ columns, isPartial }) => (isPartial ? [] : columns)));
  if (twice) invalid('42601', `multiple assignments to same column "${twice.name}"`);
  for (const { columns, node } of assignments) {
    const fixed = 'SetToDefault' in node ? undefined : columns.find(isFixed);
    if (fixed) invalid('428C9', `column "${fixed.name}" can only be updated to DEFAULT`, { detail: whyFixed(fixed) });
  }
  return assignments;
}

/** The subquery that the values move into would accept them. */
export function rejectAggregates(context: Context, values: unknown, clause: 'UPDATE' | 'VALUES'): void {
  const [call] = certainCallsOverRows(context, values);
  if (!call) return;
  const position = context.source.position(firstLocation(call));
  if (isAggregate(context, call)) invalid('42803', `aggregate functions are not allowed in ${clause}`, { position });
  invalid('42P20', `window functions are not allowed in ${clause}`, { position });
}

export function repeated(columns: readonly Column[]): Column | undefined {
  return columns.find((column, index) => columns.indexOf(column) < index);
}

export function columnNamed(context: Context, relation: Overlaid, name: string, location: number | undefined): Column {
  const column = relation.columns.find((candidate) => candidate.name === name);
  if (column) return column;
  context.namesUnknownColumn = true;
  const position = context.source.position(location);
  return invalid('42703', `column "${name}" of relation "${relation.name}" does not exist`, { position });
}

/** The trigger builds the new row from these columns, and fires UPDATE OF triggers by them. */
export function assignedNames(assignments: readonly Assignment[]): string {
  return textArray(assignments.flatMap(({ columns }) => columns.map(({ storedAs }) => storedAs)));
}

/** A value, for a select list in place of SET. */
export function movedValue({ node, value, columns }: Pick<Assignment, 'node' | 'value' | 'columns'>): Fragment {
  // A row constructor takes its type from the column, but no longer once a subquery has returned it.
  if ('RowExpr' in node) return sql`CAST(${value} AS ${columns[0]?.looseType ?? 'record'})`;
  // COALESCE rejects a set-returning function, as SET does.
  return findAll(node, 'FuncCall').length > 0 ? sql`COALESCE(${value})` : value;
}

export function refusePartial(assignments: readonly Assignment[], construct: string): void {
  if (!assignments.some(({ isPartial }) => isPartial)) return;
  unsupported(`assign to a subscript or field in ${construct}`, 'Assign the whole column, as with jsonb_set().');
}

export function checkInsertedValue(column: Column, override: OverridingKind | undefined): void {
  const overridden = !column.generated && override !== 'OVERRIDING_NOT_SET';
  if (!isFixed(column) || overridden) return;
  invalid('428C9', `cannot insert a non-DEFAULT value into column "${column.name}"`, {
    detail: whyFixed(column),
    hint: column.generated ? undefined : 'Use OVERRIDING SYSTEM VALUE to override.',
  });
}

function isFixed(column: Column): boolean {
  return column.generated || column.identity === 'always';
}

function whyFixed({ name, generated }: Column): string {
  return `Column "${name}" is ${generated ? 'a generated column' : 'an identity column defined as GENERATED ALWAYS'}.`;
}

export interface UpdateOrDelete {
  readonly relation?: RangeVar;
  readonly withClause?: WithClause;
  readonly targetList?: Node[];
  readonly fromClause?: Node[];
  readonly whereClause?: Node;
  readonly returningClause?: ReturningClause;
}

/** `from` and `where` supply the row that a subquery reads. */
export function plainAssignment(
  context: Context,
  { target, value, isSubquery }: Assignment,
  from: Fragment,
  where: Fragment,
): Fragment {
  if (!isSubquery) return sql`${target} = ${value}`;
  const values = context.freshName('values');
  // The condition is in a query of its own, where the names of the subquery's outputs cannot capture its columns.
  return sql`(${target}) = (SELECT ${values}.* ${from}, LATERAL (SELECT ${where}) AS ${context.freshName('holds')}, LATERAL ${value} AS ${values})`;
}
