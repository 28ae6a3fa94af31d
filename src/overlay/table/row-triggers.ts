// The INSTEAD OF triggers' functions, through which INSERT, UPDATE and DELETE reach `write`.
//
// `write` exists to run the app's code with the caller's rights. For a table that has none, the trigger takes the
// owner's rights at once and stores the row itself, which saves two calls that would cost as much as the work.

import { identifier, literal } from '../../quote.js';
import type { WriteCommand } from '../../rewrite/catalog.js';
import { DELETES, MOVED, UPDATES, VERSION } from '../../rewrite/names.js';
import { raising } from '../../rewrite/refusal.js';
import { type FunctionSpec, type Lines, type Unit, when } from '../unit.js';
import { PLACE } from './changes.js';
import { enforce, rejectRow } from './policies.js';
import { enqueueRow } from './stage.js';
import { STORE_VARIABLES, storeDelete, storeInsert, storeTraits, storeUpdate, type UpdateOptions } from './store.js';
import type { TablePlan } from './table-plan.js';
import { checkNotNull, runsAppCode } from './write.js';

const LEVEL = 'pg_trigger_depth()';
const ASSIGNED = `NEW.${UPDATES}`;

export function addRowTriggerFunctions(unit: Unit, plan: TablePlan): void {
  const rights = runsAppCode(plan.layout) ? {} : { traits: storeTraits(plan), executors: [] };
  for (const spec of [onInsert(plan), onUpdate(plan)]) unit.function({ ...spec, ...rights, returns: 'trigger' });
}

/** Its argument names the view that it is on. */
function onInsert(plan: TablePlan): FunctionSpec {
  const { layout, table } = plan;
  const name = layout.name('on_insert');
  const row = `cow$new ${layout.rowType} := ${layout.row(layout.fieldsOf('NEW'))}`;
  const written = callWrite(plan, 'INSERT');
  // The rewriter cannot count the values of a star.
  const noSurplus = when(
    `num_nonnulls(NEW.${layout.keys[0]?.hidden}) > 0`,
    "RAISE syntax_error USING MESSAGE = 'INSERT has more expressions than target columns';",
  );
  if (!runsAppCode(layout)) {
    return {
      name,
      declare: [row, ...STORE_VARIABLES],
      body: [
        ...when("TG_ARGV[0] = 'rows'", ...noSurplus, `RETURN ${written};`),
        ...storeInTrigger(plan, 'INSERT'),
        'RETURN NEW;',
      ],
    };
  }
  const readBack = when(
    `TG_ARGV[0] = 'visible' AND row_security_active(${table.oid}::oid)`,
    ...enforce(plan, 'SELECT', 'using', 'cow$new', rejectRow(plan)),
  );
  return {
    name,
    declare: [row, 'cow$passes boolean'],
    body: [
      `cow$new := ${written};`,
      ...when('cow$new.tableoid IS NULL', 'RETURN NULL;'),
      ...(table.rowSecurity ? readBack : []),
      ...when("TG_ARGV[0] = 'rows'", ...noSurplus, 'RETURN cow$new;'),
      `RETURN ROW(${layout.fieldsOf('cow$new').join(', ')})::${layout.object('view')};`,
    ],
  };
}

/** The rewriter turns DELETE into an UPDATE too. */
function onUpdate(plan: TablePlan): FunctionSpec {
  const { layout, table } = plan;
  const name = layout.name('on_update');
  const notRewritten = raising({
    code: '0A000',
    message: `cannot update "${table.name}" this way in a cowproxy session`,
    hint: 'Name the table itself, not a temporary view of it.',
  });
  // With no marker set, the row no longer matched once it was locked.
  const body = (deleting: Lines, updating: Lines): Lines => [
    ...when(`NEW.${MOVED}`, ...catchUp(plan)),
    ...when(`${ASSIGNED} IS NOT NULL`, ...updating),
    ...when(`NEW.${DELETES}`, ...deleting),
    ...when(`NEW.${MOVED} IS NOT NULL`, `PERFORM ${notRewritten};`),
    'RETURN NULL;',
  ];
  if (runsAppCode(layout)) {
    // Under row-level security the trigger's view and `write` have different row types.
    const copy = (row: string): string => `${layout.rowType} := ${table.rowSecurity ? `ROW(${row}.*)` : row}`;
    return {
      name,
      declare: [`cow$old ${copy('OLD')}`, `cow$new ${copy('NEW')}`],
      body: body([`RETURN ${callWrite(plan, 'DELETE')};`], [`RETURN ${callWrite(plan, 'UPDATE')};`]),
    };
  }
  return {
    name,
    declare: ['cow$old ALIAS FOR OLD', 'cow$new ALIAS FOR NEW', ...STORE_VARIABLES],
    body: body(
      [...storeInTrigger(plan, 'DELETE'), 'RETURN cow$old;'],
      [...storeInTrigger(plan, 'UPDATE', { outputs: PLACE }), 'RETURN cow$new;'],
    ),
  };
}

/** The statement computed its values from the latest version. The other columns are still those that it first saw. */
function catchUp({ layout, table }: TablePlan): Lines {
  const sameRow = layout.matchKeys(
    (key) => `latest.${key.hidden}`,
    (key) => `OLD.${key.hidden}`,
  );
  return [
    `cow$old := (SELECT COALESCE(latest.*) FROM ${layout.object('rows')} AS latest WHERE ${sameRow} AND latest.${VERSION} IS NOT NULL);`,
    ...table.columns.map(({ name }) => {
      const column = identifier(name);
      return `IF ${literal(name)} <> ALL (${ASSIGNED}) THEN cow$new.${column} := cow$old.${column}; END IF;`;
    }),
  ];
}

/** What `write` and `store` would do, for a table that runs none of the app's code. */
export function storeInTrigger(plan: TablePlan, command: WriteCommand, options: UpdateOptions = {}): Lines {
  const storing = { INSERT: storeInsert, UPDATE: storeUpdate, DELETE: storeDelete }[command];
  return [
    ...(command === 'DELETE' ? [] : checkNotNull(plan.layout)),
    ...storing(plan, options),
    ...enqueueRow(plan, command, LEVEL, command === 'INSERT' ? 'NULL' : ASSIGNED),
  ];
}

function callWrite({ layout }: TablePlan, command: WriteCommand): string {
  const [old, assigned] = command === 'INSERT' ? ['NULL', 'NULL'] : ['cow$old', ASSIGNED];
  return `${layout.object('write')}('${command}', ${old}, cow$new, ${assigned}, ${LEVEL}, 'statement')`;
}
