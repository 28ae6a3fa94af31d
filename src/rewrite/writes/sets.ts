// Writes that may have many rows. They gather their rows into arrays, which the overlay locks, checks and stores as sets.
// The rows then go into the view `set`, only for the command's count and RETURNING:
//
//   INSERT INTO set SELECT rows.* FROM batches, write_set(batch), unnest(batch) AS rows
//
// No row is stored before all are computed, so nothing in the statement may be able to read those before its own.

import type { InsertStmt, Node } from 'libpg-query';
import type { Overlaid, WriteCommand } from '../../contract/catalog.js';
import { DELETES, hidden, INSERTS, MOVED, overlay, ROW, TWINS_PREFIX, UPDATES } from '../../contract/names.js';
import { ROW_OVERHEAD_BYTES, SMALLEST_SET } from '../../contract/settings.js';
import { identifier, identifiers } from '../../quote.js';
import { returnsSet } from '../expressions/function-call.js';
import { usageOf } from '../scope/column-reference.js';
import type { Context } from '../scope/context.js';
import { listsKeys } from '../scope/fixed-columns.js';
import type { Range } from '../scope/range.js';
import { as } from '../syntax/nodes.js';
import { type Fragment, list, sql } from '../syntax/splice.js';
import { type Assignment, assignedNames, type UpdateOrDelete } from './assignments.js';
import { isSelfContained, valuesAfter } from './by-key.js';
import { returning, usesOldOrNew } from './returning.js';

const OLD = hidden('old');
const NEW = hidden('new');
const BATCH = hidden('batch');
const TAKEN = hidden('taken');
const NUMBER = hidden('number');
const PROPOSED = hidden('proposed');

export function insertsSet(context: Context, statement: InsertStmt, target: Range): boolean {
  const { withClause, onConflictClause, returningClause, selectStmt } = statement;
  if (withClause || onConflictClause || !mayHaveManyRows(context, selectStmt)) return false;
  const returnsColumns =
    !usageOf(target, returningClause).wholeRow && !usesOldOrNew(context, returningClause, [target]);
  return returnsColumns && mayInsertSet(context, target.relation);
}

export function mayInsertSet(context: Context, relation: Overlaid | undefined): boolean {
  return mayBeSet(context, relation) && !relation?.columns.some((column) => column.default?.includes(TWINS_PREFIX));
}

export function insertAsSet(context: Context, statement: InsertStmt, target: Range, relation: Overlaid): void {
  const { relation: table = {}, returningClause } = statement;
  const { tokens, source } = context;
  const name = context.spanOf(table);
  const insert = tokens.rest(tokens.findBack(name.from, 'insert'));
  const returned = returningClause && tokens.clauses({ from: name.to, to: insert.to }, ['returning']).returning;
  const values = source.text({
    from: table.alias ? name.to + 2 : name.to,
    to: returned ? returned.from - 1 : insert.to,
  });
  // Each of the first rows is stored before the next is computed, so a short statement fails just as it would on a table.
  const first = `SELECT ARRAY[${NEW}] AS ${NEW} FROM ${PROPOSED} LIMIT ${SMALLEST_SET}`;
  const rest = batchesOf({ [NEW]: NEW }, `(SELECT * FROM ${PROPOSED} OFFSET ${SMALLEST_SET}) AS ${PROPOSED}`);
  source.replace(insert, [
    sql`WITH ${PROPOSED} (${NEW}) AS (INSERT INTO ${overlay(relation, 'proposals')} AS ${NEW} ${values} RETURNING ${NEW}) `,
    writing(target, relation, 'INSERT', sql`(${first}) UNION ALL (${rest})`),
    returning(context, returningClause, returned, [target]),
  ]);
}

