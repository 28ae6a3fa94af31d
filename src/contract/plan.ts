import type { QualifiedName } from '../quote.js';
import type { WriteCommand } from './catalog.js';

/** What a connection's names mean at the moment that a statement runs. */
export interface Environment {
  /** As `SHOW search_path` prints it. */
  readonly searchPath: string;
  /** The current role. */
  readonly role: string;
  /** The names of the connection's temporary relations. */
  readonly temporary: readonly string[];
  /** The tables that the session may have written, by their oids. Without it, none is read directly. */
  readonly written?: ReadonlySet<number> | undefined;
}

/** An error for the client. `position` counts characters from 1 in the client's own statement. */
export interface Refusal {
  readonly code: string;
  readonly message: string;
  readonly detail?: string;
  readonly hint?: string;
  readonly position?: number;
}

/** What a statement does to its connection. It is known without a catalog, so also while unbound. */
export interface Effects {
  /** It may change the Environment or a `cow.*` setting. */
  readonly changesEnvironment: boolean;
  /** It may create, rename or drop a temporary relation. Implies `changesEnvironment`. */
  readonly changesTemporary: boolean;
  /** It sets `cow.operation`, which starts a new operation even if the text is the same. */
  readonly labels: boolean;
  /** The session that it names in `SET cow.session` or a literal `set_config`. */
  readonly bindsTo?: string;
  /** `end` and `rewind` (to a savepoint) can undo earlier changes to the environment. */
  readonly transaction?: 'begin' | 'end' | 'rewind';
  /** The name in PREPARE. */
  readonly prepares?: string;
  /** The name in EXECUTE, also under EXPLAIN or CREATE TABLE AS. */
  readonly executes?: string;
  /** The name in DEALLOCATE, or true for DEALLOCATE ALL and DISCARD ALL. */
  readonly deallocates?: string | true;
}

/** A way of writing to a relation. An UPDATE with no columns may assign any. */
export interface Writing {
  readonly kind: WriteCommand | 'TRUNCATE';
  readonly columns?: readonly string[] | undefined;
}

/** What some SQL asks of the overlay, which has to be built first. A relation goes by its oid. */
export type Use =
  | { readonly kind: 'read'; readonly relation: number }
  | (Writing & { readonly relation: number })
  | { readonly kind: 'call'; readonly routine: QualifiedName };

/** The tables that a query could read on production, by their oids, and those of them that were unwritten. */
export interface DirectReads {
  readonly possible: readonly number[];
  readonly taken: readonly number[];
}

/** How to run one statement inside a session. */
export interface Plan {
  /** One statement, with the same parameters and result columns as the client's. */
  readonly sql: string;
  readonly effects: Effects;
  readonly uses: readonly Use[];
  readonly direct?: DirectReads | undefined;
  /**
   * The command that the client must see, such as `DELETE` or `INSERT 0`. It replaces the words of the server's
   * tag, whose row count stays if there is one. For PREPARE it applies to each EXECUTE instead.
   */
  readonly command?: string;
  /**
   * The statement must not run. Then `sql` fails at parse analysis with a message that holds REFUSAL_MARK, so that
   * PostgreSQL aborts the transaction itself, and the proxy sends this in place of that error.
   */
  readonly refusal?: Refusal;
  /** It names a relation or a column that the catalog lacks: refresh the catalog and plan once more before trusting this plan. */
  readonly incomplete: boolean;
  /** `sql` as texts of ours and byte ranges of the client's statement, if the two differ. */
  readonly pieces?: readonly (string | { readonly start: number; readonly end: number })[] | undefined;
}

export const REFUSAL_MARK = 'cow$refused';
