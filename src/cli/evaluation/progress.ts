import { statSync } from 'node:fs';
import { join } from 'node:path';
import { explain } from '../../eval/results/formats/figures.js';
import type { ScoredTrial } from '../../eval/results/run-directory.js';
import { outputOf, planPath } from '../../eval/results/run-directory.js';
import { figure } from '../../report/phrases.js';
import { printable } from '../../report/printable.js';

export function showProgress(directory: string) {
  const writtenAt = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  let timed = 0;
  return (trial: ScoredTrial, done: number, total: number): void => {
    const { workflow, agent, outcome, overall, problem } = trial;
    // The plan is saved as the trials begin. Those that a resumed run only reads say nothing about its pace.
    const began = writtenAt(planPath(directory));
    if (writtenAt(join(directory, outputOf(trial))) >= began) timed++;
    const left = timed > 0 && done < total ? `, ${roughly(((Date.now() - began) / timed) * (total - done))} left` : '';
    const line = `[${done}/${total}${left}] ${workflow}, ${agent}, trial ${trial.trial}: ${outcome} ${figure(overall)}`;
    const output = problem === null ? '' : `; see ${join(directory, outputOf(trial))}`;
    console.error(printable(outcome === 'passed' ? line : `${line} (${explain(trial)}${output})`));
  };
}

function roughly(milliseconds: number): string {
  const seconds = Math.max(1, Math.round(milliseconds / 1000));
  const minutes = Math.round(seconds / 60);
  if (seconds < 90) return `${seconds} s`;
  return minutes < 90 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
