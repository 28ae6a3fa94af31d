import { randomBytes } from 'node:crypto';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CowproxyError } from '../../errors.js';
import type { Database } from '../../postgres/index.js';
import type { Recording } from '../../scoring/index.js';
import { requireFittingRules } from '../../scoring/unfit-rules.js';
import {
  confirmActivity,
  createSession,
  discardSession,
  forkSession,
  importSession,
  listTables,
  loadRecording,
  sealSession,
  setLane,
} from '../../store/index.js';
import type { SuiteLane } from '../suite/app.js';
import type { Variables } from '../suite/fields.js';
import { distinctRules, type Suite, type Workflow } from '../suite/suite.js';
import { requireEvidence } from './lane-evidence.js';
import { borrowLanes, requireLaneAt, requireProxy } from './lanes.js';
import { awaitSettled, databaseTime, secondsWritingAfter } from './settle.js';
import { runShell, type ShellOptions } from './shell.js';

/** One go at a workflow, by an agent, a script or a person. */
export interface SessionRun {
  readonly lane: SuiteLane;
  readonly workflow: Workflow;
  /** A name from `Harness.sessionName`. */
  readonly session: string;
  /** The writes that lead to the state to start from. */
  readonly start: Recording | undefined;
  readonly env: Variables;
  /** The descriptor for what commands print. */
  readonly output: number;
  readonly keep: boolean;
  /** The recording is to hold the titles of the rows that it refers to. */
  readonly withTitles?: boolean | undefined;
  /** Looks at the sealed session, before it is discarded. */
  readonly examine?: ((session: string) => Promise<void>) | undefined;
  /** Seconds for which the lane stays in the session after `act`, before the app is given time to settle. */
  readonly listen?: number | undefined;
  /** Gets what the app wrote after the seal, if anything, before the lane's next take acts or the harness closes. */
  readonly onLateWrites?: ((recording: Recording) => Promise<void> | void) | undefined;
}

export interface Performance<T> {
  readonly result: T;
  readonly recording: Recording;
  /** Seconds from the end of `act` to the last write after it, or 0. */
  readonly lateness: number;
}

/** A session that catches what the app writes after a take. */
interface Aftermath {
  readonly session: string;
  readonly report: NonNullable<SessionRun['onLateWrites']>;
}

/** Gives each take a fresh session on a lane, and tidies up after it. */
export class Harness {
  private readonly prefix = `eval-${randomBytes(4).toString('hex')}`;
  /** Where the lanes point between takes, so that a late write lands in no take and in no session of the user's. */
  private readonly idle = this.sessionName('idle');
  private readonly starts = new Map<Recording, Promise<string>>();
  /** By lane. */
  private readonly aftermaths = new Map<string, Aftermath>();
  private offstageSessions = 0;

  private constructor(
    readonly db: Database,
    readonly suite: Suite,
    readonly signal: AbortSignal,
  ) {}

  /** Has the suite's lanes to itself while `work` runs. */
  static async using<T>(
    db: Database,
    suite: Suite,
    signal: AbortSignal,
    work: (harness: Harness) => Promise<T>,
  ): Promise<T> {
    await requireProxy(db);
    const tables = await listTables(db);
    for (const rules of distinctRules(suite.workflows)) requireFittingRules(rules, tables);
    const harness = new Harness(db, suite, signal);
    const giveBack = await borrowLanes(db, suite.lanes);
    try {
      await harness.checkLanes();
      const result = await work(harness);
      await harness.endTakes();
      return result;
    } finally {
      await giveBack();
      await harness.discard(...[...harness.aftermaths.values()].map(({ session }) => session));
      const starts = await Promise.allSettled(harness.starts.values());
      await harness.discard(harness.idle, ...starts.flatMap((start) => ('value' in start ? [start.value] : [])));
    }
  }

  sessionName(...parts: readonly (string | number)[]): string {
    return [this.prefix, ...parts].join('/');
  }

  /** Runs `act` with the lane in a new session, and returns what it did there. */
  async perform<T>(
    take: SessionRun,
    act: (shell: ShellOptions, label: (operation: string | null) => Promise<unknown>) => Promise<T>,
  ): Promise<Performance<T>> {
    const { db } = this;
    const { session } = take;
    const lane = take.lane.name;
    const preparation = `${session}/before`;
    let between = this.idle;
    try {
      let source = take.start && (await this.importStart(take.start));
      if (this.suite.hooks.before) {
        // The take forks from the hook's session, so it sees what the hook wrote but is not scored for it.
        await this.enter(lane, preparation, source);
        await this.runHook('before', take, preparation);
        await this.settle(take, preparation);
        source = preparation;
      }
      await this.enter(lane, session, source);
      const result = await act(this.shell(take, { COW_SESSION: session }), (operation) =>
        setLane(db, lane, { session, operation }),
      );
      const ended = await databaseTime(db);
      if (take.listen) await sleep(take.listen * 1000, undefined, { signal: this.signal });
      await this.settle(take, session);
      await requireProxy(db);
      await requireLaneAt(db, lane, session);
      between = await this.watchAftermath(take);
      await setLane(db, lane, { session: between });
      await sealSession(db, session);
      await this.runAfterHook(take, between);
      await confirmActivity(db);
      const recording = await loadRecording(db, session);
      await take.examine?.(session);
      return { result, recording, lateness: secondsWritingAfter(ended, recording) };
    } finally {
      await setLane(db, lane, { session: between });
      await this.discard(preparation, ...(take.keep ? [] : [session]));
    }
  }

