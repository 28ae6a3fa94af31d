import { overlay, type Part, partName, VERSION } from '../../../contract/names.js';
import { identifier, identifiers } from '../../../quote.js';
import type { RelationModel } from '../../catalog/model.js';
import { grantOnWideView, mirrorGrants } from '../grants.js';
import { Unit, unitKey } from '../unit.js';
import { addDefaults } from './defaults.js';
import { addDisplacementFunctions } from './keyless.js';
import { baseQuery, mergedQuery, VARIANTS, type Variant } from './merged.js';
import { addRoutedAcquireFunction } from './partitions.js';
import { addLockFunction, visibleRows } from './policies.js';
import { addAcquireFunction, addLatestFunction } from './row-lock.js';
import type { TablePlan } from './table-plan.js';

/**
 * Everything that reads a table or locks its rows. A transaction may hold these views when the writes unit comes, which
 * can then add triggers to them, but no defaults.
 */
export function readsUnit(plan: TablePlan): Unit {
  const { layout, table } = plan;
  const unit = new Unit(unitKey('reads', table), plan.owner);
  for (const stored of layout.storage) unit.dependsOn.add(unitKey('storage', stored));
  if (!layout.keyIndex && !layout.isPartitioned) addDisplacementFunctions(unit, plan);
  if (layout.isPartitioned) {
    for (const stored of layout.storage) unit.dependsOn.add(unitKey('reads', stored));
  }
  // With triggers.
  unit.extendedBy.add(unitKey('writes', table));
  if (!plan.readsAsOwner) {
    unit.function({
      name: layout.name('base'),
      purpose: "Production's rows, with the caller's rights. The planner inlines it, and no migration trips over it.",
      returns: 'SETOF record',
      language: 'sql',
      traits: 'STABLE PARALLEL SAFE',
      body: [baseQuery(layout)],
    });
  }
  if (table.rowSecurity) {
    mergedView(unit, plan, 'all', 'rows');
    // The barrier keeps a query's own conditions away from rows that the policies hide.
    unit.relation('VIEW', layout.name('rows'), [
      `WITH (security_barrier) AS SELECT * FROM ${layout.object('all')} AS ${identifier(table.name)}`,
      `WHERE ${visibleRows(plan, unit)}`,
    ]);
    unit.relation('VIEW', layout.name('view'), [
      `AS SELECT ${layout.columns.join(', ')} FROM ${layout.object('rows')}`,
    ]);
  } else {
    for (const variant of ['view', 'page', 'lookup', 'rows'] as const) mergedView(unit, plan, variant, variant);
    for (const part of ['page', 'lookup'] as const) mirrorGrants(unit, table, layout.object(part), ['SELECT']);
  }
  addTypedFunction(unit, table);

  mirrorGrants(unit, table, layout.object('view'), ['SELECT', 'INSERT']);
  grantOnWideView(unit, table, layout.object('rows'), [...layout.keys.map((key) => key.hidden), VERSION]);
  unit.grant('SELECT', layout.object('all'), [table.owner, ...plan.relatives]);
  if (plan.planOf(table.oid)) {
    addLocking(unit, plan);
    for (const part of ['view', 'rows'] as const) addDefaults(unit, plan, part);
  }
  return unit;
}

function addLocking(unit: Unit, plan: TablePlan): void {
  const { layout, table } = plan;
  if (layout.isPartitioned) addRoutedAcquireFunction(unit, plan);
  else addAcquireFunction(unit, plan);
  if (table.rowSecurity) addLockFunction(unit, plan);
  addLatestFunction(unit, table, layout);
}

export function mergedView(unit: Unit, plan: TablePlan, part: Part, variant: Variant): void {
  const { layout, table } = plan;
  const names = [...layout.columns, ...(VARIANTS[variant].wide ? layout.hiddenColumns : [])];
  const definition = [`(${names.join(', ')}) AS`, mergedQuery(plan, variant)];
  unit.relation('VIEW', layout.name(part), definition, table.forcesRowSecurity && table.rowSecurity);
}

/** Polymorphic, so that it does not depend on the row type that it returns. The planner inlines it. */
export function addTypedFunction(unit: Unit, relation: RelationModel): void {
  unit.function({
    name: partName(relation, 'typed'),
    purpose: "The session's rows, with the row type of the argument.",
    parameters: ['anyelement'],
    returns: 'SETOF anyelement',
    language: 'sql',
    traits: 'STABLE PARALLEL SAFE',
    body: [`SELECT ${identifiers(relation.columns.map(({ name }) => name))} FROM ${overlay(relation, 'view')}`],
  });
}
