import type pg from 'pg';
import type { Logger } from 'pino';
import { createClient, type Database } from '../postgres/index.js';
import { literal } from '../quote.js';
import { EPOCH_CHANNEL, LEASE_HOLDER, type Lease, type RollCall, renewLease } from './epoch.js';
import { ensureSessionId } from './first-use.js';
import { ensureLaneBinding, type LaneBinding } from './lanes.js';
import { Lookups } from './lookups.js';
import { pause } from './pause.js';
import { WrittenTables } from './written-tables.js';

const HEARTBEAT_MILLISECONDS = 2000;
const RECONNECT_MILLISECONDS = 250;

/**
 * Tells a proxy what a session's or a lane's name stands for. It answers from a cache while it holds a lease (see
 * epoch.ts), and from the database otherwise. Both methods reject with a `CowproxyError` for a name that cannot be bound.
 */
export class BindingDirectory {
  /** Stays the same object for as long as no answer changes. Absent while nothing is cached. */
  era: object | undefined;
  readonly written: WrittenTables;
  private readonly sessions: Lookups<string>;
  private readonly lanes: Lookups<LaneBinding>;
  private readonly closing = new AbortController();
  private following: Promise<void> | undefined;

  private constructor(
    db: Database,
    private readonly rollCall: RollCall,
  ) {
    this.written = new WrittenTables(db);
    this.sessions = new Lookups((name) => ensureSessionId(db, name));
    this.lanes = new Lookups((name) => ensureLaneBinding(db, name));
  }

  /** Resolves after the first attempt to connect, so that `countProxies` counts a proxy as soon as it serves. */
  static async start(db: Database, url: string, logger: Logger, rollCall: RollCall): Promise<BindingDirectory> {
    const directory = new BindingDirectory(db, rollCall);
    await new Promise<void>((onAttempt) => {
      directory.following = directory.follow(url, logger, onAttempt);
    });
    return directory;
  }

  /** The session's secret id. It is created on first use. */
  sessionId(name: string): string | Promise<string> {
    return this.sessions.get(name);
  }

  /** Where the lane points now. It is created on first use. */
  lane(name: string): LaneBinding | Promise<LaneBinding> {
    return this.lanes.get(name);
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.following;
  }

  private reset(caching: boolean): void {
    this.era = caching ? {} : undefined;
    this.sessions.reset(caching);
    this.lanes.reset(caching);
    this.written.reset(caching);
  }

  private async follow(url: string, logger: Logger, onAttempt: () => void): Promise<void> {
    let connected = true;
    while (!this.closing.signal.aborted) {
      const client = createClient(url, { query_timeout: HEARTBEAT_MILLISECONDS * 2 });
      try {
        await this.holdLeases(client, () => {
          connected = true;
          onAttempt();
        });
      } catch (error) {
        if (connected)
          logger.warn({ reason: (error as Error).message }, 'bindings are not cached until PostgreSQL is back');
        connected = false;
        onAttempt();
      }
      this.reset(false);
      await client.end();
      await pause(RECONNECT_MILLISECONDS, this.closing.signal);
    }
  }

  /** Returns when the directory is closed, and throws when the connection is lost. */
  private async holdLeases(client: pg.Client, onConnected: () => void): Promise<void> {
    let lease = new AbortController();
    const giveUp = (): void => {
      this.reset(false);
      lease.abort();
    };
    client.on('notification', giveUp).on('error', giveUp);
    this.closing.signal.addEventListener('abort', giveUp);
    try {
      await client.connect();
      await client.query(`LISTEN ${EPOCH_CHANNEL}; SET application_name = ${literal(LEASE_HOLDER)}`);
      this.written.connected((await client.query('SELECT pg_backend_pid() AS pid')).rows[0].pid);
      let held: Lease | undefined;
      while (!this.closing.signal.aborted) {
        lease = new AbortController();
        held = await renewLease(client, held, async () => {
          this.written.reset(false);
          await this.written.awaitSnapshots();
          return this.rollCall();
        });
        onConnected();
        this.reset(!lease.signal.aborted);
        // The server frees the lease of a connection that broke in silence, so keep asking whether it is still there.
        while (await pause(HEARTBEAT_MILLISECONDS, lease.signal)) await client.query('SELECT');
      }
    } finally {
      this.closing.signal.removeEventListener('abort', giveUp);
    }
  }
}
