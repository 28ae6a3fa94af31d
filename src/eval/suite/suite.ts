import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { CowproxyError } from '../../errors.js';
import { learnedPath, readLearned } from '../../files/learned.js';
import { type LoadedRules, loadComparators, loadRules } from '../../files/rules.js';
import { readText } from '../../files/text.js';
import type { Profile } from '../../scoring/index.js';
import { mergeRules, type Rules } from '../../scoring/rules.js';
import { parseYaml } from '../../scoring/yaml.js';
import type { Agent } from './agents.js';
import { agentsOf } from './agents.js';
import type { AppSetup } from './app.js';
import { appSetupOf } from './app.js';
import { fileName } from './file-names.js';
import type { ExpectedAnswer } from './suite-schema.js';
import { type SuiteFile, suiteSchema } from './suite-schema.js';

export interface Workflow {
  readonly name: string;
  readonly prompt: string;
  /** Empty if its answer or its checks are all that it is judged by. */
  readonly truths: readonly string[];
  /** Where its first truth is, or would be. */
  readonly truthPath: string;
  readonly script: string | undefined;
  readonly sql: readonly string[] | undefined;
  readonly answer: ExpectedAnswer | undefined;
  readonly checks: readonly string[];
  readonly mayChange: readonly string[] | undefined;
  readonly setup: string | undefined;
  readonly start: string | undefined;
  readonly timeout: number;
  /** The user's rules, above those that `record` has learned. */
  readonly scoring: LoadedRules;
  readonly ownRules: Rules;
  /** For how many seconds the app was seen to go on writing. */
  readonly late: number;
}

/** A suite file with its defaults filled in, its paths made absolute and its rules loaded. */
export interface Suite extends AppSetup, Pick<SuiteFile, 'judge' | 'trials' | 'timeout' | 'thresholds'> {
  readonly path: string;
  readonly profile: Profile;
  readonly agents: readonly Agent[];
  readonly workflows: readonly Workflow[];
}

export async function loadSuite(path: string): Promise<Suite> {
  const remedy = 'Correct the file. docs/guides/evaluation.md describes each entry.';
  const file = parseYaml(await readText(path), suiteSchema, path, remedy);
  const directory = dirname(resolve(path));
  const general = await addRules({ rules: {}, comparators: {} }, file, directory);
  const workflows: Workflow[] = [];
  for (const [name, entry] of Object.entries(file.workflows)) {
    const stem = `truths/${fileName(name)}`;
    const start = entry.start ?? (entry.setup && `${stem}.start.json`);
    const truths = (entry.truths ?? [`${stem}.json`]).map((truth) => resolve(directory, truth));
    const truthPath = truths[0] as string;
    const needsTruth = entry.truths || entry.script || entry.sql || !(entry.answer || entry.checks);
    const own = await addRules(general, entry, directory);
    const learned = await readLearned(learnedPath(truthPath));
    workflows.push({
      name,
      prompt: entry.prompt,
      truths: needsTruth || existsSync(truthPath) ? truths : [],
      truthPath,
      script: entry.script,
      sql: listOf(entry.sql),
      answer: entry.answer,
      checks: listOf(entry.checks) ?? [],
      mayChange: listOf(entry.mayChange),
      setup: entry.setup,
      start: start && resolve(directory, start),
      timeout: entry.timeout ?? file.timeout,
      scoring: { ...own, rules: learned ? mergeRules(learned.scoring, own.rules) : own.rules },
      ownRules: own.rules,
      late: learned?.late ?? 0,
    });
  }
  const { trials, timeout, profile, thresholds, judge } = file;
  return {
    judge,
    path: resolve(path),
    trials,
    timeout,
    profile,
    thresholds,
    workflows,
    agents: agentsOf(file),
    ...appSetupOf(file),
  };
}

export function listOf(entry: string | readonly string[] | undefined): readonly string[] | undefined {
  return typeof entry === 'string' ? [entry] : entry;
}

async function addRules(
  general: LoadedRules,
  { rules, scoring = {} }: Pick<SuiteFile, 'rules' | 'scoring'>,
  directory: string,
): Promise<LoadedRules> {
  const fromFile = rules === undefined ? [] : [await loadRules(resolve(directory, rules))];
  const inline = { rules: scoring, comparators: await loadComparators(scoring, directory) };
  return [...fromFile, inline].reduce(
    (merged, specific) => ({
      rules: mergeRules(merged.rules, specific.rules),
      comparators: { ...merged.comparators, ...specific.comparators },
    }),
    general,
  );
}

/** Most workflows have the suite's rules and no more. */
export function distinctRules(workflows: readonly Workflow[]): Rules[] {
  return [...new Map(workflows.map(({ scoring: { rules } }) => [JSON.stringify(rules), rules])).values()];
}

/** The entries with these names, in the suite's order; all of them if no name is given. */
export function select<Entry extends { readonly name: string }>(
  kind: 'workflow' | 'agent' | 'lane',
  entries: readonly Entry[],
  names: readonly string[] = [],
): readonly Entry[] {
  const known = entries.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (known.length === 0) {
    throw new CowproxyError(
      'invalid',
      `the suite has no ${kind}`,
      `Add one under "${kind}s". See docs/guides/evaluation.md.`,
    );
  }
  if (unknown !== undefined) {
    throw new CowproxyError('not-found', `the suite has no ${kind} "${unknown}"`, `Choose from: ${known.join(', ')}.`);
  }
  return names.length === 0 ? entries : entries.filter(({ name }) => names.includes(name));
}
