import { randomUUID } from 'node:crypto';
import { type StageOptions, withStage } from '../../eval/run/stage.js';
import type { Suite } from '../../eval/suite/suite.js';
import { type Database, explainDatabaseError } from '../../postgres/index.js';

export type Ending =
  | { readonly kind: 'done' | 'stopped' }
  | { readonly kind: 'failed'; readonly message: string; readonly remedy: string };

/** Work that needs the app and outlasts the request that asked for it. Pages read its state as it goes. */
export abstract class Job {
  /** So that a page that was left open cannot stop a later job. */
  readonly id = randomUUID();
  /** What it is waiting for. */
  step = 'Starting';
  /** Set once it has tidied up. */
  ending: Ending | undefined;
  ended: Promise<void> = Promise.resolve();
  private readonly stopping = new AbortController();
  protected readonly signal: AbortSignal = this.stopping.signal;

  /** Completes "The workbench is ...". */
  abstract readonly activity: string;
  /** Of its page, from the workbench's root. */
  abstract readonly path: string;

  constructor(readonly suite: Suite) {}

  protected abstract work(db: Database, staged: Suite): Promise<void>;

  start(options: StageOptions): void {
    const onStep = (step: string): void => {
      this.step = step;
    };
    this.ended = withStage(this.suite, { ...options, onStep }, this.signal, (db, staged) => this.work(db, staged))
      .then((): Ending => ({ kind: 'done' }))
      .catch((error: unknown) => (this.signal.aborted ? ({ kind: 'stopped' } as const) : failure(error)))
      .then((ending) => {
        this.ending = ending;
      });
  }

  /** Resolves once it has left no process, lane or session behind. */
  stop(): Promise<void> {
    this.stopping.abort();
    return this.ended;
  }
}

function failure(error: unknown): Ending {
  const known = explainDatabaseError(error);
  if (known) return { kind: 'failed', message: known.message, remedy: known.remedy };
  console.error(error);
  return { kind: 'failed', message: 'cowproxy failed', remedy: 'This is a bug.' };
}
