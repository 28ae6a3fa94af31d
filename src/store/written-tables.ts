// Which tables a session may have written, so that it can read all others on production with no check.
//
// A proxy claims a table before it sends the first statement that could write it. The claim is stored, every proxy drops
// what it had cached (see epoch.ts), and the queries that they had already sent to production get their snapshots. Only
// then can the write begin. So no query reads a table directly under a snapshot that has the session's write to it.

import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { Database } from '../postgres/index.js';
import { confirmActivity, countProxies } from './epoch.js';
import { Lookups } from './lookups.js';

/** A query that has been with the server for this long has its snapshot, unless it is waiting for a table's lock. */
const SNAPSHOT_MILLISECONDS = 1000;

/** A query that may read tables directly, from before the proxy asks which ones until the server has answered it. */
export interface Reading {
  readonly sessionId: string;
  /** Of the backend. */
  readonly pid: number;
  /** By `performance.now()`. */
  sentAt: number | undefined;
}

export class WrittenTables {
  readonly readings = new Set<Reading>();
  /** The backend on which this proxy holds its lease, if it has one. */
  private leaseHolder = 0;
  private readonly lookups = new Lookups((sessionId) => this.read(sessionId));
  /** Only this proxy's own claims are known to have reached every proxy. */
  private readonly claims = new LRUCache<string, Set<number>>({ max: 10_000 });
  /** Waiting for the proxies takes a connection from the pool that this proxy needs for its own answer. */
  private readonly inTurn = pLimit(1);

  constructor(private readonly db: Database) {}

  /** By their oids. */
  of(sessionId: string): ReadonlySet<number> | Promise<ReadonlySet<number>> {
    return this.lookups.get(sessionId);
  }

  cached(sessionId: string): ReadonlySet<number> | undefined {
    return this.lookups.known(sessionId);
  }

  hasClaimed(sessionId: string, tables: readonly number[]): boolean {
    const claimed = this.claims.get(sessionId);
    return tables.every((table) => claimed?.has(table));
  }

  /** `pid` is the backend that will write. It runs its own earlier queries first. */
  async claim(sessionId: string, tables: readonly number[], pid: number): Promise<void> {
    await this.db.query('INSERT INTO cow.written_tables SELECT $1, unnest($2::oid[]) ON CONFLICT DO NOTHING', [
      sessionId,
      tables.toSorted(),
    ]);
    this.lookups.forget(sessionId);
    // A proxy that starts after the count finds the claim stored.
    if ((await countProxies(this.db, this.leaseHolder)) > 0) await this.inTurn(() => confirmActivity(this.db));
    await this.awaitSnapshots((reading) => reading.sessionId === sessionId && reading.pid !== pid);
    this.claims.set(sessionId, new Set([...(this.claims.get(sessionId) ?? []), ...tables]));
  }

  /** Resolves once each of the present readings has its snapshot. */
  async awaitSnapshots(matters: (reading: Reading) => boolean = () => true): Promise<void> {
    const isYoung = ({ sentAt }: Reading): boolean => !sentAt || performance.now() - sentAt < SNAPSHOT_MILLISECONDS;
    let awaited = [...this.readings].filter(matters);
    for (let pause = 1; awaited.length > 0; pause = Math.min(2 * pause, 50)) {
      if (!awaited.some(isYoung) && !(await this.isAnyQueued(awaited))) return;
      await sleep(pause);
      awaited = awaited.filter((reading) => this.readings.has(reading));
    }
  }

  /** Answers come from a cache only while the proxy holds a lease. */
  reset(caching: boolean): void {
    this.lookups.reset(caching);
  }

  /** The server may be another one by now, which lacks the latest claims. */
  connected(leaseHolder: number): void {
    this.leaseHolder = leaseHolder;
    this.claims.clear();
  }

  private async read(sessionId: string): Promise<ReadonlySet<number>> {
    const { rows } = await this.db.query<{ oid: number }>(
      'SELECT relation::oid::bigint::float8 AS oid FROM cow.written_tables WHERE session_id = $1',
      [sessionId],
    );
    return new Set(rows.map(({ oid }) => oid));
  }

  private async isAnyQueued(readings: readonly Reading[]): Promise<boolean> {
    const { rows } = await this.db.query(
      "SELECT FROM pg_locks WHERE pid = ANY ($1) AND locktype = 'relation' AND NOT granted",
      [readings.map(({ pid }) => pid)],
    );
    return rows.length > 0;
  }
}
