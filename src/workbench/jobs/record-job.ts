import { CowproxyError } from '../../errors.js';
import { Harness } from '../../eval/run/harness.js';
import { databaseTime } from '../../eval/run/settle.js';
import type { ShellOptions } from '../../eval/run/shell.js';
import type { SuiteLane } from '../../eval/suite/app.js';
import type { Suite, Workflow } from '../../eval/suite/suite.js';
import { withoutPreamble } from '../../eval/truths/preamble.js';
import { recordStart, recordTruth } from '../../eval/truths/record.js';
import { changesNothing, recipeOf } from '../../eval/truths/takes.js';
import type { Database } from '../../postgres/index.js';
import type { Recording } from '../../recording/types.js';
import { concealed } from '../../scoring/privacy/conceal.js';
import { failedWrites } from '../../scoring/refusals.js';
import { loadRecording } from '../../store/index.js';
import { readPageMarks } from '../../store/sessions.js';
import { Job } from './job.js';

/** What the job waits for a person to do or decide. */
export type Request =
  | { readonly kind: 'perform'; readonly appUrl: string | undefined; readonly lane: string }
  | { readonly kind: 'confirm'; readonly doubt: string; readonly advice: string }
  | { readonly kind: 'repeat' };

/** So that a page that was left open cannot answer a later request. */
let requests = 0;

/** Records one truth, or with no `truthPath` only the workflow's starting state. */
export class RecordJob extends Job {
  readonly path = 'recording';
  readonly activity: string;
  waiting: (Request & { readonly number: number }) | undefined;
  /** Whether there is anything that stopping the job would not discard. */
  isAccepted = false;
  /** The first take, with the titles that its file does not keep. A second take only shows what varies. */
  truth: Recording | undefined;
  learned: readonly string[] = [];
  /** When the person said that this take's task starts, by the database's clock. */
  taskStart: number | undefined;
  private resume: (() => void) | undefined;
  private source: { db: Database; session: string } | undefined;
  private seen: { mark: string; recording: Recording } | undefined;

  constructor(
    suite: Suite,
    readonly workflow: Workflow,
    readonly truthPath: string | undefined,
  ) {
    super({ ...suite, lanes: suite.lanes.slice(0, 1) });
    this.activity = `recording "${workflow.name}"`;
  }

  /** Says yes to the request. To say no is to stop the job. */
  proceed(number: number): void {
    this.requireWaiting(number);
    this.resume?.();
  }

  /** Leaves out of the take what has been written until now, or else takes all of it in again. */
  async setTaskStart(number: number, isNow: boolean): Promise<void> {
    const now = isNow && this.source ? await databaseTime(this.source.db) : undefined;
    this.requireWaiting(number);
    if (this.source) this.taskStart = now;
  }

  /** What the take has written so far. `mark` changes whenever that does. */
  async soFar(): Promise<{ mark: string; recording: Recording } | undefined> {
    await this.look();
    const { seen, taskStart, truth, ending } = this;
    if (truth && ending) return { mark: 'saved', recording: truth };
    return seen && { mark: `${seen.mark} ${taskStart}`, recording: this.narrow(seen.recording) };
  }

  private async look(): Promise<void> {
    const { source } = this;
    if (!source) return;
    try {
      const mark = (await readPageMarks(source.db, [source.session])).get(source.session);
      if (mark !== undefined && mark !== this.seen?.mark)
        this.seen = { mark, recording: await loadRecording(source.db, source.session, { withTitles: true }) };
    } catch (error) {
      // A take that has ended meanwhile takes its session with it.
      if (this.source === source) throw error;
    }
  }

  private narrow(take: Recording): Recording {
    return this.taskStart === undefined ? take : withoutPreamble(take, this.taskStart);
  }

  private requireWaiting(number: number): void {
    if (this.waiting?.number !== number)
      throw new CowproxyError('conflict', 'the recording has moved on since', 'Load the page again.');
  }

  protected work(db: Database, staged: Suite): Promise<void> {
    const { workflow, truthPath: path } = this;
    // The keys in a workflow's other truths would not fit a new starting state.
    const take = { lane: staged.lanes[0] as SuiteLane, workflow, renewStart: workflow.truths.length <= 1 };
    // A script would only repeat its own way in place of another right one.
    const recipe = path === workflow.truthPath ? recipeOf(workflow) : undefined;
    return Harness.using(db, staged, this.signal, async (harness) => {
      this.step = recipe || path === undefined ? 'Running the workflow by itself' : 'Preparing a session';
      if (path === undefined) {
        await recordStart(harness, take);
        this.isAccepted = true;
        return;
      }
      await recordTruth(harness, {
        ...take,
        path,
        performer: recipe ?? ((shell) => this.perform(db, shell)),
        // `accept` asks, since a refusal would lose the person's work.
        allowFailed: true,
        narrow: (whole) => this.narrow(whole),
        accept: (truth) => this.accept(truth),
        again: () => this.ask({ kind: 'repeat' }, 'Preparing the second take').then(() => true),
        onLearned: (lines) => {
          this.learned = lines;
        },
      });
    });
  }

  private async perform(db: Database, { env, signal }: ShellOptions): Promise<void> {
    this.seen = undefined;
    this.taskStart = undefined;
    this.source = { db, session: env.COW_SESSION as string };
    try {
      const request = { kind: 'perform', appUrl: env.APP_URL, lane: env.COW_LANE as string } as const;
      await this.ask(request, "Waiting for the app's background jobs", signal);
      // For the titles of what was written since a page last asked.
      await this.look();
    } finally {
      this.source = undefined;
    }
  }

  private async accept(truth: Recording): Promise<boolean> {
    const titles = this.seen?.recording.titles;
    // With what background jobs wrote after the person had finished.
    this.seen = { mark: 'whole', recording: { ...truth, titles } };
    const [failed] = failedWrites(concealed(truth, this.workflow.ownRules));
    if (failed) {
      const advice = 'If the app showed an error, the task may be half done. Save only if it does this on purpose.';
      await this.ask({ kind: 'confirm', doubt: `A write failed: ${failed.error?.message}`, advice }, 'Saving');
    } else if (changesNothing(truth, this.workflow)) {
      const advice = 'An agent that does nothing would pass. Save only if that is right, as when it should refuse.';
      await this.ask({ kind: 'confirm', doubt: 'Nothing changed.', advice }, 'Saving');
    }
    this.signal.throwIfAborted();
    this.isAccepted = true;
    this.truth = concealed({ ...truth, titles }, this.workflow.scoring.rules);
    return true;
  }

  private ask(request: Request, nextStep: string, signal = this.signal): Promise<void> {
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const settle = (): void => {
        signal.removeEventListener('abort', settle);
        this.waiting = undefined;
        this.step = signal.aborted ? 'Stopping' : nextStep;
        if (signal.aborted) reject(signal.reason);
        else resolve();
      };
      signal.addEventListener('abort', settle);
      this.waiting = { ...request, number: ++requests };
      this.resume = settle;
    });
  }
}
