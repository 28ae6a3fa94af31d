// The truths that a run takes for itself, from a workflow's script or statements.

import { existsSync } from 'node:fs';
import { saveLearned } from '../../files/learned.js';
import { readRecording } from '../../files/recording.js';
import { explainDatabaseError } from '../../postgres/index.js';
import type { Recording } from '../../recording/types.js';
import type { Drift } from '../../scoring/drift/types.js';
import { concealed } from '../../scoring/privacy/conceal.js';
import { redactTruth } from '../../scoring/privacy/redact.js';
import { failedWrites } from '../../scoring/refusals.js';
import { readDrift } from '../../store/drift.js';
import type { Obstacle } from '../run/evidence.js';
import { learnedInRun, takePath } from '../run/evidence.js';
import type { Harness } from '../run/harness.js';
import type { SuiteLane } from '../suite/app.js';
import type { Workflow } from '../suite/suite.js';
import { calibrateTakes } from './record.js';
import type { Performer, TakeRequest, Task } from './takes.js';
import { changesNothing, recipeOf, takeOnce } from './takes.js';
import { saveTruth } from './truth-files.js';

export type FreshTruth =
  | { readonly number: number; readonly truth: Recording; readonly obstacle?: undefined }
  | { readonly obstacle: Obstacle; readonly number?: undefined; readonly truth?: undefined };

export class FreshTruths {
  private readonly latest = new Map<Workflow, FreshTruth>();
  private readonly numbers = new Map<Workflow, number>();

  constructor(
    private readonly harness: Harness,
    private readonly run: string,
    private readonly listen: number,
  ) {}

  /** The latest take, or a new one if production has since written to what it concerns. */
  async current(task: Task, lane: SuiteLane): Promise<FreshTruth> {
    const latest = this.latest.get(task.workflow);
    if (!latest) return this.renew(task, lane);
    if (!latest.truth) return latest;
    const isOfToday =
      new Date(latest.truth.writes[0]?.writtenAt ?? Date.now()).toDateString() === new Date().toDateString();
    return isOfToday && !(await this.driftSince(task, latest.truth)).isBusy ? latest : this.renew(task, lane);
  }

  last(workflow: Workflow): FreshTruth | undefined {
    return this.latest.get(workflow);
  }

  driftSince({ start }: Task, truth: Recording, agent?: Recording): Promise<Drift> {
    return readDrift(this.harness.db, { truth, agent, prepared: start?.writes ?? [], withNewcomers: true });
  }

  async renew(task: Task, lane: SuiteLane): Promise<FreshTruth> {
    const taken = await this.take(task, lane).catch((error: unknown): FreshTruth => {
      const failure = explainDatabaseError(error);
      if (!failure) throw error;
      return {
        obstacle: { outcome: 'broken', problem: `there is no truth, since ${failure.message}. ${failure.remedy}` },
      };
    });
    // After a failure, the next trial tries again from the last good take.
    if (taken.obstacle?.outcome !== 'broken' || !this.latest.has(task.workflow)) this.latest.set(task.workflow, taken);
    return taken;
  }

  /** Does the workflow without keeping the result. */
  async repeat(task: Task, lane: SuiteLane, examine?: TakeRequest['examine']): Promise<Recording> {
    const performer = recipeOf(task.workflow) as Performer;
    return (await takeOnce(this.harness, { ...task, lane, performer, listen: this.listen, examine })).recording;
  }

  private async take(task: Task, lane: SuiteLane): Promise<FreshTruth> {
    const { workflow } = task;
    const recording = await this.repeat(task, lane);
    const recorded = existsSync(workflow.truthPath) ? await readRecording(workflow.truthPath) : undefined;
    const problem = whyUnfit(recording, recorded, workflow);
    if (problem) return { obstacle: { outcome: 'undecided', problem } };
    if (!recorded && !this.numbers.has(workflow)) {
      const calibration = calibrateTakes(workflow, [recording, await this.repeat(task, lane)], true);
      await saveLearned(learnedInRun(this.run, workflow), calibration, 0);
    }
    let number = (this.numbers.get(workflow) ?? 0) + 1;
    // A resumed run has takes already.
    while (existsSync(takePath(this.run, workflow, number))) number++;
    this.numbers.set(workflow, number);
    const path = takePath(this.run, workflow, number);
    await saveTruth(path, redactTruth(recording, workflow.ownRules));
    return { number, truth: await readRecording(path) };
  }
}

function whyUnfit(take: Recording, recorded: Recording | undefined, workflow: Workflow): string | undefined {
  const subject = `the ${workflow.script ? 'script' : 'sql'} of workflow "${workflow.name}"`;
  const known = new Set((recorded ? failedWrites(recorded) : []).map(({ error }) => error?.code));
  const failed = failedWrites(concealed(take, workflow.ownRules)).find(({ error }) => !known.has(error?.code));
  if (failed)
    return `a write failed in ${subject}: ${failed.error?.message}. If the app does this on purpose, record it with --allow-failed.`;
  if (!changesNothing(take, workflow) || (recorded && changesNothing(recorded, workflow))) return undefined;
  return `${subject} changes nothing on today's data. Give it a setup that prepares rows for it, or record it with --allow-empty if no change is right.`;
}
