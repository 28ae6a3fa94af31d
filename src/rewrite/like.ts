// LIKE copies a table's expressions behind the rewriter's back, so a copy would call routines and not their twins.

import type { CreateStmt, TableLikeClause } from 'libpg-query';
import { identifier } from '../quote.js';
import type { TableExpression } from './catalog.js';
import type { Context } from './context.js';
import { each } from './nodes.js';
import { unsupported } from './refusal.js';
import { rewriteExpression } from './routine-body.js';

// PostgreSQL's TableLikeOption.
const INCLUDING: Record<TableExpression['kind'], number> = { check: 1 << 2, default: 1 << 3, generated: 1 << 4 };

/** The actions of an ALTER TABLE that replace the copies with rewritten expressions. */
export function repairsOfCopies(context: Context, { tableElts }: CreateStmt): string[] {
  return each(tableElts, 'TableLikeClause').flatMap((like) => repairsOf(context, like));
}

function repairsOf({ resolver }: Context, { relation = {}, options = 0 }: TableLikeClause): string[] {
  const model = resolver.relation(relation);
  if (typeof model !== 'object' || model.kind !== 'table') return [];
  return model.expressions.flatMap(({ kind, name, text }) => {
    const rewritten = options & INCLUDING[kind] ? rewriteExpression(text, resolver) : text;
    if (rewritten === text) return [];
    const quoted = identifier(name);
    if (kind === 'default') return `ALTER ${quoted} SET DEFAULT ${rewritten}`;
    if (kind === 'check') return `DROP CONSTRAINT ${quoted}, ADD CONSTRAINT ${quoted} CHECK (${rewritten})`;
    return unsupported(`copy the formula of column "${name}"`, 'It uses tables. Add EXCLUDING GENERATED.');
  });
}
