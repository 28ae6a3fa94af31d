import type { Database } from '../../postgres/index.js';
import type { Recording } from '../../scoring/index.js';
import { loadRecording, sealSession } from '../../store/index.js';
import type { Sessions } from './sessions.js';

export type LateWriteListener = (recording: Recording) => Promise<void> | void;

/** Catches what the app writes on a lane after a take, in a session of its own. */
export class LateWrites {
  private readonly byLane = new Map<string, { session: string; listener: LateWriteListener }>();

  constructor(
    private readonly db: Database,
    private readonly sessions: Sessions,
  ) {}

  /** Returns the session at which the lane is to point. */
  async watch(lane: string, take: string, listener: LateWriteListener): Promise<string> {
    const session = `${take}/late`;
    // A fork, since a late update of a row that the take made would find nothing to write elsewhere.
    await this.sessions.create(session, take);
    this.byLane.set(lane, { session, listener });
    return session;
  }

  /** The lane must have moved on. */
  async report(lane: string): Promise<void> {
    const watch = this.byLane.get(lane);
    if (!watch) return;
    this.byLane.delete(lane);
    try {
      // Sealing waits for the transactions that are under way.
      const { writes } = await sealSession(this.db, watch.session);
      if (writes > 0) await watch.listener(await loadRecording(this.db, watch.session));
    } finally {
      await this.sessions.discard(watch.session);
    }
  }

  async vacate(lane: string): Promise<void> {
    await this.sessions.park(lane);
    await this.report(lane);
  }

  async vacateAll(): Promise<void> {
    for (const lane of this.byLane.keys()) await this.vacate(lane);
  }

  /** Drops what has not been reported. */
  close(): Promise<void> {
    return this.sessions.discard(...[...this.byLane.values()].map(({ session }) => session));
  }
}
