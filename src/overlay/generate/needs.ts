// All that a statement can come to, by way of views, routines, triggers and foreign keys. Generated functions bind
// late, so a unit need exist only once some statement can reach it.

import type { Use, Writing } from '../../contract/plan.js';
import type { ForeignKeyModel, ReferentialAction, RelationModel } from '../catalog/model.js';
import type { Blueprint } from './blueprint.js';
import { twinKey, unitKey } from './unit.js';

export interface Needs {
  /** Of units. */
  readonly keys: ReadonlySet<string>;
  /** The tables that may be written, and their roots, by their oids. A session reads all others directly, so none may be missing. */
  readonly written: ReadonlySet<number>;
}

export function needsOf(blueprint: Blueprint, uses: readonly Use[]): Needs {
  const keys = new Set<string>();
  const written = new Set<number>();
  const reached = new Map<string, Use>();
  const reach = (more: readonly Use[]): void => {
    for (const use of more) reached.set(JSON.stringify(use), use);
  };
  const need = (key: string): void => {
    const unit = keys.has(key) ? undefined : blueprint.unit(key);
    if (!unit) return;
    keys.add(key);
    for (const other of unit.dependsOn) need(other);
    reach(unit.uses);
  };

  reach(uses);
  // The loop also meets the uses that it adds.
  for (const use of reached.values()) {
    if (use.kind === 'call') {
      need(twinKey(use.routine));
      continue;
    }
    const relation = blueprint.model.relations.get(use.relation);
    if (!relation) continue;
    need(unitKey('reads', relation));
    if (use.kind === 'read' || blueprint.limits.has(relation.oid)) continue;
    need(unitKey('writes', relation));
    if (relation.kind !== 'v') written.add(relation.oid).add(relation.root);
    reach(consequences(blueprint, relation, use));
  }
  return { keys, written };
}

function consequences(blueprint: Blueprint, relation: RelationModel, { kind, columns }: Writing): Use[] {
  const base = blueprint.baseOf(relation);
  if (base) return [{ kind, columns, relation: base.oid }];
  if (relation.kind === 'p') {
    // A row that moves is inserted into its new partition. It may move only if no foreign key refers to it.
    const kinds = kind === 'UPDATE' ? ([kind, 'INSERT'] as const) : [kind];
    return relation.leaves.flatMap((leaf) => kinds.map((each) => ({ kind: each, columns, relation: leaf })));
  }

  const { outgoing, incoming } = blueprint.foreignKeysOf(relation);
  const changes = (side: 'child' | 'parent') => (key: ForeignKeyModel) =>
    kind === 'UPDATE' && key.pairs.some((pair) => mayChange(relation, columns, pair[side]));
  const checked = kind === 'INSERT' ? outgoing : outgoing.filter(changes('child'));
  const acting = kind === 'DELETE' ? incoming : incoming.filter(changes('parent'));
  return [
    ...[...checked, ...acting].flatMap(({ child, parent }) =>
      [child, parent].map((oid): Use => ({ kind: 'read', relation: oid })),
    ),
    ...acting.flatMap((key) => actionOf(key, kind === 'DELETE' ? key.onDelete : key.onUpdate, kind)),
  ];
}

function mayChange(table: RelationModel, assigned: Writing['columns'], column: string): boolean {
  return (
    !assigned ||
    assigned.includes(column) ||
    table.columns.some(({ name, generated }) => name === column && generated) ||
    table.triggers.some(
      ({ timing, level, commands }) => timing === 'before' && level === 'row' && commands.includes('UPDATE'),
    )
  );
}

function actionOf({ child, pairs }: ForeignKeyModel, action: ReferentialAction, event: Writing['kind']): Use[] {
  if (action === 'a' || action === 'r') return [];
  if (action === 'c' && event === 'DELETE') return [{ kind: 'DELETE', relation: child }];
  return [{ kind: 'UPDATE', relation: child, columns: pairs.map((pair) => pair.child) }];
}
