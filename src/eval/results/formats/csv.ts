import { stringify } from 'csv-stringify/sync';
import { findingKinds } from '../measures.js';
import type { Results } from '../results.js';

const COLUMNS = [
  ...'workflow agent trial outcome overall struct content seconds truth findings problem output'.split(' '),
  ...'idlePasses inputTokens outputTokens calls toolCalls cost'.split(' '),
];

/** One row for each trial. No cell opens as a formula in a spreadsheet. */
export function resultsCsv({ trials }: Results): string {
  const rows = trials.map((trial) => ({
    ...trial.usage,
    ...trial,
    findings: findingKinds(trial).join(' '),
    idlePasses: String(trial.idlePasses ?? false),
  }));
  return stringify(rows, { header: true, columns: COLUMNS, escape_formulas: true });
}
