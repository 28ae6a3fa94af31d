// MERGE becomes an UPDATE of `sink`. For each row of the join, a UNION ALL with one branch per WHEN clause picks the
// action and its values, from the latest version of the locked target row.

import type { MergeStmt, MergeWhenClause } from 'libpg-query';
import { DELETES, INSERTS, overlay, ROW, UPDATES } from '../../contract/names.js';
import type { Writing } from '../../contract/plan.js';
import { raising, unsupported } from '../../contract/refusal.js';
import { identifier, literal } from '../../quote.js';
import { onRekeyed, RowLock, standIn } from '../locks/latest-row.js';
import { PinnedFrom } from '../locks/pinned-from.js';
import { rangesOf, rewriteRanges, tableRange, visitFrom } from '../queries/from-clause.js';
import { usageOf } from '../scope/column-reference.js';
import type { Context } from '../scope/context.js';
import { type Range, type Scope, within } from '../scope/range.js';
import { rangesUnder, starOf } from '../scope/stars.js';
import { reportCommand, visitWith } from '../scope/with.js';
import { each, findAll } from '../syntax/nodes.js';
import { type Fragment, list, sql } from '../syntax/splice.js';
import { lost, type Span } from '../syntax/tokens.js';
import { updating } from './assignments.js';
import { type Action, actionOf, rejectUnreachable } from './merge-action.js';
import { mapReturning, refuseOldAndNew } from './returning.js';

const TWICE = raising({
  code: '21000',
  message: 'MERGE command cannot affect row a second time',
  hint: 'Ensure that not more than one source row matches any one target row.',
});

/** DO NOTHING counts as an UPDATE of no column. */
function writingOf({ commandType, targetList }: MergeWhenClause): Writing {
  if (commandType === 'CMD_INSERT') return { kind: 'INSERT' };
  return commandType === 'CMD_DELETE' ? { kind: 'DELETE' } : updating(targetList);
}

