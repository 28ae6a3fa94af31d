import type { SelectStmt } from 'libpg-query';
import { DELETES, hiddenKeys, MOVED, SYSTEM_COLUMNS, UPDATES, VERSION } from '../../contract/names.js';
import { invalid } from '../../contract/refusal.js';
import { identifier } from '../../quote.js';
import { lockingClauseOf, locksOf, removeLockingClause, rewriteRowLocks } from '../locks/row-locks.js';
import { spanOfReference } from '../scope/column-reference.js';
import type { Context } from '../scope/context.js';
import { type Range, type Scope, within } from '../scope/range.js';
import { expandStar, isBareStar, starOf } from '../scope/stars.js';
import { requireTemporary } from '../scope/temporary.js';
import { visitWith } from '../scope/with.js';
import { clausesOf } from '../syntax/clauses.js';
import { each, outputName } from '../syntax/nodes.js';
import { sql } from '../syntax/splice.js';
import { fewRows } from './few-rows.js';
import { rangesOf, rewriteRanges, visitFrom } from './from-clause.js';
import { rewriteGroupBy } from './group-by.js';

export function rewriteSelect(context: Context, select: SelectStmt, outer: Scope): void {
  const { withClause, larg, rarg, lockingClause, intoClause, ...body } = select;
  if (intoClause) requireTemporary(context, intoClause.rel ?? {}, 'run SELECT INTO');
  const withScope = visitWith(context, withClause, outer);
  for (const operand of [larg, rarg]) {
    const locking = lockingClauseOf(operand);
    if (locking) invalid('0A000', `${locking} is not allowed with UNION/INTERSECT/EXCEPT`);
    if (operand) rewriteSelect(context, operand, withScope);
  }

  const ranges = rangesOf(context, select.fromClause, withScope);
  const allLocks = locksOf(context, select, ranges);
  const locks = new Map([...allLocks].filter(([{ relation }]) => relation));
  const exposing = context.options.exposeHiddenColumns && outer.ranges.length === 0;
  for (const range of exposing ? ranges : locks.keys()) range.wide = true;
  for (const range of ranges) range.few = fewRows(context, select, range);
  rewriteRanges(context, ranges, body, locks.size > 0);
  visitFrom(context, select.fromClause, ranges, withScope);
  context.visit({ ...body, fromClause: undefined }, { ...within(withScope, ranges), outputs: outputNames(select) });

  if (locks.size > 0) {
    rewriteRowLocks(context, select, ranges, locks, outer.cursor);
    return;
  }
  if (allLocks.size > 0) removeLockingClause(context, select);
  hideHiddenColumns(context, select, ranges);
  if (select.groupClause) rewriteGroupBy(context, select, ranges);
  if (exposing) exposeHiddenColumns(context, select, ranges);
}

function outputNames({ larg, targetList }: SelectStmt): string[] {
  return larg ? outputNames(larg) : each(targetList, 'ResTarget').flatMap((target) => outputName(target) ?? []);
}

function hideHiddenColumns(context: Context, select: SelectStmt, ranges: readonly Range[]): void {
  if (!ranges.some(({ wide }) => wide)) return;
  const stars = each(select.targetList, 'ResTarget').flatMap((target) => starOf(target) ?? []);
  for (const star of stars.filter(isBareStar)) {
    context.source.replace(spanOfReference(context, star), expandStar(star, ranges, select.fromClause));
  }
}

function exposeHiddenColumns(context: Context, select: SelectStmt, [range]: readonly Range[]): void {
  const targets = clausesOf(context, select).select;
  if (!range?.relation || !targets) return;
  const columns = [...hiddenKeys(range.relation.keyCount), VERSION, ...SYSTEM_COLUMNS, UPDATES, DELETES, MOVED];
  const exposed = columns.map((column) => `${identifier(range.alias)}.${column}`).join(', ');
  context.source.replace(targets, sql`${context.source.text(targets)}, ${exposed}`);
}
