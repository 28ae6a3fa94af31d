// `store_set` does for a batch of locked and checked rows what `store` does for one. It raises no violation: it returns
// false, having stored nothing.

import type { WriteCommand } from '../../../contract/catalog.js';
import { VERSION } from '../../../contract/names.js';
import { ROW_OVERHEAD_BYTES } from '../../../contract/settings.js';
import { identifier } from '../../../quote.js';
import type { ForeignKeyModel, IndexModel } from '../../catalog/model.js';
import { evaluate, type Lines, type Unit, when } from '../unit.js';
import { byCommand } from './commands.js';
import { charge, journalEntry } from './journal.js';
import { CURRENT_SESSION, DELETED, type Layout, SESSION, TRANSACTION } from './layout.js';
import { shareTable } from './row-lock.js';
import { enqueuing, reasonsToQueue } from './stage.js';
import { isSettledByIndex } from './storage-unit.js';
import { definerTraits, type TablePlan } from './table-plan.js';
import {
  constrainingIndexes,
  hasIndexedExpressions,
  reasonsToCheck,
  referableIndexes,
  rowsInTheWay,
} from './unique.js';

export function batchParameters(layout: Layout): string[] {
  return [
    'cow$command text',
    `cow$olds ${layout.rowType}[]`,
    `cow$news ${layout.object('proposals')}[]`,
    'cow$assigned text[]',
    'cow$level integer',
  ];
}

/** For FROM: cow$old and cow$new, both as rows and as tables of their fields, with their cow$number in the batch. */
const PAIRS =
  '(SELECT generate_series(1, cow$count) AS cow$number, unnest(cow$olds) AS cow$old, unnest(cow$news) AS cow$new) AS cow$pair, ' +
  'LATERAL (SELECT (cow$pair.cow$old).*) AS cow$old, LATERAL (SELECT (cow$pair.cow$new).*) AS cow$new';

/** Storing a row takes longer than this step, so later writes get later times. */
const TIME = "cow$written_at + cow$number * interval '1 microsecond'";

export function addStoreSetFunction(unit: Unit, plan: TablePlan): void {
  const { layout, table } = plan;
  unit.function({
    name: layout.name('store_set'),
    purpose: "Stores rows in the session's changes and in the journal, unless one of them needs a closer look.",
    parameters: batchParameters(layout),
    returns: 'boolean',
    traits: definerTraits(plan, hasIndexedExpressions(table)),
    executors: plan.writers,
    declare: [
      `cow$token uuid := ${CURRENT_SESSION}`,
      'cow$operation uuid := cow.admitted_operation()',
      'cow$count integer := coalesce(cardinality(cow$olds), cardinality(cow$news))',
      'cow$written_at timestamptz := clock_timestamp()',
      'cow$stored integer',
      'cow$label text := cow.label()',
    ],
    body: [
      evaluate(shareTable(table)),
      ...byCommand((command) => [
        ...findObstacles(layout, command),
        ...storeChanges(layout, command),
        ...charge(command, `${ROW_OVERHEAD_BYTES} * cow$count`, 'cow$olds', 'cow$news'),
        `INSERT INTO ${layout.object('journal')} SELECT ${journalEntry(plan, command, 'cow$operation, cow$label', TIME)} FROM ${PAIRS};`,
        ...enqueueRows(plan, command),
      ]),
      'RETURN true;',
    ],
  });
}

/** Rows of the batch that are in each other's way are left to the indexes of the changes table. */
function findObstacles(layout: Layout, command: WriteCommand): Lines {
  const { table } = layout;
  const clashes = (index: IndexModel): string[] =>
    reasonsToCheck(layout, [index], command).map((reason) => {
      if (!isSettledByIndex(index)) return reason;
      const applies = `${reason} AND ${index.predicate ? layout.evaluate(index.predicate, 'cow$new') : 'true'}`;
      return `CASE WHEN ${applies} THEN EXISTS (SELECT ${rowsInTheWay(layout, index, 'cow$old').join(' ')} OFFSET 0) END`;
    });
  // Changing one of these takes a stronger lock, and may take another key.
  const fixed = command === 'UPDATE' ? referableIndexes(table) : [];
  const checked = constrainingIndexes(table).filter((index) => !index.deferrable && !fixed.includes(index));
  const obstacles = [...reasonsToCheck(layout, fixed, command), ...checked.flatMap(clashes)];
  if (obstacles.length === 0) return [];
  return [`PERFORM FROM ${PAIRS} WHERE ${obstacles.join(' OR ')} LIMIT 1;`, ...when('FOUND', 'RETURN false;')];
}

function storeChanges(layout: Layout, command: WriteCommand): Lines {
  const isDelete = command === 'DELETE';
  const values = layout.fieldsOf(isDelete ? 'cow$old' : 'cow$new').join(', ');
  const insert = `INSERT INTO ${layout.object('changes')} AS written SELECT cow$token, ${TIME}, pg_current_xact_id(), ${isDelete}, ${values} FROM ${PAIRS}`;
  const replaced = [VERSION, TRANSACTION, DELETED, ...(isDelete ? [] : layout.columns)];
  const upsert = [
    insert,
    `ON CONFLICT (${[SESSION, ...layout.keys.map(({ column }) => column)].join(', ')})`,
    `DO UPDATE SET ${replaced.map((column) => `${column} = excluded.${column}`).join(', ')}`,
    `WHERE written.${VERSION} < excluded.${VERSION} AND written.${DELETED} = ${command === 'INSERT'};`,
  ];
  // A plain insert is quicker.
  const hasOwnRows = [
    `EXISTS (SELECT FROM ${layout.object('changes')} WHERE ${SESSION} = cow$token)`,
    `EXISTS (SELECT FROM unnest(cow$olds) AS cow$old WHERE cow$old.${VERSION} IS NOT NULL)`,
  ].join(' AND ');
  return [
    'BEGIN',
    [
      ...(command === 'INSERT' ? upsert : [`IF ${hasOwnRows} THEN`, upsert, 'ELSE', [`${insert};`], 'END IF;']),
      'GET DIAGNOSTICS cow$stored = ROW_COUNT;',
      ...when('cow$stored < cow$count', 'RAISE unique_violation;'),
    ],
    'EXCEPTION WHEN unique_violation OR exclusion_violation OR cardinality_violation THEN',
    ['RETURN false;'],
    'END;',
  ];
}

/** Of the rows that refer to one parent, only the first needs its foreign key checked. */
function enqueueRows(plan: TablePlan, command: WriteCommand): Lines {
  const others = reasonsToQueue({ ...plan, outgoing: [] }, command);
  const isFirstToRefer = (key: ForeignKeyModel): string => {
    const columns = key.pairs.map(({ child }) => child);
    const refersAnew = command === 'UPDATE' ? plan.layout.differ(columns, 'cow$old', 'cow$new') : 'true';
    // Values that are equal as the child's type may differ as the parent's.
    const values = columns.map((column) => `cow$new.${identifier(column)}`);
    const sameParent = values.flatMap((value) => [value, `${value}::text COLLATE "C"`]).join(', ');
    return `cow$number IN (SELECT min(cow$number) FROM ${PAIRS} WHERE ${refersAnew} GROUP BY ${sameParent})`;
  };
  const reasons = [...others, ...(command === 'DELETE' ? [] : plan.outgoing.map(isFirstToRefer))];
  if (reasons.length === 0) return [];
  // The CASE keeps the rows in their order, which a join might not.
  return [
    `PERFORM ${enqueuing(plan, command, 'after row')} FROM ${PAIRS} WHERE CASE WHEN ${reasons.join(' OR ')} THEN true END;`,
  ];
}
