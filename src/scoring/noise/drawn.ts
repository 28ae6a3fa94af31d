// Values that an app draws: tokens, salts, uuids, text keys and the ends of slugs.

import { groupBy } from '../../collections.js';
import type { Recording } from '../../recording/types.js';
import { areUnlike, randomness } from '../compare/randomness.js';
import { follows, snakeCase } from '../conventions.js';
import { isDigest, isRandomSecret } from '../privacy/digests.js';
import { withoutTableName } from '../rows/column-names.js';
import { tableName } from '../rows/shapes.js';
import type { ChangeKind } from '../types.js';
import type { Prompt } from './prompt.js';

export const COPIED = 'copied';

/** By its name alone. An update draws a token anew, but a new password is somebody's choice. */
export function isNamedAsDrawn(table: string, column: string, kind: ChangeKind): boolean {
  if (follows('given', column)) return false;
  const name = withoutTableName(column, table);
  if (/^(hash|digest)$/.test(name) && follows('given', table)) return false;
  const isSecretOfTable = follows('secretTable', table) && /^(key|value|code)$/.test(name);
  if (isSecretOfTable || follows('drawn', column) || follows('drawn', name))
    return kind === 'insert' || !/id$/.test(name);
  return kind === 'insert' && follows('password', column);
}

export function isNamedAsDrawnKey(table: string, column: string): boolean {
  return follows('drawnKey', withoutTableName(column, table));
}

/** Whether they could all come from one generator. */
export function lookDrawn(texts: readonly string[]): boolean {
  const looks = texts.map((text) => (isDigest(text) ? 2 * Number(isRandomSecret(text)) : randomness(text)));
  const { length = 0 } = texts[0] ?? {};
  return !looks.includes(0) && looks.includes(2) && texts.every((text) => Math.abs(text.length - length) <= 2);
}

/** The tables whose key the app draws, though it has no default: all the new keys look so, and no two are equal. */
export function tablesWithDrawnKeys(recordings: readonly Recording[], prompt: Prompt): Set<string> {
  const inserts = recordings.flatMap(({ writes }) =>
    writes.filter(({ shape, before }) => !before && shape.key.length === 1),
  );
  const drawn = new Set<string>();
  for (const [name, writes] of groupBy(inserts, ({ shape }) => tableName(shape))) {
    const {
      table,
      key: [column = ''],
    } = writes[0].shape;
    if (!isNamedAsDrawnKey(table, column)) continue;
    const keys = writes.map(
      ({ shape, after }) => after?.[shape.columns.findIndex(({ name }) => name === column)] ?? '',
    );
    const [first = '', ...others] = keys;
    const isGiven =
      writes.some(({ origins }) => origins?.[column]?.includes(COPIED)) || keys.some((key) => prompt.gives(key));
    if (
      lookDrawn(keys) &&
      !isGiven &&
      new Set(keys).size === keys.length &&
      others.every((key) => areUnlike(first, key) || /^\d+$/.test(key))
    )
      drawn.add(name);
  }
  return drawn;
}

const SLUG = /^(.+[-_])([a-z\d]{4,32})$/is;

/** A slug without its last part, if that could be drawn. */
export function slugStem(slug: string): string | undefined {
  return SLUG.exec(slug)?.[1];
}

/** `title` is that of the truth's row, which a drawn suffix is no part of. */
export function differInDrawnSuffix(first: string, second: string, title: string): boolean {
  const [[, stem = '', a = ''], [, otherStem, b = '']] = [SLUG.exec(first) ?? [], SLUG.exec(second) ?? []];
  if (stem !== otherStem || a.length !== b.length || !areUnlike(a, b) || title.toLowerCase().includes(a.toLowerCase()))
    return false;
  const isMixed = (suffix: string): boolean => /\d/.test(suffix) && /\D/.test(suffix);
  const isWholeTitle = snakeCase(title.toLowerCase()) === snakeCase(stem.toLowerCase());
  return isWholeTitle ? isMixed(a) || isMixed(b) || /^\d{6,}$/.test(a) : isMixed(a) && isMixed(b) && a.length >= 6;
}
