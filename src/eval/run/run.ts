import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { relative, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { CowproxyError } from '../../errors.js';
import { saveJson } from '../../files/text.js';
import type { Database } from '../../postgres/index.js';
import type { Profile } from '../../scoring/index.js';
import { describeUnfit, unfitRules } from '../../scoring/unfit-rules.js';
import { listTables } from '../../store/index.js';
import { publishResults } from '../results/publish.js';
import type { Results } from '../results/results.js';
import {
  planPath,
  RUN_VERSION,
  type RunManifest,
  readAttempt,
  readPlan,
  readTableNames,
  resultsPath,
  type ScoredTrial,
  tablesPath,
  trialFiles,
  unfinished,
} from '../results/run-directory.js';
import { identityOf } from '../suite/agents.js';
import type { SuiteLane } from '../suite/app.js';
import { digest } from '../suite/file-names.js';
import { distinctRules, loadSuite, type Suite, select } from '../suite/suite.js';
import { readStart } from '../truths/truth-files.js';
import { attemptTrial, type Trial } from './attempt.js';
import { Harness } from './harness.js';
import { Judge } from './judge.js';

export interface RunOptions {
  readonly directory: string;
  /** Keeps the trials that the directory holds, except the broken ones. */
  readonly resume: boolean;
  readonly keepSessions: boolean;
  readonly signal: AbortSignal;
  onTrial(trial: ScoredTrial, done: number, total: number): void;
}

/** Runs every agent on every workflow, `suite.trials` times, with one trial on each lane at a time. */
export async function runSuite(db: Database, suite: Suite, options: RunOptions): Promise<Results> {
  const { directory } = options;
  const judge = await Judge.load(directory, suite.workflows, suite.profile);
  const tasks = await Promise.all(
    suite.workflows.map(async (workflow) => ({ workflow, start: await readStart(workflow) })),
  );
  const fresh = planOf(suite, tasks, directory);
  const plan = (await earlierPlan(fresh, options)) ?? fresh;
  // Round by round, so that a slow hour of the app or the model does not fall on one agent.
  const trials = rounds(plan).flatMap((number) =>
    tasks.flatMap((task) => suite.agents.map((agent): Trial => ({ ...task, agent, number }))),
  );
  const scored: ScoredTrial[] = [];
  const failure = new AbortController();
  const signal = AbortSignal.any([options.signal, failure.signal]);

  return Harness.using(db, suite, signal, async (harness) => {
    await saveJson(planPath(directory), plan);
    await saveJson(tablesPath(directory), await listTables(db));
    await rm(resultsPath(directory), { force: true });
    const queue = trials.values();
    const work = async (lane: SuiteLane): Promise<void> => {
      for (const trial of queue) {
        signal.throwIfAborted();
        const { workflow, agent, number } = trial;
        const files = trialFiles(directory, workflow.name, agent.name, number);
        const earlier = await readAttempt(files);
        let result = earlier && (await judge.score(workflow, agent.name, number, earlier));
        if (!result || result.outcome === 'broken') {
          const attempt = await attemptTrial(harness, trial, { lane, files, keep: options.keepSessions });
          result = await judge.score(workflow, agent.name, number, attempt);
        }
        options.onTrial(result, scored.push(result), trials.length);
      }
    };
    // Every lane must have stopped before the harness tidies up.
    await Promise.all(suite.lanes.map((lane) => work(lane).catch((error: unknown) => failure.abort(error))));
    signal.throwIfAborted();
    return publishResults(directory, plan, suite, { trials: scored, criteria: judge.criteria, warnings: [] });
  });
}

/** Scores a stored run again, with the truths, rules and thresholds that its suite has now. */
export async function rescoreRun(
  directory: string,
  options: { readonly suite?: string | undefined; readonly profile?: Profile | undefined },
): Promise<Results> {
  const plan = await readPlan(directory);
  const loaded = await loadSuite(options.suite ?? resolve(directory, plan.suite));
  const suite = { ...loaded, profile: options.profile ?? loaded.profile };
  const names = plan.workflows.map(({ name }) => name);
  const workflows = select('workflow', suite.workflows, names);
  const judge = await Judge.load(directory, workflows, suite.profile);
  const scored: ScoredTrial[] = [];
  for (const workflow of workflows) {
    for (const { name: agent } of plan.agents) {
      for (const number of rounds(plan)) {
        const attempt = await readAttempt(trialFiles(directory, workflow.name, agent, number));
        if (!attempt) throw unfinished(directory);
        scored.push(await judge.score(workflow, agent, number, attempt));
      }
    }
  }
  const known = await readTableNames(directory);
  const unfit = distinctRules(workflows).flatMap((rules) => unfitRules(rules, known ?? judge.tablesOfTruths));
  const where = known ? 'that the database had at the time of the run' : 'that a truth writes';
  const warnings = [...new Set(unfit.map((rule) => `Warning: ${describeUnfit(rule, where)}`))];
  return publishResults(directory, plan, suite, { trials: scored, criteria: judge.criteria, warnings });
}

const rounds = ({ trials }: RunManifest): number[] => Array.from({ length: trials }, (_, index) => index + 1);

function planOf(suite: Suite, tasks: readonly Pick<Trial, 'workflow' | 'start'>[], directory: string): RunManifest {
  return {
    version: RUN_VERSION,
    suite: relative(directory, suite.path),
    startedAt: new Date().toISOString(),
    trials: suite.trials,
    agents: suite.agents.map((agent) => ({ name: agent.name, digest: digest(identityOf(agent)) })),
    workflows: tasks.map(({ workflow: { name, prompt, timeout }, start }) => ({
      name,
      prompt,
      digest: digest([prompt, timeout, start]),
    })),
  };
}

/** The plan to go on with, if the directory holds a run. */
async function earlierPlan(plan: RunManifest, { directory, resume }: RunOptions): Promise<RunManifest | undefined> {
  if (!resume || !existsSync(planPath(directory))) {
    if ((await readdir(directory).catch(() => [])).length === 0) return undefined;
    const remedy = 'Choose another --out, or add --resume to finish the run that it holds.';
    throw new CowproxyError('conflict', `${directory} is not empty`, remedy);
  }
  const earlier = await readPlan(directory);
  const changed = (['workflows', 'agents', 'trials'] as const).find(
    (part) => !isDeepStrictEqual(earlier[part], plan[part]),
  );
  if (!changed) return earlier;
  const remedy = 'Resume with the suite and flags that it began with, or start a new run in another directory.';
  throw new CowproxyError('conflict', `the run in ${directory} began with other ${changed}`, remedy);
}
