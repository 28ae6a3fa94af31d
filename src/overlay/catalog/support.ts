// What a session can do with each relation, as far as the catalog alone tells.

import { HIDDEN_PREFIX } from '../../contract/names.js';
import type { Model, RelationModel } from './model.js';

export interface Restriction {
  /** `shared`: read directly, since no session can change it. `read-only` and `unusable` keep an overlay from writing or reading. */
  readonly level: 'shared' | 'read-only' | 'unusable';
  readonly reason: string;
}

/** By the oid of the relation. */
export type Restrictions = Map<number, Restriction>;

/** `failed` has those that only showed when the overlay was built. */
export function limitsOf(model: Model, failed: Restrictions): Restrictions {
  const limits: Restrictions = new Map();
  for (const relation of model.relations.values()) {
    const limit = failed.get(relation.oid) ?? ownLimit(relation, model);
    if (limit) limits.set(relation.oid, limit);
  }
  for (const { oid, leaves } of model.relations.values()) {
    if (limits.has(oid) || leaves.every((leaf) => model.relations.has(leaf) && !limits.has(leaf))) continue;
    limits.set(oid, {
      level: 'unusable',
      reason: 'One of its partitions is a foreign table, or is not supported itself.',
    });
  }
  return limits;
}

export function ownLimit(relation: RelationModel, { installer }: Model): Restriction | undefined {
  if (!relation.isOwned) {
    const reason = `It belongs to "${relation.owner}". Install cowproxy as a member of that role.`;
    return { level: relation.kind === 'v' ? 'unusable' : 'shared', reason };
  }
  if (relation.columns.length === 0) return { level: 'shared', reason: 'It has no columns. Add one.' };
  if (relation.columns.some(({ name }) => name.startsWith(HIDDEN_PREFIX))) {
    return {
      level: 'unusable',
      reason: `cowproxy needs column names that start with ${HIDDEN_PREFIX} for itself. Rename the column.`,
    };
  }
  if (relation.rowSecurity && relation.forcesRowSecurity && !installer.bypassesRowSecurity) {
    return {
      level: 'unusable',
      reason: 'It forces row-level security on its owner. Install cowproxy as a role with BYPASSRLS.',
    };
  }
  if (relation.hasRules) return { level: 'read-only', reason: 'It has rules. Replace them with triggers.' };
  return undefined;
}
