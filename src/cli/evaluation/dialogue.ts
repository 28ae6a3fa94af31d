import { createInterface } from 'node:readline';

/** Opens the standard input only once there is a question, so that a command can do without one. */
export class Dialogue {
  private lines: AsyncIterator<string> | undefined;
  private readonly closing = new AbortController();

  constructor(private readonly signal?: AbortSignal) {}

  /** Undefined once the input has ended. */
  async ask(question: string): Promise<string | undefined> {
    const signal = AbortSignal.any([this.closing.signal, ...(this.signal ? [this.signal] : [])]);
    this.lines ??= createInterface({ input: process.stdin, signal })[Symbol.asyncIterator]();
    process.stdout.write(`${question} `);
    return (await this.lines.next()).value;
  }

  close(): void {
    this.closing.abort();
  }
}
