import assert from 'node:assert';
import { serialize } from 'pg-protocol';
import { Backend, type TransactionStatus } from '../../wire/backend.js';
import type { Raw } from '../../wire/body.js';
import type { Frame } from '../../wire/frames.js';
import { closeStatement, parseMessage } from '../../wire/frontend.js';
import type { Peer } from '../transport/peer.js';
import { type Audience, type Listener, type PendingChange, Request, type RequestKind } from './request.js';
import type { Task } from './task.js';

/** The name of the proxy's own statement and portal, so that the client's unnamed ones survive. */
export const OWN_NAME = 'cow$proxy';

const OWN_BIND = serialize.bind({ portal: OWN_NAME, statement: OWN_NAME });
const OWN_EXECUTE = serialize.execute({ portal: OWN_NAME });
const OWN_CLOSES = [serialize.close({ type: 'P', name: OWN_NAME }), closeStatement(OWN_NAME)];

/**
 * How the server takes the next message.
 * - `skipping`: an extended-protocol message failed, and everything up to the next Sync is ignored.
 * - `copying`: it reads COPY data, and ignores Sync and Flush.
 */
type Mode = 'normal' | 'skipping' | 'copying';

/**
 * What was sent last.
 * - `synced`: a Sync or a Query, and no Bind since.
 * - `started`: a Bind, so a transaction is under way, if only an implicit one.
 * - `ended`: the Execute of a COMMIT or ROLLBACK, which may have chained a new transaction.
 */
type Position = 'synced' | 'started' | 'ended';

/** The messages that the server has been sent and has not yet answered, in order. */
export class Pipeline {
  private first: Request | undefined;
  private mode: Mode = 'normal';
  /** As of the last reply. */
  private status: TransactionStatus = 'idle';
  private batches = 0;
  private position: Position = 'synced';
  private tail: Request | undefined;
  private unansweredBatches = 0;
  private unansweredExecutes = 0;
  private onDrained: (() => void) | undefined;

  constructor(private readonly server: Peer) {}

  /** The request that the server is answering. */
  get head(): Request | undefined {
    return this.first;
  }

  /** How many Syncs and Queries have been sent. */
  get batch(): number {
    return this.batches;
  }

  get inTransactionBlock(): boolean {
    return this.status === 'open';
  }

  get copying(): boolean {
    return this.mode === 'copying';
  }

  get skipping(): boolean {
    return this.mode === 'skipping';
  }

  /** A ReadyForQuery is still to come, so `status` may be out of date. */
  get syncing(): boolean {
    return this.unansweredBatches > 0;
  }

  /** Extended-protocol messages are unanswered and no Sync follows them. */
  get unsynced(): boolean {
    return this.tail !== undefined && !this.tail.endsBatch;
  }

  /** The same, and they were sent on the client's behalf, so it knows nothing of them. */
  get speaksForClient(): boolean {
    return this.tail?.audience === 'quiet' || this.tail?.audience === 'script';
  }

  /** The next statement is certain to begin a transaction. */
  get idle(): boolean {
    return this.position === 'synced' && !this.syncing && this.status === 'idle';
  }

  get mayBeIdle(): boolean {
    return this.position === 'ended' || (this.position === 'synced' && (this.syncing || this.status === 'idle'));
  }

  /** The next statement is certain not to run, unless it rolls back. */
  get aborted(): boolean {
    return this.skipping || (this.status === 'failed' && !this.syncing && this.unansweredExecutes === 0);
  }

  /** A statement has been sent that the next one may have to wait for. */
  get running(): boolean {
    for (let request = this.head; request; request = request.next) if (request.mayWait) return true;
    return false;
  }

  /** Whether the server's message can be passed on before all of it has arrived. */
  streams(type: number): boolean {
    return type === Backend.CopyData || (type === Backend.DataRow && this.head?.audience !== 'proxy');
  }

