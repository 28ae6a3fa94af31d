// INSERT … ON CONFLICT becomes three steps in one statement. An INSERT into `proposals` lets PostgreSQL apply defaults
// and coercions; `upsert` inserts each row or locks the one in its way; an UPDATE of `sink` runs the DO UPDATE and
// provides RETURNING and the row count.

import type { InsertStmt, OnConflictClause } from 'libpg-query';
import type { OverlaidTable, UniqueIndex } from '../../contract/catalog.js';
import { hidden, INSERTS, overlay, PROPOSAL, ROW, UPDATES } from '../../contract/names.js';
import { invalid, unsupported } from '../../contract/refusal.js';
import { identifier, literal } from '../../quote.js';
import { callsVolatile } from '../expressions/function-call.js';
import { standIn } from '../locks/latest-row.js';
import { usageOf } from '../scope/column-reference.js';
import type { Context } from '../scope/context.js';
import type { Range, Scope } from '../scope/range.js';
import { reportCommand } from '../scope/with.js';
import { each } from '../syntax/nodes.js';
import { type Fragment, list, sql } from '../syntax/splice.js';
import { lost, type Span } from '../syntax/tokens.js';
import { assignedNames, assignmentsOf, movedValue, plainAssignment, refusePartial } from './assignments.js';
import { refuseOldAndNew, returning } from './returning.js';

export function excluded(target: Range): Range {
  return { ...target, name: 'excluded', alias: 'excluded' };
}

export function rewriteOnConflict(context: Context, statement: InsertStmt, target: Range, scope: Scope): void {
  const { relation } = target;
  const { relation: table = {}, onConflictClause: clause = {}, returningClause, withClause } = statement;
  if (relation?.kind !== 'table') unsupported('use ON CONFLICT on a view', 'Insert into the table behind it.');
  refuseOldAndNew(context, returningClause, [target], 'ON CONFLICT');
  reportCommand(context, scope, 'INSERT 0');

  const { tokens, source } = context;
  const name = context.spanOf(table);
  const insert = tokens.rest(tokens.findBack(name.from, 'insert'));
  const on = tokens.at(clause.location);
  const action = tokens.find({ from: on, to: insert.to }, 'do');
  const clauses = tokens.clauses({ from: action, to: insert.to }, ['set', 'where', 'returning']);
  const values = source.text({ from: table.alias ? name.to + 2 : name.to, to: on });
  const ownWith =
    scope.hoist && withClause ? source.text({ from: tokens.findBack(insert.from, 'with'), to: insert.from }) : '';
  const proposals = context.freshName('proposals');
  const proposal = context.freshName('proposal');
  const outcome = context.freshName('outcome');
  const cte = sql`${proposals} AS (${ownWith} INSERT INTO ${overlay(relation, 'proposals')} AS ${proposal} ${values} RETURNING ${proposal})`;

  const arbiters = arbitersOf(context, target, relation, clause, { from: on + 2, to: action });
  // The subquery is evaluated once, so rows with a later version were written by this statement.
  const updatingSince = clauses.set ? '(SELECT pg_catalog.clock_timestamp())' : 'NULL';
  const setList = [`${ROW} = ${outcome}.${ROW}`, `${INSERTS} = ${outcome}.${INSERTS}`];
  const updating =
    clauses.set && doUpdate(context, target, relation, clause, { outcome, set: clauses.set, where: clauses.where });
  const update = [
    `UPDATE ${overlay(relation, 'sink')} AS ${identifier(target.alias)} SET `,
    list([...setList, ...(updating?.setList ?? [])]),
    ` FROM ${proposals}, ${overlay(relation, 'upsert')}(${proposals}.${proposal}, ${arbiters}, ${updatingSince}) AS ${outcome}`,
    updating?.verdict ?? '',
    returning(context, returningClause, clauses.returning, [target]),
  ];
  scope.hoist?.(cte);
  source.replace(insert, scope.hoist ? update : sql`${withClause ? ',' : 'WITH'} ${cte} ${update}`);
}

