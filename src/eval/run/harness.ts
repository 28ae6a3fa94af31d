import { randomBytes } from 'node:crypto';
import { dirname } from 'node:path';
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
import { awaitSettled } from './settle.js';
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
  /** Looks at the sealed session, before it is discarded. */
  readonly examine?: ((session: string) => Promise<void>) | undefined;
}

/** Gives each take a fresh session on a lane, and tidies up after it. */
export class Harness {
  private readonly prefix = `eval-${randomBytes(4).toString('hex')}`;
  /** Where the lanes point between takes, so that a late write lands in no take and in no session of the user's. */
  private readonly idle = this.sessionName('idle');
  private readonly starts = new Map<Recording, Promise<string>>();

  private constructor(
    private readonly db: Database,
    private readonly suite: Suite,
    private readonly signal: AbortSignal,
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
      return await work(harness);
    } finally {
      await giveBack();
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
  ): Promise<{ result: T; recording: Recording }> {
    const { db } = this;
    const { session } = take;
    const lane = take.lane.name;
    const preparation = `${session}/before`;
    try {
      let source = take.start && (await this.importStart(take.start));
      if (this.suite.hooks.before) {
        // The take forks from the hook's session, so it sees what the hook wrote but is not scored for it.
        await this.enter(lane, preparation, source);
        await this.runHook('before', take, preparation);
        await awaitSettled(db, preparation, this.suite.settle, this.signal);
        source = preparation;
      }
      await this.enter(lane, session, source);
      const result = await act(this.shell(take, { COW_SESSION: session }), (operation) =>
        setLane(db, lane, { session, operation }),
      );
      await awaitSettled(db, session, this.suite.settle, this.signal);
      await requireProxy(db);
      await requireLaneAt(db, lane, session);
      await setLane(db, lane, { session: this.idle });
      await sealSession(db, session);
      await this.runHook('after', take, this.idle);
      await confirmActivity(db);
      const recording = await loadRecording(db, session);
      await take.examine?.(session);
      return { result, recording };
    } finally {
      await setLane(db, lane, { session: this.idle });
      await this.discard(preparation, ...(take.keep ? [] : [session]));
    }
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
    await (source ? forkSession(this.db, source, { name }) : createSession(this.db, { name }));
    await setLane(this.db, lane, { session: name });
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
