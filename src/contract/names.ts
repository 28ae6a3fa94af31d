// The names of generated objects: what the overlay creates and the rewriter calls.

import { identifier, qualified } from '../quote.js';

export const CONTROL_SCHEMA = 'cow';
export const OVERLAY_SCHEMA = 'cow_overlay';
export const JOBS_SCHEMA = 'cow_jobs';
export const TWINS_PREFIX = 'cow_twins_';

/** Matches cowproxy's schemas, in JavaScript and in PostgreSQL. An app may have a `cow_sheds` of its own. */
export const OWN_SCHEMAS = `^(${CONTROL_SCHEMA}|${OVERLAY_SCHEMA}|${JOBS_SCHEMA}|${TWINS_PREFIX}[0-9]+)$`;

/** A twin keeps its routine's name, which names result columns, so each app schema gets a schema of twins. */
export function twinSchema(schema: { readonly oid: number }): string {
  return `${TWINS_PREFIX}${schema.oid}`;
}

export type Part =
  | 'changes' // table: the latest version of each row that a session wrote
  | 'view' // view: exactly the relation's columns, for SELECT and INSERT
  | 'page' // view: like `view`, for the first few rows in an index's order
  | 'lookup' // view: like `view`, for one row by a unique key
  | 'rows' // view: with the hidden columns too, for UPDATE, DELETE and row locks
  | 'many' // view: like `rows`, for a bulk write
  | 'all' // view: like `rows`, without row-level security
  | 'visible' // view: for INSERT … RETURNING, whose rows must pass the SELECT policies
  | 'unseen' // view: whether the policies let the caller change rows that they hide from it
  | 'proposals' // view: turns the values of an upsert into rows
  | 'sink' // view of one blank row: carries out what an upsert or MERGE decided
  | 'by_key' // view: stores what UPDATE or DELETE makes of the row that `take` locked
  | 'set' // view: stores nothing, but coerces, counts and returns the rows of a bulk write
  | 'copy' // view: queues the rows of a COPY for `write_set`
  | 'journal' // view: lets the table's owner append to the journal
  | 'stage' // table: rows pass through it to fire the app's triggers
  | 'typed' // function: `view` with the relation's own row type
  | 'base' // function: production's rows, read with the caller's rights
  | 'acquire'
  | 'lock' // function: `acquire` for FOR UPDATE and its kin, which pass over rows that the UPDATE policies hide
  | 'first_write' // function: for a table with no key, when the session first replaced one of production's rows
  | 'displaced' // function: and where production has put those rows since
  | 'latest'
  | 'take'
  | 'take_set'
  | 'write'
  | 'write_set'
  | 'store'
  | 'store_set'
  | 'as_text'
  | 'failing_row'
  | 'upsert'
  | 'truncate'
  | 'fire'
  | 'on_insert'
  | 'on_update'
  | 'on_key'
  | 'on_copy'
  | 'on_sink'
  | `${'index' | 'check' | 'action'}_${number}`;

interface Original {
  readonly name: string;
  readonly oid: number;
}

/** Leaves room for the oid and the part within PostgreSQL's 63 bytes. */
const STEM_BYTES = 28;

/** `issues$16384`: readable, and unique through the oid. */
export function stem({ name, oid }: Original): string {
  const { read } = new TextEncoder().encodeInto(name, new Uint8Array(STEM_BYTES));
  return `${name.slice(0, read)}$${oid}`;
}

export function partName(original: Original, part: Part): string {
  return part === 'view' ? stem(original) : `${stem(original)}_${part}`;
}

export function overlay(original: Original, part: Part): string {
  return qualified({ schema: OVERLAY_SCHEMA, name: partName(original, part) });
}

/** Columns and aliases of our own start with this. A table that uses it is unsupported. Aliases come from `freshName`. */
export const HIDDEN_PREFIX = 'cow$';

export function hidden(name: string): string {
  return identifier(HIDDEN_PREFIX + name);
}

export function hiddenKeys(count: number): string[] {
  return Array.from({ length: count }, (_, index) => hidden(`key${index + 1}`));
}

/** When the session last wrote the row; NULL for a row of production. */
export const VERSION = hidden('version');

/** An UPDATE of `rows` or `sink` sets one of these three to say what it means. With none set, the row is skipped. */
export const INSERTS = hidden('insert');
export const UPDATES = hidden('update');
export const DELETES = hidden('delete');

/** Another transaction changed the row after the statement began. */
export const MOVED = hidden('moved');

/** On `sink`, `by_key` and `set`: the row to update or delete, or the one that an upsert has inserted. */
export const ROW = hidden('row');

/** What `upsert` returns beside ROW and INSERTS: the row that was proposed. */
export const PROPOSAL = hidden('proposal');

export const SYSTEM_COLUMNS = ['ctid', 'xmin', 'xmax', 'tableoid'];
