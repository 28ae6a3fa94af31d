import { restoreNotification } from '../rewrite/index.js';
import { Backend, notificationResponse, readNotification } from '../wire/backend.js';
import { type Frame, ProtocolViolation } from '../wire/frames.js';
import { Frontend } from '../wire/frontend.js';
import { Request } from './backend/request.js';
import { type Task, TaskRunner } from './backend/task.js';
import type { ConnectionParts } from './parts.js';
import { ExtendedQuery } from './statements/extended-query.js';
import { Replies } from './statements/replies.js';
import { SecondTry } from './statements/second-try.js';
import { SimpleQuery } from './statements/simple-query.js';
import { Fatal } from './transport/fatal.js';
import type { Peer } from './transport/peer.js';

/** Moves an authenticated connection's messages. While one message waits for something, those behind it wait too. */
export class Relay {
  private readonly simple: SimpleQuery;
  private readonly extended: ExtendedQuery;
  private readonly replies: Replies;
  private readonly secondTry = new SecondTry();
  /** The client's messages that are being sent again. */
  private readonly again: Frame[] = [];
  private readonly clientTasks: TaskRunner;
  private readonly serverTasks: TaskRunner;

  constructor(
    private readonly parts: ConnectionParts,
    private readonly client: Peer,
    private readonly server: Peer,
    resumed: (proceed: () => void) => void,
  ) {
    this.simple = new SimpleQuery(parts);
    this.extended = new ExtendedQuery(parts);
    this.replies = new Replies(parts, client, this.secondTry);
    this.clientTasks = new TaskRunner(resumed);
    this.serverTasks = new TaskRunner(resumed);
  }

  /** The client's next message would have to wait. */
  get holdingClient(): boolean {
    return this.clientTasks.busy && !this.parts.pipeline.copying;
  }

  get holdingServer(): boolean {
    return this.serverTasks.busy;
  }

  /** Between transactions, with nothing under way. */
  get resting(): boolean {
    const { pipeline } = this.parts;
    return pipeline.idle && !pipeline.head && !this.clientTasks.busy && this.client.frames.buffered === 0;
  }

  /** Binds the connection, and only then lets the client see the server's first ReadyForQuery. */
  open(readyForQuery: Frame, opened: () => void): void {
    this.clientTasks.start(this.greet(readyForQuery, opened));
  }

  pumpServer(): void {
    const { pipeline, state, binder } = this.parts;
    let ready = false;
    while (!this.serverTasks.busy) {
      const frame = this.server.frames.next();
      if (!frame) break;
      ready = frame.type === Backend.ReadyForQuery;
      if (frame.type === Backend.NotificationResponse) this.serverTasks.start(this.notify(frame));
      else this.replies.handle(frame);
    }
    if (!ready || pipeline.head) return;
    const due = this.secondTry.takeDue();
    if (due) this.again.push(...due);
    if (this.clientTasks.busy) return;
    this.parts.planner.direct.end();
    if (pipeline.idle) this.extended.transactionEnded();
    // Ask now, while the client reads its answer, so that its next statement need not wait.
    if (due) this.clientTasks.start(this.parts.planner.awaitRebuild());
    else if (state.inDoubt) this.clientTasks.start(binder.learn());
  }

  pumpClient(): void {
    while (!this.holdingClient) {
      const frame = this.again.shift() ?? (this.secondTry.isDue ? undefined : this.client.frames.next());
      if (!frame) return;
      if (this.parts.pipeline.copying) this.copy(frame);
      else this.dispatch(frame);
    }
  }

  private dispatch(frame: Frame): void {
    const { pipeline, planner } = this.parts;
    this.secondTry.sent(frame, pipeline.idle && !pipeline.head && !planner.inProduction);
    if (frame.type === Frontend.Sync) {
      pipeline.send(frame, new Request('sync'));
      return;
    }
    if (frame.type === Frontend.Terminate) {
      this.server.send(frame);
      return;
    }
    if (pipeline.skipping) return;
    switch (frame.type) {
      case Frontend.Query:
        this.clientTasks.start(this.simple.query(frame));
        return;
      case Frontend.FunctionCall:
        this.clientTasks.start(this.simple.functionCall(frame));
        return;
      case Frontend.Parse:
        this.clientTasks.start(this.extended.parse(frame));
        return;
      case Frontend.Bind:
        this.clientTasks.start(this.extended.bind(frame));
        return;
      case Frontend.Describe:
        this.clientTasks.start(this.extended.describe(frame));
        return;
      case Frontend.Execute:
        this.clientTasks.start(this.extended.execute(frame));
        return;
      case Frontend.Close:
        this.extended.close(frame);
        return;
      case Frontend.Flush:
        this.server.send(frame);
        return;
      case Frontend.CopyData:
      case Frontend.CopyDone:
      case Frontend.CopyFail:
        // The rest of a COPY that has failed.
        return;
      default:
        throw new ProtocolViolation(`invalid frontend message type ${frame.type}`);
    }
  }

  private copy(frame: Frame): void {
    const { pipeline } = this.parts;
    switch (frame.type) {
      case Frontend.CopyData:
      case Frontend.Terminate:
        this.server.send(frame);
        return;
      case Frontend.CopyDone:
      case Frontend.CopyFail:
        this.server.send(frame);
        pipeline.endCopy();
        return;
      case Frontend.Sync:
      case Frontend.Flush:
        // The server ignores these during COPY, but answers them if the COPY has just failed. So it never gets them.
        return;
      default:
        throw new ProtocolViolation(`unexpected message type ${frame.type} during COPY from stdin`);
    }
  }

  private *greet(readyForQuery: Frame, opened: () => void): Task {
    const { state, binder } = this.parts;
    state.define();
    yield* binder.learn();
    yield* binder.choose();
    const { place } = binder.binding;
    if (binder.pin && place.kind === 'barred') throw Fatal.from(place.refusal);
    this.client.send(readyForQuery);
    opened();
  }

  /** A listener may never send another statement, so its lane is looked up for each notification. */
  private *notify(frame: Frame): Task {
    const { state, binder } = this.parts;
    const { sender, ...sent } = readNotification(frame, state.encoding);
    const restored = restoreNotification(sent, yield* binder.listeningToken());
    if (restored) this.client.send(notificationResponse(sender, restored, state.encoding));
  }
}
