// The columns that a WHERE clause holds to one value.

import type { Node } from 'libpg-query';
import { as, findAll, names, partsOf } from '../syntax/nodes.js';
import type { Range } from './range.js';

/** The name in the table, if the node is a plain reference to a column of the range. */
export function referencedColumn(range: Range, node: Node | undefined): string | undefined {
  const reference = as(node, 'ColumnRef');
  const { qualifiers = [], column = '' } = reference ? partsOf(reference) : {};
  if ((qualifiers.at(-1) ?? range.name) !== range.name) return undefined;
  return range.relation?.columns[range.columns.indexOf(column)]?.name;
}

export function fixedColumns(range: Range, condition: Node | undefined): Set<string> {
  return new Set(
    conjuncts(condition)
      .flatMap(equalities)
      .flatMap((node) => referencedColumn(range, node) ?? []),
  );
}

/** Never of a partitioned table, where PostgreSQL itself fails on a row that has moved. */
export function fixesKey(range: Range, condition: Node | undefined): boolean {
  const { relation } = range;
  if (relation?.kind !== 'table' || relation.partitioned || relation.primaryKey.length === 0) return false;
  const fixed = fixedColumns(range, condition);
  return relation.primaryKey.every((column) => fixed.has(column));
}

/** Whether the condition names fewer than `limit` values of a unique key. */
export function listsKeys(range: Range, condition: Node | undefined, limit: number): boolean {
  const { relation } = range;
  if (relation?.kind !== 'table') return false;
  const listed = conjuncts(condition).flatMap((node) => {
    const { kind, name, lexpr, rexpr } = as(node, 'A_Expr') ?? {};
    const isShortList =
      kind === 'AEXPR_IN' && names(name).join() === '=' && (as(rexpr, 'List')?.items?.length ?? limit) < limit;
    return (isShortList && referencedColumn(range, lexpr)) || [];
  });
  const known = new Set([...fixedColumns(range, condition), ...listed]);
  return relation.uniqueIndexes.some(({ plainColumns }) => plainColumns?.every((column) => known.has(column)));
}

function conjuncts(condition: Node | undefined): Node[] {
  const junction = as(condition, 'BoolExpr');
  return junction?.boolop === 'AND_EXPR' ? (junction.args ?? []).flatMap(conjuncts) : condition ? [condition] : [];
}

/** What the condition sets equal to a value that is the same for every row. */
function equalities(condition: Node): Node[] {
  const { kind, name, lexpr, rexpr } = as(condition, 'A_Expr') ?? {};
  if (kind !== 'AEXPR_OP' || names(name).at(-1) !== '=' || !lexpr || !rexpr) return [];
  const isConstant = (node: Node): boolean => findAll(node, 'ColumnRef').length === 0;
  return [...(isConstant(rexpr) ? [lexpr] : []), ...(isConstant(lexpr) ? [rexpr] : [])];
}
