// The app's schema, as the queries in sql/catalog/ read it. Expressions are SQL with every name qualified.

import type pg from 'pg';
import type { Form, Overload, TypedCaller, WriteCommand } from '../../contract/catalog.js';
import { OWN_SCHEMAS } from '../../contract/names.js';
import { CANONICAL_TEXT } from '../../contract/settings.js';
import { readSql } from '../../postgres/index.js';
import type { QualifiedName } from '../../quote.js';
import { readInstallation } from '../install/installation.js';

/** Null is PUBLIC. */
export type Role = string | null;

export interface ColumnModel {
  readonly name: string;
  readonly number: number;
  readonly type: string;
  /** The next four describe the base type if the column's is a domain. */
  readonly baseType: string;
  readonly looseType: string;
  readonly typeName: string;
  readonly category: string;
  readonly isBuiltIn: boolean;
  /** The base type's name, or that of its elements, as a statement would spell it without a schema. */
  readonly bareTypeName: string;
  /** Of an enum, or an array of one, by the oids of its values. */
  readonly labels: Readonly<Record<string, string>> | null;
  /** What the table's rows got when the column was added, until the table is rewritten. */
  readonly addedValue: string | null;
  readonly collation: string | null;
  /** Also if it is the type's own. */
  readonly effectiveCollation: string | null;
  readonly notNull: boolean;
  /** The default, or the formula of a generated column. */
  readonly expression: string | null;
  readonly generated: boolean;
  readonly identity: 'always' | 'by default' | null;
  readonly sequence: number | null;
  readonly groupable: boolean;
  readonly hashable: boolean;
}

export function formOf({ category }: ColumnModel): Form {
  return category === 'C' ? 'row' : 'scalar';
}

export interface GrantModel {
  readonly role: Role;
  readonly privilege: string;
  readonly column: string | null;
}

export interface IndexKeyModel {
  readonly column: string | null;
  readonly expression: string;
  readonly shown: string;
  readonly collation: string | null;
  readonly class: string | null;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
  /** Equality, or an exclusion constraint's operator. */
  readonly operator: string;
}

export interface IndexModel {
  readonly oid: number;
  readonly id: number;
  readonly name: string;
  readonly method: string;
  readonly constraint: string | null;
  readonly primary: boolean;
  readonly unique: boolean;
  readonly exclusion: boolean;
  readonly nullsNotDistinct: boolean;
  readonly deferrable: boolean;
  readonly deferred: boolean;
  readonly predicate: string | null;
  readonly keys: readonly IndexKeyModel[];
}

/** No action, restrict, cascade, set null, set default. */
export type ReferentialAction = 'a' | 'r' | 'c' | 'n' | 'd';

export interface ForeignKeyModel {
  readonly oid: number;
  readonly name: string;
  readonly child: number;
  readonly parent: number;
  readonly parentName: QualifiedName;
  readonly onDelete: ReferentialAction;
  readonly onUpdate: ReferentialAction;
  readonly matchFull: boolean;
  readonly deferrable: boolean;
  readonly deferred: boolean;
  readonly hasPeriod: boolean;
  readonly pairs: readonly {
    child: string;
    parent: string;
    operator: string;
    /** By which to search each side, if the two columns differ in that. */
    collations: { child: string; parent: string } | null;
    clearedOnDelete: boolean;
  }[];
}

export interface TriggerModel {
  readonly name: string;
  readonly definition: string;
  readonly timing: 'before' | 'after' | 'instead of';
  readonly level: 'row' | 'statement';
  readonly commands: readonly (WriteCommand | 'TRUNCATE')[];
  readonly columns: readonly string[];
  readonly isConstraint: boolean;
  readonly deferrable: boolean;
  readonly deferred: boolean;
  readonly oldTable: string | null;
  readonly newTable: string | null;
  readonly routine: QualifiedName;
}

export interface PolicyModel {
  readonly name: string;
  readonly permissive: boolean;
  readonly command: WriteCommand | 'SELECT' | 'ALL';
  /** Empty for PUBLIC. */
  readonly roles: readonly string[];
  readonly using: string | null;
  readonly check: string | null;
}