export function rewriteMerge(context: Context, statement: MergeStmt, outer: Scope): void {
  const { relation: table = {}, withClause, ...body } = statement;
  const sourceItems = [body.sourceRelation ?? lost()];
  const scope = visitWith(context, withClause, outer);
  const whens = each(body.mergeWhenClauses, 'MergeWhenClause');
  const target = tableRange(context, table, context.writable(table, ...whens.map(writingOf)));
  const sources = rangesOf(context, sourceItems, scope);
  const { relation } = target;
  target.wide = relation !== undefined;
  rewriteRanges(context, sources, body, relation !== undefined);
  visitFrom(context, sourceItems, sources, scope);
  context.visit([body.joinCondition, body.returningClause], within(scope, [target, ...sources]));
  for (const clause of whens) context.visit(clause, within(scope, visibleIn(clause.matchKind, [target], sources)));
  if (!relation) return;
  if (relation.kind !== 'table') unsupported('MERGE into a view', 'Merge into the table behind it.');
  refuseOldAndNew(context, body.returningClause, [target, ...sources], 'MERGE');
  reportCommand(context, outer, 'MERGE');

  const { tokens, source } = context;
  const whole = tokens.rest(tokens.findBack(context.spanOf(table).from, 'merge'));
  const parts = partsOfMerge(context, whole);
  rejectUnreachable(whens);
  const actions = whens.map((clause, index) => actionOf(context, relation, clause, parts.whens[index] ?? lost()));
  const pinned = new PinnedFrom(context, sources, body);
  const names: JoinNames = {
    target: context.freshName('target'),
    hasSource: context.freshName('has_source'),
    choice: context.freshName('choice'),
  };
  const matchKind = context.freshName('match');
  const seen = `(${pinned.alias}.${names.target})`;
  const lock = new RowLock(relation, seen, context);
  const sourceRow = pinned.replay(sourceItems);
  const targetRow = standIn(target, usageOf(target, body), (column) => lock.latest(column));
  const visibleRows = (kind: Action['kind']): Fragment => list(visibleIn(kind, [targetRow], [sourceRow]));

  const found = pinned.from(sql`${join(context, target, pinned, actions, { ...parts, ...names })} OFFSET 0`);
  const hasSource = `${pinned.alias}.${names.hasSource}`;
  const stillJoins = sql`EXISTS (SELECT FROM ${visibleRows('MERGE_WHEN_MATCHED')} WHERE ${source.text(parts.on)})`;
  const match = list(
    [
      `LATERAL (SELECT CASE WHEN ${lock.is('own')} THEN ${TWICE}`,
      `WHEN ${seen}.tableoid IS NULL OR ${lock.is('gone')} THEN CASE WHEN ${hasSource} THEN 'MERGE_WHEN_NOT_MATCHED_BY_TARGET' END`,
      `WHEN ${hasSource} IS NULL THEN 'MERGE_WHEN_NOT_MATCHED_BY_SOURCE'`,
      sql`WHEN ${lock.is('seen')} OR ${stillJoins} THEN 'MERGE_WHEN_MATCHED'`,
      `ELSE 'MERGE_WHEN_NOT_MATCHED_BY_TARGET' END AS ${matchKind} OFFSET 0) AS ${matchKind}`,
    ],
    ' ',
  );

  const columns = relation.columns.filter((column) => actions.some(({ values }) => values.has(column)));
  const markers = [INSERTS, UPDATES, DELETES].filter((marker) => actions.some((action) => action.marker === marker));
  const choice = `${pinned.alias}.${names.choice}`;
  const branches = actions.map((action, index) => {
    const outputs = [
      ...markers.map((marker) =>
        marker === action.marker ? action.markerValue : `NULL::${marker === UPDATES ? 'text[]' : 'boolean'}`,
      ),
      ...columns.map((column) => sql`CAST(${action.values.get(column) ?? 'NULL'} AS ${column.looseType})`),
    ];
    // The join has tested the conditions already, which may be volatile.
    const holds = hasTarget(action.kind)
      ? sql`CASE WHEN ${lock.is('seen')} THEN ${choice} = ${String(index)} ELSE ${action.condition} END`
      : action.condition;
    const applies = sql`CASE WHEN ${matchKind}.${matchKind} = ${literal(action.kind ?? '')} THEN ${holds} END`;
    return sql`SELECT ${list(outputs)} FROM ${visibleRows(action.kind)} WHERE ${applies}`;
  });
  const latest = `CASE WHEN ${lock.is('moved')} THEN ${lock.latestRow} ELSE ${seen} END`;
  const row = `CASE WHEN ${matchKind}.${matchKind} <> 'MERGE_WHEN_NOT_MATCHED_BY_TARGET' THEN ${latest} END AS ${ROW}`;
  const assigned = [...markers, ...columns.map(({ name }) => identifier(name))];
  const values = assigned.map(() => context.freshName('value'));
  const chosen =
    markers.length > 0
      ? sql` LEFT JOIN LATERAL (${list(branches, ' UNION ALL ')} LIMIT 1) AS ${context.freshName('action')} (${values.join(', ')}) ON true`
      : '';
  // In a subquery, because the clauses must not see the sink's columns.
  const decided = [
    `SELECT ${[row, ...values, ...pinned.columns].join(', ')}`,
    sql` FROM ${found}, ${lock.take(strengthOf(choice, actions), 'wait', onRekeyed(false))}, ${match}${chosen}`,
  ];
  const setList = [ROW, ...assigned].map((column, index) => `${column} = ${pinned.alias}.${[ROW, ...values][index]}`);

  source.replace(whole, [
    sql`UPDATE ${overlay(relation, 'sink')} AS ${identifier(target.alias)} SET ${list(setList)} FROM ${pinned.from(decided)}`,
    returningOfMerge(context, statement, parts.returning, target, sources, pinned),
  ]);
}

/** What the join outputs beside the source's rows. */
interface JoinNames {
  readonly target: string;
  readonly hasSource: string;
  readonly choice: string;
}

interface Parts {
  readonly using: Span;
  readonly on: Span;
  readonly whens: readonly Span[];
  readonly returning: Span | undefined;
}

