import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { keyOf } from '../../agents/model.js';
import { CowproxyError } from '../../errors.js';
import { waitFor } from '../../files/learned.js';
import { saveJson } from '../../files/text.js';
import type { Database } from '../../postgres/index.js';
import { isForOtherPrompt, PROMPT_CHANGED } from '../../scoring/drift/staleness.js';
import { counted } from '../../scoring/wording.js';
import { listTables } from '../../store/index.js';
import { publishResults } from '../results/publish.js';
import type { Results } from '../results/results.js';
import {
  planPath,
  RUN_VERSION,
  type RunManifest,
  readAttempt,
  readPlan,
  resultsPath,
  type ScoredTrial,
  tablesPath,
  trialFiles,
} from '../results/run-directory.js';
import { identityOf } from '../suite/agents.js';
import type { SuiteLane } from '../suite/app.js';
import { digest } from '../suite/file-names.js';
import type { Suite } from '../suite/suite.js';
import type { Task } from '../truths/takes.js';
import { readStart } from '../truths/truth-files.js';
import { requireKeys } from './agent.js';
import type { Trial } from './attempt.js';
import { addEvidence } from './evidence.js';
import { Harness } from './harness.js';
import { Judge } from './judge.js';
import { TrialRunner } from './trials.js';

export interface RunOptions {
  readonly directory: string;
  /** Keeps the trials that the directory holds, except the broken and the undecided ones. */
  readonly resume: boolean;
  /** Uses the truths' files as they are. */
  readonly frozen?: boolean;
  readonly keepSessions: boolean;
  readonly signal: AbortSignal;
  /** Told of each step before the trials that takes a while. */
  onStep?(step: string): void;
  /** The truths are taken, and the trials that are due begin. */
  onTrialsBegin?(): void;
  onTrial(trial: ScoredTrial, done: number, total: number): void;
  /** Gets what is known before any trial to keep a workflow from a verdict. */
  onNotice?(notice: string): void;
}

/** Runs every agent on every workflow, `suite.trials` times, with one trial on each lane at a time. */
export async function runSuite(db: Database, suite: Suite, options: RunOptions): Promise<Results> {
  const { directory } = options;
  const judge = new Judge(directory, suite, options.frozen ?? false);
  const criteria = await judge.criteria();
  if (suite.judge) keyOf(suite.judge, process.env);
  requireKeys(suite.agents);
  const tasks = await tasksOf(suite);
  const fresh = planOf(suite, tasks, directory);
  const plan = (await earlierPlan(fresh, options)) ?? fresh;
  // Round by round, so that a slow hour of the app or the model does not fall on one agent.
  const trials = rounds(plan).flatMap((number) =>
    tasks.flatMap((task) => suite.agents.map((agent): Trial => ({ ...task, agent, number }))),
  );
  const failure = new AbortController();
  const signal = AbortSignal.any([options.signal, failure.signal]);

  return Harness.using(db, suite, signal, async (harness) => {
    const runner = new TrialRunner(harness, judge, { ...options, listen: listeningTime(suite) });
    const onLanes = async <Item>(items: readonly Item[], work: (item: Item, lane: SuiteLane) => Promise<void>) => {
      const queue = items.values();
      const serve = async (lane: SuiteLane): Promise<void> => {
        for (const item of queue) {
          signal.throwIfAborted();
          await work(item, lane);
        }
      };
      // Every lane must have stopped before the harness tidies up.
      await Promise.all(suite.lanes.map((lane) => serve(lane).catch((error: unknown) => failure.abort(error))));
      signal.throwIfAborted();
    };
    for (const task of tasks) await runner.rehearse(task);
    await saveJson(planPath(directory), plan);
    await saveJson(tablesPath(directory), await listTables(db));
    await rm(resultsPath(directory), { force: true });

    const scored = new Map<Trial, ScoredTrial>();
    const filesOf = ({ workflow, agent, number }: Trial) => trialFiles(directory, workflow.name, agent.name, number);
    const conclude = async (trial: Trial): Promise<ScoredTrial | undefined> => {
      const attempt = await readAttempt(filesOf(trial));
      return attempt && runner.conclude(trial, attempt);
    };
    const finish = (trial: Trial, result: ScoredTrial | undefined): void => {
      if (result) options.onTrial(result, scored.set(trial, result).size, trials.length);
    };
    const judgeAgain = async (trial: Trial): Promise<void> => {
      if (scored.has(trial)) finish(trial, await conclude(trial));
    };
    for (const trial of trials) {
      const earlier = await conclude(trial);
      if (earlier && earlier.outcome !== 'broken' && earlier.outcome !== 'undecided') finish(trial, earlier);
    }
    const due = trials.filter((trial) => !scored.has(trial));
    const isAmong = (some: readonly Trial[]) => (task: Task) => some.some(({ workflow }) => workflow === task.workflow);

    const dueTasks = tasks.filter(isAmong(due));
    const toTake = dueTasks.filter(({ workflow }) => judge.isFresh(workflow)).length;
    if (toTake > 0) options.onStep?.(`Taking ${counted(toTake, 'truth')} anew`);
    await onLanes(dueTasks, async (task, lane) => {
      const { workflow } = task;
      const taken = judge.isFresh(workflow) ? await runner.fresh.renew(task, lane) : undefined;
      const isOutworded = (await judge.recordedTruths(workflow)).some((truth) =>
        isForOtherPrompt(truth, workflow.prompt),
      );
      const problem = taken?.obstacle?.problem ?? (isOutworded && PROMPT_CHANGED);
      if (problem) options.onNotice?.(`${workflow.name}: ${problem}`);
    });
    options.onTrialsBegin?.();
    await onLanes(due, async (trial, lane) => {
      const next = due[due.indexOf(trial) + suite.lanes.length];
      await runner.attempt(trial, { lane, next: next ?? null }, () => judgeAgain(trial));
      finish(trial, await conclude(trial));
    });

    // The app may have carried something over from one trial to the next, and then its script fails too.
    const failed = due.filter((trial) => scored.get(trial)?.outcome === 'failed' && trial.workflow.script);
    await onLanes(tasks.filter(isAmong(failed)), async (task, lane) => {
      const fault = await runner.whyScriptFails(task, lane);
      for (const trial of fault ? failed.filter(({ workflow }) => workflow === task.workflow) : []) {
        const problem = `the workflow's own script no longer passes, so the app may carry state between trials. Restart it and empty its cache before each, with \`app\` or \`hooks.before\`. Of the script: ${fault}`;
        await addEvidence(filesOf(trial), { excuse: { outcome: 'broken', problem } });
        await judgeAgain(trial);
      }
    });
    await harness.endTakes();
    return publishResults(directory, plan, suite, { trials: [...scored.values()], criteria, warnings: [] });
  });
}

export function tasksOf({ workflows }: Suite): Promise<Task[]> {
  return Promise.all(workflows.map(async (workflow) => ({ workflow, start: await readStart(workflow) })));
}

/** Any trial may set off the slowest job that a workflow of the suite has shown. */
export function listeningTime({ workflows, settle }: Suite): number {
  return settle.command ? 0 : waitFor(Math.max(...workflows.map(({ late }) => late)));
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
