// An operator, a cast or a domain's check calls a function that the statement does not name, so the call cannot be
// sent to its twin. If that function uses the app's tables, it would read production's rows.

import type { Node } from 'libpg-query';
import type { Context } from './context.js';
import { as, names } from './nodes.js';
import { unsupported } from './refusal.js';

export function refuseHiddenCall({ resolver }: Context, node: Node): void {
  const callers = {
    operator: as(node, 'A_Expr')?.name ?? as(node, 'SubLink')?.operName,
    type: as(node, 'TypeCast')?.typeName?.names,
    aggregate: as(node, 'FuncCall')?.funcname,
  };
  for (const [kind, name] of Object.entries(callers)) {
    const caller = name && `${kind} ${names(name).at(-1)}`;
    const routine = caller && resolver.catalog.hiddenCalls.get(caller);
    if (routine) unsupported(`use ${caller}`, `It calls ${routine}(), which uses tables. Call that by its name.`);
  }
}
