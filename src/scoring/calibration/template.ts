import { zip } from '../../collections.js';
import type { Value } from '../../recording/types.js';
import { areUnlike } from '../compare/randomness.js';
import { lookDrawn } from '../noise/drawn.js';
import { DIGEST, isDigest } from '../privacy/digests.js';

const WORD = new RegExp(`(${DIGEST.source}|(?:(?<![\\w.])-)?\\w+(?:[.+-]\\w+)*)`);
const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/;

/**
 * A regular expression that holds fast what two values share, if the rest looks drawn. What differs between two runs
 * of a script is the app's doing. Between two takes by hand it may be a slip, so only long values count as drawn.
 */
export function templateOf(
  first: string,
  second: string,
  isScripted: boolean,
  keys: ReadonlySet<Value>,
): string | undefined {
  const [these, those] = [first.split(WORD), second.split(WORD)];
  const parts = zip(these, those).map(([a, b], n) => {
    if (a === b) return a.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
    // The key of a new row is never free: it says which row is meant.
    if (n % 2 === 0 || keys.has(a)) return undefined;
    if (isDigest(a) && isDigest(b)) return isScripted ? '\\[secret:[\\w:]+\\]' : undefined;
    if (NUMBER.test(a) && NUMBER.test(b))
      return isScripted || (a.length >= 6 && areUnlike(a, b)) ? '-?\\d[\\d.e+-]*' : undefined;
    const isDrawn = isScripted ? /\d/.test(a + b) || (a.length === b.length && these.length === 3) : lookDrawn([a, b]);
    return isDrawn ? '[\\w.+-]+' : undefined;
  });
  return these.length === those.length && !parts.includes(undefined) ? `^${parts.join('')}$` : undefined;
}
