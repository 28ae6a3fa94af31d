import pLimit from 'p-limit';
import type pg from 'pg';
import type { Database } from '../../postgres/index.js';
import { tryLeaseLane, unlockLeasedLane } from '../../store/lane-locks.js';

/** Nothing says when an eval or another sidecar has freed a lane. */
const POLL_MILLISECONDS = 250;

export interface Loan {
  readonly lane: string;
  /** Aborts if the lock has gone with its connection, so that someone else may have the lane. */
  readonly lost: AbortSignal;
  giveBack(): Promise<void>;
}

interface Waiter {
  readonly lanes: readonly string[];
  resolve(loan: Loan): void;
  reject(reason: unknown): void;
}

interface Holder {
  readonly client: pg.PoolClient;
  readonly lanes: Set<string>;
  readonly lost: AbortController;
}

/** Lends each lane to one borrower at a time, first come first served. One connection holds all the locks. */
export class Lender {
  private readonly waiting = new Set<Waiter>();
  private readonly inTurn = pLimit(1);
  private holder: Holder | undefined;
  private poll: NodeJS.Timeout | undefined;

  constructor(private readonly db: Database) {}

  /** The first of `lanes` that is free. After `patience` milliseconds with none, undefined. */
  borrow(lanes: readonly string[], patience: number, signal: AbortSignal): Promise<Loan | undefined> {
    signal.throwIfAborted();
    let timer: NodeJS.Timeout | undefined;
    return new Promise<Loan | undefined>((resolve, reject) => {
      const waiter = { lanes, resolve, reject };
      // In turn, so that a lock which is being taken finds its borrower.
      const leave = (end: () => void) => () => this.inTurn(() => this.waiting.delete(waiter) && end());
      this.waiting.add(waiter);
      this.serve();
      timer = setTimeout(
        leave(() => resolve(undefined)),
        patience,
      );
      signal.addEventListener(
        'abort',
        leave(() => reject(signal.reason)),
      );
    }).finally(() => clearTimeout(timer));
  }

  private serve(): Promise<void> {
    return this.inTurn(async () => {
      clearTimeout(this.poll);
      await this.lendFreeLanes().catch((error: unknown) => {
        for (const waiter of this.waiting) waiter.reject(error);
        this.waiting.clear();
      });
      if (this.waiting.size > 0) this.poll = setTimeout(() => this.serve(), POLL_MILLISECONDS);
      else if (this.holder?.lanes.size === 0) this.drop(this.holder);
    });
  }

  private async lendFreeLanes(): Promise<void> {
    const tried = new Set<string>();
    for (const waiter of [...this.waiting]) {
      this.holder ??= await this.connect();
      const { holder } = this;
      for (const lane of waiter.lanes) {
        if (holder.lanes.has(lane) || tried.has(lane)) continue;
        tried.add(lane);
        if (!(await tryLeaseLane(holder.client, lane))) continue;
        holder.lanes.add(lane);
        this.waiting.delete(waiter);
        waiter.resolve({ lane, lost: holder.lost.signal, giveBack: () => this.takeBack(holder, lane) });
        break;
      }
    }
  }

  private async takeBack(holder: Holder, lane: string): Promise<void> {
    await this.inTurn(() => unlockLeasedLane(holder.client, lane).catch(() => this.drop(holder)));
    holder.lanes.delete(lane);
    await this.serve();
  }

  private async connect(): Promise<Holder> {
    const holder = { client: await this.db.connect(), lanes: new Set<string>(), lost: new AbortController() };
    holder.client.on('error', () => this.drop(holder));
    // It is idle for as long as a case takes.
    await holder.client.query('SET idle_session_timeout = 0').catch((error: unknown) => {
      this.drop(holder);
      throw error;
    });
    return holder;
  }

  private drop(holder: Holder): void {
    if (holder.lost.signal.aborted) return;
    if (this.holder === holder) this.holder = undefined;
    holder.lost.abort();
    holder.client.release(true);
  }
}