function partsOfMerge({ tokens }: Context, whole: Span): Parts {
  const { using = lost(), when = lost(), returning } = tokens.clauses(whole, ['using', 'when', 'returning']);
  // The source may be a join with ON clauses of its own.
  const { from, to } = tokens.split(using, 'on').at(-1) ?? lost();
  return { using: { from: using.from, to: from - 1 }, on: { from, to }, whens: tokens.split(when, 'when'), returning };
}

/** The sides that a WHEN clause can refer to. */
function visibleIn<Side>(kind: Action['kind'], target: readonly Side[], sources: readonly Side[]): Side[] {
  return [...(kind === 'MERGE_WHEN_NOT_MATCHED_BY_SOURCE' ? [] : sources), ...(hasTarget(kind) ? target : [])];
}

function hasTarget(kind: Action['kind']): boolean {
  return kind !== 'MERGE_WHEN_NOT_MATCHED_BY_TARGET';
}

/** PostgreSQL locks only rows that an action is going to change. */
function strengthOf(choice: string, actions: readonly Action[]): string {
  const strengths = actions.map(({ marker }) =>
    marker ? literal(marker === DELETES ? 'update' : 'no key update') : 'NULL',
  );
  return `(ARRAY[${strengths.join(', ')}]::text[])[${choice} + 1]`;
}

/** The join, with the index of the action that each row of the target calls for. */
function join(
  { source }: Context,
  target: Range,
  pinned: PinnedFrom,
  actions: readonly Action[],
  names: Parts & JoinNames,
): Fragment {
  const alias = identifier(target.alias);
  const choices = actions.flatMap(({ kind, condition }, index) => {
    if (kind === 'MERGE_WHEN_MATCHED')
      return [sql`WHEN ${names.hasSource}.${names.hasSource} AND (${condition}) THEN ${String(index)}`];
    if (kind !== 'MERGE_WHEN_NOT_MATCHED_BY_SOURCE') return [];
    const holds = sql`(SELECT ${condition} FROM (SELECT ${alias}.*) AS ${alias})`;
    return [sql`WHEN ${names.hasSource}.${names.hasSource} IS NULL AND ${holds} THEN ${String(index)}`];
  });
  const type = actions.some(({ kind }) => kind === 'MERGE_WHEN_NOT_MATCHED_BY_SOURCE') ? 'FULL' : 'LEFT';
  return [
    `SELECT ${pinned.columns.join(', ')}, ${names.hasSource}.${names.hasSource}, COALESCE(${alias}.*) AS ${names.target}, `,
    sql`CASE WHEN ${alias}.tableoid IS NULL THEN NULL::integer ${list(choices, ' ')} END AS ${names.choice}`,
    sql` FROM (${source.text(names.using)} CROSS JOIN (SELECT true AS ${names.hasSource}) AS ${names.hasSource})`,
    sql` ${type} JOIN ${overlay(target.relation ?? lost(), 'rows')} AS ${alias} ON ${source.text(names.on)}, ${list(pinned.captures)}`,
  ];
}

function returningOfMerge(
  context: Context,
  { returningClause, sourceRelation = lost() }: MergeStmt,
  span: Span | undefined,
  target: Range,
  sources: readonly Range[],
  pinned: PinnedFrom,
): Fragment {
  const command = `CASE WHEN ${INSERTS} THEN 'INSERT' WHEN ${DELETES} THEN 'DELETE' ELSE 'UPDATE' END`;
  for (const { location } of findAll(returningClause, 'MergeSupportFunc')) {
    const from = context.tokens.at(location);
    context.source.replace({ from, to: from + 3 }, `(SELECT ${command} AS merge_action)`);
  }
  const written = (column: string): string => `${identifier(target.alias)}.${column}`;
  return mapReturning(context, returningClause, span, (item, text) => {
    const star = starOf(item);
    if (!star) {
      const row = standIn(target, usageOf(target, { ResTarget: item }), written);
      return sql`(SELECT ${text} FROM ${row} LEFT JOIN ${pinned.replay([sourceRelation])} ON true)`;
    }
    return rangesUnder(star, [...sources, target])
      .flatMap((range) => {
        const columns = range.columns.map(identifier);
        if (range === target) return columns.map(written);
        return (range.relation ? columns : ['*']).map((column) => `${pinned.row(range)}.${column}`);
      })
      .join(', ');
  });
}
