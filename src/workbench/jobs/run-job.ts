import type { ScoredTrial } from '../../eval/results/run-directory.js';
import { runSuite } from '../../eval/run/run.js';
import type { Suite } from '../../eval/suite/suite.js';
import type { Database } from '../../postgres/index.js';
import { type Run, runPath, trialKey } from '../runs.js';
import { Job } from './job.js';

export class RunJob extends Job {
  readonly activity: string;
  readonly path: string;
  readonly run: Run;
  readonly notices: string[] = [];
  private readonly resume: boolean;
  private readonly scored = new Map<string, ScoredTrial>();

  /** Given a run that has a plan, it keeps the trials that have a verdict. */
  constructor(suite: Suite, { name, directory, plan }: Pick<Run, 'name' | 'directory'> & Partial<Run>) {
    super(suite);
    this.resume = plan !== undefined;
    // A new run saves its own plan only once the app is up.
    this.run = { name, directory, plan: plan ?? { ...suite, startedAt: new Date().toISOString() } };
    this.activity = `making run ${name}`;
    this.path = runPath(this.run);
  }

  /** Those that have a verdict so far. */
  get trials(): ScoredTrial[] {
    return [...this.scored.values()];
  }

  protected async work(db: Database, staged: Suite): Promise<void> {
    await runSuite(db, staged, {
      directory: this.run.directory,
      resume: this.resume,
      keepSessions: false,
      signal: this.signal,
      onNotice: (notice) => this.notices.push(notice),
      onTrial: (trial, done, total) => {
        this.scored.set(trialKey(trial), trial);
        this.step = `${done} of ${total} trials are done`;
      },
    });
  }
}
