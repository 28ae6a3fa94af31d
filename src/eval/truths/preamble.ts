// A person has to sign in before a task, and an agent with an API key does not. What that writes is no part of the truth.

import type { Recording, Row, Shape, Write } from '../../recording/types.js';

/**
 * The take as if nothing had been written before `start`, in milliseconds by the database's clock. Later writes to the
 * rows that were inserted until then go too, such as those that keep a login alive.
 */
export function withoutPreamble(take: Recording, start: number): Recording {
  /** What each row that the preamble touched would be without it. Null if it would not exist. */
  const untouched = new Map<string, Row | null>();
  const writes = take.writes.flatMap((write): Write | [] => {
    const { shape, before, after } = write;
    const was = before ? untouched.get(identity(shape, before)) : undefined;
    const remember = (row: Row | null): void => {
      if (before) untouched.delete(identity(shape, before));
      if (after) untouched.set(identity(shape, after), row);
    };
    if (Date.parse(write.writtenAt) < start || was === null) {
      remember(was === undefined ? before : was);
      return [];
    }
    if (was === undefined) return write;
    const becomes = after?.map((value, n) => (value === before?.[n] ? (was[n] ?? null) : value)) ?? null;
    remember(becomes);
    return { ...write, before: was, after: becomes };
  });
  return { ...take, writes };
}

function identity({ schema, table, key, columns }: Shape, row: Row): string {
  return JSON.stringify([
    schema,
    table,
    row.filter((_, n) => key.length === 0 || key.includes(columns[n]?.name ?? '')),
  ]);
}
