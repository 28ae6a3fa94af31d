import type { SelectStmt } from 'libpg-query';
import { identifier, qualified } from '../quote.js';
import type { Overlaid } from './catalog.js';
import { rangeOf, spanOfReference } from './column-reference.js';
import type { Context, Range, Scope } from './context.js';
import { requireTemporary } from './ddl.js';
import { fewRows } from './few-rows.js';
import { rangesOf, rewriteRanges, within } from './from-clause.js';
import { rewriteGroupBy } from './group-by.js';
import { DELETES, hiddenKeys, MOVED, SYSTEM_COLUMNS, UPDATES, VERSION } from './names.js';
import { each, findAll, firstLocation, partsOf } from './nodes.js';
import { locksOf, rewriteRowLocks } from './row-locks.js';
import { sql } from './splice.js';
import { columnOf, expandStar, rangesUnder, starOf } from './stars.js';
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
  for (const operand of [larg, rarg]) if (operand) rewriteSelect(context, operand, withScope);

  const ranges = rangesOf(context, select.fromClause, withScope);
  const locks = locksOf(context, select, ranges);
  const exposing = context.options.exposeHiddenColumns && outer.ranges.length === 0;
  for (const range of exposing ? ranges : locks.keys()) range.wide = true;
  for (const range of ranges) range.few = fewRows(context, select, range);
  rewriteRanges(context, ranges, body);
  visit(context, body, within(withScope, ranges));

  if (locks.size > 0) {
    rewriteRowLocks(context, select, ranges, locks, outer.cursor);
    return;
  }
  hideHiddenColumns(context, select, ranges);
  if (select.groupClause) rewriteGroupBy(context, select, ranges);
  if (exposing) exposeHiddenColumns(context, select, ranges);
}

function hideHiddenColumns(context: Context, select: SelectStmt, ranges: readonly Range[]): void {
  if (!ranges.some(({ wide }) => wide)) return;
  const stars = each(select.targetList, 'ResTarget').map(starOf);
  for (const reference of findAll(select, 'ColumnRef')) {
    const { qualifiers, column } = partsOf(reference);
    const span = (): Span => spanOfReference(context, reference);
    if (stars.includes(reference)) {
      if (!rangesUnder(reference, ranges).some(({ wide }) => wide)) continue;
      context.source.replace(span(), expandStar(reference, ranges, select.fromClause));
      continue;
    }
    const isColumn =
      column !== undefined && (qualifiers.length > 0 || ranges.some(({ columns }) => columns.includes(column)));
    const range = isColumn ? undefined : rangeOf(column ? [column] : qualifiers, ranges);
    if (range?.wide && range.relation) context.source.replace(span(), wholeRow(range, range.relation));
  }
}

/** NULL where an outer join found no row. */
function wholeRow(range: Range, relation: Overlaid): string {
  const row = `ROW(${range.columns.map((column) => columnOf(range, column)).join(', ')})::${qualified(relation)}`;
  return `(SELECT ${row} AS ${identifier(range.name)} WHERE ${columnOf(range, 'tableoid')} IS NOT NULL)`;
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
