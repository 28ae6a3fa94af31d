/** The peer broke the protocol, so nothing more that it sends can be trusted to be in step. */
export class ProtocolViolation extends Error {}

export class MessageTooLong extends Error {
  constructor(
    readonly bytes: number,
    readonly limit: number,
  ) {
    super(`a message of ${bytes} bytes is longer than the limit of ${limit}`);
  }
}

/** A message where it was read, from its type byte at `start` up to `end`. The reader never reuses the bytes. */
export interface Frame {
  readonly type: number;
  readonly buffer: Buffer;
  readonly start: number;
  readonly end: number;
}

/** The type of each piece of a streamed message after the first. */
export const CONTINUATION = -1;

/** The type byte and the length word. */
export const HEADER_BYTES = 5;

/** Cuts a byte stream into messages, and copies only those that straddle two chunks. */
export class FrameReader {
  /** Bytes pushed and not yet handed out. */
  buffered = 0;
  private buffer: Buffer = Buffer.alloc(0);
  private offset = 0;
  private later: Buffer[] = [];
  private unstreamed = 0;

  /** A message of a type that `mayStream` accepts is handed out in pieces as it arrives, and so is never held whole. */
  constructor(
    public limit: number,
    private readonly mayStream: (type: number) => boolean = () => false,
  ) {}

  /** Some of a streamed message has been handed out, and some is still to come. */
  get midMessage(): boolean {
    return this.unstreamed > 0;
  }

  push(chunk: Buffer): void {
    if (this.buffered === 0) {
      this.buffer = chunk;
      this.offset = 0;
    } else {
      this.later.push(chunk);
    }
    this.buffered += chunk.length;
  }

  /** The type of the next message, once its first byte is here. */
  peek(): number | undefined {
    return this.gather(1) ? this.buffer[this.offset] : undefined;
  }

  next(): Frame | undefined {
    if (this.unstreamed > 0) return this.gather(1) ? this.piece(CONTINUATION) : undefined;
    if (!this.gather(HEADER_BYTES)) return undefined;
    const type = this.buffer.readUInt8(this.offset);
    const length = this.buffer.readInt32BE(this.offset + 1);
    if (length < 4) throw new ProtocolViolation('invalid message length');
    if (length > this.limit) throw new MessageTooLong(length, this.limit);
    if (this.gather(length + 1)) return this.take(type, length + 1);
    if (!this.mayStream(type)) return undefined;
    this.unstreamed = length + 1;
    return this.piece(type);
  }

  /** Makes the next `bytes` contiguous, if that many have arrived. */
  private gather(bytes: number): boolean {
    if (this.buffered < bytes) return false;
    if (this.buffer.length - this.offset < bytes) {
      this.buffer = Buffer.concat([this.buffer.subarray(this.offset), ...this.later]);
      this.offset = 0;
      this.later = [];
    }
    return true;
  }

  private piece(type: number): Frame {
    const bytes = Math.min(this.unstreamed, this.buffer.length - this.offset);
    this.unstreamed -= bytes;
    return this.take(type, bytes);
  }

  private take(type: number, bytes: number): Frame {
    const start = this.offset;
    this.offset += bytes;
    this.buffered -= bytes;
    return { type, buffer: this.buffer, start, end: this.offset };
  }
}
