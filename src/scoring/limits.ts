import { CowproxyError } from '../errors.js';

/** The most row writes that a session may have and still be scored. */
export const MAX_WRITES = 200_000;

export function requireScorableSize(session: string, writes: number): void {
  if (writes <= MAX_WRITES) return;
  throw new CowproxyError(
    'too-large',
    `session ${JSON.stringify(session)} has more than ${MAX_WRITES.toLocaleString('en')} row writes, the most that can be scored`,
    'Split the workflow, or load bulk data in a session of its own and fork that.',
  );
}
