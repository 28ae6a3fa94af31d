import { existsSync } from 'node:fs';
import { learnedPath } from '../files/learned.js';
import { readText } from '../files/text.js';
import type { ExpectedText } from '../scoring/answers/faults.js';
import type { Profile, Rules } from '../scoring/index.js';

export interface SentFile {
  readonly name: string;
  readonly text: string;
}

export interface RuleOptions {
  /** Rules, or the path of a rules file. Of several, each adds to those before it. */
  readonly rules?: string | Rules | readonly (string | Rules)[] | undefined;
  /** What the agent was asked to do. A value that it gives is never taken for noise. */
  readonly prompt?: string | undefined;
}

/** What a session is judged by. Of several truths the best counts, and with none the session's own. */
export interface Criteria extends RuleOptions {
  /** Names of sessions. */
  readonly truth?: string | readonly string[] | undefined;
  /** Paths of session files. */
  readonly truthFile?: string | readonly string[] | undefined;
  readonly profile?: Profile | undefined;
  /** Tables, and columns as table.column, that the agent may change beyond the truth. */
  readonly mayChange?: readonly string[] | undefined;
  /** What `reply` must be. With no truth, the session must change nothing. */
  readonly answer?: ExpectedText | undefined;
  readonly reply?: string | undefined;
}

export async function readFile(path: string): Promise<SentFile> {
  return { name: path, text: await readText(path) };
}

export function readRules({ rules = [] }: RuleOptions): Promise<SentFile[]> {
  const read = (each: string | Rules) =>
    typeof each === 'string' ? readFile(each) : { name: 'rules', text: JSON.stringify(each) };
  return Promise.all([rules].flat().map(read));
}

/** What `cowproxy record` has left beside the truths. */
export function readLearned({ truthFile = [] }: Criteria): Promise<SentFile[]> {
  const paths = [truthFile].flat().map(learnedPath);
  return Promise.all(paths.filter((path) => existsSync(path)).map(readFile));
}

export async function readCriteria(criteria: Criteria): Promise<object> {
  const { truth = [], truthFile = [], prompt, profile, mayChange, answer, reply } = criteria;
  return {
    truths: [truth].flat(),
    truthFiles: await Promise.all([truthFile].flat().map(readFile)),
    rules: await readRules(criteria),
    learned: await readLearned(criteria),
    prompt,
    profile,
    mayChange,
    answer,
    reply,
  };
}
