import assert from 'node:assert';
import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import { Backend, readParameterStatus } from '../wire/backend.js';
import { UTF8 } from '../wire/encoding.js';
import { FrameReader } from '../wire/frames.js';
import { cancelRequestFor } from '../wire/startup.js';
import type { ProxyContext } from './context.js';
import type { BusyConnection } from './options.js';
import { assembleParts, type ConnectionParts } from './parts.js';
import { Relay } from './relay.js';
import { GAVE_WAY } from './statements/refusals.js';
import { NO_SQL } from './statements/source.js';
import { admit } from './transport/admission.js';
import { AuthenticationRelay } from './transport/authentication.js';
import { asFatal, Fatal, INTERNAL_ERROR, SHUTTING_DOWN } from './transport/fatal.js';
import { Negotiation } from './transport/negotiation.js';
import { HIGH_WATER_BYTES, Peer } from './transport/peer.js';
import { PeerClosed } from './transport/sockets.js';

/**
 * In the order in which a connection passes through them.
 * - `negotiating`: reading start-up packets, and the TLS handshake.
 * - `connecting`: dialling the server.
 * - `authenticating`: relaying the exchange between the two.
 * - `binding`: finding the session, before the client is told that the server is ready.
 * - `relaying`: the client's statements.
 * - `draining`: the same, until the transaction ends, because the proxy is shutting down.
 * - `closing`: the last bytes are on their way out.
 */
type State =
  'negotiating' | 'connecting' | 'authenticating' | 'binding' | 'relaying' | 'draining' | 'closing' | 'closed';

/** The states from which each can be entered. A connection can end at any time. */
const ENTERED_FROM: Partial<Record<State, State>> = {
  connecting: 'negotiating',
  authenticating: 'connecting',
  binding: 'authenticating',
  relaying: 'binding',
  draining: 'relaying',
};

/** PostgreSQL's limit on a message from a client that is not authenticated yet. */
const AUTHENTICATION_BYTES = 65_535;

/** How long one side has to finish once the other has gone: a COMMIT may be on its way, or an error. */
const LINGER_MILLISECONDS = 2000;

/** What exists once the server has been reached. */
interface Link {
  readonly client: Peer;
  readonly server: Peer;
  readonly parts: ConnectionParts;
  readonly authentication: AuthenticationRelay;
  readonly relay: Relay;
}

export interface Owner {
  /** The lane to which the port that the client came to pins it. */
  readonly lane?: string;
  /** Whether there is room for this connection, now that it has turned out not to be a cancel request. */
  claimSlot(connection: Connection): boolean;
  releaseSlot(connection: Connection): void;
  closed(connection: Connection): void;
}

/** One client, from accept to close. */
export class Connection {
  private state: State = 'negotiating';
  private link: Link | undefined;
  private deadline: NodeJS.Timeout | undefined;
  /** Cancels the backend's statement, as the client could. */
  private cancelRequest: Buffer | undefined;
  /** A cancel request is on its way, and must not hit the client's next statement. */
  private isInterrupting = false;
  private isClientGone = false;
  /** The role under which it holds one of the server's slots. */
  private slotRole: string | undefined;
  private readonly negotiation: Negotiation;
  private readonly upstreamLifetime = new AbortController();

  constructor(
    socket: Socket,
    private readonly context: ProxyContext,
    private readonly owner: Owner,
  ) {
    this.negotiation = new Negotiation(socket, context.secureContext);
    const limit = context.limits.startupMilliseconds;
    this.setDeadline(limit, () => this.fail(new Fatal('08006', `the connection was not ready within ${limit} ms`)));
    socket.on('close', () => this.clientClosed());
    this.start().catch((error) => this.fail(error));
  }

  get lane(): string | undefined {
    return this.link?.parts.binder.lane;
  }

  get busy(): BusyConnection | undefined {
    const { link } = this;
    const sessionId = link?.parts.binder.binding.token;
    if (!link || !sessionId || link.relay.resting) return undefined;
    const { state, binder, planner, recorder } = link.parts;
    return {
      pid: state.pid,
      sessionId,
      interrupt: () => {
        if (binder.binding.token === sessionId) this.interrupt();
      },
      giveWay: () => {
        const { code, message } = GAVE_WAY;
        recorder.ran(planner.refused(NO_SQL, GAVE_WAY), { error: { code, message } }, 0);
        this.fail(Fatal.from(GAVE_WAY));
      },
    };
  }

