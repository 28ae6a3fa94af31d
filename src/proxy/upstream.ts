import net from 'node:net';
import path from 'node:path';
import tls from 'node:tls';
import pg from 'pg';
import { parse, toClientConfig } from 'pg-connection-string';
import { serialize } from 'pg-protocol';
import { CowproxyError } from '../errors.js';
import { ALPN_PROTOCOL } from '../wire/startup.js';
import { ChunkSocket } from './chunks.js';
import { Fatal } from './fatal.js';
import { event, ignoringErrors, readBytes } from './sockets.js';

const SSL_MODES = ['disable', 'allow', 'prefer', 'require', 'no-verify', 'verify-ca', 'verify-full'];

export const KEEPALIVE = { noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 };

/** The PostgreSQL server. Its URL's `sslmode` means what it means to libpq. */
export class Upstream {
  readonly database: string;
  /** The proxy shows the server a client certificate. */
  readonly presentsCertificate: boolean;
  private readonly host: string;
  private readonly port: number;
  private readonly sslMode: string;
  private readonly directTls: boolean;
  private readonly tlsOptions: tls.ConnectionOptions;

  constructor(url: string) {
    const config = readUrl(url);
    // The driver fills in the PG* variables and its defaults, just as it does for the bookkeeping connections.
    const { host, port, database = '' } = new pg.Client(toClientConfig(config));
    this.host = host;
    this.port = port;
    this.database = database;
    this.directTls = config.sslnegotiation === 'direct';
    const implied = config.ssl === true ? 'verify-full' : this.directTls ? 'require' : 'prefer';
    this.sslMode = String(config.sslmode ?? process.env.PGSSLMODE ?? implied);
    if (!SSL_MODES.includes(this.sslMode)) {
      throw new CowproxyError('invalid', `unknown sslmode "${this.sslMode}"`, `Use one of ${SSL_MODES.join(', ')}.`);
    }
    const { ca, cert, key } = typeof config.ssl === 'object' ? config.ssl : {};
    this.presentsCertificate = Boolean(cert);
    this.tlsOptions = {
      host,
      servername: net.isIP(host) ? undefined : host,
      secureContext: tls.createSecureContext({ ca, cert: cert ?? undefined, key }),
      rejectUnauthorized: this.sslMode.startsWith('verify') || (this.sslMode === 'require' && ca !== undefined),
      checkServerIdentity: this.sslMode === 'verify-full' ? tls.checkServerIdentity : () => undefined,
      ALPNProtocols: [ALPN_PROTOCOL],
    };
  }

  /** A socket that is ready for a start-up packet. Aborting the signal destroys it, then or later. */
  async connect(signal: AbortSignal): Promise<net.Socket> {
    const { host, port } = this;
    const local = path.isAbsolute(host);
    const address = local ? { path: path.join(host, `.s.PGSQL.${port}`) } : { host, port };
    const socket = ignoringErrors(new ChunkSocket({ ...KEEPALIVE, signal }).connect(address));
    try {
      await event(socket, 'connect');
      return local || this.sslMode === 'disable' ? socket : await this.secure(socket);
    } catch (error) {
      socket.destroy();
      throw new Fatal(
        '08006',
        `cowproxy cannot connect to PostgreSQL at ${address.path ?? `${host} port ${port}`}: ${(error as Error).message}`,
        `Check that the server is running, and cowproxy's upstream URL and its sslmode.`,
      );
    }
  }

  private async secure(socket: net.Socket): Promise<net.Socket> {
    if (!this.directTls) {
      socket.write(serialize.requestSsl());
      const answer = String(await readBytes(socket, 1));
      if (socket.readableLength > 0) throw new Error('unencrypted data followed its answer to the SSL request');
      if (answer === 'N' && ['allow', 'prefer'].includes(this.sslMode)) return socket;
      if (answer !== 'S') throw new Error(`it does not accept TLS, which sslmode=${this.sslMode} requires`);
    }
    const secure = ignoringErrors(tls.connect({ ...this.tlsOptions, socket }));
    await event(secure, 'secureConnect');
    return secure;
  }
}

function readUrl(url: string): ReturnType<typeof parse> {
  try {
    return parse(url.replace(/\buselibpqcompat=\w*/, ''), { useLibpqCompat: true });
  } catch (cause) {
    const message = `cannot use the upstream URL: ${(cause as Error).message}`;
    throw new CowproxyError('invalid', message, 'Check the URL and the files that it names.', { cause });
  }
}
