import type { Alias, Node, RangeVar } from 'libpg-query';
import type { Overlaid } from '../../contract/catalog.js';
import { overlay } from '../../contract/names.js';
import { unsupported } from '../../contract/refusal.js';
import { identifier, qualified } from '../../quote.js';
import { refuseJoinsOfHiddenColumns } from '../expressions/whole-rows.js';
import { usageOf } from '../scope/column-reference.js';
import type { Context } from '../scope/context.js';
import { type Range, type Scope, within } from '../scope/range.js';
import { as, findAll, names } from '../syntax/nodes.js';
import { staysDirect } from './direct-read.js';

/** The ranges of a FROM clause, left to right. */
export function rangesOf(context: Context, items: readonly Node[] | undefined, scope: Scope): Range[] {
  const collect = (node: Node | undefined, nullable: boolean): Range[] => {
    if (!node) return [];
    if ('JoinExpr' in node) {
      const { jointype, larg, rarg } = node.JoinExpr;
      return [
        ...collect(larg, nullable || jointype === 'JOIN_RIGHT' || jointype === 'JOIN_FULL'),
        ...collect(rarg, nullable || jointype === 'JOIN_LEFT' || jointype === 'JOIN_FULL'),
      ];
    }
    const table = as(as(node, 'RangeTableSample')?.relation ?? node, 'RangeVar');
    if (!table) {
      const name = nameOfSubqueryOrFunction(node);
      return [{ name, alias: name, node, columns: [], nullable, wide: false }];
    }
    const isCte = !table.schemaname && scope.ctes.has(table.relname ?? '');
    const relation = isCte ? undefined : context.readable(table);
    if (relation && 'RangeTableSample' in node) unsupported('use TABLESAMPLE', 'Filter on random() instead.');
    return [{ ...tableRange(context, table, relation), nullable }];
  };
  return (items ?? []).flatMap((item) => collect(item, false));
}

export function tableRange(context: Context, table: RangeVar, relation: Overlaid | undefined): Range {
  const name = table.alias?.aliasname ?? table.relname ?? '';
  const renamed = names(table.alias?.colnames);
  const columns = relation?.columns.map((column, index) => renamed[index] ?? column.name) ?? [];
  let alias = name;
  if (relation && !table.alias) {
    // Tables of one name from two schemas may share a FROM clause. Aliases of one name may not.
    const first = context.unaliased.get(name) ?? relation;
    context.unaliased.set(name, first);
    if (first !== relation) alias = `${relation.schema}.${name}`;
  }
  return { name, alias, node: { RangeVar: table }, relation, columns, nullable: false, wide: false };
}

function nameOfSubqueryOrFunction(node: Node): string {
  const { alias } = Object.values(node)[0] as { alias?: Alias };
  const [call] = 'RangeFunction' in node ? findAll(node, 'FuncCall') : [];
  return alias?.aliasname ?? names(call?.funcname).at(-1) ?? '';
}

/** Points each table at the overlay that offers what `statement` asks of it. Pinned rows do not keep their type. */
export function rewriteRanges(context: Context, ranges: readonly Range[], statement: unknown, pinned = false): void {
  for (const range of ranges) {
    const { relation } = range;
    if (!relation) continue;
    const usage = usageOf(range, statement);
    const unfiltered = Boolean(context.options.bypassRowSecurity) && relation.kind === 'table' && relation.rowSecurity;
    range.wide ||= unfiltered || (usage.systemColumns && relation.keyCount > 0);
    range.typed = usage.wholeRow && !range.wide && !pinned;
    let replacement = overlay(relation, range.few ?? 'view');
    if (staysDirect(context, range)) replacement = writtenName(context, range);
    else if (range.wide) replacement = overlay(relation, unfiltered ? 'all' : 'rows');
    else if (range.typed) replacement = `${overlay(relation, 'typed')}(NULL::${qualified(relation)})`;
    replaceTable(context, range, replacement);
  }
  refuseJoinsOfHiddenColumns(ranges, statement);
}

function writtenName(context: Context, { node }: Range): string {
  return context.source.toString(context.source.text(context.spanOf(as(node, 'RangeVar') ?? {})));
}

/** Rewrites the queries and conditions in a FROM clause. Each sees only some of the clause's `ranges`. */
export function visitFrom(
  context: Context,
  items: readonly Node[] | undefined,
  ranges: readonly Range[],
  outer: Scope,
): void {
  let passed = 0;
  const visitItem = (node: Node | undefined): void => {
    const first = passed;
    const join = as(node, 'JoinExpr');
    if (join) {
      for (const side of [join.larg, join.rarg]) visitItem(side);
      context.visit(join.quals, within(outer, ranges.slice(first, passed)));
      return;
    }
    const subquery = as(node, 'RangeSubselect');
    const isLateral = !subquery || subquery.lateral;
    context.visit(node, within(outer, isLateral ? ranges.slice(0, first) : []));
    passed++;
  };
  for (const item of items ?? []) visitItem(item);
}

export function replaceTable(context: Context, range: Range, replacement: string): void {
  const table = as(range.node, 'RangeVar') ?? {};
  const span = context.spanOf(table);
  const aliased = table.alias ? replacement : `${replacement} AS ${identifier(range.alias)}`;
  // The TABLE command takes no alias.
  if (context.tokens.word(span.from - 1) !== 'table') context.source.replace(span, aliased);
  else context.source.replace({ from: span.from - 1, to: span.to }, `SELECT * FROM ${aliased}`);
}
