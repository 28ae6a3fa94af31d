import { join } from 'node:path';
import { explain } from '../../eval/results/formats/figures.js';
import type { ScoredTrial } from '../../eval/results/run-directory.js';
import { outputOf } from '../../eval/results/run-directory.js';
import { figure } from '../../report/phrases.js';
import { printable } from '../../report/printable.js';

export function showProgress(directory: string) {
  return (trial: ScoredTrial, done: number, total: number): void => {
    const { workflow, agent, outcome, overall, problem } = trial;
    const line = `[${done}/${total}] ${workflow}, ${agent}, trial ${trial.trial}: ${outcome} ${figure(overall)}`;
    const output = problem === null ? '' : `; see ${join(directory, outputOf(trial))}`;
    console.error(printable(outcome === 'passed' ? line : `${line} (${explain(trial)}${output})`));
  };
}
