// Carries the rows of a join out of the subquery that found them, and joins them again under their own names.

import type { JoinExpr, Node } from 'libpg-query';
import { identifier, identifiers } from '../quote.js';
import type { Context, Range } from './context.js';
import { hidden } from './names.js';
import { as, firstLocation, names } from './nodes.js';
import { unsupported } from './refusal.js';
import { type Fragment, list, sql } from './splice.js';

const JOIN_TYPES: Partial<Record<string, string>> = { JOIN_LEFT: 'LEFT', JOIN_RIGHT: 'RIGHT', JOIN_FULL: 'FULL' };
const AFTER_CONDITION = 'join inner left right full cross natural on using , where order limit offset fetch for when';

export class PinnedFrom {
  /** The alias for the subquery that outputs `columns`. */
  readonly alias: string;

  constructor(
    private readonly context: Context,
    private readonly ranges: readonly Range[],
  ) {
    this.alias = hidden(`found${context.nextSerial()}`);
    if (ranges.some(({ alias }) => !alias))
      unsupported('lock rows beside a subquery with no alias', 'Give it an alias.');
  }

  /** One record per range. */
  get columns(): string[] {
    return this.ranges.map((range) => this.column(range));
  }

  /** FROM items that provide `columns`. The inner subquery gives even a scalar function's row named fields. */
  get captures(): string[] {
    return this.ranges.map((range) => {
      const column = this.column(range);
      return `LATERAL (SELECT ${column} FROM (SELECT ${identifier(range.alias)}.*) AS ${column}) AS ${column}`;
    });
  }

  row(range: Range): string {
    return `(${this.alias}.${this.column(range)})`;
  }

  /** The FROM clause with one row in each range. `standIn` may supply that row. */
  replay(items: readonly Node[], standIn: (range: Range) => string | undefined = () => undefined): Fragment {
    const render = (node: Node | undefined): Fragment => {
      const join = as(node, 'JoinExpr');
      if (join) return this.join(join, render(join.larg), render(join.rarg));
      const table = as(node, 'RangeVar');
      const range = this.ranges.find((other) => other.node === node || (table && as(other.node, 'RangeVar') === table));
      if (!range) return '';
      return standIn(range) ?? `(SELECT ${this.row(range)}.*) AS ${identifier(range.alias)}`;
    };
    return list(items.map(render));
  }

  private column(range: Range): string {
    return hidden(`range${this.ranges.indexOf(range) + 1}`);
  }

  private join(join: JoinExpr, left: Fragment, right: Fragment): Fragment {
    if (join.alias || join.join_using_alias) unsupported('lock rows of a join that has an alias', 'Remove the alias.');
    const type = JOIN_TYPES[join.jointype ?? ''] ?? 'INNER';
    if (join.isNatural) return sql`(${left} NATURAL ${type} JOIN ${right})`;
    if (join.usingClause) return sql`(${left} ${type} JOIN ${right} USING (${identifiers(names(join.usingClause))}))`;
    return sql`(${left} ${type} JOIN ${right} ON ${join.quals ? this.condition(join.quals) : 'true'})`;
  }

  private condition(quals: Node): Fragment {
    const { tokens, source } = this.context;
    const from = tokens.findBack(tokens.at(firstLocation(quals)), 'on') + 1;
    const enders = AFTER_CONDITION.split(' ');
    const isFunction = (index: number): boolean => /^(left|right)\($/.test(tokens.word(index) + tokens.word(index + 1));
    const to = tokens.find(tokens.rest(from), (index) => enders.includes(tokens.word(index)) && !isFunction(index));
    return source.text({ from, to });
  }
}
