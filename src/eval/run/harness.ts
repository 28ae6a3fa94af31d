import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CowproxyError } from '../../errors.js';
import type { Database } from '../../postgres/index.js';
import type { Recording } from '../../scoring/index.js';
import { requireFittingRules } from '../../scoring/unfit-rules.js';
import { assemble } from '../../sidecar/teardown.js';
import { confirmActivity, listTables, loadRecording, sealSession, setLane } from '../../store/index.js';
import type { Variables } from '../suite/fields.js';
import { distinctRules, type Suite, type Workflow } from '../suite/suite.js';
import { Instances } from './instances.js';
import { requireLaneAt, requireProxy, seatOnLanes } from './lanes.js';
import { type LateWriteListener, LateWrites } from './late-writes.js';
import type { Seat, Seating, SeatingContext, SeatRequest } from './seat.js';
import { Sessions } from './sessions.js';
import { awaitSettled, databaseTime, secondsWritingAfter } from './settle.js';
import { runShell, type ShellOptions } from './shell.js';

/** One go at a workflow, by an agent, a script or a person. */
export interface SessionRun extends SeatRequest {
  readonly workflow: Workflow;
  /** A name from `Harness.sessionName`. */
  readonly session: string;
  /** An agent's has COW_AGENT. */
  readonly env: Variables;
  readonly keep: boolean;
  /** The recording is to hold the titles of the rows that it refers to. */
  readonly withTitles?: boolean | undefined;
  /** Looks at the sealed session, before it is discarded. */
  readonly examine?: ((session: string) => Promise<void>) | undefined;
  /** Seconds for which the lane stays in the session after `act`, before the app is given time to settle. */
  readonly listen?: number | undefined;
  /** Gets what the app wrote after the seal, if anything, before the lane's next take acts or the harness closes. */
  readonly onLateWrites?: LateWriteListener | undefined;
}

export interface Performance<T> {
  readonly result: T;
  readonly recording: Recording;
  /** Seconds from the end of `act` to the last write after it, or 0. */
  readonly lateness: number;
}

type Act<T> = (shell: ShellOptions, label: (operation: string | null) => Promise<unknown>) => Promise<T>;

/** Gives each take a fresh session on a lane, and tidies up after it. */
export class Harness {
  readonly db: Database;
  readonly suite: Suite;
  readonly signal: AbortSignal;
  private offstageSessions = 0;

  private constructor(
    private readonly context: SeatingContext,
    private readonly seating: Seating,
  ) {
    this.db = context.db;
    this.suite = context.suite;
    this.signal = context.signal;
  }

  /** Has the suite's lanes to itself while `work` runs. A suite with an `app` must come from `withStage`. */
  static async using<T>(
    db: Database,
    suite: Suite,
    signal: AbortSignal,
    work: (harness: Harness) => Promise<T>,
  ): Promise<T> {
    await requireProxy(db);
    const tables = await listTables(db);
    for (const rules of distinctRules(suite.workflows)) requireFittingRules(rules, tables);
    const { harness, close } = await assemble(async (defer) => {
      const sessions = new Sessions(db);
      defer(() => sessions.close());
      const lateWrites = new LateWrites(db, sessions);
      defer(() => lateWrites.close());
      const context = { db, suite, signal, sessions, lateWrites };
      const { app, stage } = suite;
      const seating = await (app && stage ? Instances.start(context, app, stage) : seatOnLanes(context));
      defer(() => seating.close());
      return { harness: new Harness(context, seating) };
    });
    try {
      const result = await work(harness);
      await harness.endTakes();
      return result;
    } finally {
      await close();
    }
  }

  sessionName(...parts: readonly (string | number)[]): string {
    return this.context.sessions.name(...parts);
  }

