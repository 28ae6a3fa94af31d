import { REFUSAL_MARK } from '../../contract/plan.js';
import { FIRST_WRITE_SQLSTATE } from '../../contract/settings.js';
import { explainGuardError, restoreColumn, restoreError } from '../../rewrite/index.js';
import * as backend from '../../wire/backend.js';
import { Backend, type ResponseFields } from '../../wire/backend.js';
import { type Frame, ProtocolViolation } from '../../wire/frames.js';
import { originalPosition, type Request } from '../backend/request.js';
import type { SessionTarget } from '../options.js';
import type { ConnectionParts } from '../parts.js';
import { ownStatementFailed } from '../transport/fatal.js';
import type { Peer } from '../transport/peer.js';
import { RESULT_TYPE_CHANGED } from './refusals.js';
import type { SecondTry } from './second-try.js';

const NO_ACTIVE_TRANSACTION = '25P01';
const COUNTED_COMMAND = /^(?:INSERT|UPDATE|DELETE|MERGE|SELECT|COPY|FETCH|MOVE)\b/;

/** Matches the server's messages with the requests that they answer, and passes on what the client should see. */
export class Replies {
  /** When the server last finished a step: the next one cannot have begun before. */
  private finishedAt = 0;

  constructor(
    private readonly parts: ConnectionParts,
    private readonly client: Peer,
    private readonly secondTry: SecondTry,
  ) {}

  handle(frame: Frame): void {
    const { pipeline, state } = this.parts;
    switch (frame.type) {
      case Backend.DataRow:
        this.row(frame, this.request());
        return;
      case Backend.ParseComplete:
      case Backend.BindComplete:
      case Backend.CloseComplete:
      case Backend.NoData:
        if (this.request().audience === 'client') this.send(frame);
        pipeline.complete();
        return;
      case Backend.ParameterDescription:
      case Backend.RowDescription:
        this.description(frame, this.request());
        return;
      case Backend.CommandComplete:
      case Backend.EmptyQueryResponse:
      case Backend.PortalSuspended:
        this.stepEnded(frame, this.request());
        return;
      case Backend.ReadyForQuery:
        this.readyForQuery(frame, this.request());
        return;
      case Backend.ErrorResponse:
        this.error(frame, pipeline.head);
        return;
      case Backend.NoticeResponse:
        this.notice(frame, pipeline.head);
        return;
      case Backend.CopyInResponse:
        pipeline.beginCopy();
        break;
      case Backend.ParameterStatus:
        state.reported(backend.readParameterStatus(frame));
    }
    this.send(frame);
  }

  private send(reply: Frame | Buffer): void {
    if (this.secondTry.passes(reply)) this.client.send(reply);
  }

  private request(): Request {
    const { head } = this.parts.pipeline;
    if (!head) throw new ProtocolViolation('the server answered a message that was not sent');
    return head;
  }

  private row(frame: Frame, request: Request): void {
    request.rows++;
    if (request.audience === 'proxy') request.listener?.told(frame);
    else this.send(frame);
  }

  private description(frame: Frame, request: Request): void {
    const { context, pipeline } = this.parts;
    const ofRows = frame.type === Backend.RowDescription;
    request.listener?.told(frame);
    if (ofRows && request.step?.plan) {
      backend.replaceOrigins(frame, (table, attnum) => restoreColumn(table, attnum, context.options.watcher.catalog));
    }
    if (request.audience !== 'proxy' && request.index >= 0) this.send(frame);
    if (ofRows && request.kind === 'describe') pipeline.complete();
  }

  private stepEnded(frame: Frame, request: Request): void {
    const { pipeline, recorder } = this.parts;
    const { step, audience } = request;
    if (frame.type === Backend.CommandComplete) pipeline.commandCompleted();

    let reply: Frame | Buffer = frame;
    if (step?.plan && frame.type === Backend.CommandComplete) {
      const tag = backend.readCommandComplete(frame);
      const { words, count } = splitTag(tag);
      const command = step.command ?? words;
      const rows = step.command && !COUNTED_COMMAND.test(command) ? undefined : count;
      if (step.command) reply = backend.commandComplete(rows === undefined ? command : `${command} ${rows}`);
      recorder.ran(step, { command: command === 'INSERT 0' ? 'INSERT' : command, rows }, this.elapsed(request));
    } else if (step && frame.type === Backend.PortalSuspended) {
      recorder.ran(step, { command: 'SELECT', rows: request.rows }, this.elapsed(request));
    }
    if (step?.effects.transaction === 'end') recorder.boundary();
    if ((audience === 'client' || audience === 'script') && request.index >= 0) this.send(reply);

    if (request.kind === 'query') request.index++;
    else pipeline.complete();
  }

