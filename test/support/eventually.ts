import { expect } from 'vitest';

/** `expect.poll`, with enough patience for a busy machine. */
export function eventually(read, timeout = 30_000) {
  return expect.poll(read, { interval: 20, timeout });
}
