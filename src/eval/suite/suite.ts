import { dirname, resolve } from 'node:path';
import { CowproxyError } from '../../errors.js';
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
import { type SuiteFile, suiteSchema } from './suite-schema.js';

export interface Workflow {
  readonly name: string;
  readonly prompt: string;
  readonly truths: readonly string[];
  readonly script: string | undefined;
  readonly setup: string | undefined;
  readonly start: string | undefined;
  readonly timeout: number;
  readonly scoring: LoadedRules;
}

/** A suite file with its defaults filled in, its paths made absolute and its rules loaded. */
export interface Suite extends AppSetup, Pick<SuiteFile, 'trials' | 'timeout' | 'thresholds'> {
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
    workflows.push({
      name,
      prompt: entry.prompt,
      truths: (entry.truths ?? [`${stem}.json`]).map((truth) => resolve(directory, truth)),
      script: entry.script,
      setup: entry.setup,
      start: start && resolve(directory, start),
      timeout: entry.timeout ?? file.timeout,
      scoring: await addRules(general, entry, directory),
    });
  }
  const { trials, timeout, profile, thresholds } = file;
  return {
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
