// Truths and rules that come with a request.

import { CowproxyError } from '../errors.js';
import { parseLearned, waitFor } from '../files/learned.js';
import type { LoadedRules } from '../files/rules.js';
import type { Database } from '../postgres/index.js';
import { mergeRules, parseRules } from '../scoring/rules.js';
import { requireFittingRules } from '../scoring/unfit-rules.js';
import { listTables } from '../store/index.js';

export interface SentFile {
  readonly name: string;
  readonly text: string;
}

export interface SentRules {
  readonly rules?: readonly SentFile[] | undefined;
  readonly learned?: readonly SentFile[] | undefined;
}

/** For how many seconds to expect writes of an app that `record` saw writing late. */
export function listeningTime(learned: readonly SentFile[]): number {
  return waitFor(Math.max(0, ...learned.map(({ name, text }) => parseLearned(text, name).late)));
}

/** From the bottom: what was learned, the sidecar's own rules, and those that were sent. */
export async function withSentRules(
  db: Database,
  own: LoadedRules | undefined,
  { rules = [], learned = [] }: SentRules,
): Promise<LoadedRules> {
  const { rules: ownRules = {}, comparators = {} } = own ?? {};
  if (rules.length + learned.length === 0) return { rules: ownRules, comparators };
  const sent = rules.map(({ name, text }) => parseRules(text, name)).reduce(mergeRules, {});
  requireFittingRules(sent, await listTables(db));
  const merged = [...learned.map(({ name, text }) => parseLearned(text, name).scoring), ownRules, sent].reduce(
    mergeRules,
  );
  for (const comparison of Object.values(merged.compare ?? {})) {
    if (typeof comparison !== 'object' || !('function' in comparison)) continue;
    if (Object.hasOwn(comparators, comparison.function)) continue;
    const message = `the rule "function: ${comparison.function}" names code, and the sidecar runs none that a request names`;
    throw new CowproxyError('invalid', message, 'Put that rule in the file of "cowproxy serve --rules".');
  }
  return { rules: merged, comparators };
}
