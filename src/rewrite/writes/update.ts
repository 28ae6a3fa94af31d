// UPDATE and DELETE. The lock is taken in the SET list, which PostgreSQL evaluates only for rows that passed every
// condition. DELETE has no such place, so it becomes an UPDATE of a hidden column.

import type { DeleteStmt, UpdateStmt } from 'libpg-query';
import type { Overlaid, WriteCommand } from '../../contract/catalog.js';
import { raiseAlreadyModified } from '../../contract/locks.js';
import { DELETES, MOVED, overlay, UPDATES } from '../../contract/names.js';
import { invalid, raising } from '../../contract/refusal.js';
import { identifier, literal } from '../../quote.js';
import { atPosition, requirePositioned } from '../locks/current-of.js';
import { onRekeyed, RowLock, recheck, standIn } from '../locks/latest-row.js';
import { rangesOf, replaceTable, rewriteRanges, tableRange, visitFrom } from '../queries/from-clause.js';
import { usageOf } from '../scope/column-reference.js';
import type { Context } from '../scope/context.js';
import { fixesKey } from '../scope/fixed-columns.js';
import { type Range, type Scope, within } from '../scope/range.js';
import { reportCommand, visitWith } from '../scope/with.js';
import { as, findAll } from '../syntax/nodes.js';
import { type Fragment, list, sql } from '../syntax/splice.js';
import { lost } from '../syntax/tokens.js';
import {
  type Assignment,
  assignedNames,
  assignmentsOf,
  movedValue,
  plainAssignment,
  type UpdateOrDelete,
  updating,
} from './assignments.js';
import { changeByKey } from './by-key.js';
import { refuseOldAndNew, returning, usesOldOrNew, versionsOf } from './returning.js';
import { changeAsSet } from './sets.js';
import { requireNoUnseenRows } from './unseen-rows.js';

export function rewriteUpdate(context: Context, statement: UpdateStmt, scope: Scope): void {
  rewriteChange(context, 'UPDATE', statement, scope);
}

export function rewriteDelete(context: Context, { usingClause, ...statement }: DeleteStmt, scope: Scope): void {
  rewriteChange(context, 'DELETE', { ...statement, fromClause: usingClause }, scope);
}

/** Whether a write to a view's twin can be left to PostgreSQL, because the twins of the app's triggers do it. */
export function isLeftToTriggers(relation: Overlaid, command: WriteCommand): boolean {
  if (relation.kind !== 'view') return false;
  if (relation.triggered.includes(command)) return true;
  if (relation.keyCount > 0) return false;
  const action = { INSERT: 'insert into', UPDATE: 'update', DELETE: 'delete from' }[command];
  return invalid('55000', `cannot ${action} view "${relation.name}"`);
}

function rewriteChange(context: Context, command: 'UPDATE' | 'DELETE', statement: UpdateOrDelete, outer: Scope): void {
  const { relation: table = {}, withClause, ...body } = statement;
  const scope = visitWith(context, withClause, outer);
  const writing = command === 'UPDATE' ? updating(body.targetList) : { kind: command };
  const target = tableRange(context, table, context.writable(table, writing));
  const others = rangesOf(context, body.fromClause, scope);
  rewriteRanges(context, others, body);
  const { relation } = target;
  target.wide = relation !== undefined && !isLeftToTriggers(relation, command);
  const versions = versionsOf(context, body.returningClause, [target, ...others]);
  visitFrom(context, body.fromClause, others, scope);
  context.visit({ ...body, fromClause: undefined }, within(scope, [target, ...others, ...versions]));
  if (!relation) return;
  if (!target.wide) {
    replaceTable(context, target, overlay(relation, 'view'));
    return;
  }
  if (command === 'DELETE') refuseOldAndNew(context, body.returningClause, [target, ...others], command);

  const { tokens, source } = context;
  const name = context.spanOf(table);
  const whole = tokens.rest(tokens.findBack(name.from, command.toLowerCase()));
  const fromKeyword = command === 'UPDATE' ? 'from' : 'using';
  const keywords = [...(command === 'UPDATE' ? ['set'] : []), fromKeyword, 'where', 'returning'];
  const clauses = tokens.clauses({ from: name.to, to: whole.to }, keywords);
  const assignments =
    command === 'UPDATE' ? assignmentsOf(context, relation, body.targetList, clauses.set ?? lost()) : [];
  const cursor = as(body.whereClause, 'CurrentOfExpr')?.cursor_name;
  const condition = cursor ? atPosition(cursor, relation, target.alias) : clauses.where && source.text(clauses.where);
  const joined = clauses[fromKeyword];
  const shortcut =
    outer.hoist || cursor
      ? undefined
      : (changeByKey(context, target, statement, assignments, clauses.where) ??
        changeAsSet(context, target, statement, assignments, condition));
  if (shortcut || command === 'DELETE') reportCommand(context, outer, command);
  const conditions = [
    joined && rejectAmbiguous(assignments),
    requireNoUnseenRows(target, command, statement),
    condition && sql`(${condition})`,
  ].filter((each) => each !== undefined);
  const from = [joined && source.text(joined), cursor && requirePositioned(context, cursor)].filter(
    (each) => each !== undefined,
  );
  const head = shortcut ?? [
    `UPDATE ${overlay(relation, 'rows')} AS ${identifier(target.alias)} SET `,
    lockedSetList(context, target, relation, assignments, cursor ? undefined : condition, body),
    from.length > 0 ? sql` FROM ${list(from)}` : '',
    conditions.length > 0 ? sql` WHERE ${list(conditions, ' AND ')}` : '',
  ];
  source.replace(whole, [
    head,
    returning(context, body.returningClause, clauses.returning, [target, ...others], body.fromClause),
  ]);
}

