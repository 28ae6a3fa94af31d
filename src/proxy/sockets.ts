import type { Socket } from 'node:net';

export class PeerClosed extends Error {}

/** Waits for at least `length` bytes and returns exactly that many. The rest stays in the socket. */
export async function readBytes(socket: Socket, length: number): Promise<Buffer> {
  for (;;) {
    const bytes: Buffer | null = socket.read(length);
    if (bytes?.length === length) return bytes;
    // A stream hands out a short read only at its end.
    if (bytes || socket.destroyed || socket.readableEnded) throw new PeerClosed();
    await event(socket, 'readable');
  }
}

/** Like `events.once`, but it also gives up if the socket just closes. */
export function event(socket: Socket, name: string): Promise<void> {
  return new Promise((resolve, reject) => {
    const settle = (outcome: () => void) => {
      socket.off(name, happened).off('error', failed).off('end', closed).off('close', closed);
      outcome();
    };
    const happened = () => settle(resolve);
    const failed = (error: Error) => settle(() => reject(new PeerClosed(error.message, { cause: error })));
    const closed = () => settle(() => reject(new PeerClosed('the connection was closed')));
    socket.on(name, happened).on('error', failed).on('end', closed).on('close', closed);
  });
}

/** A socket's errors all end in its `close` event, which is where they are dealt with. */
export function ignoringErrors<T extends Socket>(socket: T): T {
  return socket.on('error', () => {});
}
