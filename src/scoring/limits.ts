import { CowproxyError } from '../errors.js';

/** The most row writes that a session may have and still be scored. */
export const MAX_WRITES = 100_000;

/** A step is a look at one pair of rows, or at one character of two texts that differ. */
const MAX_STEPS = 300_000_000;

export function requireScorableSize(session: string, writes: number): void {
  if (writes <= MAX_WRITES) return;
  throw new CowproxyError(
    'too-large',
    `session ${JSON.stringify(session)} has more than ${MAX_WRITES.toLocaleString('en')} row writes, the most that can be scored`,
    'Split the workflow, or load bulk data in a session of its own and fork that.',
  );
}

/** Comparing two texts takes 70 bytes for each of their characters. */
const MAX_TEXT_CHARACTERS = 4_000_000;

export function requireComparableText(text: string): string {
  if (text.length <= MAX_TEXT_CHARACTERS) return text;
  throw new CowproxyError(
    'too-large',
    `the sessions differ in a text of more than ${MAX_TEXT_CHARACTERS.toLocaleString('en')} characters, the most that can be compared letter by letter`,
    'In a rules file, compare its column as `exact`.',
  );
}

/** Bounds the work that grows faster than a session does. It counts steps, not time, so that every machine agrees. */
export class Effort {
  steps = 0;

  constructor(private readonly limit = MAX_STEPS) {}

  get exhausted(): boolean {
    return this.steps > this.limit;
  }

  spend(steps: number): void {
    this.steps += steps;
    if (!this.exhausted) return;
    throw new CowproxyError(
      'too-large',
      'the sessions have too many inserted rows, or too much text, that differ to be compared',
      'In a rules file, ignore the columns that always differ, or compare long text as `exact`.',
    );
  }
}
