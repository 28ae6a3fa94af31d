import type { Node, ResTarget, ReturningClause } from 'libpg-query';
import { identifier } from '../quote.js';
import { usageOf } from './column-reference.js';
import type { Context, Range } from './context.js';
import { standIn } from './latest-row.js';
import { each, findAll, partsOf } from './nodes.js';
import { unsupported } from './refusal.js';
import { type Fragment, list, sql } from './splice.js';
import { expandStar, rangesUnder, starOf } from './stars.js';
import { lost, type Span } from './tokens.js';

/** Evaluates `expression` with the target's alias bound to a row of the table's own type, if it needs one. */
export function withTypedRow(target: Range, tree: unknown, expression: Fragment): Fragment {
  const usage = usageOf(target, tree);
  if (!usage.wholeRow) return expression;
  return sql`(SELECT ${expression} FROM ${standIn(target, usage, (column) => `${identifier(target.alias)}.${column}`)})`;
}

/** The RETURNING clause, with each item passed through `rewrite`. */
export function mapReturning(
  context: Context,
  clause: ReturningClause | undefined,
  span: Span | undefined,
  rewrite: (item: ResTarget, text: Fragment) => Fragment,
): Fragment {
  if (!clause || !span) return '';
  const { tokens, source } = context;
  const items = each(clause.exprs, 'ResTarget');
  const first = tokens.at(items[0]?.location);
  const spans = tokens.split({ from: first, to: span.to });
  const texts = items.map((item, index) => rewrite(item, source.text(spans[index] ?? lost())));
  return sql` RETURNING ${source.text({ from: span.from, to: first })} ${list(texts)}`;
}

/** `ranges` has the target first. */
export function returning(
  context: Context,
  clause: ReturningClause | undefined,
  span: Span | undefined,
  ranges: readonly [Range, ...Range[]],
  from?: readonly Node[],
): Fragment {
  const versions = versionAliases(clause, ranges).map((name) => ({ ...ranges[0], name, alias: name }));
  return mapReturning(context, clause, span, (item, text) => {
    const star = starOf(item);
    if (!star)
      return [ranges[0], ...versions].reduce((value, range) => withTypedRow(range, { ResTarget: item }, value), text);
    const visible = partsOf(star).qualifiers.length > 0 ? [...ranges, ...versions] : ranges;
    return rangesUnder(star, visible).some(({ wide }) => wide) ? expandStar(star, visible, from) : text;
  });
}

/** What PostgreSQL 18 calls the row before and after the write, as far as the clause uses these names. */
function versionAliases(clause: ReturningClause | undefined, ranges: readonly Range[]): string[] {
  const declared = each(clause?.options, 'ReturningOption').map(({ value = '' }) => value);
  const used = findAll(clause?.exprs, 'ColumnRef').map((reference) => {
    const { qualifiers, column } = partsOf(reference);
    return qualifiers[0] ?? (ranges.some(({ columns }) => columns.includes(column ?? '')) ? undefined : column);
  });
  return [...declared, 'old', 'new'].filter(
    (name) => used.includes(name) && !ranges.some((range) => range.name === name),
  );
}

export function usesOldOrNew(context: Context, clause: ReturningClause | undefined, ranges: readonly Range[]): boolean {
  // In a trigger function, OLD and NEW are the trigger's.
  if (context.options.inRoutine && !clause?.options) return false;
  return versionAliases(clause, ranges).length > 0;
}

/** These statements become an UPDATE, whose OLD and NEW are not theirs. */
export function refuseOldAndNew(
  context: Context,
  clause: ReturningClause | undefined,
  ranges: readonly Range[],
  construct: string,
): void {
  if (!usesOldOrNew(context, clause, ranges)) return;
  unsupported(`use RETURNING OLD or NEW with ${construct}`, 'Return the plain columns, or read the row first.');
}