/** The statement up to its RETURNING clause, if it can have this form. With no assignments it is a DELETE. */
export function changeAsSet(
  context: Context,
  target: Range,
  statement: UpdateOrDelete,
  assignments: readonly Assignment[],
  condition: Fragment | undefined,
): Fragment | undefined {
  const { relation } = target;
  if (!relation || !mayBeSet(context, relation) || listsKeys(target, statement.whereClause, SMALLEST_SET))
    return undefined;
  if (!isSelfContained(context, target, statement, assignments)) return undefined;

  const alias = identifier(target.alias);
  const row = `ROW(${alias}.*)::${overlay(relation, 'rows')}`;
  const found = batchesOf({ [OLD]: row }, [
    `${overlay(relation, 'many')} AS ${alias}`,
    condition ? sql` WHERE ${condition}` : '',
  ]);
  const strength = assignments.length > 0 ? 'no key update' : 'update';
  const locked = sql`(${found}) AS ${BATCH}, ${overlay(relation, 'take_set')}(${OLD}, '${strength}') AS ${TAKEN}`;
  const stillMatching = [
    `pg_catalog.unnest(COALESCE(${TAKEN}, ${OLD})) AS ${alias}`,
    condition ? sql` WHERE CASE WHEN ${alias}.${MOVED} THEN ${condition} ELSE true END` : '',
  ];
  if (assignments.length === 0) {
    const rows = sql`CASE WHEN ${TAKEN} IS NULL THEN ${OLD} ELSE ARRAY(SELECT ${row} FROM ${stillMatching}) END`;
    return writing(target, relation, 'DELETE', sql`SELECT ${rows} AS ${OLD} FROM ${locked} OFFSET 0`);
  }
  const columns = columnsOf(relation);
  return [
    `WITH ${PROPOSED} (${OLD}, ${NEW}) AS (INSERT INTO ${overlay(relation, 'set')} (${columns}, ${ROW})`,
    sql` SELECT ${list(valuesAfter(target, assignments))}, ${row}`,
    sql` FROM ${locked}, ${stillMatching}`,
    ` RETURNING ${ROW}, ROW(${columns})::${overlay(relation, 'proposals')}) `,
    writing(target, relation, 'UPDATE', batchesOf({ [OLD]: OLD, [NEW]: NEW }, PROPOSED), assignedNames(assignments)),
  ];
}

/** A view or a policy may hide a call of a routine. */
function mayBeSet({ resolver, callsIntoSession }: Context, relation: Overlaid | undefined): boolean {
  const hidesCalls = [...resolver.relations].some(
    (other) => other.kind === 'view' || ('rowSecurity' in other && other.rowSecurity),
  );
  return relation?.kind === 'table' && relation.takesSets && !callsIntoSession && !hidesCalls;
}

function mayHaveManyRows(context: Context, query: Node | undefined): boolean {
  const { valuesLists, fromClause, larg, targetList } = as(query, 'SelectStmt') ?? {};
  if (valuesLists) return valuesLists.length > 2 * SMALLEST_SET;
  return fromClause !== undefined || larg !== undefined || returnsSet(context, targetList);
}

/** A query with an array for each of `rows`, by their names, and a few megabytes to a row. It keeps their order. */
function batchesOf(rows: Readonly<Record<string, string>>, from: Fragment): Fragment {
  const names = Object.keys(rows);
  const sizes = names.map((name) => `pg_catalog.pg_column_size(${name})`).join(' + ');
  const arrays = names.map((name) => `pg_catalog.array_agg(${name}) AS ${name}`).join(', ');
  const outputs = names.map((name) => `${rows[name]} AS ${name}`).join(', ');
  const counted = sql`SELECT *, pg_catalog.sum(${sizes} + ${String(ROW_OVERHEAD_BYTES)}) OVER (ROWS UNBOUNDED PRECEDING) AS ${NUMBER} FROM (SELECT ${outputs} FROM ${from} OFFSET 0) AS ${BATCH}`;
  const numbered = sql`SELECT *, cow.batch(${NUMBER}) AS ${BATCH} FROM (${counted}) AS ${BATCH} ORDER BY ${BATCH}, ${NUMBER}`;
  return sql`SELECT ${arrays} FROM (${numbered}) AS ${BATCH} GROUP BY ${BATCH} ORDER BY ${BATCH}`;
}

function writing(
  target: Range,
  relation: Overlaid,
  command: WriteCommand,
  batches: Fragment,
  assigned = 'NULL',
): Fragment {
  const [marker, mark] = { INSERT: [INSERTS, 'true'], UPDATE: [UPDATES, assigned], DELETE: [DELETES, 'true'] }[command];
  const [olds, news] = [command === 'INSERT' ? 'NULL' : OLD, command === 'DELETE' ? 'NULL' : NEW];
  // The last argument is the depth of the statement's own triggers, which fire what the rows have queued.
  const write = `${overlay(relation, 'write_set')}('${command}', ${olds}, ${news}, ${assigned}, pg_catalog.pg_trigger_depth() + 1)`;
  const rows = `pg_catalog.unnest(CASE WHEN ${write} > 0 THEN ${command === 'DELETE' ? OLD : NEW} END) AS ${PROPOSED}`;
  const columns = columnsOf(relation);
  return [
    `INSERT INTO ${overlay(relation, 'set')} AS ${identifier(target.alias)} (${columns}, ${marker})`,
    sql` SELECT ${relation.columns.map(({ name }) => `${PROPOSED}.${identifier(name)}`).join(', ')}, ${mark ?? ''} FROM (${batches}) AS ${BATCH}, ${rows}`,
  ];
}

function columnsOf({ columns }: Overlaid): string {
  return identifiers(columns.map(({ name }) => name));
}
