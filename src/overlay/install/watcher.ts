import { LRUCache } from 'lru-cache';
import type pg from 'pg';
import type { Logger } from 'pino';
import type { Catalog } from '../../contract/catalog.js';
import type { Use } from '../../contract/plan.js';
import { connect, readSql } from '../../postgres/index.js';
import { inspect } from '../catalog/inspect.js';
import type { Blueprint } from '../generate/blueprint.js';
import type { Needs } from '../generate/needs.js';
import { needsOf } from '../generate/needs.js';
import { withBuildLock } from './ddl.js';
import { addGuards, unguarded } from './guards.js';
import { hasEventTriggers, requireInstalled } from './installation.js';
import type { Synced, SyncOptions } from './sync.js';
import { sync } from './sync.js';

/** Event triggers announce most changes at once. A cheap pulse shows nearly all others, and the whole catalog the rest. */
const PULSE_MILLISECONDS = 1000;
const INSPECTION_MILLISECONDS = 60_000;
const PATIENCE_MILLISECONDS = 5000;

/** Builds the overlay as statements need it, and keeps it and the rewriter's catalog in step with production's migrations. */
export class OverlayWatcher {
  /** A new object after each change. */
  catalog!: Catalog;
  /** While this is set, statements should wait for it. It never rejects. */
  rebuilding: Promise<void> | undefined;

  private client: pg.Client | undefined;
  private synced!: Synced;
  /** Whether the last rebuild ran to its end. */
  private isWhole = false;
  /** Of single uses, under the present catalog. */
  private readonly needs = new LRUCache<string, Needs>({
    max: 10_000,
    memoMethod: (use) => needsOf(this.synced.builder.blueprint, [JSON.parse(use)]),
  });
  private pulse: string | undefined;
  private inspectedAt = 0;
  private running: Promise<void> = Promise.resolve();
  private queued: Promise<void> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  private constructor(
    private readonly url: string,
    private readonly logger: Logger,
  ) {}

  static async start(url: string, logger: Logger): Promise<OverlayWatcher> {
    const watcher = new OverlayWatcher(url, logger);
    try {
      await watcher.check(await watcher.connect());
    } catch (error) {
      await watcher.close();
      throw error;
    }
    watcher.schedule();
    return watcher;
  }

  /** Resolves once the catalog has all that was committed before the call, or the attempt has failed. */
  refresh(): Promise<void> {
    this.queued ??= this.inTurn(
      (client) => this.check(client),
      () => {
        this.queued = undefined;
      },
    );
    return this.queued;
  }

  /** The tables that a statement with these uses may write, by their oids. Nothing until `provide` has run. */
  writtenBy(uses: readonly Use[]): number[] | undefined {
    const { blueprint, built } = this.synced.builder;
    const written: number[] = [];
    for (const use of uses) {
      const needs = this.needs.memo(JSON.stringify(use));
      for (const key of needs.keys) if (!built.has(key)) return undefined;
      written.push(...needs.written);
    }
    return uses.length > 0 && blueprint.isOvertaken ? undefined : written;
  }

  /** Resolves once the overlay has what these uses need, or the attempt has failed. The catalog may then be a new one. */
  provide(uses: readonly Use[]): Promise<void> {
    return this.inTurn(async (client) => {
      const wanted = (blueprint: Blueprint): Iterable<string> => needsOf(blueprint, uses).keys;
      const { builder } = this.synced;
      const units = builder.blueprint.withDependencies(wanted(builder.blueprint));
      const missing = units.filter(({ key }) => !builder.built.has(key));
      if (this.isWhole && !builder.blueprint.isOvertaken && (await builder.add(client, missing))) return;
      const failed = [...builder.blueprint.failures.keys()];
      await this.rebuild(client, { wanted: (blueprint) => [...wanted(blueprint), ...failed] });
    });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.timer);
    await this.disconnect();
  }

  /** The watcher's one connection does one thing at a time. The result never rejects. */
  private inTurn(work: (client: pg.Client) => Promise<void>, begun?: () => void): Promise<void> {
    this.running = this.running.then(async () => {
      begun?.();
      if (this.isClosed) return;
      try {
        await work(this.client ?? (await this.connect()));
      } catch (error) {
        if (!this.isClosed)
          this.logger.warn({ reason: (error as Error).message }, 'could not bring the overlay up to date');
        await this.disconnect();
      }
    });
    return this.running;
  }

  private async takePulse(client: pg.Client): Promise<void> {
    const { pulse } = (await client.query({ name: 'pulse', text: readSql('catalog/pulse.sql') })).rows[0];
    const isDue = Date.now() - this.inspectedAt > INSPECTION_MILLISECONDS;
    if (pulse !== this.pulse || isDue || !(await hasEventTriggers(client))) await this.check(client);
    this.pulse = pulse;
    // The next round makes up for one that fails.
    await client.query('SELECT cow.tidy()').catch(() => {});
  }

  private async check(client: pg.Client): Promise<void> {
    this.inspectedAt = Date.now();
    if (!this.isWhole) return this.rebuild(client, {});
    const { inspection, builder } = this.synced;
    const earlier = await inspect(client, inspection);
    if (earlier !== inspection || !(await builder.isIntact(client))) await this.rebuild(client, { earlier });
  }

  private async rebuild(client: pg.Client, options: Pick<SyncOptions, 'earlier' | 'wanted'>): Promise<void> {
    const rebuild = withBuildLock(client, async () => {
      const before: Synced | undefined = this.synced;
      this.isWhole = false;
      await requireInstalled(client);
      const patienceMilliseconds = PATIENCE_MILLISECONDS;
      this.synced = await sync(client, { patienceMilliseconds, earlier: before?.inspection, ...options });
      this.catalog = this.synced.catalog;
      this.needs.clear();
      if (before) this.logger.info('the overlay followed a change to the schema');
      // A guard that someone switched off is for `doctor` to report and `install` to mend.
      const added = unguarded(this.synced.inspection.model).filter(({ guard }) => guard === null);
      await addGuards(client, added, 0);
      this.isWhole = true;
    });
    // A check that was announced stays so until it is over.
    if (!this.rebuilding) this.announce(rebuild);
    await rebuild;
  }

  private announce(work: Promise<void>): void {
    const rebuilding = work
      .catch(() => {})
      .finally(() => {
        if (this.rebuilding === rebuilding) this.rebuilding = undefined;
      });
    this.rebuilding = rebuilding;
  }

  private async connect(): Promise<pg.Client> {
    const client = await connect(this.url);
    this.client = client;
    // Notifications may have been missed.
    this.pulse = undefined;
    client.on('notification', () => this.announce(this.refresh()));
    await requireInstalled(client);
    await client.query('SET jit = off; LISTEN cow_schema_changed');
    return client;
  }

  private async disconnect(): Promise<void> {
    const { client } = this;
    this.client = undefined;
    await client?.end();
  }

  private schedule(): void {
    if (this.isClosed) return;
    const round = (): Promise<void> => this.inTurn((client) => this.takePulse(client)).then(() => this.schedule());
    this.timer = setTimeout(round, PULSE_MILLISECONDS).unref();
  }
}
