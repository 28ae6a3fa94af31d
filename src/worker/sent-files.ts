// Truths and rules that come with a request.

import { z } from 'zod';
import { CowproxyError } from '../errors.js';
import type { LoadedRules } from '../files/rules.js';
import type { Database } from '../postgres/index.js';
import { formatRecording, netChanges, parseRules, type Recording, type Rules } from '../scoring/index.js';
import { redactTrial, redactTruth } from '../scoring/privacy/redact.js';
import { mergeRules, rulesSchema } from '../scoring/rules.js';
import { formatTruth } from '../scoring/truth-file.js';
import { requireFittingRules } from '../scoring/unfit-rules.js';
import { parseYaml } from '../scoring/yaml.js';
import { listTables } from '../store/index.js';

export interface SentFile {
  readonly name: string;
  readonly text: string;
}

export interface SentRules {
  readonly rules?: readonly SentFile[] | undefined;
  readonly learned?: readonly SentFile[] | undefined;
}

export interface FileRequest extends SentRules {
  readonly session: string;
  readonly as: 'truth' | 'trial';
  readonly title?: string | undefined;
  readonly prompt?: string | undefined;
  readonly allowEmpty?: boolean | undefined;
}

const learnedSchema = z.strictObject({
  version: z.literal(1),
  late: z.number().nonnegative().optional(),
  scoring: rulesSchema.optional(),
});

function parseLearned({ name, text }: SentFile) {
  return parseYaml(text, learnedSchema, name, 'Correct the file, or record the workflow again.');
}

/** How many seconds the app was seen to go on writing. */
export function lateOf(learned: readonly SentFile[]): number {
  return Math.max(0, ...learned.map((file) => parseLearned(file).late ?? 0));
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
  const merged = [...learned.map((file) => parseLearned(file).scoring ?? {}), ownRules, sent].reduce(mergeRules);
  for (const comparison of Object.values(merged.compare ?? {})) {
    if (typeof comparison !== 'object' || !('function' in comparison)) continue;
    if (Object.hasOwn(comparators, comparison.function)) continue;
    const message = `the rule "function: ${comparison.function}" names code, and the sidecar runs none that a request names`;
    throw new CowproxyError('invalid', message, 'Put that rule in the file of "cowproxy serve --rules".');
  }
  return { rules: merged, comparators };
}

export function formatStoredFile(recording: Recording, rules: Rules, request: FileRequest): string {
  if (request.as === 'trial') return formatRecording(redactTrial(recording, rules));
  if (!request.allowEmpty && netChanges(recording, { rules }).length === 0) {
    throw new CowproxyError(
      'invalid',
      'the session changed nothing, and an agent that does nothing would pass such a truth',
      'Check that the work ran through the app. If the right thing is to change nothing, allow an empty truth.',
    );
  }
  return formatTruth(request.title ?? recording.session, redactTruth(recording, rules));
}
