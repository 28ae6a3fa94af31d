// Which rows a row points at, with or without foreign keys, in terms that do not need those rows at hand.

import { entryOf } from '../../collections.js';
import type { Value } from '../../recording/types.js';
import { follows } from '../conventions.js';
import { UNMISTAKABLE_KEY_LENGTH } from '../pairing/references.js';
import { namesTable, stemOf, typeColumnOf } from '../rows/column-names.js';
import type { History, RowWrite } from '../rows/history.js';
import type { Image } from '../rows/images.js';
import type { ScoredColumn, ScoredTable } from '../rows/tables.js';
import { isReference } from './ordinals.js';

export interface Pointer {
  readonly column: ScoredColumn;
  /** The table's name, or a word for it. */
  readonly noun: string;
  readonly key: string;
}

/** What an app stores for "nothing". */
export function isBlank(text: Value | undefined): boolean {
  return !text || /^(0|false|\{\}|\[\]|null|\s+)$/.test(text);
}

export function isPointer(table: ScoredTable, column: ScoredColumn): boolean {
  return column !== table.generatedKey && (column.declared || isReference(table.latest, column));
}

export function pointersOf(table: ScoredTable, image: Image): Pointer[] {
  return table.columns.flatMap((column) => {
    const key = image[column.index]?.text;
    if (!key || isBlank(key) || !isPointer(table, column)) return [];
    const declared = table.latest.foreignKeys.find(({ columns }) => columns.includes(column.name))?.table;
    const type = image[typeColumnOf(column.name, table.columns)?.index ?? -1]?.text;
    return { column, key, noun: declared ?? type?.split(/::|\\|\./).at(-1) ?? stemOf(column.name) };
  });
}

/** Some rows, by their keys. */
export class RowSet {
  private readonly nounsByKey = new Map<string, Set<string>>();

  constructor(histories: Iterable<History> = []) {
    for (const { table, writes } of histories) {
      const [column, ...others] = table.key;
      const key = column && others.length === 0 && (writes[0]?.after ?? writes[0]?.before)?.[column.index]?.text;
      if (key) this.add({ noun: table.path[1], key });
    }
  }

  add({ noun, key }: Pick<Pointer, 'noun' | 'key'>): void {
    entryOf(this.nounsByKey, key, () => new Set()).add(noun);
  }

  has({ noun, key }: Pointer): boolean {
    const nouns = [...(this.nounsByKey.get(key) ?? [])];
    const isUnmistakable = key.length >= UNMISTAKABLE_KEY_LENGTH || follows('anyRow', noun);
    return nouns.some((other) => isUnmistakable || namesTable(noun, other, []));
  }
}

/** The row as the session left it, or as it last was. */
export function lastImage({ writes }: History): Image {
  const last = writes.at(-1) as RowWrite;
  return (last.after ?? last.before) as Image;
}

export function isNew({ writes }: History): boolean {
  return !writes[0]?.before;
}
