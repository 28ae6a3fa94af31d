// Truth files and the review's questions hold keys. What those stand for is known to the trials that were run.

import { z } from 'zod';
import { readJson, trialFiles } from '../eval/results/run-directory.js';
import type { Example, Question } from '../eval/review/questions.js';
import { titlerOf } from '../eval/run/truth-titles.js';
import type { Html } from '../report/html.js';
import { Titles } from '../report/titles.js';
import { patternOf } from '../scoring/findings/settling-rules.js';
import type { Score } from '../scoring/types.js';
import type { Bench } from './bench.js';
import { RecordJob } from './jobs/record-job.js';
import type { Run } from './runs.js';
import type { Truth, WorkflowState } from './workflows.js';

export type ExampleTitles = ReadonlyMap<Example, readonly [truth: Html | undefined, agent: Html | undefined]>;

/** From the recording that has just made a truth, or else from the latest run of its workflow. */
export async function withTruthTitles(bench: Bench, state: WorkflowState): Promise<WorkflowState> {
  const { name } = state.workflow;
  const run = (await bench.runs()).find(({ plan }) => plan.workflows.some((workflow) => workflow.name === name));
  const titled = run && (await titlerOf(trialFiles(run.directory, name, run.plan.agents[0]?.name ?? '', 1)));
  const job = bench.job instanceof RecordJob ? bench.job : undefined;
  const truths = state.truths.map(({ path, recording }): Truth => {
    const titles = job?.truthPath === path ? job.truth?.titles : undefined;
    return { path, recording: recording && (titles ? { ...recording, titles } : (titled?.(recording) ?? recording)) };
  });
  return { ...state, truths };
}

export async function titlesOfExamples(run: Run, questions: readonly Question[]): Promise<ExampleTitles> {
  const found = new Map<Example, [Html | undefined, Html | undefined]>();
  for (const { about, examples } of questions) {
    for (const example of examples) {
      const files = trialFiles(run.directory, example.workflow, example.agent, example.trial);
      const { diff, titles } = await readJson(files.score, z.custom<Score>());
      const [place] = diff.flatMap(({ table, columns }) =>
        columns.filter(({ name }) => patternOf(table, name) === about).map(({ name }) => [table, name] as const),
      );
      if (!place) continue;
      found.set(example, [
        new Titles(titles?.truth).reference(...place, example.truthValue),
        new Titles(titles?.agent).reference(...place, example.agentValue),
      ]);
    }
  }
  return found;
}
