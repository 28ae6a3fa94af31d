// The twin of one of the app's views: its definition, passed through the rewriter.

import type { Catalog, Overlaid, OverlaidView, WriteCommand } from '../../contract/catalog.js';
import { hiddenKeys, overlay, type Part, partName, VERSION } from '../../contract/names.js';
import { unsupported } from '../../contract/refusal.js';
import { identifier, identifiers } from '../../quote.js';
import { as, each, parse, partsOf, Resolver, rewriteExpression, rewriteQuery } from '../../rewrite/index.js';
import { formOf, type Model, type RelationModel } from '../catalog/model.js';
import { grantOnWideView, mirrorGrants, WRITING } from './grants.js';
import { defaultOf } from './table/defaults.js';
import type { Layout } from './table/layout.js';
import { addTypedFunction } from './table/reads-unit.js';
import { addViewLocking } from './table/row-lock.js';
import { ownerOf } from './table/table-plan.js';
import { addTwinTrigger } from './trigger-twin.js';
import { dependOnResolved, Unit, unitKey } from './unit.js';

/** For SQL that PostgreSQL printed, in which only the names of pg_catalog lack their schema. */
export function printedSqlResolver(catalog: Catalog): Resolver {
  return new Resolver(catalog, { searchPath: '', role: '', temporary: [] });
}

export function runsAsInvoker({ options }: RelationModel): boolean {
  return options.some((option) => /^security_invoker=(t|on|y|1)/i.test(option));
}

function definitionOf({ definition }: RelationModel): string {
  return (definition ?? '').replace(/;\s*$/, '');
}

/** The relation that an automatically updatable view writes to, and the column behind each of its own. */
export function writeThrough(
  view: RelationModel,
): { schema: string; name: string; columns: (string | undefined)[] } | undefined {
  const select = view.isUpdatable ? as(parse(definitionOf(view))[0]?.stmt, 'SelectStmt') : undefined;
  const table = as(select?.fromClause?.[0], 'RangeVar');
  if (!table) return undefined;
  const columns = each(select?.targetList, 'ResTarget').map(({ val }) => {
    const reference = as(val, 'ColumnRef');
    return reference && partsOf(reference).column;
  });
  return { schema: table.schemaname ?? 'pg_catalog', name: table.relname ?? '', columns };
}

export function describeView(
  view: RelationModel,
  base: Overlaid | undefined,
  readOnly: string | undefined,
): OverlaidView {
  const through = writeThrough(view);
  const triggered = view.triggers.flatMap(({ timing, commands }) =>
    timing === 'instead of' ? commands : [],
  ) as WriteCommand[];
  const isPassedOn = base !== undefined && !(base.kind === 'view' && base.triggered.length > 0);
  const escapesPolicies = base?.kind === 'table' && base.rowSecurity && !runsAsInvoker(view);
  const columns = view.columns.map((own, index) => {
    const { name, number, looseType, groupable, bareTypeName } = own;
    const stored = base?.columns.find((column) => column.name === through?.columns[index]);
    const { storedAs = name, identity = null, generated = false } = stored ?? {};
    return {
      name,
      number,
      looseType,
      groupable,
      bareTypeName,
      form: formOf(own),
      storedAs,
      identity,
      generated,
      default: null,
    };
  });
  let obstacle = through && !isPassedOn ? 'A session cannot write to the relation behind it this way.' : base?.readOnly;
  if (escapesPolicies) obstacle = 'It bypasses the row-level security of its table. Give it security_invoker.';
  const { oid, schema, name } = view;
  const writable = isPassedOn && !obstacle;
  return {
    kind: 'view',
    oid,
    schema,
    name,
    columns,
    triggered,
    rowSecurity: base?.rowSecurity ?? false,
    keyCount: writable ? base.keyCount : 0,
    readOnly: readOnly ?? (triggered.length > 0 ? undefined : obstacle),
  };
}

/** `layout` is that of the table which the view's writes end in. */
export function viewUnit(view: RelationModel, catalog: Catalog, model: Model, layout: Layout | undefined): Unit {
  const unit = new Unit(unitKey('reads', view), ownerOf(view, model));
  const resolver = printedSqlResolver(catalog);
  const options = view.options.length > 0 ? ` WITH (${view.options.join(', ')})` : '';
  const names = identifiers(view.columns.map(({ name }) => name));
  const bypassRowSecurity = !runsAsInvoker(view);
  const create = (part: Part, exposeHiddenColumns: boolean): void => {
    const query = rewriteQuery(definitionOf(view), resolver, { bypassRowSecurity, exposeHiddenColumns });
    unit.relation('VIEW', partName(view, part), [`(${names})${options} AS`, query]);
    for (const column of view.columns.filter(({ expression }) => expression)) {
      const value = defaultOf({ rewrite: (expression) => rewriteExpression(expression, resolver) }, column);
      unit.add(`ALTER VIEW ${overlay(view, part)} ALTER ${identifier(column.name)} SET DEFAULT ${value}`);
    }
  };

  create('view', false);
  if (bypassRowSecurity) requireExemptOwner(view, resolver, model);
  addTypedFunction(unit, view);
  mirrorGrants(unit, view, overlay(view, 'view'), ['SELECT', ...WRITING]);
  for (const trigger of view.triggers)
    addTwinTrigger(unit, trigger, overlay(view, 'view'), printedSqlResolver(catalog), false);
  if (layout) {
    create('rows', true);
    grantOnWideView(unit, view, overlay(view, 'rows'), [...hiddenKeys(layout.keys.length), VERSION]);
    addViewLocking(unit, view, layout);
  }
  dependOnResolved(unit, resolver);
  return unit;
}

/** The overlay applies policies to the caller or not at all, never to a third role. */
function requireExemptOwner(view: RelationModel, { relations }: Resolver, model: Model): void {
  if (view.ownerBypassesRowSecurity) return;
  for (const { oid } of relations) {
    const table = model.relations.get(oid);
    if (!table?.rowSecurity || (table.owner === view.owner && !table.forcesRowSecurity)) continue;
    unsupported(
      `use "${view.name}"`,
      `Its owner is subject to the policies of "${table.name}". Give it security_invoker.`,
    );
  }
}
