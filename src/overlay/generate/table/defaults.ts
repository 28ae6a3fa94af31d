import type { Part } from '../../../contract/names.js';
import { identifier } from '../../../quote.js';
import type { ColumnModel } from '../../catalog/model.js';
import type { Unit } from '../unit.js';
import type { TablePlan } from './table-plan.js';

/** The default as a session evaluates it. Sessions draw from production's sequences, so their keys never collide. */
export function defaultOf({ rewrite }: Pick<TablePlan, 'rewrite'>, column: ColumnModel, unit?: Unit): string | null {
  if (column.identity) return `cow.next_identity(${column.sequence})`;
  if (!column.expression || column.generated) return null;
  // Through text, the name is looked up when it is used, and production can still drop the sequence.
  return rewrite(column.expression, unit).replace(/("nextval"\('(?:[^']|'')*')::regclass\)/g, '$1::text)');
}

export function addDefaults(unit: Unit, plan: TablePlan, part: Part): void {
  const defaults = plan.table.columns.flatMap((column) => {
    const value = defaultOf(plan, column, unit);
    return value ? `ALTER ${identifier(column.name)} SET DEFAULT ${value}` : [];
  });
  if (defaults.length > 0) unit.add(`ALTER VIEW ${plan.layout.object(part)} ${defaults.join(', ')}`);
}