  /** Closes the connection as soon as that interrupts nothing. */
  drain(): void {
    if (this.state !== 'relaying') {
      this.fail(SHUTTING_DOWN);
      return;
    }
    this.enter('draining');
    this.pump();
  }

  /** Tells the client why, if it can, and closes. The server rolls back whatever is open. */
  fail(error: unknown): void {
    if (this.hasEnded) return;
    if (error instanceof PeerClosed) {
      this.destroy();
      return;
    }
    const { logger } = this.context.options;
    const fatal = asFatal(error) ?? INTERNAL_ERROR;
    if (fatal === INTERNAL_ERROR) logger.error({ err: error, state: this.state }, 'connection failed');
    else if (fatal !== SHUTTING_DOWN) logger.info({ code: fatal.code, state: this.state }, fatal.message);

    const { link } = this;
    link?.client.flush();
    const { socket } = this.negotiation;
    if (socket.writable && !link?.server.frames.midMessage)
      socket.write(fatal.toMessage(link?.parts.state.encoding ?? UTF8));
    this.close();
  }

  destroy(): void {
    if (this.state === 'closed') return;
    this.release();
    this.enter('closed');
    clearTimeout(this.deadline);
    this.negotiation.socket.destroy();
    this.owner.closed(this);
  }

  private async start(): Promise<void> {
    const { context, negotiation } = this;
    const opening = await negotiation.run();
    if (this.hasEnded) return;
    if (opening.kind === 'CancelRequest') return this.cancel(opening.bytes);
    if (context.options.tls?.required && !(negotiation.socket instanceof TLSSocket)) {
      throw new Fatal('28000', 'cowproxy accepts only TLS connections', 'Connect with sslmode=require.');
    }
    const admission = admit(opening, context, this.owner.lane);
    if (!this.owner.claimSlot(this)) {
      const hint = `Close some connections, or raise cowproxy's --max-connections from ${context.limits.connections}.`;
      throw new Fatal('53300', 'sorry, too many clients already', hint);
    }

    this.enter('connecting');
    if (admission.confinedRole !== undefined) await this.claimServerSlot(admission.confinedRole);
    if (this.hasEnded) return;
    const socket = await context.upstream.connect(this.upstreamLifetime.signal);
    if (this.hasEnded) return;
    const client = new Peer(negotiation.socket, new FrameReader(AUTHENTICATION_BYTES));
    const server: Peer = new Peer(socket, new FrameReader(2 ** 31, (type) => parts.pipeline.streams(type)));
    const parts = assembleParts(context, server, admission.pin);
    const authentication = new AuthenticationRelay(client, server, admission, context.upstream.protection);
    const relay = new Relay(parts, client, server, (proceed) => this.pump(proceed));
    this.link = { client, server, parts, authentication, relay };

    this.enter('authenticating');
    server.send(admission.startup);
    for (const peer of [client, server]) {
      peer.socket.on('data', (chunk) => {
        if (this.state === 'closing') return;
        peer.frames.push(chunk);
        this.pump();
      });
      peer.socket.on('drain', () => this.pump()).on('end', () => this.pump());
    }
    socket.on('close', () => this.close());
    this.pump();
  }

  private async claimServerSlot(role: string): Promise<void> {
    const { slots } = this.context.options;
    const shortage = await slots?.claim(role);
    if (shortage) {
      throw new Fatal('53300', shortage, "Close some connections, or raise cowproxy's --connection-share.");
    }
    if (this.state === 'connecting') this.slotRole = role;
    else slots?.release(role);
  }

  /** The key is the server's own, so any proxy can take the request. The client waits for the close, as it would. */
  private async cancel(request: Buffer): Promise<void> {
    this.enter('connecting');
    await this.context.upstream.cancel(request, this.upstreamLifetime.signal);
    this.close();
  }

