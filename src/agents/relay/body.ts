// The relay forwards the bytes of a body, and reads a copy of them as text.

import type { Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';

/** Of a longer body the rest is forwarded unread. */
const MAX_BYTES = 64 << 20;

const DECOMPRESSORS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

/** What the agent accepts, without the encodings that the relay could not read, such as zstd. */
export function readableEncodings(accepted: string): string {
  const isReadable = (entry: string): boolean => DECOMPRESSORS.has(entry.replace(/;.*/, '').trim().toLowerCase());
  return accepted.split(',').filter(isReadable).join(',').trim() || 'identity';
}

export class BodyText {
  private readonly decoder = new TextDecoder();
  private readonly decompressor: Transform | undefined;
  private text = '';
  private bytes = 0;

  constructor(encoding: string | undefined) {
    this.decompressor = DECOMPRESSORS.get(encoding?.toLowerCase() ?? '')?.();
    // A damaged body is the agent's to complain of.
    this.decompressor?.on('data', (chunk: Buffer) => this.decode(chunk)).on('error', () => {});
  }

  /** The text that `chunk` adds. */
  async read(chunk: Buffer): Promise<string> {
    const { decompressor } = this;
    if (!decompressor) this.decode(chunk);
    else if (!decompressor.destroyed) {
      await new Promise<void>((resolve) => {
        decompressor.once('close', resolve).write(chunk, () => {
          decompressor.off('close', resolve);
          resolve();
        });
      });
    }
    const { text } = this;
    this.text = '';
    return text;
  }

  private decode(chunk: Buffer): void {
    this.bytes += chunk.length;
    if (this.bytes > MAX_BYTES) this.decompressor?.destroy();
    else this.text += this.decoder.decode(chunk, { stream: true });
  }
}
