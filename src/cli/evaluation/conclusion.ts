import { join } from 'node:path';
import { notesOn, plainTables } from '../../eval/results/formats/figures.js';
import { isApart } from '../../eval/results/measures.js';
import type { Results } from '../../eval/results/results.js';
import { counted } from '../../scoring/wording.js';
import type { OutputOptions } from '../output.js';
import { print } from '../output.js';
import { layOut } from './layout.js';

const EXIT_THRESHOLD_MISSED = 2;
const EXIT_NO_VERDICT = 3;

export function conclude(results: Results, directory: string, options: OutputOptions): void {
  print(options, results, () => resultsText(results, directory));
  const { missedThresholds, hasThresholds, trials } = results;
  const failed = trials.filter(({ outcome }) => outcome !== 'passed').length;
  if (missedThresholds.length === 0 && !hasThresholds && failed > 0) {
    const note = `${failed} of ${counted(trials.length, 'trial')} did not pass, but the exit code is 0: the suite sets no thresholds.`;
    (options.json ? console.error : console.log)(note);
  }
  if (missedThresholds.length === 0) return;
  process.exitCode = missedThresholds.some(({ metric }) => isApart(metric)) ? EXIT_NO_VERDICT : EXIT_THRESHOLD_MISSED;
}

function resultsText(results: Results, directory: string): string {
  const tables = plainTables(results).map(([, table]) => table);
  return layOut(tables, [...notesOn(results), `Report: ${join(directory, 'index.html')}`]);
}
