import { follows } from '../conventions.js';
import { isHidden } from '../privacy/digests.js';
import type { ChangeKind, Detour, Fields, RowChange } from '../types.js';
import type { History, RowWrite } from './history.js';
import { changedColumns, differs, fieldsOf, type Image } from './images.js';
import type { ScoredColumn, ScoredTable } from './tables.js';

/** What a run of writes did to one row. */
export interface Change {
  readonly history: History;
  readonly table: ScoredTable;
  readonly kind: ChangeKind;
  readonly before: Image | null;
  /** The row as it was left, or as it was when deleted. */
  readonly image: Image;
  /** Of an update. */
  readonly changed: readonly ScoredColumn[];
  /** The number of the operation that wrote it last. */
  readonly operation: number;
}

export type Reduce = (history: History, first: RowWrite, last: RowWrite) => Change | null;

/** The row's last write as a whole, even if it came to nothing. */
export const lastWrite = (history: History, { before }: RowWrite, last: RowWrite): Change => {
  const { table } = history;
  const { after, operation } = last;
  const changed = before && after ? [...changedColumns(table, before, after), ...(history.countedUpkeep ?? [])] : [];
  const kind = after ? (before ? 'update' : 'insert') : 'delete';
  return { history, table, kind, before, image: after ?? (last.before as Image), changed, operation };
};

/** The first "before" against the last "after". */
export const netChange: Reduce = (history, first, last) => {
  const change = lastWrite(history, first, last);
  if (last.after && isSoftDeleted(history.table, last.after)) return softDelete(change);
  const cameToNothing = change.kind === 'update' ? change.changed.length === 0 : !first.before && !last.after;
  return cameToNothing ? null : change;
};

export function isSoftDeleted({ deletionMarks }: ScoredTable, image: Image): boolean {
  return deletionMarks.some(({ name, index }) => {
    const { now, text } = image[index] ?? {};
    return follows('status', name) ? text?.toLowerCase() === 'deleted' : now || text === 'true' || text === '1';
  });
}

/** As with any delete, what was done to the row beforehand does not matter. */
function softDelete(change: Change): Change | null {
  const { table, history, kind, before } = change;
  if (kind === 'insert') return wasSoftDeletedLater(history) ? null : change;
  const deleting = history.writes.findLast((write) => write.before && !isSoftDeleted(table, write.before))?.before;
  const wasThere = deleting && before && !isSoftDeleted(table, before);
  const changed = change.changed.filter((column) => !wasThere || differs(column, deleting, change.image));
  return changed.length > 0 ? { ...change, changed } : null;
}

/** The same, down to a number's trailing zeros, as a promotion would write it. */
export const literalChange: Reduce = (history, first, last) => {
  const change = lastWrite(history, first, last);
  if (change.kind !== 'update') return netChange(history, first, last);
  const changed = history.table.columns.filter(({ index, ignored }) => {
    const [old, current] = [change.before?.[index], change.image[index]];
    return !ignored && old && current && old.text !== current.text;
  });
  return changed.length > 0 ? { ...change, changed } : null;
};

export function finalChange(history: History, reduce: Reduce): Change | null {
  return reduce(history, history.writes[0] as RowWrite, history.writes.at(-1) as RowWrite);
}

export function finalChanges(histories: readonly History[], reduce: Reduce): Change[] {
  return histories.flatMap((history) => finalChange(history, reduce) ?? []);
}

export function isCreatedAndDeleted(history: History): boolean {
  const last = history.writes.at(-1)?.after;
  return !history.writes[0]?.before && (!last || (isSoftDeleted(history.table, last) && wasSoftDeletedLater(history)));
}

/** A row that is marked from the start records a deletion, and is none. */
function wasSoftDeletedLater({ table, writes }: History): boolean {
  return !isSoftDeleted(table, writes[0]?.after ?? []);
}

export function keyOf({ table, image }: Change): Fields {
  return fieldsOf(image, table.identifying);
}

export function describeChange(change: Change): RowChange {
  const { table, kind, before, image, operation } = change;
  const filled = (): ScoredColumn[] =>
    table.columns.filter(
      (column) =>
        !column.ignored &&
        !table.key.includes(column) &&
        image[column.index]?.text != null &&
        !isHidden(image[column.index]?.text),
    );
  const columns = (kind === 'update' ? change.changed : filled()).map(({ name, index }) => ({
    name,
    before: (before ?? (kind === 'delete' ? image : []))[index]?.text ?? null,
    after: kind === 'delete' ? null : (image[index]?.text ?? null),
  }));
  const isLeftNull = ({ ignored, index }: ScoredColumn): boolean => !ignored && image[index]?.text === null;
  const nulls = kind === 'insert' ? table.columns.filter(isLeftNull).map(({ name }) => name) : [];
  return { table: table.name, kind, key: keyOf(change), operation, columns, ...(nulls.length > 0 && { nulls }) };
}

/** How a row came to nothing, if it did. */
export function detourOf(history: History): Detour | null {
  if (finalChange(history, netChange)) return null;
  const { table, writes } = history;
  const first = writes[0] as RowWrite;
  const everChanged = writes.some((write) => netChange(history, write, write));
  return {
    table: table.name,
    key: fieldsOf((first.before ?? first.after) as Image, table.identifying),
    kind: isCreatedAndDeleted(history) ? 'created-and-deleted' : everChanged ? 'changed-back' : 'rewritten',
    operations: [...new Set(writes.map(({ operation }) => operation))],
  };
}
