// Sorts a session's writes by the row that they touch.
import { entryOf } from '../../collections.js';
import type { Recording, Shape } from '../../recording/types.js';
import { canonicalFor } from '../compare/canonical.js';
import { type Cell, changedColumns, fingerprint, type Image, type ImageReader, imageReader } from './images.js';
import type { ScoredColumn, ScoredTable } from './tables.js';

/** A write that keeps to one key. */
export interface RowWrite {
  /** The operation's number. */
  readonly operation: number;
  readonly writtenAt: number;
  readonly before: Image | null;
  readonly after: Image | null;
}

export interface History {
  readonly table: ScoredTable;
  /** The same for the same row in any session. */
  readonly identity: string;
  readonly writes: RowWrite[];
  /** Upkeep that counts as a change of this row all the same. */
  countedUpkeep?: readonly ScoredColumn[];
}

/** In the order of their first write, without the rows that the rules ignore. */
export function readHistories(
  recording: Recording,
  tables: Map<Shape, ScoredTable>,
  keep: (table: ScoredTable) => boolean,
): History[] {
  const rows = new Histories();
  const readers = new Map<Shape, ImageReader>();
  for (const write of recording.writes) {
    const table = tables.get(write.shape) as ScoredTable;
    if (table.ignored || !keep(table)) continue;
    const read = entryOf(readers, write.shape, () => imageReader(table, write.shape));
    const writtenAt = Date.parse(write.writtenAt);
    let before = write.before && read(write.before, writtenAt);
    const previous = before && rows.current(table, before);
    if (write.before && previous) before = read(write.before, writtenAt, previous);
    const after = write.after && read(write.after, writtenAt, before, write.origins);
    rows.add(table, { operation: write.operation + 1, writtenAt, before, after });
  }
  return [...rows.byIdentity.values()].filter((history) => !isIgnored(history));
}

/** The numbers of the operations that wrote the rows, in the order of their first write. */
export function writersOf(recording: Recording, histories: readonly History[]): number[] {
  const counted = new Set(histories.flatMap(({ writes }) => writes.map(({ operation }) => operation)));
  const inOrder = new Set(recording.writes.map(({ operation }) => operation + 1));
  return [...inOrder].filter((operation) => counted.has(operation));
}

/** A rule must fit the row as the session found it and as it left it. */
function isIgnored({ table, writes }: History): boolean {
  if (table.ignoredRows.length === 0) return false;
  const ends = [writes[0]?.before, writes.at(-1)?.after].filter((image) => image != null);
  const images = ends.length > 0 ? ends : writes.flatMap(({ after }) => (after ? [after] : []));
  return images.every((image) =>
    table.ignoredRows.some((rule) =>
      rule.every(([column, values]) => values.some((value) => holds(column, image[column.index], value))),
    ),
  );
}

function holds(column: ScoredColumn, cell: Cell | undefined, value: string | null): boolean {
  return value === null ? cell?.text === null : cell?.canonical === canonicalFor(column)(value);
}

/** In a table with no key, the rows of one value. */
interface Copies {
  readonly value: string;
  /** How many more there are than the session found; negative if fewer. */
  gained: number;
  current: Image;
}

class Histories {
  readonly byIdentity = new Map<string, History>();
  private readonly copies = new Map<string, Copies>();

  /** The row as the session last wrote it. */
  current(table: ScoredTable, image: Image): Image | null | undefined {
    if (table.key.length === 0) return this.copies.get(nameOf(table, image))?.current;
    return this.byIdentity.get(nameOf(table, image))?.writes.at(-1)?.after;
  }

  add(table: ScoredTable, write: RowWrite): void {
    if (table.key.length > 0) this.addKeyed(table, write);
    else this.addKeyless(table, write);
  }

  private addKeyed(table: ScoredTable, write: RowWrite): void {
    const [from, to] = [write.before && nameOf(table, write.before), write.after && nameOf(table, write.after)];
    if (from === to && from !== null) {
      this.writesOf(table, from).push(write);
      return;
    }
    if (from !== null) {
      const writes = this.writesOf(table, from);
      const last = writes.at(-1);
      // Under a deferrable key, a row can arrive at a key before the row that held it has left.
      const overtaken =
        last?.before === null &&
        table.columns.some(({ index, shared }) => shared && differ(last.after, write.before, index));
      writes.splice(overtaken ? -1 : writes.length, 0, { ...write, after: null });
    }
    if (to !== null) this.writesOf(table, to).push(write.before ? { ...write, before: null } : write);
  }

  /** Equal rows are numbered: 1, 2, … for those that the session added, and 0, -1, … for those that it found. */
  private addKeyless(table: ScoredTable, write: RowWrite): void {
    const { before, after } = write;
    const copiesOf = (image: Image): Copies => {
      const value = nameOf(table, image);
      return entryOf(this.copies, value, () => ({ value, gained: 0, current: image }));
    };
    if (before) {
      const copies = copiesOf(before);
      const writes = this.writesOf(table, `${copies.value}\0#${copies.gained}`);
      if (after && changedColumns(table, before, after).length === 0) {
        writes.push(write);
        copies.current = after;
        this.copies.set(nameOf(table, after), copies);
        return;
      }
      writes.push({ ...write, after: null });
      copies.gained--;
    }
    if (after) {
      const copies = copiesOf(after);
      this.writesOf(table, `${copies.value}\0#${++copies.gained}`).push({ ...write, before: null });
    }
  }

  private writesOf(table: ScoredTable, identity: string): RowWrite[] {
    return entryOf(this.byIdentity, identity, () => ({ table, identity, writes: [] })).writes;
  }
}

function differ(first: Image | null, second: Image | null, index: number): boolean {
  return first?.[index]?.canonical !== second?.[index]?.canonical;
}

function nameOf(table: ScoredTable, image: Image): string {
  return `${table.id}:${fingerprint(image, table.identifying)}`;
}
