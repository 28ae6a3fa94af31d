// Turns the model into what the rewriter needs.

import { append, entryOf, groupBy } from '../../collections.js';
import type {
  Catalog,
  Column,
  Overlaid,
  OverlaidTable,
  Relation,
  Routine,
  Schema,
  TableExpression,
  TypedCaller,
} from '../../contract/catalog.js';
import { Refused } from '../../contract/refusal.js';
import { qualified } from '../../quote.js';
import { rewriteExpression } from '../../rewrite/index.js';
import type { Twin } from '../generate/routine-twin.js';
import { quickKeyOf } from '../generate/table/by-key.js';
import { defaultOf } from '../generate/table/defaults.js';
import { Layout } from '../generate/table/layout.js';
import { triggerNames } from '../generate/table/reference.js';
import { takesSets } from '../generate/table/sets.js';
import { constrainingIndexes } from '../generate/table/unique.js';
import { deferredCheckName } from '../generate/table/writes-unit.js';
import { describeView, printedSqlResolver, writeThrough } from '../generate/view-twin.js';
import { findTwins } from './find-twins.js';
import type { ColumnModel } from './model.js';
import { formOf, type Model, type RelationModel } from './model.js';
import type { Restrictions } from './support.js';

const SHARED_KINDS: Partial<Record<string, string>> = {
  S: 'sequence',
  m: 'materialized view',
  f: 'foreign table',
  v: 'view',
  r: 'table',
  p: 'table',
};

export interface Described {
  readonly catalog: Catalog;
  /** The overloads of each twinned name. */
  readonly twins: readonly (readonly Twin[])[];
}

/** `failedRoutines` has the reasons why some twins could not be built, by qualified name. */
export function describe(model: Model, limits: Restrictions, failedRoutines: ReadonlyMap<string, string>): Described {
  const schemas = new Map(
    model.schemas.map(({ oid, name, barredRoles, relations, routines }) => {
      const shared = relations.map(({ kind, ...relation }): [string, Relation] => [
        relation.name,
        { ...relation, schema: name, kind: 'shared', description: SHARED_KINDS[kind] ?? 'relation' },
      ]);
      const plain = routines.map((routine): [string, Routine] => [routine.name, { kind: 'shared' }]);
      return [
        name,
        {
          oid,
          name,
          barredRoles,
          relations: new Map(shared),
          routines: new Map(plain),
          overloads: groupBy(routines, (routine) => routine.name),
          deferrableConstraints: deferrableConstraints(model, name),
        },
      ];
    }),
  );
  const byOid = new Map<number, Relation>();
  const hiddenCalls = new Map<string, string>();
  const typedCalls = new Map<TypedCaller, string>();
  const catalog: Catalog = {
    schemas,
    aggregates: new Set(model.schemas.flatMap(({ aggregates }) => aggregates)),
    namedLikeAggregates: new Set(model.schemas.flatMap(({ namedLikeAggregates }) => namedLikeAggregates)),
    namedLikeFields: new Set(model.schemas.flatMap(({ namedLikeFields }) => namedLikeFields)),
    setReturning: new Set(model.schemas.flatMap(({ setReturning }) => setReturning)),
    volatile: new Set(model.schemas.flatMap(({ volatile }) => volatile)),
    takingRows: new Set(model.routines.filter(({ takesRows }) => takesRows).map(({ name }) => name)),
    extensions: new Set(model.schemas.flatMap(({ extensions }) => extensions)),
    hiddenCalls,
    typedCalls,
    byOid,
    byViewOid: new Map(),
  };

  const describer = new RelationDescriber(model, limits, catalog);
  for (const relation of model.relations.values()) {
    const described = describer.describe(relation);
    if (described) schemas.get(relation.schema)?.relations.set(relation.name, described);
  }

  const twins = findTwins(model, catalog, failedRoutines, (overloads, kind) => {
    describer.defaults.clear();
    for (const { schema, name, calledBy } of overloads) {
      schemas.get(schema)?.routines.set(name, kind);
      if (kind.kind === 'shared') continue;
      for (const caller of calledBy.flatMap(({ writtenAs }) => writtenAs)) hiddenCalls.set(caller, name);
      for (const { typed } of calledBy) if (typed) typedCalls.set(typed, name);
    }
  });
  for (const { relations } of schemas.values())
    for (const relation of relations.values()) byOid.set(relation.oid, relation);
  return { catalog, twins };
}

class RelationDescriber {
  /** Rewritten when they are first asked for, since few ever are. They may call twins, so each new twin clears them. */
  readonly defaults = new Map<ColumnModel, string | null>();
  private readonly byName: ReadonlyMap<string, RelationModel>;
  private readonly referrers = new Map<number, RelationModel[]>();

