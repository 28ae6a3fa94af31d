// Reads a socket into one shared buffer. As a stream it would allocate 64 KiB for every read, which costs a relay of
// small messages a fifth of its rate.

import net from 'node:net';

type Listener = (chunk: Buffer) => void;

const shared = Buffer.allocUnsafeSlow(64 * 1024);

/** A socket that is an ordinary stream until `onChunks` is called. */
export class ChunkSocket extends net.Socket {
  listener: Listener | undefined;

  constructor(options: net.SocketConstructorOpts & { handle?: unknown } = {}) {
    const onread: net.OnReadOpts = { buffer: shared, callback: (length) => this.received(length) };
    super(Object.assign({ onread }, options));
  }

  /** A server has no `onread` option, so a connection that it accepted while paused moves to a socket that has. */
  static adopt(accepted: net.Socket): ChunkSocket {
    const { _handle: handle, allowHalfOpen } = accepted as net.Socket & { _handle: unknown };
    Object.assign(accepted, { _handle: null }).destroy();
    return new ChunkSocket({ handle, allowHalfOpen });
  }

  private received(length: number): boolean {
    const chunk = Buffer.allocUnsafe(length);
    shared.copy(chunk, 0, 0, length);
    if (!this.listener) return this.push(chunk);
    this.listener(chunk);
    return true;
  }
}

/** Like listening for `data`. A TLS socket stays a stream. */
export function onChunks(socket: net.Socket, listener: Listener): void {
  if (!(socket instanceof ChunkSocket)) {
    socket.on('data', listener);
    return;
  }
  const early: Buffer | null = socket.read();
  socket.resume().listener = listener;
  if (early) listener(early);
}
