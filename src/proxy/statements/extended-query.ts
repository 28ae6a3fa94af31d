import type { Raw } from '../../wire/body.js';
import type { Frame } from '../../wire/frames.js';
import { closeStatement, parseMessage, readBind, readExecute, readParse, readTarget } from '../../wire/frontend.js';
import { Description } from '../backend/description.js';
import { OWN_NAME } from '../backend/pipeline.js';
import { Request, type Step, sqlOf } from '../backend/request.js';
import type { Task } from '../backend/task.js';
import type { ConnectionParts } from '../parts.js';
import type { Ready } from './prepared.js';
import { PORTAL_LEFT_BEHIND } from './refusals.js';
import { NO_SQL } from './source.js';

interface Portal extends Ready {
  /** The session that it was bound in. */
  readonly token: string;
}

/** Parse, Bind, Describe, Execute and Close. */
export class ExtendedQuery {
  private readonly portals = new Map<Raw, Portal>();

  constructor(private readonly parts: ConnectionParts) {}

  *parse(frame: Frame): Task {
    const { context, state, binder, planner, prepared, pipeline } = this.parts;
    const { name, text, types } = readParse(frame);
    // What came before may have changed the client encoding.
    if (state.inDoubt) yield* binder.learn();
    const source = context.sources.get(text, state.encoding);
    if (!binder.isSettled(source.trace)) yield* binder.settle(source.trace);
    const step = yield* planner.whole(source);
    const held = step ? sqlOf(step) : source.text;
    const message = held === source.text ? frame : parseMessage(name, state.encoding.encode(held), types);
    const change = prepared.set(name, { source, description: new Description(types), meaning: planner.meaning, held });
    pipeline.send(message, new Request('parse', 'client', step && [step], change));
  }

  *bind(frame: Frame): Task {
    const { pipeline, binder, planner, prepared, recorder, state } = this.parts;
    const { portal, statement: name } = readBind(frame);
    let ready = prepared.unchanged(name);
    if (!ready || !binder.isSettled(ready.statement?.source.trace)) ready = yield* this.ready(name);
    const { statement } = ready;
    const step = ready.step && planner.alone(ready.step);
    if (step?.plan?.refusal) this.fail(step);
    if (step) step.parameters = recorder.parametersOf(frame, state.encoding);
    this.portals.set(portal, { statement, step, token: binder.binding.token });
    pipeline.send(frame, new Request('bind', 'client', step && [step]));
  }

  *describe(frame: Frame): Task {
    const { kind, name } = readTarget(frame);
    const ready = kind === 'statement' ? yield* this.ready(name) : this.portals.get(name);
    if (ready?.step?.plan?.refusal) this.fail(ready.step);
    const request = new Request('describe', 'client', ready?.step && [ready.step]);
    request.listener = ready?.statement?.description;
    this.parts.pipeline.send(frame, request);
  }

  /** A portal that was never bound is a cursor, which DECLARE has planned. */
  *execute(frame: Frame): Task {
    const { pipeline, binder, planner, prepared } = this.parts;
    const portal = this.portals.get(readExecute(frame));
    const step = portal?.step;
    const source = portal?.statement?.source;
    if (!binder.isSettled(source?.trace)) yield* binder.settle(source?.trace);
    if (portal && portal.token !== binder.binding.token && !step?.effects.transaction) {
      this.fail(planner.refused(NO_SQL, PORTAL_LEFT_BEHIND));
    }
    if (step) binder.expect(step);
    pipeline.send(frame, new Request('execute', 'client', step && [step], step && prepared.changeBy(step)));
    // Whether a Sync that follows will be answered is known only once the server has begun the COPY, or has not.
    if (source?.mayCopy) yield* pipeline.drain();
  }

  close(frame: Frame): void {
    const { kind, name } = readTarget(frame);
    if (kind === 'portal') this.portals.delete(name);
    const change = kind === 'statement' ? this.parts.prepared.set(name, undefined) : undefined;
    this.parts.pipeline.send(frame, new Request('close', 'client', undefined, change));
  }

  /** Portals end with their transaction. */
  transactionEnded(): void {
    if (this.portals.size > 0) this.portals.clear();
  }

  private *ready(name: Raw): Task<Ready> {
    const { binder, prepared, planner, pipeline } = this.parts;
    const statement = yield* prepared.find(name);
    if (!binder.isSettled(statement?.source.trace)) yield* binder.settle(statement?.source.trace);
    // If the server has one by this name, a function prepared it, and it must not run as it was written.
    if (!statement && !planner.inProduction) pipeline.send(closeStatement(name), new Request('close', 'quiet'));
    let step = statement && (yield* prepared.refresh(name, statement));
    if (step?.effects.executes !== undefined) step = yield* prepared.follow(step);
    return { statement, step };
  }

  /** Makes the server fail, so that it skips the client's message. */
  private fail(step: Step): void {
    const { pipeline, state } = this.parts;
    pipeline.send(parseMessage(OWN_NAME, state.encoding.encode(sqlOf(step))), new Request('parse', 'quiet', [step]));
  }
}
