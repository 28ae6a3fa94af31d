// A trial from its start to its verdict, with all that has to be asked of the database while there is one.

import { rm } from 'node:fs/promises';
import { zip } from '../../collections.js';
import { CowproxyError } from '../../errors.js';
import { saveFile, saveJson } from '../../files/text.js';
import { explainDatabaseError } from '../../postgres/index.js';
import type { Recording } from '../../recording/types.js';
import { isDecisive } from '../../scoring/drift/explanation.js';
import { isWrongAnyDay } from '../../scoring/drift/staleness.js';
import { score } from '../../scoring/score.js';
import { requireFittingAllowance } from '../../scoring/unfit-rules.js';
import { listSome, quoteValue } from '../../scoring/wording.js';
import { readDrifts } from '../../store/drift.js';
import { listTables, loadRecording } from '../../store/index.js';
import { readMoment } from '../../store/moments.js';
import { readExpectedValues } from '../expect/answer.js';
import type { CheckResult } from '../expect/checks.js';
import { runChecks } from '../expect/checks.js';
import type { Attempt, ScoredTrial, TrialFiles } from '../results/run-directory.js';
import { trialFiles } from '../results/run-directory.js';
import type { SuiteLane } from '../suite/app.js';
import type { Workflow } from '../suite/suite.js';
import { FreshTruths } from '../truths/fresh.js';
import type { Task } from '../truths/takes.js';
import { IDLE } from '../truths/takes.js';
import type { Trial } from './attempt.js';
import { attemptTrial } from './attempt.js';
import type { TrialEvidence } from './evidence.js';
import { addEvidence, digestOfTruth, readEvidence } from './evidence.js';
import type { Harness, SessionRun } from './harness.js';
import type { Judge, TrialName } from './judge.js';
import { consultModel } from './model-judge.js';
import { saveTruthTitles } from './truth-titles.js';

export interface TrialOptions {
  readonly directory: string;
  readonly keepSessions: boolean;
  /** Seconds to wait for the app's late writes. */
  readonly listen: number;
}

export class TrialRunner {
  readonly fresh: FreshTruths;
  private readonly idleChecks = new Map<Workflow, CheckResult[]>();

  constructor(
    private readonly harness: Harness,
    private readonly judge: Judge,
    private readonly options: TrialOptions,
  ) {
    this.fresh = new FreshTruths(harness, options.directory, options.listen);
  }

  /** Tries the workflow's SQL, so that a mistake in it stops a run before any agent has been paid for. */
  async rehearse(task: Task): Promise<TrialEvidence> {
    const { workflow, start } = task;
    const { db } = this.harness;
    requireFittingAllowance(workflow.mayChange ?? [], workflow.mayChange ? await listTables(db) : []);
    const results =
      workflow.checks.length > 0
        ? await this.harness.offstage(start, (session) => runChecks(db, session, workflow.checks))
        : [];
    const faulty = results.find(({ error }) => error);
    if (faulty) {
      const message = `the check ${quoteValue(faulty.sql)} of workflow "${workflow.name}" failed to run: ${faulty.error}`;
      throw new CowproxyError(
        'invalid',
        message,
        'Correct it in the suite. A check is a query such as SELECT count(*) = 1 FROM ….',
      );
    }
    this.idleChecks.set(workflow, results);
    return { checks: results, answer: await this.expectedAnswer(task) };
  }

