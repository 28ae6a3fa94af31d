import type { SelectStmt } from 'libpg-query';
import { identifier } from '../quote.js';
import { spanOfReference } from './column-reference.js';
import type { Context, Range, Scope } from './context.js';
import { requireTemporary } from './ddl.js';
import { fewRows } from './few-rows.js';
import { rangesOf, rewriteRanges, visitFrom, within } from './from-clause.js';
import { rewriteGroupBy } from './group-by.js';
import { DELETES, hiddenKeys, MOVED, SYSTEM_COLUMNS, UPDATES, VERSION } from './names.js';
import { each, firstLocation, outputName } from './nodes.js';
import { invalid } from './refusal.js';
import { lockingClauseOf, locksOf, rewriteRowLocks } from './row-locks.js';
import { sql } from './splice.js';
import { expandStar, isBareStar, starOf } from './stars.js';
import type { Span } from './tokens.js';
import { visit, visitWith } from './visit.js';

const CLAUSES = [
  'select',
  'into',
  'from',
  'where',
  'group',
  'having',
  'window',
  'order',
  'limit',
  'offset',
  'fetch',
  'for',
] as const;

export type SelectClauses = Partial<Record<(typeof CLAUSES)[number], Span>> & { all: Span };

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
  const locks = locksOf(context, select, ranges);
  const exposing = context.options.exposeHiddenColumns && outer.ranges.length === 0;
  for (const range of exposing ? ranges : locks.keys()) range.wide = true;
  for (const range of ranges) range.few = fewRows(context, select, range);
  rewriteRanges(context, ranges, body, locks.size > 0);
  visitFrom(context, select.fromClause, ranges, withScope);
  visit(context, { ...body, fromClause: undefined }, { ...within(withScope, ranges), outputs: outputNames(select) });

  if (locks.size > 0) {
    rewriteRowLocks(context, select, ranges, locks, outer.cursor);
    return;
  }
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

export function clausesOf({ tokens }: Context, select: SelectStmt): SelectClauses {
  const start = tokens.findBack(tokens.at(firstLocation([select.targetList, select.fromClause])), 'select');
  const rest = tokens.rest(start);
  // The query may be the source of an INSERT, an operand of UNION or part of CREATE TABLE AS.
  const to = tokens.find(rest, 'union', 'intersect', 'except', 'returning', (index) =>
    /^(on conflict|with (data|no|check|local|cascaded))$/.test(`${tokens.word(index)} ${tokens.word(index + 1)}`),
  );
  const all = { from: start, to };
  return { ...tokens.clauses(all, CLAUSES), all };
}
