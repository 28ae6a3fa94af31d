// History rows that only echo another write of their session. One that holds anything of its own still counts.

import { entryOf } from '../../collections.js';
import type { ShapeColumn } from '../../recording/types.js';
import { isTimestampType } from '../compare/time.js';
import type { Convention } from '../conventions.js';
import { CHANGE_VERB, follows, snakeCase } from '../conventions.js';
import { hiddenDigest } from '../privacy/digests.js';
import { typeColumnOf } from '../rows/column-names.js';
import type { History } from '../rows/history.js';
import type { Cell } from '../rows/images.js';
import { literalOf } from '../rows/images.js';
import type { ScoredColumn, ScoredTable } from '../rows/tables.js';
import { isBlank, isNew, lastImage, pointersOf, RowSet } from './pointers.js';
import type { Prompt } from './prompt.js';
import type { Leaf } from './spelling.js';
import { leavesOf } from './spelling.js';

/** What an app writes by itself beside a `field` and a `verb`, such as "updated the priority to". */
const APP_PHRASE = /^(created|updated|added|removed|deleted|changed)( [\w#-]+){0,6} ?$/;
/** A feed cuts long texts short. */
const COPIED_LETTERS = 40;

export function findEchoes(histories: readonly History[], prompt: Prompt): History[] {
  const tables = new Set(histories.map(({ table }) => table));
  const kinds = new Map([...tables].map((table) => [table, historyKind(table)]));
  const isCandidate = (history: History): boolean => kinds.get(history.table) !== undefined && isNew(history);
  if (!histories.some(isCandidate)) return [];

  // A comment in a table of history is itself a write, which other history may echo.
  const hasProse = (history: History): boolean =>
    history.table.columns.some(
      ({ name, index }) => follows('prose', name) && /\p{L}/u.test(lastImage(history)[index]?.text ?? ''),
    );
  const isSource = (history: History): boolean =>
    !isCandidate(history) || (kinds.get(history.table) === 'shaped' && hasProse(history));
  const written = new Written(histories, histories.filter(isSource));
  const echoes = new Set(
    histories.filter((history) => isCandidate(history) && isEcho(history, kinds.get(history.table), written, prompt)),
  );
  // A row that counts needs the row that it points at.
  const needed = new RowSet();
  for (const history of histories.filter((each) => !echoes.has(each)))
    for (const pointer of pointersOf(history.table, lastImage(history))) needed.add(pointer);
  const isNeeded = (history: History): boolean => {
    const [column] = history.table.key;
    return (
      column !== undefined &&
      needed.has({ column, noun: history.table.path[1], key: literalOf(lastImage(history)[column.index]) })
    );
  };
  return [...echoes].filter((history) => !isNeeded(history));
}

type HistoryKind = 'named' | 'events' | 'shaped' | undefined;

function historyKind({ path: [schema, name], columns }: ScoredTable): HistoryKind {
  if (follows('historyTable', name) || follows('historyTable', schema)) return 'named';
  const has = (convention: Convention): boolean => columns.some((column) => follows(convention, column.name));
  if (follows('eventTable', name) && (has('verb') || has('change'))) return 'events';
  const names = columns.map((column) => snakeCase(column.name));
  const hasOldAndNew = names.some((each) => each.startsWith('old_') && names.includes(each.replace('old', 'new')));
  return hasOldAndNew && has('verb') ? 'shaped' : undefined;
}

/** The rows and the values that a session wrote. */
class Written {
  readonly rows: RowSet;
  /** The rows that those point at. */
  readonly parents = new RowSet();
  /** For each value, the columns that held it. */
  private readonly values = new Map<string, Set<string>>();

  constructor(all: readonly History[], sources: readonly History[]) {
    this.rows = new RowSet(all);
    for (const { table, writes } of sources) {
      for (const image of writes.flatMap(({ before, after }) => [before ?? [], after ?? []])) {
        for (const pointer of pointersOf(table, image)) this.parents.add(pointer);
        for (const { name, index } of table.columns) {
          const text = image[index]?.text;
          if (text) entryOf(this.values, text.slice(0, COPIED_LETTERS), () => new Set()).add(snakeCase(name));
        }
      }
    }
  }

  /** A stored session has only the digest of a value that did not change. A short value must be in a column of the name. */
  holds(column: Pick<ShapeColumn, 'type' | 'category'>, text: string, name?: string): boolean {
    const columns = [text.slice(0, COPIED_LETTERS), hiddenDigest(column, text)].flatMap((key) => [
      ...(this.values.get(key) ?? []),
    ]);
    return name === undefined || /\p{L}.{3}/u.test(text) ? columns.length > 0 : columns.includes(snakeCase(name));
  }
}

function isEcho(history: History, kind: HistoryKind, written: Written, prompt: Prompt): boolean {
  const { table } = history;
  const image = lastImage(history);
  const pointers = pointersOf(table, image).filter(({ column }) => !follows('circumstance', column.name));
  const subjects = pointers.filter(({ column }) => !follows('actor', column.name));
  const isAboutAWrite = (subjects.length > 0 ? subjects : pointers).some(
    (pointer) => written.rows.has(pointer) || (subjects.length === 1 && written.parents.has(pointer)),
  );
  const [key] = table.columns.filter((column) => column.name === 'id' && column !== table.generatedKey);
  const isCopyOfARow = key !== undefined && written.holds(key, literalOf(image[key.index]), key.name);
  const filled = table.columns.filter((column) => !column.ignored && !isBlank(image[column.index]?.text));
  const hasOnlyACopy = pointers.length === 0 && filled.some(({ name }) => follows('change', name)) && kind === 'named';
  if (!isAboutAWrite && !isCopyOfARow && !hasOnlyACopy) return false;

  const isDescribed = filled.some(({ name }) => follows('verb', name));
  const isEchoed = (column: ScoredColumn): boolean => {
    const { name, category } = column;
    const { text, now, origins } = image[column.index] as Cell & { text: string };
    if (column === table.generatedKey || now || column.upkeep || category === 'B' || column.isDrawn || origins)
      return true;
    if (
      follows('actor', name) ||
      follows('circumstance', name) ||
      follows('creationTime', name) ||
      follows('stamp', name)
    )
      return true;
    const pointer = pointers.find((each) => each.column === column);
    if (pointer) return written.rows.has(pointer) || written.holds(column, text);
    if (pointers.some((each) => typeColumnOf(each.column.name, table.columns) === column)) return true;
    if (follows('verb', name)) return CHANGE_VERB.test(text);
    if (follows('change', name) || table.column(`old_${name}`))
      return (leavesOf(column, text) ?? []).every((leaf) => !holdsOwnRemark(leaf, written));
    if (follows('remark', name)) return isDescribed && APP_PHRASE.test(text) && !prompt.gives(text);
    if (isDescribed && /^[\d ]*\|/.test(text))
      return text.split('|').every((piece) => /^\d*$/.test(piece) || written.holds(column, piece));
    if (kind === 'shaped') return text === '1' && subjects.length > 1;
    return written.holds(column, text, name) || isTimestampType(column.type);
  };
  return filled.every(isEchoed);
}

function holdsOwnRemark({ name, text }: Leaf, written: Written): boolean {
  return follows('prose', name) && text !== '' && !written.holds({ type: 'text', category: 'S' }, text);
}
