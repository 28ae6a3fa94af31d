import { identifiers } from '../../../quote.js';
import type { Resolver } from '../../../rewrite/index.js';
import type { ForeignKeyModel, Model, RelationModel, Role } from '../../catalog/model.js';
import type { Unit } from '../unit.js';
import type { Layout } from './layout.js';

/** All that the generators need to know about one table and its surroundings. */
export interface TablePlan {
  readonly model: Model;
  readonly layout: Layout;
  readonly table: RelationModel;
  /** The owner of its generated objects, so that the app's own expressions never run with the installer's rights. */
  readonly owner: string | undefined;
  /**
   * Its views read the base table with the owner's rights, and so depend on it. Otherwise they read through an inlined
   * function with the caller's rights, which no migration can trip over.
   */
  readonly readsAsOwner: boolean;
  /** Roles that can reach its write functions, also through a parent, a view or a foreign key. */
  readonly writers: readonly Role[];
  /** Owners of tables that are tied to it by a foreign key. */
  readonly relatives: readonly Role[];
  /** Foreign keys from it and to it, or from and to a table of which it is a partition. */
  readonly outgoing: readonly ForeignKeyModel[];
  readonly incoming: readonly ForeignKeyModel[];
  readonly shapeId: number;
  /** The plan of another table, if a session can use that table. */
  planOf(oid: number): TablePlan | undefined;
  /** Makes an expression of the app's fit to run in a session. With a unit, records what that then depends on. */
  rewrite(expression: string, unit?: Unit): string;
  resolver(): Resolver;
}

export function ownerOf(relation: RelationModel, { installer }: Model): TablePlan['owner'] {
  return installer.isSuperuser ? relation.owner : undefined;
}

/** For functions that run with the owner's rights. Their plans must stay on indexes however small a table is now. */
export function definerTraits({ model, table }: TablePlan, runsAppCode: boolean): string {
  // The app's own functions may use names without their schema.
  const appSchemas = [table.schema, ...extensionSchemas(model)];
  const path = new Set(['pg_catalog', ...(runsAppCode ? appSchemas : []), 'pg_temp']);
  return `SECURITY DEFINER SET search_path = ${identifiers([...path])} SET enable_seqscan = off SET plan_cache_mode = force_generic_plan`;
}

export function extensionSchemas({ schemas }: Model): string[] {
  return schemas.filter(({ extensions }) => extensions.length > 0).map(({ name }) => name);
}