function doUpdate(
  context: Context,
  target: Range,
  relation: OverlaidTable,
  clause: OnConflictClause,
  { outcome, set, where }: { outcome: string; set: Span; where: Span | undefined },
): { setList: Fragment[]; verdict: Fragment } {
  const assignments = assignmentsOf(context, relation, clause.targetList, set);
  refusePartial(assignments, 'ON CONFLICT');
  const row = (range: Range, field: string): string =>
    standIn(
      range,
      usageOf(range, [clause.targetList, clause.whereClause]),
      (column) => `(${outcome}.${field}).${column}`,
    );
  const from = `FROM ${row(target, ROW)}, ${row(excluded(target), PROPOSAL)}`;
  const test = sql`CASE WHEN NOT ${outcome}.${INSERTS} THEN ${where ? context.source.text(where) : 'true'} END`;
  // Each subquery repeats the test. Made beforehand, it would not know the parameters' types from SET.
  const testsOnce = assignments.some(({ isSubquery }) => isSubquery) && callsVolatile(context, clause.whereClause);
  const holds = context.freshName('verdict');
  const verdict = testsOnce ? sql`, LATERAL (SELECT ${test} AS ${holds} ${from} OFFSET 0) AS ${holds}` : '';
  const condition = sql`WHERE ${testsOnce ? holds : test}`;

  // Only constants stay outside: anything else must not be evaluated for a row that was inserted.
  const outside = assignments.filter(({ node, isSubquery }) => isSubquery || 'A_Const' in node || 'ParamRef' in node);
  const inside = assignments.filter((assignment) => !outside.includes(assignment));
  const values = inside.map((assignment) => {
    const [column = lost()] = assignment.columns;
    return 'SetToDefault' in assignment.node
      ? `CAST(${column.default ?? 'NULL'} AS ${column.looseType})`
      : movedValue(assignment);
  });
  const setList = [
    ...outside.map((assignment) => plainAssignment(context, assignment, from, condition)),
    sql`(${list([UPDATES, ...inside.map((assignment) => assignment.target)])}) = (SELECT ${list([assignedNames(assignments), ...values])} ${from} ${condition})`,
  ];
  return { setList, verdict };
}

/** An expression for the ids of the indexes whose conflicts the statement handles. */
function arbitersOf(
  context: Context,
  target: Range,
  relation: OverlaidTable,
  clause: OnConflictClause,
  inference: Span,
): string {
  const { infer, action } = clause;
  const elements = each(infer?.indexElems, 'IndexElem');
  const columns = new Set(elements.map(({ name }) => name));
  let indexes: readonly UniqueIndex[] = relation.uniqueIndexes;
  if (infer?.conname) indexes = indexes.filter(({ constraint }) => constraint === infer.conname);
  else if (infer) {
    const isPlain =
      !infer.whereClause && elements.every(({ name, collation, opclass }) => name && !collation && !opclass);
    const matches = ({ plainColumns }: UniqueIndex): boolean =>
      plainColumns?.length === columns.size && plainColumns.every((column) => columns.has(column));
    indexes = isPlain ? indexes.filter(matches) : [];
  } else if (action === 'ONCONFLICT_UPDATE') {
    invalid('42601', 'ON CONFLICT DO UPDATE requires inference specification or constraint name');
  }

  if (infer && indexes.length === 0) {
    // Matching expressions and predicates, and saying why nothing matches, is left to the planner.
    return plannedArbiters(context, target, relation, inference);
  }
  if (action === 'ONCONFLICT_UPDATE' && indexes.some(({ exclusion }) => exclusion)) {
    invalid('42809', 'ON CONFLICT DO UPDATE not supported with exclusion constraints');
  }
  // With no target, a partition's own indexes count as well.
  return `${literal(`{${infer ? indexes.map(({ id }) => id).join(',') : ''}}`)}::oid[]`;
}

/** The planner is given the conflict target as text, with each parameter's value written in. */
function plannedArbiters({ tokens, source }: Context, target: Range, relation: OverlaidTable, inference: Span): string {
  const textOf = (from: number, to: number): string => source.toString(source.text({ from, to }));
  const isParameter = (index: number): boolean => /^\$\d+$/.test(tokens.word(index));
  const parts: string[] = [];
  let from = inference.from;
  for (let index = from; index < inference.to; index++) {
    if (!isParameter(index)) continue;
    const value = tokens.word(index);
    const type = `pg_catalog.format_type(pg_catalog.pg_typeof(${value}), -1)`;
    parts.push(literal(textOf(from, index)), `pg_catalog.format(' (%L::%s) ', ${value}, ${type})`);
    from = index + 1;
  }
  const call = `cow.arbiters(${relation.oid}, ${[...parts, literal(textOf(from, inference.to))].join(' || ')})`;
  if (parts.length === 0) return `(SELECT ${call})`;

  // This is never evaluated, but gives the parameters the types that they have in the target.
  const elements = tokens.split(tokens.inside(inference.from)).flatMap((element) => {
    const opener = tokens.find(element, '(');
    return opener < element.to ? textOf(element.from, tokens.after(opener)) : [];
  });
  const predicate = textOf(tokens.after(inference.from) + 1, inference.to);
  const tests = ['true', ...elements.map((element) => `${element} IS NULL`), ...(predicate ? [`(${predicate})`] : [])];
  const blank = `(SELECT (NULL::${overlay(relation, 'proposals')}).*) AS ${identifier(target.alias)}`;
  return `(SELECT ${call} FROM (SELECT FROM ${blank} WHERE ${tests.join(' OR ')}) AS ${hidden('typed')})`;
}