  private readyForQuery(frame: Frame, request: Request): void {
    const { pipeline, state, recorder } = this.parts;
    const status = backend.readReadyForQuery(frame);
    pipeline.endBatch(status);
    if (status === 'idle') {
      state.transactionEnded();
      recorder.boundary();
    }
    if (request.audience === 'client') this.send(frame);
  }

  private error(frame: Frame, request: Request | undefined): void {
    const { pipeline, state, recorder, planner } = this.parts;
    const sent = explainGuardError(backend.readFields(frame, state.encoding));
    // The server closes the connection next.
    if (!request || sent.V === 'FATAL' || sent.V === 'PANIC') {
      this.send(frame);
      return;
    }
    if (request.audience === 'proxy') throw ownStatementFailed(sent);
    if (this.secondTry.absorbs(sent)) {
      pipeline.fail();
      if (pipeline.head) pipeline.head.audience = 'proxy';
      return;
    }

    const { step } = request;
    if (step ? step.plan : !planner.inProduction) {
      const fields = this.restore(sent, request);
      this.send(backend.withFields(frame.type, fields, state.encoding));
      const error = { code: fields.C ?? '', message: fields.M ?? '' };
      if (step) recorder.ran(step, { error }, this.elapsed(request));
    } else {
      this.send(backend.withFields(frame.type, this.reposition(sent, request), state.encoding));
    }
    pipeline.fail();
  }

  private notice(frame: Frame, request: Request | undefined): void {
    const { state } = this.parts;
    if (request?.audience === 'proxy') return;
    const fields = backend.readFields(frame, state.encoding);
    const target = this.targetOf(request);
    if (target && fields.C === FIRST_WRITE_SQLSTATE) {
      // The database announces a transaction's first write, of which no client hears.
      this.secondTry.wrote();
      this.parts.recorder.wrote(target, fields.M ?? '');
      return;
    }
    // SET LOCAL warns outside a transaction block, which the client's Query would have been.
    if (request?.audience === 'script' && fields.C === NO_ACTIVE_TRANSACTION && !request.step?.effects.transaction)
      return;
    this.send(
      target && request ? backend.withFields(frame.type, this.restore(fields, request), state.encoding) : frame,
    );
  }

  /** A deferred trigger writes during the Sync, which has no step. */
  private targetOf(request: Request | undefined): SessionTarget | undefined {
    return (request?.step?.binding ?? this.parts.binder.binding).target;
  }

  /** Makes an error or a notice read as it would have without the overlay. */
  private restore(fields: ResponseFields, request: Request): Partial<ResponseFields> {
    const { step } = request;
    const refusal = step?.plan?.refusal;
    if (!step || !refusal || !fields.M?.includes(REFUSAL_MARK)) {
      const restored = restoreError(fields, this.parts.context.options.watcher.catalog, step?.command);
      return this.reposition(restored, request);
    }
    const { code, message, detail, hint, position } = refusal;
    const P = position === undefined ? undefined : String(step.sql.offset + position);
    // Drivers know this error by the routine that raises it, and then prepare the statement anew.
    const R = refusal === RESULT_TYPE_CHANGED ? 'RevalidateCachedQuery' : undefined;
    return { S: fields.S, V: fields.V, C: code, M: message, D: detail, H: hint, P, R };
  }

  private reposition(fields: Partial<ResponseFields>, request: Request): Partial<ResponseFields> {
    const { step } = request;
    if (fields.P === undefined || !step) return fields;
    const position = Number(fields.P);
    const original = request.originalPosition ? request.originalPosition(position) : originalPosition(step, position);
    return { ...fields, P: original?.toString() };
  }

  private elapsed(request: Request): number {
    const startedAt = Math.max(request.sentAt, this.finishedAt);
    this.finishedAt = performance.now();
    return this.finishedAt - startedAt;
  }
}

/** `INSERT 0 1` has the words `INSERT 0` and the count 1. */
function splitTag(tag: string): { words: string; count: number | undefined } {
  const space = tag.lastIndexOf(' ');
  const count = space < 0 ? Number.NaN : Number(tag.slice(space + 1));
  return Number.isNaN(count) ? { words: tag, count: undefined } : { words: tag.slice(0, space), count };
}
