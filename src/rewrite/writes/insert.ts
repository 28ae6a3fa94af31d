import type { InsertStmt } from 'libpg-query';
import type { Overlaid } from '../../contract/catalog.js';
import { overlay, SYSTEM_COLUMNS } from '../../contract/names.js';
import { invalid, unsupported } from '../../contract/refusal.js';
import { replaceTable, tableRange } from '../queries/from-clause.js';
import type { Context } from '../scope/context.js';
import { type Scope, within } from '../scope/range.js';
import { starOf } from '../scope/stars.js';
import { visitWith } from '../scope/with.js';
import { as, each, findAll, firstLocation, partsOf } from '../syntax/nodes.js';
import { lost } from '../syntax/tokens.js';
import { checkInsertedValue, columnNamed, updating } from './assignments.js';
import { excluded, rewriteOnConflict } from './on-conflict.js';
import { returning, versionsOf } from './returning.js';
import { insertAsSet, insertsSet } from './sets.js';
import { isLeftToTriggers } from './update.js';

export function rewriteInsert(context: Context, statement: InsertStmt, outer: Scope): void {
  const { relation: table = {}, returningClause, onConflictClause } = statement;
  const scope = visitWith(context, statement.withClause, outer);
  const target = tableRange(
    context,
    table,
    context.writable(table, { kind: 'INSERT' }, updating(onConflictClause?.targetList)),
  );
  context.visit(statement.selectStmt, scope);
  const { relation } = target;
  const references = findAll(returningClause, 'ColumnRef');
  const returnsSystemColumn = references.some((use) => SYSTEM_COLUMNS.includes(partsOf(use).column ?? ''));
  const isSet = !outer.hoist && !returnsSystemColumn && insertsSet(context, statement, target);
  target.wide = Boolean(relation?.keyCount) && (returnsSystemColumn || onConflictClause !== undefined || isSet);
  const { infer: _, ...action } = onConflictClause ?? {};
  context.visit(action, within(scope, [target, excluded(target)]));
  const versions = versionsOf(context, returningClause, [target]);
  context.visit([statement.cols, returningClause], within(scope, [target, ...versions]));
  if (!relation) return;

  if (!isLeftToTriggers(relation, 'INSERT')) checkValues(context, statement, relation);
  if (onConflictClause) {
    rewriteOnConflict(context, statement, target, outer);
    return;
  }
  // RETURNING may have turned out to call into the session.
  if (isSet && !context.callsIntoSession) {
    insertAsSet(context, statement, target, relation);
    return;
  }
  const readsBack = relation.kind === 'table' && relation.rowSecurity && references.length > 0;
  replaceTable(context, target, overlay(relation, target.wide ? 'rows' : readsBack ? 'visible' : 'view'));
  if (!returningClause) return;
  const { tokens, source } = context;
  const span = tokens.clauses(tokens.rest(context.spanOf(table).to), ['returning']).returning ?? lost();
  source.replace({ from: span.from - 1, to: span.to }, returning(context, returningClause, span, [target]));
}

/** Identity and generated columns are ordinary ones on the view, so their rules are applied here. */
function checkValues(context: Context, { cols, selectStmt, override }: InsertStmt, relation: Overlaid): void {
  let query = as(selectStmt, 'SelectStmt');
  if (!query) return;
  const rows = each(query.valuesLists, 'List').map(({ items = [] }) => items);
  while (query.larg) query = query.larg;
  const outputs = each(query.targetList, 'ResTarget');
  const width = (rows[0] ?? (outputs.some(starOf) || query.valuesLists ? relation.columns : outputs)).length;
  // It would go into a hidden column.
  const surplus = cols ? undefined : (rows[0] ?? outputs)[relation.columns.length];
  if (surplus) {
    const position = context.source.position(firstLocation(surplus));
    invalid('42601', 'INSERT has more expressions than target columns', { position });
  }
  const columns = cols
    ? each(cols, 'ResTarget').map(({ name = '', location }) => columnNamed(context, relation, name, location))
    : relation.columns.slice(0, width);

  for (const [index, column] of columns.entries()) {
    if (rows.length > 0 && rows.every((row) => as(row[index], 'SetToDefault'))) continue;
    checkInsertedValue(column, override);
    if (!column.identity || override !== 'OVERRIDING_USER_VALUE') continue;
    if (rows.length === 0 || rows.some((row) => findAll(row[index], 'ParamRef').length > 0)) {
      unsupported('use OVERRIDING USER VALUE on a query or parameter', `Leave column "${column.name}" out.`);
    }
    discardValues(context, selectStmt, index);
  }
}

function discardValues({ tokens, source }: Context, selectStmt: InsertStmt['selectStmt'], index: number): void {
  for (const row of each(as(selectStmt, 'SelectStmt')?.valuesLists, 'List')) {
    let opener = tokens.findBack(tokens.at(firstLocation(row)), '(');
    while (tokens.word(opener - 1) === '(') opener--;
    source.replace(tokens.split(tokens.inside(opener))[index] ?? lost(), 'DEFAULT');
  }
}
