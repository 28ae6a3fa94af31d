// Whether a suite's verdicts can be trusted today, found with no agent.

import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Database } from '../../postgres/index.js';
import { explainDatabaseError } from '../../postgres/index.js';
import { whyStale } from '../../scoring/drift/staleness.js';
import { score } from '../../scoring/score.js';
import type { CheckResult } from '../expect/checks.js';
import { checkCondition, runChecks } from '../expect/checks.js';
import type { SuiteLane } from '../suite/app.js';
import type { Suite, Workflow } from '../suite/suite.js';
import { IDLE } from '../truths/takes.js';
import { readStart } from '../truths/truth-files.js';
import { conditionsOf } from './conditions.js';
import { Harness } from './harness.js';
import { Judge } from './judge.js';
import { listeningTime } from './run.js';
import { TrialRunner } from './trials.js';

/** Each entry holds what is wrong, or null. One that does not apply is absent. */
export interface WorkflowCheck {
  readonly workflow: string;
  readonly truth?: string | null | undefined;
  readonly script?: string | null | undefined;
  readonly idle?: string | null | undefined;
}

export async function checkSuite(db: Database, suite: Suite, signal: AbortSignal): Promise<WorkflowCheck[]> {
  const directory = await mkdtemp(join(tmpdir(), 'cowproxy-check-'));
  try {
    return await Harness.using(db, suite, signal, async (harness) => {
      const judge = new Judge(directory, suite, false);
      const runner = new TrialRunner(harness, judge, { directory, keepSessions: false, listen: listeningTime(suite) });
      const checks: WorkflowCheck[] = [];
      for (const workflow of suite.workflows) {
        const found = await checkWorkflow(harness, judge, runner, workflow).catch((error: unknown) => {
          const failure = explainDatabaseError(error);
          if (!failure) throw error;
          return { truth: `${failure.message}. ${failure.remedy}` };
        });
        checks.push({ workflow: workflow.name, ...found });
      }
      return checks;
    });
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

async function checkWorkflow(
  harness: Harness,
  judge: Judge,
  runner: TrialRunner,
  workflow: Workflow,
): Promise<Omit<WorkflowCheck, 'workflow'>> {
  const lane = harness.suite.lanes[0] as SuiteLane;
  const task = { workflow, start: await readStart(workflow) };
  const atStart = await runner.rehearse(task);
  const recorded = await judge.recordedTruths(workflow);
  const taken = judge.isFresh(workflow) ? await runner.fresh.renew(task, lane) : undefined;
  if (taken?.obstacle) return { truth: taken.obstacle.problem };
  const stale: (string | undefined)[] = [];
  for (const truth of recorded)
    stale.push(whyStale(truth, await runner.fresh.driftSince(task, truth), workflow.prompt));
  if (atStart.answer?.values[0]?.length === 0) stale.push("the answer's query gives no value on today's data.");

  const options = await judge.optionsFor(workflow);
  const truths = taken ? [taken.truth, ...recorded] : recorded.length > 0 ? recorded : [IDLE];
  let script: WorkflowCheck['script'];
  if (taken) {
    let results: CheckResult[] = [];
    const again = await runner.fresh.repeat(task, lane, async (session) => {
      results = await runChecks(harness.db, session, workflow.checks);
    });
    const drifts = [await runner.fresh.driftSince(task, taken.truth, again)];
    const { pass, undecided, findings } = score(again, truths, {
      ...options,
      drifts,
      conditions: results.map(checkCondition),
    });
    script = pass || undecided ? null : findings[0]?.message;
  }
  const { conditions, unknown } = conditionsOf(workflow, atStart, '', undefined);
  const idlePasses = !unknown && score(IDLE, truths, { ...options, conditions }).pass;
  const idle = idlePasses
    ? 'An agent that does nothing passes. Give the workflow an answer, or a check that does not hold yet.'
    : null;
  return { truth: stale.find(Boolean) ?? null, script, idle };
}