  /** Runs `act` with the lane in a new session, and returns what it did there. */
  async perform<T>(take: SessionRun, act: Act<T>): Promise<Performance<T>> {
    const { db, suite, sessions, lateWrites } = this.context;
    const { session, onLateWrites } = take;
    const seat = await this.seating.seat(take);
    const { lane } = seat;
    const preparation = `${session}/before`;
    let between = sessions.idle;
    try {
      await sessions.enter(lane, suite.hooks.before ? preparation : session, seat.source);
      await lateWrites.report(lane);
      const { result, ended } = await this.play(take, seat, preparation, act).finally(seat.requireAlive);
      await requireProxy(db);
      await requireLaneAt(db, lane, session);
      if (onLateWrites) between = await lateWrites.watch(lane, session, onLateWrites);
      await setLane(db, lane, { session: between });
      await sealSession(db, session);
      await this.runAfterHook(take, seat, between);
      await confirmActivity(db);
      const recording = await loadRecording(db, session, {
        withInherited: false,
        ...(take.withTitles && { withTitles: true }),
      });
      await take.examine?.(session);
      return { result, recording, lateness: secondsWritingAfter(ended, recording) };
    } finally {
      await setLane(db, lane, { session: between });
      await sessions.discard(preparation, ...(take.keep ? [] : [session]));
    }
  }

  /** Runs `work` in a new session on no lane, and discards it. */
  async offstage<T>(start: Recording | undefined, work: (session: string) => Promise<T>): Promise<T> {
    const { sessions } = this.context;
    const session = sessions.name('offstage', ++this.offstageSessions);
    try {
      await sessions.create(session, await sessions.importStart(start));
      return await work(session);
    } finally {
      await sessions.discard(session);
    }
  }

  /** Reports the late writes of each lane's last take now, which closing the harness would do otherwise. */
  endTakes(): Promise<void> {
    return this.context.lateWrites.vacateAll();
  }

  /** The part of a take that needs the app. */
  private async play<T>(take: SessionRun, seat: Seat, preparation: string, act: Act<T>) {
    const { db, suite, sessions } = this.context;
    const { session } = take;
    if (suite.hooks.before) {
      await this.runHook('before', this.shell(take, seat, preparation));
      await awaitSettled(db, preparation, suite.settle, this.shell(take, seat, preparation));
      // The take forks from the hook's session, so it sees what the hook wrote but is not scored for it.
      await sessions.enter(seat.lane, session, preparation);
    }
    const shell = this.shell(take, seat, session);
    // The database's password would lead an agent past the proxy.
    const actorShell = 'COW_AGENT' in take.env ? this.shell(take, { ...seat, trustedEnv: {} }, session) : shell;
    const result = await act(actorShell, (operation) => setLane(db, seat.lane, { session, operation }));
    const ended = await databaseTime(db);
    if (take.listen) await sleep(take.listen * 1000, undefined, { signal: shell.signal });
    await awaitSettled(db, session, suite.settle, shell);
    return { result, ended };
  }

  private async runAfterHook(take: SessionRun, seat: Seat, between: string): Promise<void> {
    const { db, suite, sessions } = this.context;
    if (suite.hooks.after === undefined) return;
    const shell = { ...this.shell(take, seat, sessions.idle), signal: this.context.signal };
    await sessions.park(seat.lane);
    await this.runHook('after', shell);
    if (between === sessions.idle) return;
    // Or what the hook set off would count as a late write of the take.
    await awaitSettled(db, sessions.idle, suite.settle, shell);
    await setLane(db, seat.lane, { session: between });
  }

  private shell({ workflow, env, output }: SessionRun, seat: Seat, session: string): ShellOptions {
    const { suite, signal } = this.context;
    const given = {
      COW_PROMPT: workflow.prompt,
      COW_WORKFLOW: workflow.name,
      COW_LANE: seat.lane,
      COW_SESSION: session,
    };
    return {
      directory: dirname(suite.path),
      env: { ...seat.trustedEnv, ...seat.env, ...env, ...given },
      hidesDatabase: suite.stage !== undefined,
      input: workflow.prompt,
      output,
      timeout: workflow.timeout,
      signal: seat.died ? AbortSignal.any([signal, seat.died]) : signal,
      keepChildren: false,
    };
  }

  private async runHook(hook: keyof Suite['hooks'], shell: ShellOptions): Promise<void> {
    const command = this.context.suite.hooks[hook];
    if (command === undefined) return;
    // A hook may restart the app.
    const exit = await runShell(command, { ...shell, keepChildren: true });
    if (exit.status === 0) return;
    throw new CowproxyError('unavailable', `the "${hook}" hook ${exit.description}`, 'Its output says why.');
  }
}
