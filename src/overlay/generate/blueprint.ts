// The overlay as SQL, from the model alone. Each unit is generated when it is first asked for.

import { append, groupBy } from '../../collections.js';
import type { Catalog } from '../../contract/catalog.js';
import { Refused } from '../../contract/refusal.js';
import { type Resolver, rewriteExpression } from '../../rewrite/index.js';
import type { ForeignKeyModel, Model, RelationModel } from '../catalog/model.js';
import { type Described, describe } from '../catalog/rewriter-catalog.js';
import { limitsOf, type Restriction, type Restrictions } from '../catalog/support.js';
import { type Twin, twinUnit } from './routine-twin.js';
import { Access } from './table/access.js';
import { Layout } from './table/layout.js';
import { readsUnit } from './table/reads-unit.js';
import { storageUnit } from './table/storage-unit.js';
import { ownerOf, type TablePlan } from './table/table-plan.js';
import { writesUnit } from './table/writes-unit.js';
import { dependOnResolved, twinKey, type Unit, unitKey } from './unit.js';
import { printedSqlResolver, viewUnit, writeThrough } from './view-twin.js';

const TWIN = 'twin ';

export class Blueprint implements Described {
  readonly catalog: Catalog;
  readonly twins: Described['twins'];
  readonly limits: Restrictions;
  private readonly knownFailures: number;
  private readonly units = new Map<string, Unit | undefined>();
  private readonly twinsByKey: ReadonlyMap<string, readonly Twin[]>;
  private readonly access: Access;
  private readonly keysByParent: ReadonlyMap<number, readonly ForeignKeyModel[]>;
  private readonly ancestors = new Map<number, RelationModel[]>();

  /** `failures` has the reasons why units could not be built, by their keys. It grows by those that cannot be generated. */
  constructor(
    readonly model: Model,
    private readonly shapeIds: ReadonlyMap<number, number>,
    readonly failures: Map<string, string>,
  ) {
    this.knownFailures = failures.size;
    this.limits = limitsAfter(model, failures);
    const failedRoutines = [...failures].flatMap(([key, reason]) =>
      key.startsWith(TWIN) ? [[key.slice(TWIN.length), reason] as const] : [],
    );
    const { catalog, twins } = describe(model, this.limits, new Map(failedRoutines));
    this.catalog = catalog;
    this.twins = twins;
    this.twinsByKey = groupBy(twins.flat(), ({ routine }) => twinKey(routine));
    this.access = new Access(model, catalog);
    const relations = [...model.relations.values()];
    this.keysByParent = groupBy(
      relations.flatMap(({ foreignKeys }) => foreignKeys),
      ({ parent }) => parent,
    );
    for (const parent of relations) for (const leaf of parent.leaves) append(this.ancestors, leaf, parent);
  }

  /** A unit has failed since it was drawn. That limits what sessions can do, which other units and the catalog must show. */
  get isOvertaken(): boolean {
    return this.failures.size > this.knownFailures;
  }

  /** Of every unit that there could be. */
  get keys(): string[] {
    const kinds = ['storage', 'reads', 'writes'] as const;
    const relations = [...this.model.relations.values()];
    return [
      ...this.twinsByKey.keys(),
      ...relations.flatMap((relation) => kinds.map((kind) => unitKey(kind, relation))),
    ];
  }

  /** Nothing if there is no such unit, or it cannot be generated. */
  unit(key: string): Unit | undefined {
    if (this.units.has(key)) return this.units.get(key);
    let unit: Unit | undefined;
    try {
      unit = this.generate(key);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      const { message, hint } = error.refusal;
      const problem = message.startsWith('cannot ')
        ? `would have to ${message.slice('cannot '.length)}`
        : `fails: ${message}`;
      this.failures.set(key, `It ${problem}. ${hint ?? ''}`.trim());
    }
    this.units.set(key, unit);
    return unit;
  }

  /** The units, each after those that must exist when it is created. */
  withDependencies(keys: Iterable<string>): Unit[] {
    const ordered = new Set<Unit>();
    const visiting = new Set<Unit>();
    const place = (key: string): void => {
      const unit = this.unit(key);
      if (!unit || ordered.has(unit)) return;
      if (visiting.has(unit)) {
        this.failures.set(key, 'Its policies lead back to it. Move the lookup into a SECURITY DEFINER function.');
        return;
      }
      visiting.add(unit);
      for (const other of unit.dependsOn) place(other);
      ordered.add(unit);
    };
    for (const key of keys) place(key);
    return [...ordered];
  }

