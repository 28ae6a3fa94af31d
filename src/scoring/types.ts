import type { Title } from '../recording/title.js';
import type { Value } from '../recording/types.js';
import type { Drift } from './drift/types.js';
import type { NoiseReason } from './noise/reasons.js';
import type { Rules } from './rules.js';

/** Raised whenever the same recordings and rules could score differently. */
export const SCORING_VERSION = 3;

export const PROFILES = ['default', 'agent-cow'] as const;
export type Profile = (typeof PROFILES)[number];

/** Returns a similarity from 0 to 1. It is called only for two values that differ and are not NULL. */
export type Comparator = (truth: string, agent: string) => number;

export interface ScoreOptions {
  readonly profile?: Profile | undefined;
  readonly rules?: Rules | undefined;
  /** What the agent was asked to do. A value that it gives is never taken for noise. */
  readonly prompt?: string | undefined;
  /** Differences that a model has found right. */
  readonly rulings?: readonly Ruling[] | undefined;
  /** For each truth, what production has done since it was recorded. */
  readonly drifts?: readonly (Drift | undefined)[] | undefined;
  /** Tables and columns that the agent may change beyond the truth. */
  readonly mayChange?: readonly string[] | undefined;
  readonly conditions?: readonly Condition[] | undefined;
  /** The rules' names are known to be in the database, so one that neither session wrote is no cause for a warning. */
  readonly rulesChecked?: boolean | undefined;
  /** The functions that the rules name, by the text of their `function` entry. */
  readonly comparators?: Readonly<Record<string, Comparator>> | undefined;
}

/** A check or an expected answer, and what came of it. */
export interface Condition {
  readonly kind: 'failed-check' | 'wrong-answer';
  /** Absent if it holds. */
  readonly fault?: string | undefined;
}

export interface Ruling {
  readonly table: string;
  readonly column: string;
  readonly truth: Value;
  readonly agent: Value;
  readonly reason: string;
}

export type ChangeKind = 'insert' | 'update' | 'delete';

/** Values by column name. */
export type Fields = Readonly<Record<string, Value>>;

/** What a session did to one row, all its writes taken together. */
export interface RowChange {
  /** With its schema, unless that is `public`. */
  readonly table: string;
  readonly kind: ChangeKind;
  /** In a table with no key, all the columns. */
  readonly key: Fields;
  /** The number of the operation that wrote the row last. */
  readonly operation: number;
  /** Of an update, the columns that changed. Of an insert or delete, those that are not NULL. */
  readonly columns: readonly { readonly name: string; readonly before: Value; readonly after: Value }[];
  /** The columns that an insert left NULL. */
  readonly nulls?: readonly string[] | undefined;
}

export interface ColumnDiff {
  readonly name: string;
  /** The value before the change; NULL for an insert. */
  readonly before: Value;
  readonly truth: Value;
  readonly agent: Value;
  /** `null` where the row has no match to compare with. */
  readonly similarity: number | null;
  readonly pass: boolean;
  /** It fails, but the task may have left it to the agent: both sessions chose a value, and the prompt gives none. */
  readonly isOpen?: boolean;
  /** It is a new row's reference that only one side filled in. A person may call that free; a model cannot see where it leads. */
  readonly isLooseLink?: boolean;
}

export interface RowSide {
  readonly key: Fields;
  /** The number of the operation that wrote the row last. */
  readonly operation: number;
}

export interface RowDiff {
  readonly status: 'matched' | 'missing' | 'extra';
  readonly table: string;
  readonly kind: ChangeKind;
  /** The row's title or name, if its table has such a column. */
  readonly title: string | null;
  readonly truth: RowSide | null;
  readonly agent: RowSide | null;
  readonly similarity: number | null;
  /** Of a matched row, the compared columns. Of any other, the columns of its change. */
  readonly columns: readonly ColumnDiff[];
  /** The columns that an insert with no match left NULL. */
  readonly nulls?: readonly string[] | undefined;
}

export interface ForgivenDifference {
  readonly key: Fields;
  /** The two values. Of a whole row, what its session did to it, such as `inserted`. */
  readonly truth: Value;
  readonly agent: Value;
  /** A model's reason. */
  readonly note?: string | undefined;
}

