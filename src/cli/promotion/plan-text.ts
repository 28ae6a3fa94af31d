import {
  conflictText,
  fieldsText,
  type PlannedChange,
  type Promotion,
  ranges,
  valueText,
} from '../../promote/index.js';
import { counted } from '../../scoring/wording.js';
import { printable, table } from '../output.js';
import { operationsText } from './operations.js';

/** Nothing is left out or cut short: this is what gets reviewed. */
export function promotionText(promotion: Promotion): string {
  const { session, operations, changes, conflicts, lockedTables, applied } = promotion;
  if (operations.length === 0) return `Session "${printable(session)}" has nothing to promote.`;
  const sections = [
    table(
      ['Operation', 'Label', 'Writes', 'Depends on'],
      operations.map(({ number, label, writes, dependsOn }) => [number, label, writes, ranges(dependsOn) || null]),
    ),
    lines(changes.map(changeText)),
    conflicts.length > 0 && lines(['Conflicts:', ...conflicts.map((conflict) => `  ${conflictText(conflict)}`)]),
    !applied &&
      lockedTables.length > 0 &&
      printable(`Production's writes to ${lockedTables.join(', ')} will wait while this is applied.`),
    conflicts.length === 0 && outcomeText(promotion),
  ];
  return sections.filter(Boolean).join('\n\n');
}

function outcomeText(promotion: Promotion): string {
  const rows = counted(promotion.changes.length, 'row');
  return promotion.applied
    ? `Promoted ${operationsText(promotion)}: ${rows} changed in production.`
    : `Nothing was changed. To change ${rows} in production, add: --yes --expect ${promotion.fingerprint}`;
}

function changeText({ action, table, key, before, after }: PlannedChange): string {
  if (!before || !after) return `${action} ${table} (${fieldsText(before ?? after ?? {})})`;
  const columns = Object.keys(after).map((name) => `${name} ${valueText(before[name])} -> ${valueText(after[name])}`);
  return `${action} ${table} (${fieldsText(key)}): ${columns.join(', ')}`;
}

function lines(texts: readonly string[]): string {
  return texts.map(printable).join('\n');
}