function lockedSetList(
  context: Context,
  target: Range,
  relation: Overlaid,
  assignments: readonly Assignment[],
  condition: Fragment | undefined,
  { targetList, fromClause, whereClause, returningClause }: UpdateOrDelete,
): Fragment {
  const deleting = assignments.length === 0;
  const lock = new RowLock(relation, identifier(target.alias), context);
  const latest = standIn(target, usageOf(target, [targetList, whereClause]), (column) => lock.latest(column));
  const taken = lock.take(literal(deleting ? 'update' : 'no key update'), 'wait', {
    ...onRekeyed(fixesKey(target, whereClause)),
    // A join or a second write may come to a row twice. Otherwise only a trigger or function can have been there.
    ...(!fromClause && !context.writesInCte && { own: raiseAlreadyModified(deleting ? 'deleted' : 'updated') }),
  });
  const guard = guardStaleValues(context, lock, assignments, usesOldOrNew(context, returningClause, [target]));
  const from = sql`FROM ${taken}${guard}, LATERAL ${latest}`;
  const where = sql`WHERE ${recheck([lock], condition)}`;
  // A value that reads no column stays where PostgreSQL can infer its type from the target.
  const reading = assignments.filter(({ node, isSubquery }) => !isSubquery && findAll(node, 'ColumnRef').length > 0);
  const others = assignments.filter((assignment) => !reading.includes(assignment));
  const targets = [deleting ? DELETES : UPDATES, MOVED, ...reading.map((assignment) => assignment.target)];
  const values = [deleting ? 'true' : assignedNames(assignments), lock.is('moved'), ...reading.map(movedValue)];
  return list([
    ...others.map((assignment) => plainAssignment(context, assignment, from, where)),
    sql`(${list(targets)}) = (SELECT ${list(values)} ${from} ${where})`,
  ]);
}

/** A subscript and RETURNING OLD use the version that the statement saw, which is wrong if that has changed since. */
function guardStaleValues(
  context: Context,
  lock: RowLock,
  assignments: readonly Assignment[],
  returnsOld: boolean,
): string {
  const partial = assignments.flatMap(({ isPartial, columns }) => (isPartial ? columns : []));
  const stale = returnsOld ? [lock.is('moved')] : partial.map(({ name }) => lock.changed(identifier(name)));
  if (stale.length === 0) return '';
  const raise = raising({
    code: '40001',
    message: `could not ${returnsOld ? 'return OLD and NEW' : 'assign to a subscript'} due to concurrent update`,
    hint: 'Try again, or lock the row first with SELECT … FOR UPDATE.',
  });
  const guard = context.freshName('guard');
  return `, LATERAL (SELECT CASE WHEN ${stale.join(' OR ')} THEN ${raise} END AS ${guard}) AS ${guard}`;
}

/** In the values' subquery the target's columns would win. This is never evaluated, but sees the other tables too. */
function rejectAmbiguous(assignments: readonly Assignment[]): Fragment | undefined {
  const tests = assignments
    .filter(({ node }) => findAll(node, 'ColumnRef').length > 0)
    .map(({ value, isSubquery }) => (isSubquery ? sql`EXISTS ${value}` : sql`(${value}) IS NULL`));
  return tests.length > 0 ? sql`(true OR ${list(tests, ' OR ')})` : undefined;
}
