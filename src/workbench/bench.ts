import { join } from 'node:path';
import pLimit from 'p-limit';
import { CowproxyError } from '../errors.js';
import { readResults } from '../eval/results/run-directory.js';
import { applyAnswers, type Review, type ReviewAnswer } from '../eval/review/answers.js';
import { rescoreRun } from '../eval/run/rescore.js';
import type { StageOptions } from '../eval/run/stage.js';
import { loadSuite, type Suite } from '../eval/suite/suite.js';
import type { Job } from './jobs/job.js';
import { RecordJob } from './jobs/record-job.js';
import { RunJob } from './jobs/run-job.js';
import { findRun, isOutdated, listRuns, type Run } from './runs.js';

export interface BenchOptions {
  readonly suitePath: string;
  /** The folder that has a directory for each run. */
  readonly runs: string;
  readonly stage: StageOptions;
}

export interface GivenAnswer extends Omit<Review, 'results'> {
  /** Counts from 1, and is never given twice. */
  readonly number: number;
  readonly run: Run;
  readonly answer: ReviewAnswer;
}

/** All that the workbench remembers: its job, and the answers that can be undone. The rest is read from files each time. */
export class Bench {
  /** The latest, which may have ended. */
  job: Job | undefined;
  private readonly answers: GivenAnswer[] = [];
  private answersGiven = 0;
  private readonly oneAtATime = pLimit(1);

  constructor(readonly options: BenchOptions) {}

  get activeJob(): Job | undefined {
    return this.job?.ending ? undefined : this.job;
  }

  /** Answers share the suite's files, so they are undone in the reverse order. */
  get lastAnswer(): GivenAnswer | undefined {
    return this.answers.at(-1);
  }

  suite(): Promise<Suite> {
    return loadSuite(this.options.suitePath);
  }

  runs(): Promise<Run[]> {
    return listRuns(this.options.runs, this.options.suitePath);
  }

  async run(name: string): Promise<Run> {
    return this.jobOf(name)?.run ?? findRun(this.options.runs, name, this.options.suitePath);
  }

  /** The job that makes this run, or that failed to. */
  jobOf(name: string): RunJob | undefined {
    const { job } = this;
    return job instanceof RunJob && job.run.name === name && job.ending?.kind !== 'done' ? job : undefined;
  }

  /** Named as "cowproxy eval" names it. */
  newRun(): Pick<Run, 'name' | 'directory'> {
    const name = new Date().toISOString().slice(0, 19).replaceAll(':', '-');
    return { name, directory: join(this.options.runs, name) };
  }

  /** Two requests must not both read a file and then both write it. */
  change<T>(work: (suite: Suite) => Promise<T>): Promise<T> {
    return this.oneAtATime(async () => work(await this.suite()));
  }

  /** One job runs at a time, since each needs the suite's lanes. */
  start(create: (suite: Suite) => Job): Promise<Job> {
    return this.change(async (suite) => {
      const job = create(suite);
      // To move on is to decline a second take.
      if (this.job instanceof RecordJob && this.job.waiting?.kind === 'repeat') await this.job.stop();
      if (this.activeJob) throw busy(this.activeJob);
      this.job = job;
      job.start(this.options.stage);
      return job;
    });
  }

  answer(run: Run, answer: ReviewAnswer): Promise<void> {
    return this.changeRun(run, async () => {
      // Or the verdicts that earlier edits change would be put down to this answer.
      if (await isOutdated({ ...run, results: await readResults(run.directory) })) await rescoreRun(run.directory, {});
      const { changed, files, undo } = await applyAnswers(run.directory, [answer]);
      this.answers.push({ number: ++this.answersGiven, run, answer, changed, files, undo });
    });
  }

  undo(run: Run, number: number): Promise<void> {
    return this.changeRun(run, async () => {
      const last = this.lastAnswer;
      if (last?.number !== number || last.run.name !== run.name)
        throw new CowproxyError('conflict', 'only the latest answer can be undone', 'Load the page again.');
      await last.undo();
      this.answers.pop();
    });
  }

  async rescore(run: Run): Promise<void> {
    await this.changeRun(run, () => rescoreRun(run.directory, {}));
  }

  /** Waits for the edit that is under way, and stops the job. */
  close(): Promise<void> {
    this.oneAtATime.clearQueue();
    return this.oneAtATime(() => this.job?.stop());
  }

  private changeRun<T>(run: Run, work: () => Promise<T>): Promise<T> {
    return this.oneAtATime(() => {
      const job = this.jobOf(run.name);
      if (job && !job.ending) throw busy(job);
      return work();
    });
  }
}

function busy({ activity }: Job): CowproxyError {
  return new CowproxyError('conflict', `the workbench is still ${activity}`, 'Wait for that, or stop it first.');
}
