// One connection's part in reading unwritten tables on production. src/store/written-tables.ts says why that is safe.

import type { Plan } from '../../contract/plan.js';
import type { BackendState } from '../backend/backend-state.js';
import type { Pipeline } from '../backend/pipeline.js';
import { type Task, wait } from '../backend/task.js';
import type { ProxyOptions, Reading } from '../options.js';

type Written = ReadonlySet<number> | undefined;

export class DirectReads {
  private readonly unanswered: Reading[] = [];

  constructor(
    private readonly options: ProxyOptions,
    private readonly pipeline: Pipeline,
    private readonly state: BackendState,
  ) {}

  /**
   * A statement ahead may wait for the very write that this one has to see. And SERIALIZABLE finds conflicts only among
   * the tables that a transaction really reads.
   */
  arePossible(token: string): boolean {
    return token !== '' && this.options.directReads !== false && !this.pipeline.running && !this.state.maySerialize;
  }

  /** Begins a reading, which the caller must `keep` or `drop`. Gives the written tables, unless the store cannot be asked. */
  *begin(token: string): Task<Written> {
    this.add(token, undefined);
    const written = this.options.directory.written.of(token);
    return written instanceof Promise ? yield* wait<Written>(written.catch(() => undefined)) : written;
  }

  /** The plan is about to be sent. */
  keep(plan: Plan): void {
    const reading = this.unanswered.at(-1);
    if (reading && plan.direct?.taken.length) reading.sentAt = performance.now();
    else this.drop();
  }

  drop(): void {
    const reading = this.unanswered.pop();
    if (reading) this.options.directory.written.readings.delete(reading);
  }

  /** A plan that is still right for the written tables is about to be sent again. */
  repeat(token: string, plan: Plan): void {
    if (plan.direct?.taken.length) this.add(token, performance.now());
  }

  /** The server has answered all that it was sent, or the connection is gone. */
  end(): void {
    while (this.unanswered.length > 0) this.drop();
  }

  private add(sessionId: string, sentAt: number | undefined): void {
    const reading = { sessionId, pid: this.state.pid, sentAt };
    this.unanswered.push(reading);
    this.options.directory.written.readings.add(reading);
  }
}
