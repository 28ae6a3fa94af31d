// COPY cannot gather its rows as a query does. So the trigger of the view `copy` queues them, and hands them to
// `write_set` every few megabytes and at the end. The setting cow.copied counts the statement's bytes.

import { ROW_OVERHEAD_BYTES } from '../../../contract/settings.js';
import { mirrorGrants } from '../grants.js';
import { evaluate, type Unit, when } from '../unit.js';
import { checksUseTables, constraints } from './check-row.js';
import { addDefaults } from './defaults.js';
import { writeRow } from './row-triggers.js';
import { enqueuing, valuesOf } from './stage.js';
import type { TablePlan } from './table-plan.js';

/** The first rows are stored at once, so that any error about them has its line. */
const FIRST_BYTES = 32 * 2 ** 10;
const BATCH_BYTES = 4 * 2 ** 20;

export function addCopyView(unit: Unit, plan: TablePlan): void {
  const { layout, table } = plan;
  const view = layout.object('copy');
  const blanks = layout.fieldsOf(`(NULL::${layout.rowType})`);
  unit.relation('VIEW', layout.name('copy'), [`AS SELECT ${blanks.join(', ')}`]);
  mirrorGrants(unit, table, view, ['INSERT']);
  addDefaults(unit, plan, 'copy');

  const queued = `ARRAY(SELECT ROW(${valuesOf(layout, 'after')})::${layout.object('proposals')} FROM cow.dequeue(pg_trigger_depth(), '{copied}') AS item, LATERAL (SELECT (item.change).*) AS change)`;
  const flush = evaluate(`${layout.object('write_set')}('INSERT', NULL, ${queued}, NULL, pg_trigger_depth())`);
  const count = (bytes: string): string => evaluate(`set_config('cow.copied', ${bytes}, true)`);
  unit.function({
    name: layout.name('on_copy'),
    purpose: 'Takes each row of a COPY, and then its end.',
    returns: 'trigger',
    declare: [
      "cow$before bigint := coalesce(nullif(current_setting('cow.copied', true), '')::bigint, 0)",
      'cow$after bigint',
      'cow$new ALIAS FOR NEW',
    ],
    body: [
      ...when("TG_LEVEL = 'STATEMENT'", flush, count("''"), 'RETURN NULL;'),
      `cow$after := cow$before + pg_column_size(NEW) + ${ROW_OVERHEAD_BYTES};`,
      count('cow$after::text'),
      ...when(
        checksUseTables(plan) ? 'true' : `cow$before < ${FIRST_BYTES}`,
        evaluate(writeRow(layout, 'INSERT', 'NULL', layout.row(layout.fieldsOf('NEW')))),
        'RETURN NEW;',
      ),
      ...constraints(plan),
      evaluate(enqueuing(plan, 'INSERT', 'copied', 'pg_trigger_depth()', 'NULL')),
      ...when(`cow$after / ${BATCH_BYTES} > cow$before / ${BATCH_BYTES}`, flush),
      'RETURN NEW;',
    ],
  });
  const call = `${layout.object('on_copy')}()`;
  unit.trigger('copy_row', 'INSTEAD OF INSERT', view, 'ROW', call);
  // By its name, it fires before the trigger that checks foreign keys.
  unit.trigger('add_rest', 'AFTER INSERT', view, 'STATEMENT', call);
}
