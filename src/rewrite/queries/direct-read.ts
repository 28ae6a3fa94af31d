// A table that the session has not written is the same on production, where it is far cheaper to plan and needs no
// overlay. The proxy knows which tables those are: see src/store/written-tables.ts.

import type { Node } from 'libpg-query';
import type { OverlaidTable, Relation } from '../../contract/catalog.js';
import type { Plan } from '../../contract/plan.js';
import type { Context } from '../scope/context.js';
import type { Range } from '../scope/range.js';
import { descend, type NodeType, typeOf } from '../syntax/nodes.js';

const NOT_READS: ReadonlySet<NodeType> = new Set([
  'InsertStmt',
  'UpdateStmt',
  'DeleteStmt',
  'MergeStmt',
  'LockingClause',
] as const);

export function onlyReads(statement: Node): boolean {
  let reads = 'SelectStmt' in statement;
  descend(statement, (node) => {
    reads &&= !NOT_READS.has(typeOf(node));
    return reads;
  });
  return reads;
}

/** Policies may lead to further tables, as a view does. */
function isPlain(relation: Relation | undefined): relation is OverlaidTable {
  return relation?.kind === 'table' && !relation.rowSecurity;
}

/** Whether the range can go on naming the app's table. What the rewriter makes of the others needs a view's columns. */
export function staysDirect({ direct }: Context, range: Range): boolean {
  const { relation, wide, typed } = range;
  if (!direct || !isPlain(relation)) return false;
  const stays = !relation.storedIn.some((oid) => direct.written.has(oid)) && !wide && !typed;
  direct.ranges.set(range, stays);
  return stays;
}

/** Call it after the rewrite. If the query needs nothing of the overlay, it runs as the client wrote it. */
export function withDirectReads(context: Context, text: string, plan: Plan): Plan {
  const { direct, resolver, callsIntoSession } = context;
  if (!direct) return plan;
  const relations = [...resolver.relations].filter(({ kind }) => kind !== 'shared');
  const possible = relations.filter(isPlain).flatMap(({ storedIn }) => storedIn);
  const taken = possible.filter((oid) => !direct.written.has(oid));
  if (!callsIntoSession && relations.every(isPlain) && taken.length === possible.length) {
    return { ...plan, sql: text, pieces: undefined, uses: [], direct: { possible, taken } };
  }
  const spared = new Set([...direct.ranges.keys()].map(({ relation }) => relation?.oid));
  for (const [{ relation }, stays] of direct.ranges) if (!stays) spared.delete(relation?.oid);
  const uses = plan.uses.filter((use) => use.kind !== 'read' || !spared.has(use.relation));
  return { ...plan, uses, direct: { possible, taken } };
}
