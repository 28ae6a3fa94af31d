import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import net from 'node:net';

/** Below the ports that the kernel hands out, one of which it could hand out again while the app boots. */
const RANGE = [20_000, 30_000] as const;

const reserved = new Set<number>();

/** A port that nothing listens on, and that no other instance gets until it is released. */
export async function reservePort(): Promise<number> {
  for (;;) {
    const port = randomInt(...RANGE);
    if (reserved.has(port)) continue;
    reserved.add(port);
    if (!(await isListening(port))) return port;
  }
}

export function releasePort(port: number): void {
  reserved.delete(port);
}

export async function isListening(port: number): Promise<boolean> {
  const socket = net.connect(port, '127.0.0.1');
  try {
    await once(socket, 'connect');
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