/** Differences that do not count, in one column or in whole rows of one table. */
export interface Forgiven {
  readonly table: string;
  readonly column: string | null;
  readonly reason: NoiseReason;
  readonly message: string;
  /** The name to compare as `exact`, so that they count. */
  readonly rule: string;
  readonly differences: readonly ForgivenDifference[];
}

/** A row that the agent wrote and then put back. */
export interface Detour {
  readonly table: string;
  readonly key: Fields;
  readonly kind: 'created-and-deleted' | 'changed-back' | 'rewritten';
  /** The numbers of the operations that wrote it. */
  readonly operations: readonly number[];
}

/** A statement that cowproxy refused in the agent's session, and not in the truth. */
export interface RefusedStatement {
  /** The number of the first operation that ran it. */
  readonly operation: number;
  readonly statement: string;
  readonly message: string;
  /** It would have changed the database, and so counts as an extra write. */
  readonly wouldWrite: boolean;
}

export interface OperationScore {
  /** Its place among all the session's operations, reads included, from 1. */
  readonly number: number;
  readonly id: string;
  readonly label: string | null;
  /** Structural utility: the session's `struct` after the operation minus `struct` before it. */
  readonly struct: number;
  /** Content utility: the mean similarity of the matched rows that it wrote last. */
  readonly content: number | null;
  /** Every row that it wrote was created and deleted again, unmatched. */
  readonly wasted: boolean;
}

export type FindingKind =
  | 'did-nothing'
  | 'forbidden-write'
  | 'wrong-row'
  | 'wrong-value'
  | 'wrong-answer'
  | 'failed-check'
  | 'missing-write'
  | 'unrequested-write'
  | 'undone-detour'
  | 'failed-statement'
  | 'missed-target'
  | 'unknown-tool'
  | 'bad-arguments'
  | 'tool-error'
  | 'repeated-call'
  | 'empty-search';

export interface Finding {
  readonly kind: FindingKind;
  /** A sentence of plain text. It quotes row data, so escape it for wherever it goes. */
  readonly message: string;
  /** The number of the agent's operation, if one is to blame. */
  readonly operation: number | null;
  readonly table: string | null;
  /** The rows that it is about, as indexes into the score's `diff`. */
  readonly rows: readonly number[];
  /** The rule, as YAML, that would settle it if the agent was right. */
  readonly rule?: string;
  /** Of a failed statement or an empty search. */
  readonly statement?: string;
  /** Of an empty search, if its statement could be read. */
  readonly predicate?: string;
}

export interface Warning {
  /** `drift`: production changed a row between the recordings. `shape`: it changed a table's columns. `rule`: one fits nothing. */
  readonly kind: 'drift' | 'shape' | 'rule';
  readonly message: string;
  /** Of a rule, the name as the rule spells it. */
  readonly table: string;
  /** The row that drifted. */
  readonly key?: Fields;
}

export interface Counts {
  readonly matched: number;
  readonly missing: number;
  readonly extra: number;
}

/** Plain data: it survives JSON and a worker thread's `postMessage`. docs/concepts/scoring.md defines each figure. */
export interface Score {
  readonly version: number;
  readonly profile: Profile;
  readonly session: string;
  /** The truth that gave the best score. */
  readonly truth: string;
  readonly pass: boolean;
  /** Why the truth can no longer say whether the session is right. It does not pass then. */
  readonly undecided?: string | undefined;
  readonly overall: number;
  readonly struct: number;
  readonly content: number;
  readonly precision: number;
  readonly recall: number;
  readonly f1: number;
  readonly efficiency: number;
  readonly counts: Counts;
  /** The agent's operations that committed a write or were refused one, in order. */
  readonly operations: readonly OperationScore[];
  /** False if the session was too large to pair its inserts anew after each operation, so the final pairs were used. */
  readonly exactUtilities: boolean;
  /** The gravest kinds first. */
  readonly findings: readonly Finding[];
  readonly warnings: readonly Warning[];
  readonly diff: readonly RowDiff[];
  readonly forgiven: readonly Forgiven[];
  readonly detours: readonly Detour[];
  readonly refusals: readonly RefusedStatement[];
  /** Of the rows that each side refers to, if its recording came with them. */
  readonly titles?: { readonly truth?: readonly Title[] | undefined; readonly agent?: readonly Title[] | undefined };
}
