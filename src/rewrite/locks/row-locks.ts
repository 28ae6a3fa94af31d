// FOR UPDATE and its kin lock nothing through a view. The query becomes: find and sort the rows, lock them one by one,
// compute the output from their latest versions, and only then apply LIMIT.

import type { DeclareCursorStmt, LockClauseStrength, LockingClause, LockWaitPolicy, SelectStmt } from 'libpg-query';
import type { Strength, Wait } from '../../contract/locks.js';
import { invalid, raisingIf, unsupported } from '../../contract/refusal.js';
import { literal } from '../../quote.js';
import { certainCallsOverRows, isAggregate, returnsSet } from '../expressions/function-call.js';
import type { Context } from '../scope/context.js';
import { fixesKey } from '../scope/fixed-columns.js';
import type { Range } from '../scope/range.js';
import { clausesOf, type SelectClauses } from '../syntax/clauses.js';
import { as, each, findAll } from '../syntax/nodes.js';
import { type Fragment, list, sql } from '../syntax/splice.js';
import { lost } from '../syntax/tokens.js';
import { notePosition } from './current-of.js';
import { onRekeyed, RowLock, recheck, unchanged } from './latest-row.js';
import { LockedOutputs } from './locked-outputs.js';
import { PinnedFrom } from './pinned-from.js';

type Locks = ReadonlyMap<Range, { strength: Strength; wait: Wait }>;

const STRENGTHS = new Map<LockClauseStrength, Strength>([
  ['LCS_FORKEYSHARE', 'key share'],
  ['LCS_FORSHARE', 'share'],
  ['LCS_FORNOKEYUPDATE', 'no key update'],
  ['LCS_FORUPDATE', 'update'],
]);
const WAITS = new Map<LockWaitPolicy, Wait>([
  ['LockWaitBlock', 'wait'],
  ['LockWaitSkip', 'skip locked'],
  ['LockWaitError', 'nowait'],
]);

export function locksOf(context: Context, select: SelectStmt, ranges: readonly Range[]): Locks {
  const clauses = each(select.lockingClause, 'LockingClause');
  const lockedNames = (clause: (typeof clauses)[number]): string[] =>
    each(clause.lockedRels, 'RangeVar').map(({ relname = '' }) => relname);
  const locks = new Map<Range, { strength: Strength; wait: Wait }>();
  for (const range of ranges) {
    const applying = clauses.filter((clause) => !clause.lockedRels || lockedNames(clause).includes(range.name));
    // Of several clauses, the strongest lock and the least patient wait win.
    const strength = [...STRENGTHS].findLast(([code]) => applying.some((clause) => clause.strength === code))?.[1];
    const wait = [...WAITS].findLast(([code]) => applying.some((clause) => clause.waitPolicy === code))?.[1];
    if (!strength || !wait) continue;
    const hasTables = 'RangeSubselect' in range.node && findAll(range.node, 'RangeVar').length > 0;
    if (range.relation || hasTables) locks.set(range, { strength, wait });
    if ((hasTables && !passDown(range, applying)) || range.relation?.keyCount === 0) {
      unsupported(`lock rows through "${range.name}"`, 'Put the locking clause on a query of the table itself.');
    }
  }
  for (const [range, { strength }] of locks) {
    const clause = `FOR ${strength.toUpperCase()}`;
    const missing = clauses.flatMap(lockedNames).find((name) => !ranges.some((other) => other.name === name));
    if (missing) invalid('42P01', `relation "${missing}" in ${clause} clause not found in FROM clause`);
    if (range.nullable) invalid('0A000', `${clause} cannot be applied to the nullable side of an outer join`);
    if (as(range.node, 'RangeVar')?.alias?.colnames)
      unsupported('lock rows under column aliases', 'Remove the aliases.');
    const obstacle = obstacleToLocking(context, select);
    if (obstacle) invalid('0A000', `${clause} is not allowed with ${obstacle}`);
  }
  return locks;
}

/** A subquery with a locking clause is never merged into its query, so PostgreSQL takes the outer locks in it as well. */
function passDown({ node }: Range, clauses: readonly LockingClause[]): boolean {
  const own = as(as(node, 'RangeSubselect')?.subquery, 'SelectStmt')?.lockingClause;
  own?.push(...clauses.map(({ strength, waitPolicy }) => ({ LockingClause: { strength, waitPolicy } })));
  return own !== undefined;
}

/** For a query whose subqueries have taken over all of its locks. */
export function removeLockingClause(context: Context, select: SelectStmt): void {
  const { from, to } = clausesOf(context, select).for ?? lost();
  context.source.replace({ from: from - 1, to }, '');
}

