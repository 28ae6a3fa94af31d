import { once } from 'node:events';
import net from 'node:net';
import tls from 'node:tls';
import { CowproxyError } from '../errors.js';
import { loadParser } from '../rewrite/index.js';
import { Connection, type Owner } from './connection.js';
import type { ProxyContext } from './context.js';
import {
  type BusyConnection,
  type LanePort,
  type ProxyOptions,
  type RunningProxy,
  withDefaultLimits,
} from './options.js';
import { ParserThreads } from './statements/parser-threads.js';
import { SourceCache } from './statements/source.js';
import { SHUTTING_DOWN } from './transport/fatal.js';
import { ignoringErrors } from './transport/sockets.js';
import { KEEPALIVE, Upstream } from './transport/upstream.js';

/** Sockets beyond the limit on connections: cancel requests, and clients that are about to be told of the limit. */
const SPARE_SOCKETS = 256;

/** Rejects with a CowproxyError if the address cannot be listened on or the TLS files are unusable. */
export async function startProxy(options: ProxyOptions): Promise<RunningProxy> {
  const limits = withDefaultLimits(options.limits);
  const context: ProxyContext = {
    options,
    limits,
    upstream: new Upstream(options.upstream),
    secureContext: options.tls && secureContextOf(options.tls),
    sources: new SourceCache(options.watcher, { traceOperations: options.traceOperations, sqlBytes: limits.sqlBytes }),
    threads: new ParserThreads(),
  };
  await loadParser();
  const listener = new Listener(context);
  await listener.listen();
  return listener;
}

class Listener implements RunningProxy, Owner {
  address = { host: '', port: 0 };
  private readonly server: net.Server;
  private readonly open = new Set<Connection>();
  private readonly admitted = new Set<Connection>();
  private closing: Promise<void> | undefined;
  private onEmpty: (() => void) | undefined;

  constructor(private readonly context: ProxyContext) {
    this.server = this.createServer(this);
  }

  private createServer(owner: Owner): net.Server {
    const { context } = this;
    // A client may send its last statements and close its half without waiting for the answers.
    return net.createServer({ ...KEEPALIVE, allowHalfOpen: true }, (socket) => {
      if (this.open.size >= context.limits.connections + SPARE_SOCKETS) socket.destroy();
      else this.open.add(new Connection(ignoringErrors(socket), context, owner));
    });
  }

  async openLanePort(lane: string): Promise<LanePort> {
    const clients = new Set<Connection>();
    let leftAt = Number.NEGATIVE_INFINITY;
    const server = this.createServer({
      lane,
      claimSlot: (connection) => {
        clients.add(connection);
        return this.claimSlot(connection);
      },
      releaseSlot: (connection) => this.releaseSlot(connection),
      closed: (connection) => {
        if (clients.delete(connection) && connection.lane !== undefined) leftAt = performance.now();
        this.closed(connection);
      },
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    server.on('error', (error) => this.context.options.logger.error({ err: error }, 'cannot accept a connection'));
    return {
      port: (server.address() as net.AddressInfo).port,
      wasUsedSince: (time) => leftAt >= time || [...clients].some((client) => client.lane !== undefined),
      close() {
        server.close();
        for (const client of clients) client.fail(SHUTTING_DOWN);
      },
    };
  }

  get connections(): number {
    return this.admitted.size;
  }

  get lanes(): string[] {
    return [...new Set([...this.admitted].flatMap(({ lane }) => lane ?? []))];
  }

  get busy(): BusyConnection[] {
    return [...this.admitted].flatMap(({ busy }) => busy ?? []);
  }

  async listen(): Promise<void> {
    const { listen, logger } = this.context.options;
    try {
      await once(this.server.listen(listen.port, listen.host), 'listening');
    } catch (cause) {
      const { code, message } = cause as NodeJS.ErrnoException;
      throw new CowproxyError(
        'unavailable',
        `cannot listen on ${listen.host}:${listen.port}: ${code === 'EADDRINUSE' ? 'the port is in use' : message}`,
        'Choose another address with --listen, or stop what is using this one.',
        { cause },
      );
    }
    this.server.on('error', (error) => logger.error({ err: error }, 'cannot accept a connection'));
    const { address, port } = this.server.address() as net.AddressInfo;
    this.address = { host: address, port };
  }

  claimSlot(connection: Connection): boolean {
    if (this.admitted.size >= this.context.limits.connections) return false;
    this.admitted.add(connection);
    return true;
  }

  releaseSlot(connection: Connection): void {
    this.admitted.delete(connection);
  }

  closed(connection: Connection): void {
    this.open.delete(connection);
    if (this.open.size === 0) this.onEmpty?.();
  }

  close(): Promise<void> {
    this.closing ??= this.drain().finally(() => this.context.threads.close());
    return this.closing;
  }

  private async drain(): Promise<void> {
    this.server.close();
    if (this.open.size === 0) return;
    const empty = new Promise<void>((resolve) => {
      this.onEmpty = resolve;
    });
    const cutOff = setTimeout(() => {
      for (const connection of this.open) connection.fail(SHUTTING_DOWN);
    }, this.context.limits.drainMilliseconds);
    for (const connection of this.open) connection.drain();
    await empty;
    clearTimeout(cutOff);
  }
}

function secureContextOf({ cert, key }: NonNullable<ProxyOptions['tls']>): tls.SecureContext {
  try {
    return tls.createSecureContext({ cert, key });
  } catch (cause) {
    throw new CowproxyError(
      'invalid',
      `cannot use the TLS certificate and key: ${(cause as Error).message}`,
      'Give a PEM certificate and the unencrypted PEM key that belongs to it.',
      { cause },
    );
  }
}