  /** PostgreSQL would run a statement to its end, even with nobody left to hear of it. */
  private interrupt(): void {
    const { link, cancelRequest, context } = this;
    if (!link?.parts.pipeline.head || !link.parts.binder.binding.token || !cancelRequest || this.isInterrupting) return;
    this.isInterrupting = true;
    context.upstream
      .cancel(cancelRequest, AbortSignal.timeout(LINGER_MILLISECONDS))
      .catch((error: Error) => context.options.logger.warn({ reason: error.message }, 'cannot cancel a statement'))
      .finally(() => {
        this.isInterrupting = false;
        this.pump();
      });
  }

  /** Does all that can be done with the bytes at hand. Every event on either socket ends here. */
  private pump(proceed?: () => void): void {
    const { link } = this;
    if (!link || this.hasEnded) return;
    const { client, server, relay } = link;
    try {
      proceed?.();
      if (this.state === 'authenticating') this.authenticate(link);
      if (this.state !== 'authenticating') {
        relay.pumpServer();
        if (!this.isInterrupting) relay.pumpClient();
      }
      if (this.state === 'draining' && relay.resting) throw SHUTTING_DOWN;
    } catch (error) {
      this.fail(error);
      return;
    }
    server.flush();
    client.flush();

    const holding = this.state === 'authenticating' || relay.holdingClient;
    const backlog = holding && client.frames.buffered > HIGH_WATER_BYTES;
    client.setReading(!server.congested && !backlog);
    server.setReading(!client.congested && !relay.holdingServer);
    const finished = client.socket.readableEnded || client.socket.destroyed;
    if (!finished) return;
    if (!relay.holdingClient && !this.isInterrupting && server.socket.writable) server.socket.end();
    // A client that has only closed its half looks the same as one that has died.
    if (link.parts.binder.binding.token) this.linger();
  }

  private authenticate({ client, server, parts, authentication, relay }: Link): void {
    for (let frame = server.frames.next(); frame; frame = server.frames.next()) {
      if (frame.type === Backend.ReadyForQuery) {
        this.enter('binding');
        client.frames.limit = this.context.limits.messageBytes;
        relay.open(frame, () => {
          this.enter('relaying');
          clearTimeout(this.deadline);
        });
        return;
      }
      if (frame.type === Backend.ParameterStatus) parts.state.reported(readParameterStatus(frame));
      if (frame.type === Backend.BackendKeyData) this.cancelRequest = cancelRequestFor(frame);
      authentication.fromServer(frame);
    }
    authentication.pumpClient();
  }

  private clientClosed(): void {
    if (this.state !== 'relaying' && this.state !== 'draining') {
      this.destroy();
      return;
    }
    this.linger();
    this.pump();
  }

  private linger(): void {
    if (!this.isClientGone) this.setDeadline(LINGER_MILLISECONDS, () => this.destroy());
    this.isClientGone = true;
  }

  private close(): void {
    if (this.hasEnded) return;
    const { socket } = this.negotiation;
    if (socket.destroyed) {
      this.destroy();
      return;
    }
    this.release();
    this.enter('closing');
    // Closing with unread bytes would reset the connection, and the client might never see the last error.
    socket.resume().end();
    this.setDeadline(LINGER_MILLISECONDS, () => this.destroy());
  }

  private release(): void {
    this.interrupt();
    this.upstreamLifetime.abort();
    if (this.slotRole !== undefined) this.context.options.slots?.release(this.slotRole);
    this.slotRole = undefined;
    this.owner.releaseSlot(this);
    this.link?.parts.recorder.boundary();
    this.link?.parts.binder.close();
    this.link?.parts.planner.direct.end();
  }

  private get hasEnded(): boolean {
    return this.state === 'closing' || this.state === 'closed';
  }

  private enter(next: State): void {
    assert(this.state !== 'closed' && this.state === (ENTERED_FROM[next] ?? this.state), `${next} after ${this.state}`);
    this.state = next;
  }

  private setDeadline(milliseconds: number, expired: () => void): void {
    clearTimeout(this.deadline);
    this.deadline = setTimeout(expired, milliseconds);
  }
}