export interface RelationModel extends QualifiedName {
  readonly oid: number;
  /** Table, partitioned table, view. */
  readonly kind: 'r' | 'p' | 'v';
  readonly owner: string;
  /** The installing role has the owner's rights. */
  readonly isOwned: boolean;
  readonly ownerBypassesRowSecurity: boolean;
  readonly root: number;
  readonly leaves: readonly number[];
  readonly bound: string | null;
  readonly partitionKey: string | null;
  readonly layout: { readonly byKey: string; readonly byPosition: string };
  readonly hasHeirs: boolean;
  readonly hasRules: boolean;
  readonly rowSecurity: boolean;
  readonly forcesRowSecurity: boolean;
  /** The guard's `tgenabled`. */
  readonly guard: string | null;
  readonly definition: string | null;
  readonly options: readonly string[];
  readonly isUpdatable: boolean;
  readonly columns: readonly ColumnModel[];
  readonly grants: readonly GrantModel[];
  readonly indexes: readonly IndexModel[];
  readonly checks: readonly { name: string; expression: string }[];
  readonly foreignKeys: readonly ForeignKeyModel[];
  readonly triggers: readonly TriggerModel[];
  readonly policies: readonly PolicyModel[];
}

export interface RoutineModel extends QualifiedName {
  readonly language: string;
  readonly isProcedure: boolean;
  readonly isTrigger: boolean;
  readonly owner: string;
  readonly isOwned: boolean;
  readonly isDefiner: boolean;
  readonly arguments: string;
  readonly argumentTypes: string;
  /** A parameter has a composite type. */
  readonly takesRows: boolean;
  readonly result: string | null;
  readonly traits: string;
  readonly isVolatile: boolean;
  readonly cost: number;
  readonly settings: readonly string[];
  readonly source: string;
  /** BEGIN ATOMIC or RETURN. */
  readonly standardBody: string | null;
  readonly executors: readonly Role[];
  /** Operators, casts, aggregates and domains, which call it without naming it. See Catalog.hiddenCalls. */
  readonly calledBy: readonly { description: string; writtenAs: readonly string[]; typed: TypedCaller | null }[];
}

export interface SchemaModel {
  readonly oid: number;
  readonly name: string;
  readonly barredRoles: readonly string[];
  readonly users: readonly Role[];
  readonly relations: readonly { oid: number; name: string; kind: string }[];
  readonly routines: readonly Overload[];
  readonly aggregates: readonly string[];
  readonly namedLikeAggregates: readonly string[];
  readonly namedLikeFields: readonly string[];
  readonly setReturning: readonly string[];
  readonly volatile: readonly string[];
  readonly extensions: readonly string[];
}

export interface Model {
  readonly serverVersion: number;
  readonly installer: { readonly name: string; readonly isSuperuser: boolean; readonly bypassesRowSecurity: boolean };
  readonly schemas: readonly SchemaModel[];
  readonly relations: ReadonlyMap<number, RelationModel>;
  readonly routines: readonly RoutineModel[];
}

/** Under these the catalog prints every name with its schema, and every value alike. */
const CATALOG_SETTINGS = `SET LOCAL ${['search_path = pg_catalog', 'jit = off', ...CANONICAL_TEXT].join('; SET LOCAL ')}`;

export type BareRelation = Omit<RelationModel, 'layout'>;

/** Call it inside a transaction whose settings it may change. With no `oids`, it reads all. */
export async function readRelations(client: pg.ClientBase, oids: readonly number[] | null): Promise<BareRelation[]> {
  await client.query(CATALOG_SETTINGS);
  return (await client.query(readSql('catalog/relations.sql'), [OWN_SCHEMAS, oids])).rows;
}

/** Call it inside a transaction whose settings it may change. With `oids`, it has only those relations. */
export async function readModel(client: pg.ClientBase, oids: readonly number[] | null = null): Promise<Model> {
  const relations = await readRelations(client, oids);
  const read = async <Row>(file: string): Promise<Row[]> =>
    (await client.query(readSql(`catalog/${file}.sql`), [OWN_SCHEMAS])).rows;
  const { rows } = await client.query(`
    SELECT current_setting('server_version_num')::integer AS "serverVersion",
      json_build_object('name', rolname, 'isSuperuser', rolsuper, 'bypassesRowSecurity', rolsuper OR rolbypassrls) AS installer
    FROM pg_roles WHERE rolname = current_user`);
  const layouts = await readLayouts(
    client,
    relations.map(({ oid }) => oid),
  );
  return {
    ...rows[0],
    schemas: await read<SchemaModel>('schemas'),
    relations: new Map(relations.map((relation, index) => [relation.oid, { ...relation, layout: layouts[index] }])),
    routines: await read<RoutineModel>('routines'),
  };
}

/** Before `install` there is no function to ask, and nothing is built from the answer. */
async function readLayouts(client: pg.ClientBase, oids: readonly number[]): Promise<RelationModel['layout'][]> {
  if (!(await readInstallation(client))) return oids.map(() => ({ byKey: '0', byPosition: '0' }));
  const { rows } = await client.query(
    'SELECT cow.layout(oid, false) AS "byKey", cow.layout(oid, true) AS "byPosition" FROM unnest($1::oid[]) AS oid',
    [oids],
  );
  return rows;
}
