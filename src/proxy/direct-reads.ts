// Sends a query to production as the client wrote it, behind a check that fails if the session has written to any of
// its tables. The server then skips the query, and the proxy runs it through the overlay instead.
//
// The check sees all that was committed before the client asked, so no row can be stale. What the proxy remembers of
// written tables only saves it the failed attempts. A failure would abort a transaction, so this is done outside one.

import { serialize } from 'pg-protocol';
import type { Plan } from '../rewrite/plan.js';
import { HAS_WRITES_SQLSTATE } from '../settings.js';
import type { Fields } from '../wire/backend.js';
import type { Frame, FrameReader } from '../wire/frames.js';
import { Frontend, parse, query, readBind, readExecute, readParse, readTarget } from '../wire/frontend.js';
import { Description } from './description.js';
import type { Parts } from './parts.js';
import { Request, type RequestKind, type Step } from './request.js';
import type { Task } from './task.js';
import type { WrittenTables } from './written-tables.js';

const { Bind, Describe, Execute, Sync } = Frontend;
const KINDS: Record<number, RequestKind> = {
  [Bind]: 'bind',
  [Describe]: 'describe',
  [Execute]: 'execute',
  [Sync]: 'sync',
};
const RUN_UNNAMED = { bind: serialize.bind(), execute: serialize.execute() };

/** Each method returns whether the client has had its answer. */
export class DirectReads {
  constructor(private readonly parts: Parts) {}

  *query(planned: Step): Task<boolean> {
    const { pipeline, state } = this.parts;
    const attempt = this.attempt(planned);
    if (!attempt) return false;
    const preamble = `${attempt.check};`;
    const request = attempt.checking(new Request('query', 'client', [attempt.step]));
    request.originalPosition = (position) => position - [...preamble].length;
    pipeline.send(query(state.encoding.encode(preamble + planned.sql.text)), request);
    yield* pipeline.drain();
    return !attempt.failed;
  }

  /** For the unnamed statement. A named one is planned too seldom to gain. */
  *parse(planned: Step, frame: Frame, unread: FrameReader): Task<boolean> {
    const { pipeline, state, planner, prepared, recorder } = this.parts;
    const attempt = this.attempt(planned);
    const following = attempt && runOnce(unread.peekMessages(4));
    if (!attempt || !following) return false;
    const { step } = attempt;
    const { source } = step.sql;
    pipeline.send(parse('', state.encoding.encode(attempt.check)), attempt.checking(new Request('parse', 'quiet')));
    pipeline.send(RUN_UNNAMED.bind, attempt.checking(new Request('bind', 'quiet')));
    pipeline.send(RUN_UNNAMED.execute, attempt.checking(new Request('execute', 'quiet')));

    const description = new Description(readParse(frame).types);
    const change = prepared.set('', { source, description, meaning: planner.meaning, held: source.text });
    pipeline.send(frame, new Request('parse', 'client', [step], change));
    for (const message of following) {
      const kind = KINDS[message.type] as RequestKind;
      const request = new Request(kind, 'client', kind === 'sync' ? [] : [step]);
      if (kind === 'bind') step.parameters = recorder.parametersOf(message, state.encoding);
      if (kind === 'describe') request.listener = description;
      pipeline.send(message, request);
    }
    yield* pipeline.drain();
    if (!attempt.failed) for (const _ of following) unread.next();
    return !attempt.failed;
  }

  private attempt(step: Step): Attempt | undefined {
    const { context, pipeline } = this.parts;
    const { plan, binding } = step;
    if (!plan?.direct || context.options.directReads === false || pipeline.head || !pipeline.idle) return undefined;
    if (context.written.hasAny(binding.token, plan.direct.tables)) return undefined;
    return new Attempt(step, plan, plan.direct.check, context.written);
  }
}

/** The messages that follow a Parse, if they run it once and end its transaction. */
function runOnce(messages: readonly Frame[]): readonly Frame[] | undefined {
  const batch = messages.slice(0, messages.findIndex(({ type }) => type === Sync) + 1);
  const [bind, execute, describe] = [batch[0], batch.at(-2), batch.length === 4 ? batch[1] : undefined];
  if (bind?.type !== Bind || execute?.type !== Execute || (describe && describe.type !== Describe)) return undefined;
  const { statement, portal } = readBind(bind);
  const target = describe && readTarget(describe);
  const describesIt = !target || (target.kind === 'portal' && target.name === portal);
  return !statement && readExecute(execute) === portal && describesIt ? batch : undefined;
}

class Attempt {
  readonly step: Step;
  failed = false;

  constructor(
    planned: Step,
    plan: Plan,
    readonly check: string,
    private readonly written: WrittenTables,
  ) {
    this.step = { ...planned, plan: { ...plan, sql: planned.sql.text, originalPosition: (position) => position } };
  }

  /** Makes a request's first replies those of the check. */
  checking(request: Request): Request {
    request.index = -1;
    request.onCheckFailed = ({ C: code, D: table }: Fields) => {
      this.failed = true;
      if (code === HAS_WRITES_SQLSTATE) this.written.add(this.step.binding.token, [Number(table)]);
    };
    return request;
  }
}
