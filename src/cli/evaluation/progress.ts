import { join } from 'node:path';
import { explain } from '../../eval/results/formats/figures.js';
import { outputOf } from '../../eval/results/run-directory.js';
import type { RunOptions } from '../../eval/run/run.js';
import { figure } from '../../report/phrases.js';
import { printable } from '../../report/printable.js';

/** Prints a line for each trial, with the time left at the pace so far. `lanes` trials run at a time. */
export function showProgress(
  directory: string,
  lanes: number,
): Required<Pick<RunOptions, 'onStep' | 'onTrialsBegin' | 'onTrial'>> {
  // The trials that a resumed run only reads say nothing about its pace.
  let kept = 0;
  let began: number | undefined;
  const timeLeft = (done: number, total: number): string => {
    if (began === undefined || done === total) return '';
    // When the first trial ends, those beside it are nearly done too.
    const timed = Math.max(done - kept, Math.min(lanes, total - kept));
    return `, ${roughly(((performance.now() - began) / timed) * (total - kept - timed))} left`;
  };
  return {
    onStep: (step) => console.error(printable(step)),
    onTrialsBegin() {
      began = performance.now();
    },
    onTrial(trial, done, total) {
      if (began === undefined) kept = done;
      const { workflow, agent, outcome, overall, problem } = trial;
      const place = `[${done}/${total}${timeLeft(done, total)}]`;
      const line = `${place} ${workflow}, ${agent}, trial ${trial.trial}: ${outcome} ${figure(overall)}`;
      const output = problem === null ? '' : `; see ${join(directory, outputOf(trial))}`;
      console.error(printable(outcome === 'passed' ? line : `${line} (${explain(trial)}${output})`));
    },
  };
}

function roughly(milliseconds: number): string {
  const seconds = Math.max(1, Math.round(milliseconds / 1000));
  const minutes = Math.round(seconds / 60);
  if (seconds < 90) return `${seconds} s`;
  return minutes < 90 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
