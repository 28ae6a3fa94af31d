import type { Database } from '../../postgres/index.js';
import type { Recording } from '../../scoring/index.js';
import type { SuiteLane } from '../suite/app.js';
import type { Variables } from '../suite/fields.js';
import type { Suite } from '../suite/suite.js';
import type { LateWrites } from './late-writes.js';
import type { Sessions } from './sessions.js';

export interface SeatRequest {
  readonly lane: SuiteLane;
  /** The writes that lead to the state to start from. */
  readonly start: Recording | undefined;
  /** The take for which to boot an instance meanwhile, or null if none follows. Unless given, one like this. */
  readonly next?: { readonly start: Recording | undefined } | null | undefined;
  /** The descriptor for what commands print. */
  readonly output: number;
}

/** Where one take runs. */
export interface Seat {
  /** The lane's name in the database. */
  readonly lane: string;
  /** The session to fork. */
  readonly source: string | undefined;
  readonly env: Variables;
  /** What scripts and hooks get on top of that, and agents do not. */
  readonly trustedEnv: Variables;
  /** Aborts if the app dies. */
  readonly died?: AbortSignal;
  /** Throws if the app has died. */
  requireAlive?(): Promise<void>;
}

/** The lanes of a suite, while a harness has them. */
export interface Seating {
  seat(request: SeatRequest): Promise<Seat>;
  close(): Promise<void>;
}

export interface SeatingContext {
  readonly db: Database;
  readonly suite: Suite;
  readonly signal: AbortSignal;
  readonly sessions: Sessions;
  readonly lateWrites: LateWrites;
}
