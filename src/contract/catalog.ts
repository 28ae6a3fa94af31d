// What the rewriter knows of a database. The overlay reads it from the system catalogs.

import type { QualifiedName } from '../quote.js';

/** Whether a type is composite, which is all that the rewriter can tell of an argument's. */
export type Form = 'row' | 'scalar';

export interface Column {
  readonly name: string;
  readonly number: number;
  /** Its name in the table that stores it, which differs if a view renames it. */
  readonly storedAs: string;
  /** Without its modifier, and the base type of a domain: a cast to it never truncates. */
  readonly looseType: string;
  /** Ready to run in a session. */
  readonly default: string | null;
  readonly identity: 'always' | 'by default' | null;
  readonly generated: boolean;
  readonly groupable: boolean;
  readonly form: Form;
  /** The name of its base type, or of that type's elements, without a schema. */
  readonly bareTypeName: string;
}

/** A type that an operator takes, or that a cast takes or gives. */
export interface OperandType {
  readonly isBuiltIn: boolean;
  /** Its name, and those of the types that hold it or turn into it by themselves. Null if it is polymorphic. */
  readonly names: readonly string[] | null;
  /** The routines that take or return one of these. */
  readonly routines: readonly string[];
}

/** An operator with a built-in's name, or a cast that a statement need not spell out. Only types show where it applies. */
export interface TypedCaller {
  readonly description: string;
  /** Null for a cast. */
  readonly operator: string | null;
  /** The operands, or the cast's source and target. */
  readonly types: readonly OperandType[];
}

export interface UniqueIndex {
  /** The oid of the index, or of its root if it is a partition of one. */
  readonly id: number;
  readonly constraint: string | null;
  /** Null if the index has an expression or a predicate, or is an exclusion constraint. */
  readonly plainColumns: readonly string[] | null;
  readonly exclusion: boolean;
}

/** As PostgreSQL prints it. The name is that of its column or constraint. */
export interface TableExpression {
  readonly kind: 'default' | 'generated' | 'check';
  readonly name: string;
  readonly text: string;
}

interface Named extends QualifiedName {
  readonly oid: number;
}

interface Overlay extends Named {
  readonly columns: readonly Column[];
  /** How many hidden columns identify a row. With none, rows cannot be locked. */
  readonly keyCount: number;
  /** Policies apply to it, or to the table that it writes to. */
  readonly rowSecurity: boolean;
  /** Why a session cannot write to it. */
  readonly readOnly?: string;
}

export interface OverlaidTable extends Overlay {
  readonly kind: 'table';
  /** Its own oid, and those of its partitions that store rows. */
  readonly storedIn: readonly number[];
  readonly primaryKey: readonly string[];
  /** Its one key column, if the overlay offers writes by key. */
  readonly quickKey: Column | undefined;
  /** The overlay offers bulk writes. */
  readonly takesSets: boolean;
  readonly uniqueIndexes: readonly UniqueIndex[];
  /** The columns of each B-tree index that covers all rows, with '' for an expression. */
  readonly orders: readonly (readonly string[])[];
  readonly expressions: readonly TableExpression[];
  readonly partitioned: boolean;
  readonly hasHeirs: boolean;
  readonly ownsSequences: boolean;
  readonly hasTruncateTriggers: boolean;
  /** The tables whose foreign keys point here. */
  readonly referencedBy: readonly QualifiedName[];
}

export interface OverlaidView extends Overlay {
  readonly kind: 'view';
  /** The commands that the app's own INSTEAD OF triggers carry out. */
  readonly triggered: readonly WriteCommand[];
}

/** A relation that looks the same in every session: a sequence, an index, a materialized view, a system catalog. */
export interface SharedRelation extends Named {
  readonly kind: 'shared';
  readonly description: string;
}

export interface UnsupportedRelation extends Named {
  readonly kind: 'unsupported';
  readonly reason: string;
}

export type WriteCommand = 'INSERT' | 'UPDATE' | 'DELETE';
export type Overlaid = OverlaidTable | OverlaidView;
export type Relation = Overlaid | SharedRelation | UnsupportedRelation;

/** All overloads of one name in one schema. */
export type Routine =
  | { readonly kind: 'shared' }
  | { readonly kind: 'twinned'; readonly changesEnvironment: boolean }
  | { readonly kind: 'unsupported'; readonly reason: string };

export interface Overload {
  readonly oid: number;
  readonly name: string;
  /** Its parameters' types. It hides an overload with the same ones that is later on the search path. */
  readonly types: string;
  readonly parameterNames: readonly string[];
  /** Null for a parameter that takes either. */
  readonly forms: readonly (Form | null)[];
  readonly fewestArguments: number;
  /** Null if it is variadic. */
  readonly mostArguments: number | null;
  /** It is called with WITHIN GROUP. */
  readonly isOrderedSet: boolean;
}

export interface Schema extends Omit<Named, 'schema'> {
  /** Roles without USAGE, for which a search path skips this schema. */
  readonly barredRoles: readonly string[];
  readonly relations: ReadonlyMap<string, Relation>;
  readonly routines: ReadonlyMap<string, Routine>;
  readonly overloads: ReadonlyMap<string, readonly Overload[]>;
  /** For each name of a deferrable constraint, the triggers that stand for it in the overlay, each with its table's oid. */
  readonly deferrableConstraints: ReadonlyMap<string, readonly { readonly name: string; readonly relation: number }[]>;
}

export interface Catalog {
  readonly schemas: ReadonlyMap<string, Schema>;
  readonly aggregates: ReadonlySet<string>;
  /** Those of them that are also the name of a plain function, as PostGIS's st_union is. */
  readonly namedLikeAggregates: ReadonlySet<string>;
  /** The names of routines that are also those of a column, an attribute or an OUT parameter. */
  readonly namedLikeFields: ReadonlySet<string>;
  /** The names under which every function returns a set. */
  readonly setReturning: ReadonlySet<string>;
  /** The names under which some function is volatile. */
  readonly volatile: ReadonlySet<string>;
  /** The names of the app's routines that have a parameter of a composite type. */
  readonly takingRows: ReadonlySet<string>;
  /** For `operator NAME`, `type NAME`, `aggregate NAME` and the like: a routine that it calls and that needs a twin. */
  readonly hiddenCalls: ReadonlyMap<string, string>;
  /** Those whose routine needs a twin, each with that routine's name. */
  readonly typedCalls: ReadonlyMap<TypedCaller, string>;
  readonly extensions: ReadonlySet<string>;
  /** The app's relations and indexes by oid, which is part of each generated name. */
  readonly byOid: ReadonlyMap<number, Relation>;
  /** The app's relations by the oids of the views that stand for them. */
  readonly byViewOid: ReadonlyMap<number, Overlaid>;
}
