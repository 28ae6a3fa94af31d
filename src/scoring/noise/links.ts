// Rows that only tie other rows together, and what an app does to them without meaning anything.

import { groupBy } from '../../collections.js';
import { follows, snakeCase } from '../conventions.js';
import { finalChange, isCreatedAndDeleted, isSoftDeleted, netChange } from '../rows/changes.js';
import { namesPerson, typeColumnOf } from '../rows/column-names.js';
import type { History } from '../rows/history.js';
import type { Image } from '../rows/images.js';
import { fingerprint } from '../rows/images.js';
import type { ScoredColumn, ScoredTable } from '../rows/tables.js';
import { ordinalOf } from './ordinals.js';
import { isBlank, isNew, isPointer, lastImage, pointersOf, RowSet } from './pointers.js';

/** What a row says besides what it points at, who made it and when. */
function ownColumns(table: ScoredTable): ScoredColumn[] {
  return table.columns.filter(
    (column) =>
      !(column === table.generatedKey || column.ignored || column.upkeep || column.isDrawn) &&
      !(isPointer(table, column) || follows('creationTime', column.name) || table.deletionMarks.includes(column)) &&
      !table.columns.some(({ name }) => typeColumnOf(name, table.columns) === column),
  );
}

/** Who made a link is no part of it, unless that is one of the rows that it links. */
function linkedColumns(table: ScoredTable): ScoredColumn[] {
  return table.columns.filter(
    (column) => isPointer(table, column) && !column.upkeep && !/^(created|deleted)_by/.test(snakeCase(column.name)),
  );
}

/** It joins two rows, or gives one a tag. */
function isLinkTable(table: ScoredTable): boolean {
  const own = ownColumns(table);
  const { length } = linkedColumns(table);
  if (own.some(({ name }) => follows('prose', name) && table.column(name)?.category === 'S') && own.length > 0)
    return false;
  return length > 1 ? !own.some(({ name }) => follows('title', name)) : length === 1 && own.length === 1;
}

/** The old and the new row of each link that was deleted and made again as it was. Under a natural key they are one. */
export function findRemadeLinks(histories: readonly History[]): History[] {
  return [...groupBy(histories, ({ table }) => table)].flatMap(([table, rows]) => {
    if (!isLinkTable(table)) return [];
    const columns = [...linkedColumns(table), ...ownColumns(table)];
    const isThere = (image: Image | null | undefined): image is Image => Boolean(image && !isSoftDeleted(table, image));
    const valuesOf = (image: Image | null | undefined): string | undefined =>
      isThere(image) ? fingerprint(image, columns) : undefined;
    const ends = rows.map((history) => ({
      history,
      from: valuesOf(history.writes[0]?.before),
      to: valuesOf(history.writes.at(-1)?.after),
    }));
    const gone = groupBy(
      ends.filter(({ from, to }) => from !== undefined && to === undefined),
      ({ from }) => from,
    );
    return ends.flatMap(({ history, from, to }) => {
      if (to === undefined) return [];
      if (from !== undefined)
        return from === to && history.writes.some(({ after }) => !after) && finalChange(history, netChange)
          ? [history]
          : [];
      const old = gone.get(to)?.pop();
      return old ? [old.history, history] : [];
    });
  });
}

/** New rows that point at one which was made and soft-deleted, and hold nothing of their own. A hard delete would take them along. */
export function findLeftovers(histories: readonly History[]): History[] {
  const softDeleted = histories.filter((history) => isCreatedAndDeleted(history) && history.writes.at(-1)?.after);
  if (softDeleted.length === 0) return [];
  const gone = new RowSet(softDeleted);
  return histories.filter((history) => {
    const { table, writes } = history;
    if (!isNew(history) || isCreatedAndDeleted(history)) return false;
    const holdsNothing = ownColumns(table).every(
      (column) => isBlank(lastImage(history)[column.index]?.text) || ordinalOf(table.path[1], column),
    );
    return (
      holdsNothing && writes.some(({ after }) => after && pointersOf(table, after).some((pointer) => gone.has(pointer)))
    );
  });
}

/** Apps subscribe people to the rows that they make, some only at a later save. */
export function findOwnSubscriptions(histories: readonly History[]): History[] {
  const made = histories.filter(isNew);
  const subscriptions = made.filter(({ table }) => follows('subscriptions', table.path[1]) && isLinkTable(table));
  if (subscriptions.length === 0) return [];
  const authorOf = (history: History): string | undefined =>
    pointersOf(history.table, lastImage(history)).find(({ column }) =>
      /^(author|poster|creator|created_by)/.test(snakeCase(column.name)),
    )?.key;
  const byAuthor = new Map([...groupBy(made, authorOf)].map(([author, rows]) => [author, new RowSet(rows)]));
  return subscriptions.filter((history) => {
    const pointers = pointersOf(history.table, lastImage(history)).filter(({ column }) =>
      linkedColumns(history.table).includes(column),
    );
    const subscriber = pointers.find(
      ({ column }) => namesPerson(column.name) || /^(subscriber|watcher|follower)/.test(column.name),
    );
    return (
      subscriber && pointers.some((pointer) => pointer !== subscriber && byAuthor.get(subscriber.key)?.has(pointer))
    );
  });
}