  /** `onLate` is told if the app wrote again after the trial, which may be after this has returned. */
  async attempt(trial: Trial, place: Pick<SessionRun, 'lane' | 'next'>, onLate: () => Promise<void>): Promise<Attempt> {
    const { lane } = place;
    const { harness, judge } = this;
    const { db } = harness;
    const { directory, keepSessions: keep, listen } = this.options;
    const { workflow } = trial;
    const name = nameOfTrial(trial);
    const files = trialFiles(directory, workflow.name, name.agent, name.trial);
    const fresh = judge.isFresh(workflow) ? await this.fresh.current(trial, lane) : undefined;
    if (fresh?.obstacle?.outcome === 'broken') return skip(files, lane, fresh.obstacle.problem);
    const began = await readMoment(db);
    const expected = await this.expectedAnswer(trial);
    let isBusy = false;

    const examine = async (session: string): Promise<void> => {
      const recorded = await judge.recordedTruths(workflow);
      const truths = [...(fresh?.truth ? [fresh.truth] : []), ...recorded];
      await saveTruthTitles(db, files, truths, trial);
      const drifts = await readDrifts(db, truths, await loadRecording(db, session), {
        prompt: workflow.prompt,
        withNewcomers: true,
      });
      isBusy = Boolean(fresh?.truth && drifts.shift()?.isBusy);
      await addEvidence(files, {
        take: fresh?.number,
        obstacle: fresh?.obstacle,
        drifts: Object.fromEntries(zip(recorded.map(digestOfTruth), drifts)),
        checks: await runChecks(db, session, workflow.checks),
        idleChecks: this.idleChecks.get(workflow),
        answer: await this.expectedAnswer(trial, expected),
      });
    };
    const onLateWrites = async (late: Recording): Promise<void> => {
      const tables = new Set(
        score(late, IDLE, { ...workflow.scoring, rulesChecked: true }).diff.map(({ table }) => table),
      );
      if (tables.size === 0) return;
      const problem = `the app wrote to ${listSome([...tables])} after the trial had ended. Raise settle.quiet, or set settle.command to one that waits for the app's jobs. If those writes never matter, ignore the tables.`;
      await addEvidence(files, { obstacle: { outcome: 'broken', problem } });
      await onLate();
    };
    const attempt = await attemptTrial(harness, trial, {
      ...place,
      files,
      keep,
      listen,
      examine,
      onLateWrites,
      withTitles: true,
    });
    if (attempt.ending !== 'finished' || !fresh?.truth) return attempt;

    const { score: result, recording } = await judge.assess(name);
    // Statements cost little to run again, and may read more than the tables that they write.
    if (result.pass || isWrongAnyDay(result) || !(isBusy || result.undecided || workflow.sql)) return attempt;
    const { number, truth, obstacle } = await this.fresh.renew(trial, lane);
    if (obstacle) await addEvidence(files, { excuse: obstacle });
    else
      await addEvidence(files, {
        retake: { number, drift: await this.fresh.driftSince(trial, { ...recording, asOf: began }, truth) },
      });
    return attempt;
  }

  /** Asks the suite's model what is left open, and scores the trial. */
  async conclude(trial: Trial, attempt: Attempt): Promise<ScoredTrial> {
    const { suite, signal } = this.harness;
    const name = nameOfTrial(trial);
    if (suite.judge && attempt.ending === 'finished') {
      const files = trialFiles(this.options.directory, trial.workflow.name, name.agent, name.trial);
      const { obstacle } = await readEvidence(files);
      if (!obstacle)
        await consultModel(suite.judge, trial.workflow, files, (await this.judge.assess(name)).score, signal);
    }
    return this.judge.score(name, attempt);
  }

  /** Why the workflow's script does not pass now, unless production explains that. */
  async whyScriptFails(task: Task, lane: SuiteLane): Promise<string | undefined> {
    const { workflow } = task;
    const taken = this.fresh.last(workflow)?.truth;
    const truths = [...(taken ? [taken] : []), ...(await this.judge.recordedTruths(workflow))];
    if (truths.length === 0) return undefined;
    try {
      const recording = await this.fresh.repeat(task, lane);
      const drift = await this.fresh.driftSince(task, truths[0] as Recording, recording);
      const { pass, undecided, findings } = score(recording, truths, {
        ...(await this.judge.optionsFor(workflow)),
        drifts: [drift],
      });
      return pass || undecided || drift.newcomers.length > 0 || drift.rows.some(isDecisive)
        ? undefined
        : findings[0]?.message;
    } catch (error) {
      const failure = explainDatabaseError(error);
      if (!failure) throw error;
      return `${failure.message}.`;
    }
  }

  private async expectedAnswer(
    { workflow, start }: Task,
    earlier?: TrialEvidence['answer'],
  ): Promise<TrialEvidence['answer']> {
    const sql = workflow.answer?.sql;
    if (sql === undefined) return undefined;
    return { sql, values: [...(earlier?.values ?? []), await readExpectedValues(this.harness, workflow, sql, start)] };
  }
}

/** No agent is paid for a trial that nothing could judge. */
async function skip(files: TrialFiles, lane: SuiteLane, problem: string): Promise<Attempt> {
  const attempt = { session: '', lane: lane.name, seconds: 0, ending: 'broken', problem } as const;
  await rm(files.directory, { recursive: true, force: true });
  await saveFile(files.log, '');
  await saveJson(files.attempt, attempt);
  return attempt;
}

function nameOfTrial({ workflow, agent, number }: Trial): TrialName {
  return { workflow, agent: agent.name, trial: number };
}