function obstacleToLocking(context: Context, select: SelectStmt): string | undefined {
  if (select.distinctClause) return 'DISTINCT clause';
  if (select.groupClause) return 'GROUP BY clause';
  if (select.havingClause) return 'HAVING clause';
  if (select.limitOption === 'LIMIT_OPTION_WITH_TIES') return 'WITH TIES in a cowproxy session';
  const calls = certainCallsOverRows(context, [select.targetList, select.sortClause]);
  if (calls.some((call) => isAggregate(context, call))) return 'aggregate functions';
  if (calls.length > 0) return 'window functions';
  return returnsSet(context, select.targetList) ? 'set-returning functions in the target list' : undefined;
}

/** As PostgreSQL names it in errors, which it cannot raise itself once the query is rewritten. */
export function lockingClauseOf(select: SelectStmt | undefined): string | undefined {
  const [clause] = each(select?.lockingClause, 'LockingClause');
  const strength = clause?.strength && STRENGTHS.get(clause.strength);
  return strength && `FOR ${strength.toUpperCase()}`;
}

/** By their bits in a DECLARE's options. */
const READ_ONLY_CURSORS = [
  { bit: 0x20, words: 'CURSOR WITH HOLD', adjective: 'Holdable' },
  { bit: 0x02, words: 'SCROLL CURSOR', adjective: 'Scrollable' },
];

export function rejectLockingCursor({ query, options = 0 }: DeclareCursorStmt): void {
  const locking = lockingClauseOf(as(query, 'SelectStmt'));
  const kind = READ_ONLY_CURSORS.find(({ bit }) => options & bit);
  if (!locking || !kind) return;
  invalid('0A000', `DECLARE ${kind.words} ... ${locking} is not supported`, {
    detail: `${kind.adjective} cursors must be READ ONLY.`,
  });
}

export function rewriteRowLocks(
  context: Context,
  select: SelectStmt,
  ranges: readonly Range[],
  locks: Locks,
  cursor: string | undefined,
): void {
  const { source } = context;
  const clauses = clausesOf(context, select);
  if (!clauses.for || !clauses.select || !clauses.from || (select.sortClause && !clauses.order)) lost();
  const clause = (keyword: Exclude<keyof SelectClauses, 'all'>, words: string = keyword): Fragment => {
    const span = clauses[keyword];
    return span ? sql` ${words.toUpperCase()} ${source.text(span)}` : '';
  };

  const pinned = new PinnedFrom(context, ranges, select);
  const held = new Map<Range, RowLock>();
  const taking = [...locks].map(([range, { strength, wait }]) => {
    const lock = new RowLock(range.relation ?? lost(), pinned.row(range), context);
    held.set(range, lock);
    return lock.take(
      literal(strength),
      wait,
      onRekeyed(fixesKey(range, select.whereClause)),
      range.relation?.rowSecurity ? 'lock' : 'acquire',
    );
  });
  const isUnchanged = unchanged([...held.values()]);
  const read = (range: Range, column: string): string =>
    held.get(range)?.latest(column) ?? `${pinned.row(range)}.${column}`;
  const replayed = pinned.replay(select.fromClause ?? [], read, isUnchanged);

  const outputs = new LockedOutputs(context, select, ranges, clauses.select);
  const sorted = sql`SELECT ${list([...outputs.beforeLock(), ...pinned.columns])}${clause('from')}, ${list(pinned.captures)}${clause('where')}${clause('order', 'order by')} OFFSET 0`;
  const found = pinned.from(
    sql`SELECT ${list([...outputs.carried, ...pinned.columns])} FROM (${sorted}) AS ${pinned.alias}`,
  );
  const condition = recheck([...held.values()], clauses.where && source.text(clauses.where));
  const result = context.freshName('result');
  const latest = sql`LATERAL (SELECT ${outputs.afterLock(pinned.alias, isUnchanged)} FROM ${replayed} WHERE ${condition} OFFSET 0) AS ${result}`;
  const notes = [...locks.keys()].flatMap((range) =>
    cursor && range.relation ? notePosition(cursor, range.relation, pinned.row(range), result) : [],
  );
  const writable = raisingIf("pg_catalog.current_setting('transaction_read_only')::boolean", {
    code: '25006',
    message: `cannot execute SELECT FOR ${[...locks.values()][0]?.strength.toUpperCase()} in a read-only transaction`,
  });
  source.replace(
    clauses.all,
    sql`SELECT ${result}.*${clause('into')} FROM ${list([found, ...taking, latest])} WHERE ${[writable, ...notes].join(' AND ')}${clause('limit')}${clause('offset')}${clause('fetch')}`,
  );
}