  /** Runs `work` in a new session on no lane, and discards it. */
  async offstage<T>(start: Recording | undefined, work: (session: string) => Promise<T>): Promise<T> {
    const session = this.sessionName('offstage', ++this.offstageSessions);
    try {
      await this.create(session, start && (await this.importStart(start)));
      return await work(session);
    } finally {
      await this.discard(session);
    }
  }

  /** Reports the late writes of each lane's last take now, which closing the harness would do otherwise. */
  async endTakes(): Promise<void> {
    for (const lane of this.aftermaths.keys()) {
      await setLane(this.db, lane, { session: this.idle });
      await this.reportLateWrites(lane);
    }
  }

  /** Where the lane is to point after the take. */
  private async watchAftermath({ lane, session: source, onLateWrites: report }: SessionRun): Promise<string> {
    if (!report) return this.idle;
    const session = `${source}/late`;
    // A fork, since a late update of a row that the take made would find nothing to write elsewhere.
    await this.create(session, source);
    this.aftermaths.set(lane.name, { session, report });
    return session;
  }

  /** The lane must have left the aftermath's session. */
  private async reportLateWrites(lane: string): Promise<void> {
    const aftermath = this.aftermaths.get(lane);
    if (!aftermath) return;
    this.aftermaths.delete(lane);
    try {
      // Sealing waits for the transactions that are under way.
      const { writes } = await sealSession(this.db, aftermath.session);
      if (writes > 0) await aftermath.report(await loadRecording(this.db, aftermath.session));
    } finally {
      await this.discard(aftermath.session);
    }
  }

  private async runAfterHook(take: SessionRun, between: string): Promise<void> {
    if (this.suite.hooks.after === undefined) return;
    await setLane(this.db, take.lane.name, { session: this.idle });
    await this.runHook('after', take, this.idle);
    if (between === this.idle) return;
    // Or what the hook set off would count as a late write of the take.
    await this.settle(take, this.idle);
    await setLane(this.db, take.lane.name, { session: between });
  }

  private settle(take: SessionRun, session: string): Promise<void> {
    return awaitSettled(this.db, session, this.suite.settle, this.shell(take, { COW_SESSION: session }));
  }

  private async checkLanes(): Promise<void> {
    const { db, suite, signal } = this;
    const sessions = new Map(suite.lanes.map((lane) => [lane, this.sessionName('probe', lane.name)]));
    try {
      for (const [lane, session] of sessions) await this.enter(lane.name, session, undefined);
      await requireEvidence({ db, suite, signal, sessions });
    } finally {
      for (const lane of suite.lanes) await setLane(db, lane.name, { session: this.idle });
      await this.discard(...sessions.values());
    }
  }

  private async enter(lane: string, name: string, source: string | undefined): Promise<void> {
    await this.create(name, source);
    await setLane(this.db, lane, { session: name });
    await this.reportLateWrites(lane);
  }

  private async create(name: string, source: string | undefined): Promise<void> {
    await (source ? forkSession(this.db, source, { name }) : createSession(this.db, { name }));
  }

  /** All takes of a workflow fork the same saved rows, so the keys that its setup generated agree between them. */
  private importStart(start: Recording): Promise<string> {
    const load = async (name: string): Promise<string> => {
      const { outdated } = await importSession(this.db, start, { name, sealed: false });
      if (outdated === null) return name;
      await this.discard(name);
      const message = `the starting state "${start.session}" no longer fits the database: ${outdated}`;
      throw new CowproxyError('conflict', message, 'Record the workflow again with "cowproxy record --overwrite".');
    };
    const imported = this.starts.get(start) ?? load(this.sessionName('start', this.starts.size + 1));
    this.starts.set(start, imported);
    return imported;
  }

  private shell({ lane, workflow, env, output }: SessionRun, extra: Variables): ShellOptions {
    const given = { COW_PROMPT: workflow.prompt, COW_WORKFLOW: workflow.name, COW_LANE: lane.name, ...extra };
    return {
      directory: dirname(this.suite.path),
      env: { ...lane.env, ...env, ...given },
      input: workflow.prompt,
      output,
      timeout: workflow.timeout,
      signal: this.signal,
      keepChildren: false,
    };
  }

  private async runHook(hook: keyof Suite['hooks'], take: SessionRun, session: string): Promise<void> {
    const command = this.suite.hooks[hook];
    if (command === undefined) return;
    // A hook may restart the app.
    const exit = await runShell(command, { ...this.shell(take, { COW_SESSION: session }), keepChildren: true });
    if (exit.status === 0) return;
    throw new CowproxyError('unavailable', `the "${hook}" hook ${exit.description}`, 'Its output says why.');
  }

  private async discard(...sessions: readonly string[]): Promise<void> {
    for (const session of sessions) {
      await discardSession(this.db, session).catch((error: unknown) => {
        if (!(error instanceof CowproxyError && error.kind === 'not-found')) throw error;
      });
    }
  }
}
