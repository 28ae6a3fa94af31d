// SQL in, SQL out: all that the proxy and the overlay ask of the rewriter.

import { loadModule, type Node } from 'libpg-query';
import type { Catalog } from '../contract/catalog.js';
import { type Effects, type Environment, type Plan, REFUSAL_MARK, type Refusal } from '../contract/plan.js';
import { invalid, Refused } from '../contract/refusal.js';
import { literal } from '../quote.js';
import { effectsOfNode, NO_EFFECTS } from './expressions/effects.js';
import { onlyReads, withDirectReads } from './queries/direct-read.js';
import { Context, type Walker } from './scope/context.js';
import { Resolver } from './scope/resolver.js';
import { rewriteStatement } from './statement.js';
import { parse } from './syntax/parse.js';
import { characters } from './syntax/splice.js';

export { explainGuardError, isOverlayStale, restoreColumn, restoreError } from './restore.js';
export { Shape } from './shape.js';
export { positionInOriginal } from './syntax/splice.js';
export { restoreNotification } from './utility/notify.js';

import * as stored from './routines/routine-body.js';
import { visit } from './visit.js';

export { CONFINED_FUNCTIONS, REFUSED_FUNCTIONS } from './expressions/function-call.js';
export { refuseCheckedType } from './expressions/hidden-call.js';
export type { RoutineBody } from './routines/routine-body.js';
export { type Callee, calleeAmong } from './scope/callee.js';
export { as, each, findAll, names, partsOf } from './syntax/nodes.js';
export { Source } from './syntax/splice.js';
export { Tokens } from './syntax/tokens.js';
export { parse, Resolver };

const WALKER: Walker = { tree: visit, statement: rewriteStatement };

// For the SQL that lives in the database, of which the overlay makes twins.
export const rewriteSqlBody = stored.rewriteSqlBody.bind(null, WALKER);
export const rewritePlpgsql = stored.rewritePlpgsql.bind(null, WALKER);
export const rewriteQuery = stored.rewriteQuery.bind(null, WALKER);
export const rewriteExpression = stored.rewriteExpression.bind(null, WALKER);

export async function loadParser(): Promise<void> {
  await loadModule();
}

/** The first parse makes V8 compile the grammar, for up to a second of CPU. No client should have to share in that. */
export async function warmParser(): Promise<void> {
  await loadParser();
  parse('SELECT a FROM b WHERE c = $1');
}

/** The statements of a simple query. `offset` counts characters. Text that does not parse comes back whole. */
export function splitStatements(text: string): { text: string; offset: number }[] {
  const whole = [{ text, offset: 0 }];
  if (!/;\s*\S/.test(text)) return whole;
  const statements = orElse(() => parse(text), []);
  if (statements.length < 2) return whole;
  const bytes = Buffer.from(text);
  let start = 0;
  let offset = 0;
  // Each statement keeps the comments before it, which may carry a trace id.
  return statements.map(({ stmt_location: location = 0, stmt_len: length }) => {
    const end = length ? location + length : bytes.length;
    const statement = { text: bytes.toString('utf8', start, end), offset };
    offset += characters(statement.text) + 1;
    start = end + 1;
    // A comment at the very end would swallow the semicolon that joins the statements again.
    return length ? statement : { ...statement, text: `${statement.text}\n` };
  });
}

/** Whether the proxy has to look at a statement on a connection that is not bound. */
export function mayBind(text: string): boolean {
  return /\b(cow|app)"?\s*\.|set_config|prepare|execute|deallocate|discard|U&/i.test(text);
}

export function effectsOf(text: string): Effects {
  const node = orElse(() => parseOne(text), undefined);
  return node ? effectsOfNode(node) : NO_EFFECTS;
}

const TOO_DEEP: Refusal = {
  code: '54001',
  message: 'cowproxy cannot rewrite a statement that is nested this deeply',
  hint: 'Simplify the statement.',
};

/** It throws only on a bug of its own. */
export function planStatement(text: string, catalog: Catalog, environment: Environment): Plan {
  const context = new Context(WALKER, text, new Resolver(catalog, environment));
  try {
    const node = parseOne(text);
    const effects = node ? effectsOfNode(node) : NO_EFFECTS;
    const { written } = environment;
    if (node && written && onlyReads(node)) context.direct = { written, ranges: new Map() };
    if (node) rewriteStatement(context, node);
    return withDirectReads(context, text, {
      ...context.source.render(),
      effects: context.changesEnvironment ? { ...effects, changesEnvironment: true, changesTemporary: true } : effects,
      uses: context.resolver.uses,
      command: context.command,
      incomplete: context.incomplete || context.namesUnknownColumn,
    });
  } catch (error) {
    const isTooDeep = error instanceof RangeError && error.message.includes('call stack');
    if (!(error instanceof Refused || isTooDeep)) throw error;
    const refusal = error instanceof Refused ? error.refusal : TOO_DEEP;
    return { ...refusedPlan(refusal), incomplete: context.incomplete || context.namesUnknownColumn };
  }
}

export function refusedPlan(refusal: Refusal): Plan {
  return {
    // The reason is there for whoever reads the server's log.
    sql: `SELECT ${literal(`${REFUSAL_MARK}: ${refusal.message.replace(/[^ -~]/g, '?')}`)}::integer`,
    effects: NO_EFFECTS,
    uses: [],
    refusal,
    incomplete: false,
  };
}

function parseOne(text: string): Node | undefined {
  const statements = parse(text);
  if (statements.length > 1) invalid('42601', 'cannot insert multiple commands into a prepared statement');
  return statements[0]?.stmt;
}

function orElse<Result>(attempt: () => Result, fallback: Result): Result {
  try {
    return attempt();
  } catch {
    return fallback;
  }
}
