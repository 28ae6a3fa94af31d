// A suite's runs on disk, whether the workbench or "cowproxy eval" made them.

import { existsSync } from 'node:fs';
import { readdir, realpath } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { CowproxyError } from '../errors.js';
import { readPlan, readResults, resultsPath, type StoredResults } from '../eval/results/run-directory.js';
import type { TrialId } from '../eval/review/questions.js';
import { Judge } from '../eval/run/judge.js';
import { suiteOfRun } from '../eval/run/rescore.js';
import { digest } from '../eval/suite/file-names.js';
import { SCORING_VERSION } from '../scoring/types.js';

export interface Run {
  /** That of its directory. */
  readonly name: string;
  readonly directory: string;
  readonly plan: {
    readonly startedAt: string;
    readonly trials: number;
    readonly agents: readonly { readonly name: string; readonly digest?: string }[];
    readonly workflows: readonly { readonly name: string; readonly prompt: string }[];
  };
}

export interface ScoredRun extends Run {
  readonly results: StoredResults;
}

/** The URLs below a run follow its files, so that the links of its stored pages hold in the workbench too. */
export function runPath({ name }: Pick<Run, 'name'>, file = 'index.html'): string {
  return `runs/${encodeURIComponent(name)}/${file}`;
}

export function trialKey({ workflow, agent, trial }: TrialId): string {
  return JSON.stringify([workflow, agent, trial]);
}

/** Newest first. */
export async function listRuns(folder: string, suitePath: string): Promise<Run[]> {
  const runs: Run[] = [];
  for (const name of await namesIn(folder)) runs.push(...(await readRun(folder, name, suitePath)));
  return runs.sort((a, b) => b.plan.startedAt.localeCompare(a.plan.startedAt));
}

export async function findRun(folder: string, name: string, suitePath: string): Promise<Run> {
  // A name from a URL becomes a path only if the folder lists it.
  const [run] = (await namesIn(folder)).includes(name) ? await readRun(folder, name, suitePath) : [];
  if (run) return run;
  throw new CowproxyError('not-found', `${folder} holds no run "${name}" of this suite`, 'Choose one under Runs.');
}

async function namesIn(folder: string): Promise<string[]> {
  return existsSync(folder) ? readdir(folder) : [];
}

async function readRun(folder: string, name: string, suitePath: string): Promise<[Run] | []> {
  const directory = join(folder, name);
  const plan = await readPlan(directory).catch(() => undefined);
  const itsSuite = plan && (await realpath(resolve(directory, plan.suite)).catch(() => undefined));
  return plan && itsSuite === (await realpath(suitePath)) ? [{ name, directory, plan }] : [];
}

export function isFinished({ directory }: Run): boolean {
  return existsSync(resultsPath(directory));
}

/** The runs whose results can be read. The page of any other says what is wrong with it. */
export async function withResults(runs: readonly Run[]): Promise<ScoredRun[]> {
  const scored: ScoredRun[] = [];
  for (const run of runs) {
    const results = await readResults(run.directory).catch(() => undefined);
    if (results) scored.push({ ...run, results });
  }
  return scored;
}

/** Whether scoring the run again, with the suite as it is now, could give other verdicts. */
export async function isOutdated({ directory, results }: ScoredRun): Promise<boolean> {
  const suite = await suiteOfRun(directory, await readPlan(directory), {});
  const now = [await new Judge(directory, suite, false).criteria(), suite.profile, SCORING_VERSION];
  return digest(now) !== digest([results.criteria, results.profile, results.scoringVersion]);
}
