import { setImmediate } from 'node:timers/promises';
import { serialize } from 'pg-protocol';
import { mayBind } from '../../rewrite/index.js';
import type { Frame } from '../../wire/frames.js';
import { parseMessage, query, readQuery } from '../../wire/frontend.js';
import { originalPosition, Request, type Step, sqlOf } from '../backend/request.js';
import type { Task } from '../backend/task.js';
import type { ConnectionParts } from '../parts.js';
import * as refusals from './refusals.js';
import { type ClientText, NO_SQL } from './source.js';

/** The line break ends a trailing comment. */
const SEPARATOR = '\n;';

const DEFINITIONS = ['create', 'alter', 'drop'];

/** It does nothing, but a Query needs two statements to run as an implicit transaction block. */
const PREAMBLE = `SET LOCAL cow.script TO DEFAULT${SEPARATOR}`;

/**
 * Query and FunctionCall. A Query's statements are planned one by one and sent as one Query. But if one of them changes
 * what the next means, it and those before it go through the extended protocol, where the implicit transaction lasts
 * while the proxy asks the backend what has changed.
 */
export class SimpleQuery {
  constructor(private readonly parts: ConnectionParts) {}

  *query(frame: Frame): Task {
    const { context, pipeline, state, binder, planner, prepared } = this.parts;
    if (pipeline.unsynced || state.inDoubt) yield* this.catchUp();
    if (pipeline.skipping) return;
    const source = context.sources.get(readQuery(frame), state.encoding);
    if (!binder.isSettled(source.trace)) yield* binder.settle(source.trace);
    prepared.forgetUnnamed();
    if (planner.passes(source)) pipeline.send(frame, new Request('query'));
    else yield* this.run(source, frame);
    // The server ignores a Sync during COPY, so nothing may be sent after this until it is over.
    if (source.mayCopy) yield* pipeline.drain();
  }

  *functionCall(frame: Frame): Task {
    const { pipeline, binder, planner } = this.parts;
    yield* binder.settle(undefined);
    if (planner.inProduction) return pipeline.send(frame, new Request('query'));
    const step = planner.refused(NO_SQL, refusals.FUNCTION_CALL);
    pipeline.send(query(sqlOf(step)), new Request('query', 'client', [step]));
  }

  /** The client's earlier messages may fail, and the server then skips this one, or may change the encoding. */
  private *catchUp(): Task {
    const { pipeline, state, binder } = this.parts;
    yield* pipeline.drain();
    if (state.inDoubt) yield* binder.learn();
  }

  private *run(source: ClientText, frame: Frame): Task {
    const { pipeline, binder, planner, prepared, state } = this.parts;
    const statements = yield* source.statements(this.parts.context.threads);
    let steps: Step[] = [];
    for (const [index, sql] of statements.entries()) {
      // Other connections get their turn during a long script.
      if (index % 20 === 19) yield setImmediate();
      let step = yield* planner.step(sql, statements.length === 1);
      if (step.effects.executes !== undefined) step = yield* prepared.follow(step);
      steps.push(statements.length === 1 ? planner.alone(step) : step);
      if (sql === statements.at(-1) || !this.isBarrier(step)) continue;
      for (const earlier of steps) {
        this.sendExtended(earlier);
        if (source.mayCopy) yield* pipeline.drain();
      }
      steps = [];
      yield* binder.settle(source.trace);
      if (pipeline.skipping) break;
    }

    const last = steps.at(-1);
    const change = last && prepared.changeBy(last);
    if (pipeline.speaksForClient) {
      // Should one of the messages that went ahead fail, the server would skip the Query and never answer it.
      yield* pipeline.drain();
      // PostgreSQL 18 does not commit a Query of one statement that follows an Execute with no Sync between them.
      pipeline.syncOwn();
    }
    if (pipeline.skipping) {
      change?.undo();
      return pipeline.send(serialize.sync(), new Request('sync'));
    }

    for (const step of steps) binder.expect(step);
    const request = new Request('query', 'client', steps, change);
    const entire = steps.length === statements.length;
    if (entire && steps.every((step) => sqlOf(step) === step.sql.text)) {
      request.originalPosition = (position) => position;
      return pipeline.send(frame, request);
    }
    const preamble = !entire && steps.length === 1 ? PREAMBLE : '';
    if (preamble) request.index = -1;
    request.originalPosition = (position) => locate(steps, position - preamble.length);
    pipeline.send(query(state.encoding.encode(preamble + steps.map(sqlOf).join(SEPARATOR))), request);
  }

  /** Whether the statements after this one can be planned only once it has run. */
  private isBarrier({ effects, sql }: Step): boolean {
    if ((effects.prepares ?? effects.deallocates) !== undefined) return true;
    const { planner, state, pipeline } = this.parts;
    // In production only a new binding matters, and a migration is best left as the one Query that it is.
    if (planner.inProduction && !state.provisional && !pipeline.aborted) {
      return effects.changesEnvironment && mayBind(sql.text) && !DEFINITIONS.includes(sql.keyword);
    }
    return effects.changesEnvironment || effects.transaction === 'end' || effects.transaction === 'rewind';
  }

  private sendExtended(step: Step): void {
    const { pipeline, binder, prepared, state } = this.parts;
    const change = prepared.changeBy(step);
    binder.expect(step);
    pipeline.send(parseMessage('', state.encoding.encode(sqlOf(step))), new Request('parse', 'quiet', [step]));
    pipeline.send(serialize.bind(), new Request('bind', 'quiet', [step]));
    pipeline.send(serialize.describe({ type: 'P' }), new Request('describe', 'quiet', [step]));
    pipeline.send(serialize.execute(), new Request('execute', 'script', [step], change));
  }
}

/** Maps a position in the steps' joined text to the client's Query. */
function locate(steps: readonly Step[], position: number): number | undefined {
  let rest = position;
  for (const step of steps) {
    const length = [...sqlOf(step)].length + SEPARATOR.length;
    if (rest <= length) return originalPosition(step, rest);
    rest -= length;
  }
  return undefined;
}
