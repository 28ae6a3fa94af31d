import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CowproxyError } from '../errors.js';
import { type Comparator, parseRules, type Rules } from '../scoring/index.js';
import { readText } from './text.js';

export interface LoadedRules {
  readonly rules: Rules;
  readonly comparators: Record<string, Comparator>;
}

/** Reads a rules file and imports the comparators that it names. The result is valid as the options of `score`. */
export async function loadRules(path: string): Promise<LoadedRules> {
  const rules = parseRules(await readText(path), path);
  return { rules, comparators: await loadComparators(rules, dirname(path)) };
}

/** Imports each `function: ./module.mjs#name` of the rules, relative to `directory`. */
export async function loadComparators(rules: Rules, directory: string): Promise<Record<string, Comparator>> {
  const comparators: Record<string, Comparator> = {};
  for (const comparison of Object.values(rules.compare ?? {})) {
    if (typeof comparison === 'object' && 'function' in comparison) {
      comparators[comparison.function] = await importComparator(comparison.function, directory);
    }
  }
  return comparators;
}

async function importComparator(reference: string, directory: string): Promise<Comparator> {
  const [path = '', name = 'default'] = reference.split('#');
  const refuse = (problem: string): CowproxyError =>
    new CowproxyError(
      'invalid',
      `cannot load the comparator ${reference}: ${problem}`,
      'Name a JavaScript module, relative to the rules, and a function that it exports: ./module.mjs#name.',
    );
  const module: Record<string, unknown> = await import(pathToFileURL(resolve(directory, path)).href).catch(
    (error: Error) => Promise.reject(refuse(error.message)),
  );
  if (typeof module[name] !== 'function') throw refuse(`the module exports no function "${name}"`);
  return module[name] as Comparator;
}