  constructor(
    private readonly model: Model,
    private readonly limits: Restrictions,
    private readonly catalog: Catalog,
  ) {
    this.byName = new Map([...model.relations.values()].map((relation) => [qualified(relation), relation]));
    for (const child of model.relations.values()) {
      for (const { parent } of child.foreignKeys) append(this.referrers, parent, child);
    }
  }

  describe(relation: RelationModel): Relation | undefined {
    const { oid, schema, name } = relation;
    const limit = this.limits.get(oid);
    if (limit?.level === 'shared') return undefined;
    if (limit?.level === 'unusable') return { kind: 'unsupported', oid, schema, name, reason: limit.reason };
    return relation.kind === 'v'
      ? describeView(relation, this.baseOf(relation), limit?.reason)
      : this.table(relation, limit?.reason);
  }

  private baseOf(view: RelationModel): Overlaid | undefined {
    const through = writeThrough(view);
    const relation = through && this.byName.get(qualified(through));
    const base = relation && this.describe(relation);
    return base?.kind === 'table' || base?.kind === 'view' ? base : undefined;
  }

  private table(table: RelationModel, readOnly: string | undefined): OverlaidTable {
    const { oid, schema, name, hasHeirs, rowSecurity, indexes } = table;
    const primaryKey = indexes.find(({ primary, deferrable }) => primary && !deferrable)?.keys ?? [];
    const referrers = [...new Set([oid, table.root, ...table.leaves])].flatMap(
      (referenced) => this.referrers.get(referenced) ?? [],
    );
    const layout = new Layout(table, this.model);
    const quickKey = quickKeyOf(layout);
    const columns = table.columns.map((column) => this.column(column));
    return {
      kind: 'table',
      oid,
      schema,
      name,
      storedIn: [oid, ...table.leaves],
      hasHeirs,
      rowSecurity,
      readOnly,
      columns,
      keyCount: readOnly ? 0 : layout.keys.length,
      quickKey: columns.find((column) => column.name === quickKey?.name),
      takesSets: takesSets(layout),
      primaryKey: primaryKey.map(({ column }) => column ?? ''),
      uniqueIndexes: constrainingIndexes(table).map(({ id, constraint, exclusion, predicate, keys }) => {
        const columns = keys.flatMap(({ column }) => column ?? []);
        return {
          id,
          constraint,
          exclusion,
          plainColumns: predicate || exclusion || columns.length < keys.length ? null : columns,
        };
      }),
      orders: indexes
        .filter(({ method, predicate }) => method === 'btree' && !predicate)
        .map(({ keys }) => keys.map(({ column }) => column ?? '')),
      expressions: expressionsOf(table),
      partitioned: table.kind === 'p',
      ownsSequences: table.columns.some(({ sequence }) => sequence),
      hasTruncateTriggers: table.triggers.some(({ commands }) => commands.includes('TRUNCATE')),
      referencedBy: referrers.map((child) => ({ schema: child.schema, name: child.name })),
    };
  }

  private column(column: ColumnModel): Column {
    const { defaults } = this;
    const { name, number, looseType, identity, generated, groupable, bareTypeName } = column;
    const rewrite = (expression: string): string => {
      try {
        return expression.includes('(') ? rewriteExpression(expression, printedSqlResolver(this.catalog)) : expression;
      } catch (error) {
        // Generating the table's overlay meets the same refusal, and makes the table read-only.
        if (error instanceof Refused) return 'NULL';
        throw error;
      }
    };
    return {
      name,
      number,
      storedAs: name,
      looseType,
      identity,
      generated,
      groupable,
      bareTypeName,
      form: formOf(column),
      get default() {
        return entryOf(defaults, column, () => defaultOf({ rewrite }, column));
      },
    };
  }
}

function expressionsOf({ columns, checks }: RelationModel): TableExpression[] {
  return [
    ...columns.flatMap(({ name, expression: text, generated }): TableExpression[] =>
      text ? [{ kind: generated ? 'generated' : 'default', name, text }] : [],
    ),
    ...checks.map(({ name, expression: text }): TableExpression => ({ kind: 'check', name, text })),
  ];
}

function deferrableConstraints(model: Model, schema: string): Schema['deferrableConstraints'] {
  const triggers = new Map<string, { name: string; relation: number }[]>();
  for (const table of model.relations.values()) {
    if (table.schema !== schema) continue;
    const add = (constraint: string, name: string, relation = table.oid): void =>
      append(triggers, constraint, { name, relation });
    for (const index of table.indexes) if (index.deferrable) add(index.name, deferredCheckName(index));
    for (const trigger of table.triggers) if (trigger.deferrable) add(trigger.name, trigger.name);
    for (const key of table.foreignKeys.filter(({ deferrable }) => deferrable)) {
      const names = triggerNames(key);
      add(key.name, names.check);
      add(key.name, names.checkUpdate);
      if (key.onDelete === 'a') add(key.name, names.DELETE, key.parent);
      if (key.onUpdate === 'a') add(key.name, names.UPDATE, key.parent);
    }
  }
  return triggers;
}
