// What stands in for a value that must not be stored or shown. Equal values have equal digests, so scores need no more.

import { createHash } from 'node:crypto';
import type { ShapeColumn, Value } from '../../recording/types.js';
import { canonicalFor } from '../compare/canonical.js';
import { randomness } from '../compare/randomness.js';

export const DIGEST = /\[(?:secret|secret:random|hidden):[0-9a-f]{16}\]/;
const WHOLE_DIGEST = new RegExp(`^${DIGEST.source}$`);

function digest(kind: 'secret' | 'secret:random' | 'hidden', text: string): string {
  return `[${kind}:${createHash('sha256').update(`cowproxy ${text}`).digest('hex').slice(0, 16)}]`;
}

/** It keeps whether the secret looked drawn at random, which a score needs to know. */
export function secretDigest(secret: string): string {
  return digest(randomness(secret) >= (secret.length < 16 ? 2 : 1) ? 'secret:random' : 'secret', secret);
}

export function isRandomSecret(value: string): boolean {
  return value.startsWith('[secret:random:') && isDigest(value);
}

/** For a value that is no secret, and that a file has no need of. */
export function hiddenDigest(column: Pick<ShapeColumn, 'type' | 'category'>, text: string): string {
  return digest('hidden', canonicalFor(column)(text));
}

export function isDigest(value: Value | undefined): boolean {
  return value?.[0] === '[' && WHOLE_DIGEST.test(value);
}

export function isHidden(value: Value | undefined): boolean {
  return isDigest(value) && value?.[1] === 'h';
}

export function holdsDigest(value: Value | undefined): boolean {
  return DIGEST.test(value ?? '');
}

export function replaceDigests(text: string, replace: (digest: string) => string): string {
  return text.replace(new RegExp(DIGEST.source, 'g'), replace);
}
