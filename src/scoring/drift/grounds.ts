// Why a truth changed these rows and no others, as far as its statements show.

import { groupBy } from '../../collections.js';
import type { Grounds, Recording, ShapeColumn } from '../../recording/types.js';
import type { Convention } from '../conventions.js';
import { follows, snakeCase } from '../conventions.js';
import { statementsOf } from '../findings/statements.js';
import type { Prompt } from '../noise/prompt.js';
import { tokenize } from '../sql-tokens.js';
import { touchedRows } from './touched.js';

/** Enough for a task by hand, and a bound for one in bulk. */
const MAX_STATEMENTS = 2000;

export function groundsOf(recording: Recording): Grounds {
  if (recording.grounds) return recording.grounds;
  const found = [...touchedRows(recording.writes).values()].filter(({ before }) => before);
  const tables = groupBy(found, ({ table }) => table);
  const known = new Set([...tables.values()].flatMap(([{ shape }]) => shape.columns.map(({ name }) => name)));
  const searched = new Set<string>();
  const criteria = new Map<string, string[]>();
  for (const { text, rows } of statementsOf(recording).slice(0, MAX_STATEMENTS)) {
    const words = tokenize(text).flatMap(({ kind, value }) => (kind === 'string' ? '?' : value || []));
    const start = words.findIndex((word) => word === 'where' || word === 'order');
    if (start < 0) continue;
    const conditions = words.slice(start);
    const equated = conditions.filter(
      (word, n) => known.has(word) && conditions[n + 1] === '=' && conditions[n + 3] !== '.',
    );
    for (const [table, own] of tables) {
      const [{ shape }] = own;
      // Saving one row by its key says nothing of how it was chosen.
      if (!words.includes(shape.table) || shape.key.every((name) => equated.includes(name))) continue;
      for (const word of conditions) if (known.has(word)) searched.add(word);
      if (rows !== own.length || conditions.includes('or')) continue;
      const isShared = (name: string): boolean =>
        own.every(({ before }) => before?.[name] != null && before[name] === own[0].before?.[name]);
      const shared = [...new Set(equated.filter(isShared))];
      if (shared.length > 0) criteria.set(table, shared);
    }
  }
  return { searched: [...searched].sort(), criteria: Object.fromEntries(criteria) };
}

/** Whether a row could be chosen or passed over for this value. Prose and counters are not, unless a search names them. */
export function isDeciding({ name, category }: ShapeColumn, searched: ReadonlySet<string>, prompt: Prompt): boolean {
  const is = (...conventions: Convention[]): boolean => conventions.some((each) => follows(each, name));
  // A creation time and a token differ whenever a database is seeded anew.
  if (is('stamp', 'creationTime', 'drawn', 'saveCounter', 'lastEditor', 'treePosition')) return false;
  if (searched.has(name) || prompt.gives(snakeCase(name).replaceAll('_', ' '))) return true;
  return category === 'N' ? is('reference') : !is('title', 'prose');
}
