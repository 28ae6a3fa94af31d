// The narrowest rule under which a difference would be none.

import { stringify } from 'yaml';
import { canonicalFor } from '../compare/canonical.js';
import { patternFor } from '../rows/patterns.js';
import { splitTableName } from '../rows/shapes.js';
import type { Comparison, Rules } from '../rules.js';
import type { ColumnDiff, RowDiff } from '../types.js';

export function holdsSameItems({ truth, agent }: Pick<ColumnDiff, 'truth' | 'agent'>): boolean {
  if (truth === null || agent === null || truth === agent) return false;
  const sorted = (type: string, text: string): string => canonicalFor({ type, category: '' }, true)(text);
  const isArray = /^\{(?!\s*"[^"]*"\s*:).*\}$/s.test(truth);
  return sorted(isArray ? 'text[]' : 'jsonb', truth) === sorted(isArray ? 'text[]' : 'jsonb', agent);
}

/** For a table as a score names it. */
export function patternOf(table: string, ...column: string[]): string {
  return patternFor([...splitTableName(table), ...column]);
}

/** Whether both sessions gave the column a value of their own. */
export function isSetByBoth({ kind }: RowDiff, { before, truth, agent }: ColumnDiff): boolean {
  return kind === 'insert' || (truth !== before && agent !== before);
}

export function ruleForValues(row: RowDiff): string {
  const wrong = row.columns.filter(({ pass }) => !pass);
  const comparison = (column: ColumnDiff): Comparison => {
    const { truth, agent } = column;
    if (holdsSameItems(column)) return 'unordered';
    const distance = Math.abs(Number(truth ?? 'NaN') - Number(agent ?? 'NaN'));
    if (distance > 0 && distance < 1) return { tolerance: Number(distance.toPrecision(1)) * 2 };
    return /\s/.test(`${truth}${agent}`) || column.isOpen ? 'any' : { oneOf: [agent] };
  };
  const compared = wrong.filter((column) => isSetByBoth(row, column));
  const ignored = wrong.filter((column) => !compared.includes(column));
  return asYaml({
    ...(compared.length > 0 && {
      compare: Object.fromEntries(compared.map((column) => [patternOf(row.table, column.name), comparison(column)])),
    }),
    ...(ignored.length > 0 && { ignore: { columns: ignored.map(({ name }) => patternOf(row.table, name)) } }),
  });
}

export function ruleForRow({ table, kind, columns }: RowDiff): string {
  return asYaml({
    ignore:
      kind === 'update'
        ? { columns: columns.map(({ name }) => patternOf(table, name)) }
        : { tables: [patternOf(table)] },
  });
}

export function asYaml(rules: Rules): string {
  return stringify(rules, { collectionStyle: 'flow', lineWidth: 0 }).trim();
}
