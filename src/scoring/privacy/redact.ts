// What is stored of a session in a suite or a run: keys, what changed, and digests of the rest.

import { entryOf, zip } from '../../collections.js';
import type { Recording, Row, Shape, ShapeColumn, Write } from '../../recording/types.js';
import { clockFor } from '../compare/time.js';
import { follows } from '../conventions.js';
import { titleColumn, typeColumnOf } from '../rows/column-names.js';
import { anyFits } from '../rows/patterns.js';
import type { Rules } from '../rules.js';
import { concealed, concealSecrets, concealWrites } from './conceal.js';
import { hiddenDigest, isDigest, isHidden } from './digests.js';
import { Secrets } from './secrets.js';
import { concealStatement } from './statements.js';

/** A shorter value of an UPDATE statement tells too little to be worth hiding. */
const SHORTEST_HIDDEN_LITERAL = 4;

/** A truth goes into git, so of a row that is still there it keeps no title. */
export function redactTruth(recording: Recording, rules: Rules): Recording {
  const { operations, writes } = concealed(recording, rules);
  return { ...recording, titles: undefined, operations, writes: hideUnchanged(writes, rules, ({ after }) => !after) };
}

export function redactTrial(recording: Recording, rules: Rules): Recording {
  const secrets = Secrets.of([recording], rules);
  const whole = concealSecrets(recording, secrets);
  const writes = hideUnchanged(whole.writes, rules, () => true);
  // An ORM that saves every column repeats the whole row in its statement.
  const hidden = new Map<string, string>();
  for (const [{ before }, redacted] of zip(whole.writes, writes)) {
    for (const [value, digest] of zip(before ?? [], redacted.before ?? [])) {
      if (value && value.length >= SHORTEST_HIDDEN_LITERAL && isHidden(digest)) hidden.set(value, digest as string);
    }
  }
  for (const value of writes.flatMap(({ after }) => after ?? [])) hidden.delete(value ?? '');
  const operations = whole.operations.map((operation) => ({
    ...operation,
    statements: operation.statements.map((statement) => concealStatement(statement, secrets, hidden)),
  }));
  return { ...whole, operations, writes };
}

/** A starting state has to be put back, so what its setup made up stays whole. The rest is production's to supply. */
export function redactStart(recording: Recording, rules: Rules): Recording {
  const ofProduction = new Secrets(rules);
  const madeUp = new Set<string>();
  for (const { shape, before, after } of recording.writes) {
    for (const secret of before ? ofProduction.findIn(shape, before) : [])
      if (!madeUp.has(secret)) ofProduction.add(secret);
    for (const secret of after ? ofProduction.findIn(shape, after) : []) madeUp.add(secret);
  }
  const { operations } = concealed(recording, rules);
  return {
    ...recording,
    titles: undefined,
    operations,
    writes: hideUnchanged(concealWrites(recording.writes, ofProduction), {}, () => false),
  };
}

function hideUnchanged(
  writes: readonly Write[],
  { ignore = {} }: Rules,
  keepsTitle: (write: Write) => boolean,
): Write[] {
  const roles = new Map<Shape, ('key' | 'ignored' | 'title' | 'other')[]>();
  const rolesIn = (shape: Shape) =>
    shape.columns.map((column) => {
      const { schema, table } = shape;
      const isIgnored =
        anyFits(ignore.tables, [schema, table]) || anyFits(ignore.columns, [schema, table, column.name]);
      if (isKeyOrReference(shape, column.name)) return 'key';
      // Should the rule be taken back, a digest could not tell that a time was now.
      if (isIgnored && !clockFor(column.type)) return 'ignored';
      return column === titleColumn(shape.columns) ? 'title' : 'other';
    });

  return writes.map((write) => {
    const { shape, before, after } = write;
    const role = entryOf(roles, shape, () => rolesIn(shape));
    const isKept = (n: number): boolean =>
      role[n] === 'key' ||
      (role[n] !== 'ignored' && ((after && before?.[n] !== after[n]) || (role[n] === 'title' && keepsTitle(write))));
    const hide = (row: Row): Row =>
      row.map((value, n) =>
        value === null || isDigest(value) || isKept(n) ? value : hiddenDigest(shape.columns[n] as ShapeColumn, value),
      );
    return { ...write, before: before && hide(before), after: after && hide(after) };
  });
}

function isKeyOrReference({ key, foreignKeys, columns }: Shape, name: string): boolean {
  return (
    key.includes(name) ||
    foreignKeys.some((foreignKey) => foreignKey.columns.includes(name)) ||
    // With no text beside it, it is a link's reference and not some number of a person's.
    (follows('reference', name) && (key.length === 0 || columns.every(({ category }) => category !== 'S'))) ||
    columns.some((other) => typeColumnOf(other.name, columns)?.name === name)
  );
}