  send(message: Frame | Buffer, request: Request): void {
    if (this.skipping && request.kind !== 'sync') {
      request.change?.undo();
      return;
    }
    this.server.send(message);
    if (this.tail) this.tail.next = request;
    else this.first = request;
    this.tail = request;
    if (request.endsBatch) {
      this.mode = 'normal';
      this.position = 'synced';
      this.batches++;
      this.unansweredBatches++;
    } else if (request.kind === 'execute') {
      this.position = request.step?.effects.transaction === 'end' ? 'ended' : 'started';
      this.unansweredExecutes++;
    } else if (request.kind === 'bind') {
      this.position = 'started';
    }
  }

  /** Runs a statement that the client did not send. It leaves the position alone: the caller says where it stands. */
  runOwn(sql: Raw, audience: Audience, extras: { listener?: Listener; change?: PendingChange } = {}): void {
    const { position } = this;
    const send = (message: Buffer, kind: RequestKind) => this.send(message, new Request(kind, audience));
    const closeAll = () => {
      for (const close of OWN_CLOSES) send(close, 'close');
    };
    // An earlier one that failed has left them behind.
    closeAll();
    send(parseMessage(OWN_NAME, sql), 'parse');
    send(OWN_BIND, 'bind');
    this.send(OWN_EXECUTE, Object.assign(new Request('execute', audience), extras));
    closeAll();
    this.position = position;
  }

  /** Ends the proxy's own implicit transaction, unless it is the client's as well. */
  syncOwn(): void {
    if (this.position !== 'started' && !this.skipping) this.send(serialize.sync(), new Request('sync', 'proxy'));
  }

  /** The server asked for COPY data. */
  beginCopy(): void {
    assert(this.head && this.mode === 'normal', 'COPY begins while a request is being answered');
    this.mode = 'copying';
  }

  /** The client has sent the last of it. */
  endCopy(): void {
    assert(this.copying, 'COPY ends after it began');
    this.mode = 'normal';
    this.requestReplies();
  }

  /** A command completed. In a failed transaction only a rollback does. */
  commandCompleted(): void {
    if (this.status === 'failed') this.status = 'open';
  }

  /** The head was answered with ReadyForQuery. */
  endBatch(status: TransactionStatus): void {
    assert(this.head?.endsBatch, 'ReadyForQuery answers a Sync or a Query');
    this.status = status;
    this.complete();
  }

  /** The head has had its last reply. */
  complete(): void {
    assert(this.head, 'a reply answers a request');
    this.shift()?.change?.confirm();
    this.notifyIfDrained();
  }

  /** The head was answered with an error. */
  fail(): void {
    assert(this.head, 'an error answers a request');
    if (this.mode === 'copying') this.mode = 'normal';
    const undone: PendingChange[] = [];
    if (this.head?.endsBatch) {
      // Its ReadyForQuery is still to come.
      this.head.change?.undo();
      this.head.change = undefined;
      return;
    }
    while (this.head && this.head.kind !== 'sync') {
      const change = this.shift()?.change;
      if (change) undone.push(change);
    }
    for (const change of undone.reverse()) change.undo();
    if (!this.head) this.mode = 'skipping';
    this.notifyIfDrained();
  }

  /** The server holds its replies back until it reads a Sync or a Flush. */
  requestReplies(): void {
    if (this.unsynced) this.server.send(serialize.flush());
  }

  /** Waits until everything is answered. */
  *drain(): Task {
    if (!this.head) return;
    assert(!this.onDrained, 'one task at a time waits for the server');
    this.requestReplies();
    yield new Promise<void>((resolve) => {
      this.onDrained = resolve;
    });
  }

  /** Waits until `idle` and `aborted` are exact. */
  *quiesce(): Task {
    yield* this.drain();
    if (this.position !== 'ended') return;
    this.syncOwn();
    yield* this.drain();
  }

  private shift(): Request | undefined {
    const request = this.head;
    this.first = request?.next;
    if (!this.head) this.tail = undefined;
    if (request?.endsBatch) this.unansweredBatches--;
    if (request?.kind === 'execute') this.unansweredExecutes--;
    return request;
  }

  private notifyIfDrained(): void {
    if (this.head || !this.onDrained) return;
    this.onDrained();
    this.onDrained = undefined;
  }
}
