// UPDATE and DELETE of one row by its primary key, which is how ORMs write. There is nothing to search for and no
// condition to test again after a wait, so the statement locks the row first and computes on its latest version:
//
//   INSERT INTO by_key (…) SELECT … FROM take(key)
//
// That gains TPC-B about a tenth of its rate. INSERT coerces values and infers parameters' types as SET does.

import type { Node } from 'libpg-query';
import type { Column } from '../../contract/catalog.js';
import { DELETES, hiddenKeys, overlay, ROW, UPDATES } from '../../contract/names.js';
import { identifier, literal } from '../../quote.js';
import { usageOf } from '../scope/column-reference.js';
import type { Context } from '../scope/context.js';
import type { Range } from '../scope/range.js';
import { as, findAll, names, partsOf } from '../syntax/nodes.js';
import { type Fragment, list, sql } from '../syntax/splice.js';
import type { Span } from '../syntax/tokens.js';
import { type Assignment, assignedNames, movedValue, type UpdateOrDelete } from './assignments.js';
import { usesOldOrNew } from './returning.js';

/** The statement up to its RETURNING clause, if it has this form. With no assignments it is a DELETE. */
export function changeByKey(
  context: Context,
  target: Range,
  statement: UpdateOrDelete,
  assignments: readonly Assignment[],
  where: Span | undefined,
): Fragment | undefined {
  const { relation } = target;
  const key = relation?.kind === 'table' ? relation.quickKey : undefined;
  if (!relation || !key || !where || !isSelfContained(context, target, statement, assignments)) return undefined;
  if (findAll([statement.targetList, statement.returningClause], 'SubLink').length > 0) return undefined;
  const value = keyValue(context, target, key, statement.whereClause, where);
  if (!value) return undefined;

  const alias = identifier(target.alias);
  const outputs = valuesAfter(target, assignments);
  const [marker, markerValue, strength] =
    assignments.length > 0 ? [UPDATES, assignedNames(assignments), 'no key update'] : [DELETES, 'true', 'update'];
  const columns = [...relation.columns.map(({ name }) => identifier(name)), ...hiddenKeys(1), marker, ROW];
  const values = [...outputs, `${alias}.${identifier(key.name)}`, markerValue, `COALESCE(${alias}.*)`];
  return [
    `INSERT INTO ${overlay(relation, 'by_key')} AS ${alias} (${columns.join(', ')})`,
    sql` SELECT ${list(values)} FROM ${overlay(relation, 'take')}(${value}, ${literal(strength)}) AS ${alias}`,
  ];
}

/** All of the row's columns, for a select list. */
export function valuesAfter({ relation, alias }: Range, assignments: readonly Assignment[]): Fragment[] {
  return (relation?.columns ?? []).map((column) => {
    const assignment = assignments.find(({ columns }) => columns.includes(column));
    return assignment ? movedValue(assignment) : `${identifier(alias)}.${identifier(column.name)}`;
  });
}

/** It joins nothing, uses only the plain columns of its row, assigns plain values, and calls nothing that could write. */
export function isSelfContained(
  context: Context,
  target: Range,
  statement: UpdateOrDelete,
  assignments: readonly Assignment[],
): boolean {
  const { withClause, fromClause, targetList, returningClause } = statement;
  const usage = usageOf(target, [targetList, returningClause]);
  if (withClause || fromClause || context.callsIntoSession || usage.wholeRow || usage.systemColumns) return false;
  const isPlain = ({ node, isPartial, isSubquery }: Assignment): boolean =>
    !isPartial && !isSubquery && !('SetToDefault' in node || 'RowExpr' in node);
  return assignments.every(isPlain) && !usesOldOrNew(context, returningClause, [target]);
}

/** The right side of `key = value`, with the type that it has there. */
function keyValue(
  { tokens, source }: Context,
  target: Range,
  key: Column,
  condition: Node | undefined,
  where: Span,
): Fragment | undefined {
  const { kind, name, lexpr, rexpr } = as(condition, 'A_Expr') ?? {};
  const reference = as(lexpr, 'ColumnRef');
  if (kind !== 'AEXPR_OP' || names(name).join('.') !== '=' || !reference || !isConstant(rexpr)) return undefined;
  const { qualifiers, column } = partsOf(reference);
  if (column !== key.name || !['', target.name].includes(qualifiers.join('.'))) return undefined;

  let inner = where;
  while (tokens.word(inner.from) === '(' && tokens.after(inner.from) === inner.to) inner = tokens.inside(inner.from);
  const sign = tokens.find(inner, '=');
  // It was spelt OPERATOR(=).
  if (sign === inner.to) return undefined;
  const value = source.text({ from: sign + 1, to: inner.to });
  const example = `NULL::${key.looseType}`;
  // The comparison raises PostgreSQL's own error for a value of the wrong type. NULLIF types a bare literal.
  return sql`CASE WHEN ${example} = ${value} THEN NULL ELSE NULLIF(${value}, ${example}) END`;
}

function isConstant(node: Node | undefined): boolean {
  const cast = as(node, 'TypeCast');
  return cast ? isConstant(cast.arg) : node !== undefined && ('ParamRef' in node || 'A_Const' in node);
}
