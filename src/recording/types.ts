import type { Title } from './title.js';

/** A value as PostgreSQL casts it to text, with ISO dates in UTC. */
export type Value = string | null;

/** Values in the order of the shape's columns. */
export type Row = readonly Value[];

export interface ShapeColumn {
  readonly name: string;
  /** As `format_type` prints it with no modifier, and the base type for a domain: `integer`, `text[]`, `public.citext`. */
  readonly type: string;
  /** `pg_type.typcategory` of that type: S for strings, N for numbers, A for arrays, E for enums. */
  readonly category: string;
  /** It has a default or is an identity column. */
  readonly hasDefault: boolean;
  /** Of an enum or an array of one: the labels by the oids of their values, which stay when a label is renamed. */
  readonly labels?: Readonly<Record<string, string>>;
  /** A trigger sets it to the time of every update. */
  readonly isStamped?: boolean;
  /** It is no key, and its default draws from a sequence or at random. */
  readonly isDrawn?: boolean;
}

export interface ShapeForeignKey {
  readonly columns: readonly string[];
  readonly schema: string;
  readonly table: string;
  readonly referencedColumns: readonly string[];
}

/** A table as it was when a row was written. A partition goes by the name of its root. */
export interface Shape {
  readonly schema: string;
  readonly table: string;
  readonly columns: readonly ShapeColumn[];
  /** The primary key's columns; empty if there is none. */
  readonly key: readonly string[];
  readonly foreignKeys: readonly ShapeForeignKey[];
}

export interface Write {
  readonly shape: Shape;
  /** Index into the recording's operations. */
  readonly operation: number;
  /** ISO 8601. */
  readonly writtenAt: string;
  readonly before: Row | null;
  readonly after: Row | null;
  /**
   * What the database showed of where a value came from, by column: `copied` if it is another row's unique value, or
   * such as `last under list_id` if it is the next number or position there.
   */
  readonly origins?: Readonly<Record<string, readonly string[]>> | undefined;
}

/** A statement as the proxy saw it. */
export interface Statement {
  readonly text: string;
  /** Present only if the proxy was asked to keep them. */
  readonly parameters?: readonly Value[];
  /** The command tag without its counts, such as SELECT. Absent if the statement failed. */
  readonly command?: string;
  readonly rows?: number;
  readonly error?: { readonly code: string; readonly message: string };
  readonly milliseconds: number;
}

export interface Operation {
  readonly id: string;
  readonly label: string | null;
  /** ISO 8601. */
  readonly startedAt: string;
  readonly statements: readonly Statement[];
  /** How many more statements ran than were kept. */
  readonly omittedStatements: number;
  /** It came with a fork. It keeps its number, but its statements and writes are not the fork's own. */
  readonly inherited?: boolean;
}

/** A point in a server's history. A row that this transaction or a later one wrote is newer. */
export interface Moment {
  /** The server's system identifier, outside which the transaction's number means nothing. */
  readonly server: string;
  readonly transaction: string;
}

/** By which columns a session's statements looked for rows. */
export interface Grounds {
  readonly searched: readonly string[];
  /** By table, the columns whose values picked out just the rows that the session changed. */
  readonly criteria: Readonly<Record<string, readonly string[]>>;
}

/** All that the scorer knows of a session. */
export interface Recording {
  readonly session: string;
  /** In order, with those that only read or failed. */
  readonly operations: readonly Operation[];
  /** Committed writes, in order. */
  readonly writes: readonly Write[];
  /** When it began to write. */
  readonly asOf?: Moment | undefined;
  /** Of a truth's file: what was asked, and what its statements showed before they were dropped. */
  readonly prompt?: string | undefined;
  readonly grounds?: Grounds | undefined;
  readonly titles?: readonly Title[] | undefined;
}
