// A misspelt rule does nothing, and a `forbidden` that does nothing lets wrong work pass.

import { CowproxyError } from '../errors.js';
import type { Shape } from '../recording/types.js';
import { Letters, textRatio } from './compare/text.js';
import { Effort } from './limits.js';
import { fits, patternFor } from './rows/patterns.js';
import type { Rules } from './rules.js';
import type { Warning } from './types.js';

export interface TableNames {
  readonly schema: string;
  readonly table: string;
  readonly columns: readonly string[];
}

export interface UnfitRule {
  /** Where it stands in the rules, such as `ignore.tables`. */
  readonly rule: string;
  readonly pattern: string;
  readonly kind: 'table' | 'column';
  readonly nearest: string | undefined;
}

export function namesOf({ schema, table, columns }: Shape): TableNames {
  return { schema, table, columns: columns.map(({ name }) => name) };
}

export function unfitRules(rules: Rules, tables: readonly TableNames[]): UnfitRule[] {
  const names = {
    table: tables.map(({ schema, table }) => [schema, table]),
    column: tables.flatMap(({ schema, table, columns }) => columns.map((column) => [schema, table, column])),
  };
  return namesIn(rules)
    .filter(({ pattern, kind }) => !names[kind].some((name) => fits(pattern, name)))
    .map((unfit) => ({ ...unfit, nearest: nearestTo(unfit.pattern, names[unfit.kind]) }));
}

/** `tables` are all that the database has. */
export function requireFittingRules(rules: Rules, tables: readonly TableNames[]): void {
  const problems = unfitRules(rules, tables).map((unfit) => describeUnfit(unfit, 'in the database'));
  if (problems.length === 0) return;
  const remedy = 'Correct or remove the rule. Names are case-sensitive, and a partition goes by the name of its root.';
  throw new CowproxyError('invalid', problems.join('\n'), remedy);
}

/** A name in `mayChange` that fits nothing would fail every right run. */
export function requireFittingAllowance(patterns: readonly string[], tables: readonly TableNames[]): void {
  for (const pattern of patterns) {
    const [asTable] = unfitRules({ forbidden: [pattern] }, tables);
    const [unfit] = asTable && pattern.includes('.') ? unfitRules({ matters: [pattern] }, tables) : [asTable];
    if (unfit)
      throw new CowproxyError(
        'invalid',
        describeUnfit({ ...unfit, rule: 'mayChange' }, 'in the database'),
        'Name a table, or a column as table.column.',
      );
  }
}

/** With no database, only the tables that the sessions wrote are known. */
export function ruleWarnings(rules: Rules, shapes: Iterable<Shape>): Warning[] {
  return unfitRules(rules, [...shapes].map(namesOf)).map((unfit) => ({
    kind: 'rule',
    table: unfit.pattern,
    message: `With no database to check it against, ${describeUnfit(unfit, 'that these sessions wrote')}`,
  }));
}

export function describeUnfit({ rule, pattern, kind, nearest }: UnfitRule, where: string): string {
  return `the rule ${rule}: ${JSON.stringify(pattern)} fits no ${kind} ${where}.${nearest ? ` The nearest is ${JSON.stringify(nearest)}.` : ''}`;
}

function namesIn({ ignore = {}, ...rules }: Rules): Omit<UnfitRule, 'nearest'>[] {
  const matchOn = Object.entries(rules.matchOn ?? {});
  const rows = (ignore.rows ?? []).map(({ table, where }) => [table, Object.keys(where)] as const);
  const columnsOf = (entries: readonly (readonly [string, readonly string[]])[]): string[] =>
    entries.flatMap(([table, columns]) => columns.map((column) => `${table}.${patternFor([column])}`));
  const entries: [rule: string, kind: UnfitRule['kind'], patterns: readonly string[] | undefined][] = [
    ['forbidden', 'table', rules.forbidden],
    ['ignore.tables', 'table', ignore.tables],
    ['ignore.columns', 'column', ignore.columns],
    ['ignore.rows', 'column', columnsOf(rows)],
    ['compare', 'column', Object.keys(rules.compare ?? {})],
    ['matters', 'column', rules.matters],
    ['generatedKeys', 'table', rules.generatedKeys],
    ['references', 'column', Object.keys(rules.references ?? {})],
    ['references', 'table', Object.values(rules.references ?? {})],
    ['matchOn', 'column', columnsOf(matchOn)],
    ['secret', 'column', rules.secret],
    ['notSecret', 'column', rules.notSecret],
  ];
  return entries.flatMap(([rule, kind, patterns]) =>
    [...new Set(patterns)].map((pattern) => ({ rule, kind, pattern })),
  );
}

function nearestTo(pattern: string, names: readonly string[][]): string | undefined {
  const wanted = new Letters(pattern.toLowerCase());
  const parts = pattern.split('.').length;
  const effort = new Effort();
  const likeness = names.map((name) =>
    textRatio(wanted, new Letters(name.slice(-parts).join('.').toLowerCase()), effort),
  );
  const [schema, ...rest] = names[likeness.indexOf(likeness.reduce((most, each) => Math.max(most, each), 0))] ?? [];
  return schema && [...(schema === 'public' ? [] : [schema]), ...rest].join('.');
}
