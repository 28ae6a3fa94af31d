// A row as one write left it, lined up with its table's columns.

import type { Row, Shape, Value, Write } from '../../recording/types.js';
import { canonicalFor } from '../compare/canonical.js';
import type { Letters } from '../compare/text.js';
import { type Clock, clockFor, declaredClock, localClock } from '../compare/time.js';
import { follows } from '../conventions.js';
import type { NoiseReason } from '../noise/reasons.js';
import { respelling } from '../noise/spelling.js';
import { isHidden } from '../privacy/digests.js';
import type { Fields } from '../types.js';
import { relabel, renamedLabels } from './labels.js';
import type { ScoredColumn, ScoredTable } from './tables.js';

export interface Cell {
  readonly text: Value;
  /** The same for equal values. */
  readonly canonical: Value;
  /** It held the time of the write that set it. */
  readonly now: boolean;
  /** The time of that write. */
  readonly setAt: number;
  readonly origins: readonly string[] | undefined;
  /** Kept from the first comparison as text. */
  letters: Letters | undefined;
}

/** By `Column.index`. A column that the row's shape lacks has no cell. */
export type Image = readonly (Cell | undefined)[];

const NULL: Cell = { text: null, canonical: null, now: false, setAt: 0, origins: undefined, letters: undefined };

function clockOf({ name, comparison, category, declared }: ScoredColumn, type: string): Clock | undefined {
  if (comparison === 'exact') return undefined;
  if (type === 'timestamp without time zone' && (follows('stamp', name) || follows('creationTime', name)))
    return localClock;
  // A number or a text is hardly ever within minutes of the clock by chance.
  const mayHoldTime = comparison === 'clock' || ('NS'.includes(category) && !declared);
  return clockFor(type) ?? (mayHoldTime ? declaredClock : undefined);
}

/** A value that is the same as in `previous` keeps its cell, so it stays "now" however much later the row is written. */
export type ImageReader = (row: Row, writtenAt: number, previous?: Image | null, origins?: Write['origins']) => Image;

export function imageReader(table: ScoredTable, shape: Shape): ImageReader {
  const readers = table.columns.map((column) => {
    const position = column.positions.get(shape) ?? -1;
    const original = shape.columns[position];
    if (!original) return () => undefined;
    const canonical = canonicalFor(original, column.comparison === 'unordered');
    const clock = clockOf(column, original.type);
    const renamed = renamedLabels(original.labels, column.labels);
    return (row: Row, writtenAt: number, previous: Cell | undefined, origins: Write['origins']): Cell => {
      const written = row[position] ?? null;
      if (written === null) return NULL;
      const text = renamed.size > 0 ? relabel(written, renamed, original.category === 'A') : written;
      if (text === previous?.text) return previous;
      return {
        text,
        canonical: canonical(text),
        now: clock?.isNow(text, writtenAt) ?? false,
        setAt: writtenAt,
        origins: origins && Object.hasOwn(origins, original.name) ? origins[original.name] : undefined,
        letters: undefined,
      };
    };
  });
  return (row, writtenAt, previous, origins) =>
    readers.map((read, index) => read(row, writtenAt, previous?.[index], origins));
}

/** Text that is the same for two cells if they are equal or both now. No value of PostgreSQL's holds a NUL. */
export function tokenOf(cell: Cell | undefined): string {
  return cell?.now ? '\0now' : literalOf(cell);
}

export function literalOf(cell: Cell | undefined): string {
  return cell?.canonical ?? '\0null';
}

export function fingerprint(image: Image, columns: readonly ScoredColumn[], textOf = literalOf): string {
  return columns.map(({ index }) => textOf(image[index])).join('\0,');
}

/** Without the values that a file has only as digests. */
export function fieldsOf(image: Image, columns: readonly ScoredColumn[]): Fields {
  const fields = columns.map(({ name, index }) => [name, image[index]?.text ?? null] as const);
  return Object.fromEntries(fields.filter(([, text]) => !isHidden(text)));
}

/** The columns that differ, leaving out noise. */
export function changedColumns(table: ScoredTable, before: Image, after: Image): ScoredColumn[] {
  return table.columns.filter((column) => differs(column, before, after) && !quietMove(column, before, after));
}

export function differs({ index, ignored }: ScoredColumn, before: Image, after: Image): boolean {
  const [old, current] = [before[index], after[index]];
  return !ignored && old !== undefined && current !== undefined && old.canonical !== current.canonical;
}

/** Why it is no change that the column differs. */
export function quietMove(column: ScoredColumn, before: Image, after: Image): NoiseReason | undefined {
  const [old, current] = [before[column.index] as Cell, after[column.index] as Cell];
  if (column.isLiteral) return undefined;
  if (column.upkeep === 'stamp') {
    const isForward =
      old.text === null || old.text === '0' || clockOf(column, column.type)?.isEarlier(old.text, current.setAt);
    return current.now && isForward ? 'stamp' : undefined;
  }
  if (column.upkeep) return column.upkeep;
  if (old.text === null && current.text === '' && !follows('secret', column.name)) return 'blank';
  return old.text === null || current.text === null ? undefined : respelling(column, old.text, current.text);
}
