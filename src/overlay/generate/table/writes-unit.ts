import { refuseCheckedType } from '../../../rewrite/index.js';
import { holders } from '../grants.js';
import { Unit, unitKey } from '../unit.js';
import { addFailingRowFunction, addWriteFunction, checkAndStore } from './check-row.js';
import { addJournal } from './journal.js';
import { CURRENT_SESSION } from './layout.js';
import { addRoutingFunctions } from './partitions.js';
import { addReferenceCheck } from './reference-check.js';
import { addReferentialActions } from './referential-actions.js';
import { addConstraintTrigger, addStage, hasStage } from './stage.js';
import { addStoreFunction } from './store.js';
import { definerTraits, type TablePlan } from './table-plan.js';
import { addTargets } from './targets.js';
import { addClashFunction, addDeferredCheck, constrainingIndexes } from './unique.js';
import { addUpsertFunction } from './upsert.js';

export function deferredCheckName({ id }: { readonly id: number }): string {
  return `Unique_ConstraintTrigger_${id}`;
}

/** Everything that writes to one table. */
export function writesUnit(plan: TablePlan): Unit {
  const { layout, table } = plan;
  const unit = new Unit(unitKey('writes', table), plan.owner);
  unit.dependsOn.add(unitKey('reads', table));
  // Storing a value runs its domain's check, which the rewriter may have to refuse.
  const { catalog } = plan.resolver();
  for (const { type } of table.columns) refuseCheckedType(catalog, type);
  addJournal(unit, plan);
  addFailingRowFunction(unit, layout);
  if (hasStage(plan)) addStage(unit, plan);
  if (layout.isPartitioned) addRoutingFunctions(unit, plan);
  else addStorageFunctions(unit, plan);
  addTargets(unit, plan);
  addUpsertFunction(unit, plan);
  addTruncateFunction(unit, plan);
  return unit;
}

function addStorageFunctions(unit: Unit, plan: TablePlan): void {
  const { layout, table } = plan;
  for (const index of constrainingIndexes(table)) {
    addClashFunction(unit, plan, index);
    if (!index.deferrable) continue;
    addDeferredCheck(unit, plan, index);
    addConstraintTrigger(
      unit,
      layout,
      deferredCheckName(index),
      'INSERT OR UPDATE',
      index,
      layout.object(`check_${index.oid}`),
    );
  }
  for (const key of plan.outgoing) addReferenceCheck(unit, plan, key);
  for (const key of plan.incoming) addReferentialActions(unit, plan, key);
  addStoreFunction(unit, plan);
  addWriteFunction(unit, plan, checkAndStore(plan));
}

/** TRUNCATE fires no row trigger and no foreign key, so its rows have no level at which to be queued. */
function addTruncateFunction(unit: Unit, plan: TablePlan): void {
  const { layout, table } = plan;
  const leaves = layout.storage.flatMap(({ oid }) => plan.planOf(oid)?.layout ?? []);
  unit.function({
    name: layout.name('truncate'),
    purpose: 'Deletes every row that the session sees, and fires nothing.',
    returns: 'void',
    traits: definerTraits(plan, false),
    executors: holders(table, 'TRUNCATE'),
    body: [
      `PERFORM pg_advisory_xact_lock(cow.session_lock_key(${CURRENT_SESSION}, ${table.root}));`,
      ...leaves.map(
        (leaf) =>
          `PERFORM ${leaf.object('store')}('DELETE', cow$old.*, NULL, NULL, NULL, NULL) FROM ${leaf.rowType} AS cow$old;`,
      ),
    ],
  });
}