  /** Foreign keys from a table and to it, or from and to a table of which it is a partition. */
  foreignKeysOf(table: RelationModel): Pick<TablePlan, 'outgoing' | 'incoming'> {
    const lineage = this.lineageOf(table);
    const inOrder = (keys: ForeignKeyModel[]): ForeignKeyModel[] => keys.sort((a, b) => a.child - b.child);
    return {
      outgoing: inOrder(lineage.flatMap(({ foreignKeys }) => foreignKeys)),
      incoming: inOrder(lineage.flatMap(({ oid }) => this.keysByParent.get(oid) ?? [])),
    };
  }

  /** The relation that an updatable view writes to. */
  baseOf(relation: RelationModel): RelationModel | undefined {
    const through = relation.kind === 'v' ? writeThrough(relation) : undefined;
    const base = through && this.catalog.schemas.get(through.schema)?.relations.get(through.name);
    return base && this.model.relations.get(base.oid);
  }

  private lineageOf(table: RelationModel): RelationModel[] {
    return [table, ...(this.ancestors.get(table.oid) ?? [])];
  }

  private generate(key: string): Unit | undefined {
    const { model, catalog } = this;
    const twins = this.twinsByKey.get(key);
    const schema = twins && model.schemas.find(({ name }) => name === twins[0]?.routine.schema);
    if (schema) return twinUnit(twins, schema, model);

    const [kind, oid] = key.split(' ');
    const relation = model.relations.get(Number(oid));
    const described = catalog.byOid.get(Number(oid));
    if (relation && described?.kind === 'view' && kind === 'reads') {
      const layout = described.keyCount > 0 ? new Layout(this.tableBehind(relation), model) : undefined;
      return viewUnit(relation, catalog, model, layout);
    }
    if (!relation || described?.kind !== 'table') return undefined;
    if (kind === 'storage') {
      return relation.kind === 'p' ? undefined : storageUnit(new Layout(relation, model), ownerOf(relation, model));
    }
    if (kind === 'writes') return this.limits.has(relation.oid) ? undefined : this.tableUnit(relation, writesUnit);
    // A table's reads depend on whether it can be written, so that has to be known first.
    const writesKey = unitKey('writes', relation);
    const isUnwritable = !this.unit(writesKey) && !this.limits.has(relation.oid);
    return isUnwritable ? undefined : this.tableUnit(relation, readsUnit);
  }

  private tableBehind(relation: RelationModel): RelationModel {
    const base = this.baseOf(relation);
    return base ? this.tableBehind(base) : relation;
  }

  /** The unit uses whatever the app's expressions in it do. */
  private tableUnit(table: RelationModel, generator: (plan: TablePlan) => Unit): Unit {
    const resolvers: Resolver[] = [];
    const resolver = (): Resolver => resolvers[resolvers.push(printedSqlResolver(this.catalog)) - 1] as Resolver;
    const unit = generator(this.planFor(table, resolver));
    unit.uses.push(...resolvers.flatMap(({ uses }) => uses));
    return unit;
  }

  private planFor(table: RelationModel, newResolver: () => Resolver): TablePlan {
    const { model, access } = this;
    return {
      model,
      table,
      layout: new Layout(table, model),
      owner: ownerOf(table, model),
      readsAsOwner: access.readsAsOwner(table),
      writers: access.writers(this.lineageOf(table)),
      relatives: access.relatives(table),
      ...this.foreignKeysOf(table),
      shapeId: this.shapeIds.get(table.root) ?? 0,
      planOf: (oid) => {
        const other = model.relations.get(oid);
        return other && other.kind !== 'v' && !this.limits.has(oid) ? this.planFor(other, newResolver) : undefined;
      },
      resolver: newResolver,
      rewrite(expression, unit) {
        const resolver = newResolver();
        const rewritten = rewriteExpression(expression, resolver);
        if (unit) dependOnResolved(unit, resolver);
        return rewritten;
      },
    };
  }
}

/** One that has met every failure which the model alone shows. */
export function wholeBlueprint(model: Model, failures: Map<string, string>): Blueprint {
  const blueprint = new Blueprint(model, new Map(), failures);
  blueprint.withDependencies(blueprint.keys);
  return blueprint.isOvertaken ? wholeBlueprint(model, failures) : blueprint;
}

function limitsAfter(model: Model, failures: ReadonlyMap<string, string>): Restrictions {
  const failed: Restrictions = new Map();
  for (const relation of model.relations.values()) {
    const unreadable = failures.get(unitKey('storage', relation)) ?? failures.get(unitKey('reads', relation));
    const reason = unreadable ?? failures.get(unitKey('writes', relation));
    const level: Restriction['level'] = unreadable ? 'unusable' : 'read-only';
    if (reason) failed.set(relation.oid, { level, reason });
  }
  return limitsOf(model, failed);
}
