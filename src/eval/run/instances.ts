import { writeSync } from 'node:fs';
import { entryOf } from '../../collections.js';
import { CowproxyError } from '../../errors.js';
import type { Recording } from '../../scoring/index.js';
import { counted } from '../../scoring/wording.js';
import { countWrites, loadRecording } from '../../store/index.js';
import type { Stage, SuiteApp } from '../suite/app.js';
import { type Booted, boot } from './boot.js';
import type { Seat, Seating, SeatingContext, SeatRequest } from './seat.js';

/** An instance that no take has had yet. */
interface Spare {
  readonly start: Recording | undefined;
  readonly booting: Promise<Booted>;
  readonly unwanted: AbortController;
}

/** Starts the suite's app: one instance for each of its lanes at a time, and the next ones meanwhile. */
export class Instances implements Seating {
  /** By the name of the suite's lane. */
  private readonly serving = new Map<string, Booted>();
  /** Oldest first. */
  private readonly spares: Spare[] = [];
  private readonly leaving: Promise<unknown>[] = [];
  /** For an instance that is never restarted: what it wrote at boot and then each starting state. */
  private readonly joinedStarts = new WeakMap<Booted, Map<Recording, Promise<Recording>>>();
  private boots = 0;

  private constructor(
    private readonly context: SeatingContext,
    private readonly app: SuiteApp,
    private readonly stage: Stage,
  ) {}

  /** Rejects unless an instance for every lane comes up behind the proxy. */
  static async start(context: SeatingContext, app: SuiteApp, stage: Stage): Promise<Instances> {
    const instances = new Instances(context, app, stage);
    const { lanes } = context.suite;
    stage.onStep?.(`Starting ${counted(lanes.length, 'instance')} of the app`);
    instances.spares.push(...lanes.map(() => instances.launch(undefined)));
    try {
      await Promise.all(instances.spares.map(({ booting }) => booting));
      return instances;
    } catch (error) {
      await instances.close();
      throw error;
    }
  }

  async seat(request: SeatRequest): Promise<Seat> {
    const booted = await (this.app.restart === 'never' ? this.keep(request) : this.renew(request));
    const { instance, lane } = booted;
    return {
      lane,
      source: await this.sourceFor(booted, request.start),
      env: instance.addresses,
      trustedEnv: instance.env,
      died: instance.died,
      async requireAlive() {
        const dead = await instance.postMortem();
        if (!dead) return;
        writeSync(request.output, `\nThe app ${dead.ending}. ${dead.log}\n`);
        throw new CowproxyError('unavailable', `the app ${dead.ending}`, 'The output ends with its log.');
      },
    };
  }

  async close(): Promise<void> {
    for (const spare of this.spares.splice(0)) this.dismiss(spare);
    for (const booted of this.serving.values()) this.leave(booted.close());
    this.serving.clear();
    await Promise.allSettled(this.leaving);
    await Promise.all(this.leaving);
  }

  private async keep({ lane }: SeatRequest): Promise<Booted> {
    const booted = this.serving.get(lane.name);
    return booted && !(await booted.instance.postMortem()) ? booted : this.replace(lane.name, undefined);
  }

  /** An instance boots in the state that its take starts from, since it may cache what it reads then. */
  private async renew({ lane, start, next = { start } }: SeatRequest): Promise<Booted> {
    const booted = await this.replace(lane.name, start);
    if (next) this.spares.push(this.launch(next.start));
    if (this.spares.length > this.context.suite.lanes.length) this.dismiss(this.spares.shift() as Spare);
    return booted;
  }

  private async replace(lane: string, start: Recording | undefined): Promise<Booted> {
    const earlier = this.serving.get(lane);
    const booted = await this.claim(start);
    this.serving.set(lane, booted);
    if (earlier) await this.context.lateWrites.vacate(earlier.lane).finally(() => this.leave(earlier.close()));
    return booted;
  }

  private async claim(start: Recording | undefined): Promise<Booted> {
    const index = this.spares.findIndex((spare) => spare.start === start);
    const [spare] = index < 0 ? [] : this.spares.splice(index, 1);
    if (spare) {
      const booted = await spare.booting;
      if (!(await booted.instance.postMortem())) return booted;
      this.dismiss(spare);
    }
    return this.launch(start).booting;
  }

  private launch(start: Recording | undefined): Spare {
    const { context, app, stage } = this;
    const unwanted = new AbortController();
    const signal = AbortSignal.any([context.signal, unwanted.signal]);
    const lane = context.sessions.name('app', ++this.boots);
    const booting = context.sessions
      .importStart(start)
      .then((source) => boot({ ...context, signal }, { app, gateway: stage.gateway, lane, source }));
    // The take that claims it hears of a failure.
    booting.catch(() => {});
    return { start, booting, unwanted };
  }

  private dismiss({ booting, unwanted }: Spare): void {
    unwanted.abort();
    this.leave(
      booting.then(
        ({ close }) => close(),
        () => {},
      ),
    );
  }

  /** No take waits for an instance to stop. `close` does, and reports a failure. */
  private leave(stopping: Promise<unknown>): void {
    stopping.catch(() => {});
    this.leaving.push(stopping);
  }

  /** A take sees what its instance wrote at boot, and as with all that a fork inherits, is not scored for it. */
  private async sourceFor(booted: Booted, start: Recording | undefined): Promise<string | undefined> {
    const { db, sessions } = this.context;
    if (!(await countWrites(db, [booted.lane])).get(booted.lane)) return sessions.importStart(start);
    if (!start || this.app.restart === 'always') return booted.lane;
    const joined = this.joinedStarts.get(booted) ?? new Map<Recording, Promise<Recording>>();
    this.joinedStarts.set(booted, joined);
    return sessions.importStart(
      await entryOf(joined, start, async () => join(await loadRecording(db, booted.lane), start)),
    );
  }
}

function join(first: Recording, second: Recording): Recording {
  const later = second.writes.map((write) => ({ ...write, operation: write.operation + first.operations.length }));
  return { ...second, operations: [...first.operations, ...second.operations], writes: [...first.writes, ...later] };
}
