// A table as a session sees it: production's rows that the session has not written, and the session's own.
//
// The shape decides the speed. Only a branch of UNION ALL with no WHERE can take a join's index condition, so all
// filtering is outside, where `base` is a constant for each branch and the planner pushes the right half down.

import { hidden, overlay, SYSTEM_COLUMNS, VERSION } from '../../../contract/names.js';
import { identifier, literal, qualified } from '../../../quote.js';
import type { RelationModel } from '../../catalog/model.js';
import type { Lines } from '../unit.js';
import { isDisplaced } from './keyless.js';
import { CURRENT_SESSION, DELETED, type Layout, SESSION, SURROGATE, SURROGATE_OF_BASE_ROW, typed } from './layout.js';
import type { TablePlan } from './table-plan.js';

const BASE = hidden('base');
const WRITER = hidden('writer');

/** Moves a changes table's ctids out of the way of the base table's: a negative block number wraps round to a huge one. */
export const SESSION_CTID = "replace(ctid::text, '(', '(-1')::tid";

/** As a function's COST: about five times what the planner reckons for one probe of one changes table. */
export const DEARER_THAN_A_PROBE = 20_000;

/** The same rows, tuned for what a statement does with them. A wide one adds the hidden columns, for writes. */
export const VARIANTS = {
  view: { keepsOrder: true, mayHash: true, wide: false },
  page: { keepsOrder: true, mayHash: false, wide: false },
  lookup: { keepsOrder: false, mayHash: false, wide: false },
  rows: { keepsOrder: false, mayHash: false, wide: true },
  many: { keepsOrder: false, mayHash: true, wide: true },
} as const;

export type Variant = keyof typeof VARIANTS;

/** As a subquery it is evaluated once, and the planner cannot look it up in its statistics, where a new session is empty. */
const THIS_SESSION = `(SELECT ${CURRENT_SESSION})`;

const SYSTEM_TYPES = 'ctid tid, xmin xid, xmax xid, tableoid oid';

/** Production's rows, with their system columns and a BASE that is true unless the table has changed. */
export function baseQuery(layout: Layout): string {
  const outputs = [...layout.columns, ...SYSTEM_COLUMNS, `${layoutChecks(layout).join(' AND ')} AS ${BASE}`];
  return `SELECT ${outputs.join(', ')} FROM ${layout.isPartitioned ? '' : 'ONLY '}${qualified(layout.table)}`;
}

/** The same from the function `base`. Unlike declared results, a definition list keeps each type's modifier. */
function callOfBase(layout: Layout): string {
  const columns = layout.table.columns.map((column) => `${identifier(column.name)} ${typed(column)}`);
  return `${layout.object('base')}() AS base (${columns.join(', ')}, ${SYSTEM_TYPES}, ${BASE} boolean)`;
}

export function mergedQuery({ layout, readsAsOwner }: TablePlan, variant: Variant): Lines {
  const { keepsOrder, wide } = VARIANTS[variant];
  const { keyIndex, storage, columns, isPartitioned } = layout;
  const extras = (surrogate: string, system: readonly string[], tableoid: string): string[] => [
    ...(keyIndex ? [] : [surrogate, `xmin AS ${WRITER}`]),
    ...(wide ? system : []),
    ...(wide || isPartitioned ? [tableoid] : []),
  ];
  const base = [
    ...columns,
    `${BASE}, ${keepsOrder ? CURRENT_SESSION : 'NULL::uuid'} AS ${SESSION}, false AS ${DELETED}`,
    ...extras(
      `${SURROGATE_OF_BASE_ROW} AS ${SURROGATE}`,
      [`NULL::timestamptz AS ${VERSION}`, 'ctid, xmin, xmax'],
      'tableoid',
    ),
  ];
  const changed = (stored: RelationModel): string[] => [
    ...columns,
    `false, ${SESSION}, ${DELETED}`,
    ...extras(SURROGATE, [VERSION, `${SESSION_CTID}, xmin, '0'::xid`], `${stored.oid}::oid`),
  ];
  const inSession = `${SESSION} = ${THIS_SESSION}`;
  // The planner tests an equality last, so a query's own conditions would meet other sessions' rows, and could fail.
  const isLive = `NOT ${DELETED}${keepsOrder ? ` AND CASE WHEN ${inSession} THEN 1 END IS NOT NULL` : ''}`;
  const hiddenOutputs = [
    ...layout.keys.map(({ column, type }) => `${column}::${type}`),
    `${VERSION}, ctid, xmin, xmax, tableoid, NULL::text[], NULL::boolean, false`,
  ];
  return [
    `SELECT ${[...columns, ...(wide ? hiddenOutputs : [])].join(', ')}`,
    'FROM (',
    [
      `SELECT ${base.join(', ')} FROM ${readsAsOwner ? `(${baseQuery(layout)}) AS base` : callOfBase(layout)}`,
      ...storage.flatMap((stored) => [
        'UNION ALL',
        `SELECT ${changed(stored).join(', ')} FROM ${overlay(stored, 'changes')}`,
      ]),
    ],
    ') AS merged',
    `WHERE CASE WHEN ${BASE} THEN ${isUnwritten(layout, variant)} ELSE ${isLive} END`,
    [
      // As an equality on both branches, it lets the changes table's indexes give their order, at the cost of a plan node.
      `AND ${keepsOrder ? inSession : `(${BASE} OR ${inSession})`}`,
    ],
  ];
}

function isUnwritten(layout: Layout, variant: Variant): string {
  const { mayHash } = VARIANTS[variant];
  const keys = layout.keys.filter(({ column }) => column !== 'tableoid');
  const matches = keys.map(({ column, operator }) => `written.${column} ${operator} merged.${column}`).join(' AND ');
  // The planner either probes for each row or hashes all of the session's keys, and it thinks a probe far dearer than
  // it is. A cost on each row, which is never paid, evens that out.
  const tuning = mayHash
    ? ` AND (written.${keys[0]?.column} IS NOT NULL OR cow.costly(written.${SESSION}))`
    : ' OFFSET 0';
  const probe = (stored: RelationModel): string =>
    `EXISTS (SELECT FROM ${overlay(stored, 'changes')} AS written WHERE written.${SESSION} = ${THIS_SESSION} AND ${matches}${tuning})` +
    (layout.keyIndex ? '' : ` OR ${isDisplaced(stored, `merged.${WRITER}`, `merged.${SURROGATE}`)}`);
  if (layout.storage.length === 0) return 'true';
  const written = layout.isPartitioned
    ? `CASE tableoid ${layout.storage.map((stored) => `WHEN ${stored.oid} THEN ${probe(stored)}`).join(' ')} ELSE false END`
    : probe(layout.table);
  // The planner expects half of all rows to pass a NOT EXISTS, and nearly all to pass this.
  return `NULLIF(${written}, true) IS NOT NULL`;
}

/** Conditions that fail, when the query is planned, if production has changed the table. */
export function layoutChecks({ table, storage, keyIndex }: Layout): string[] {
  // Surrogates depend on where each partition is stored.
  return [...new Set([table, ...(keyIndex ? [] : storage)])].map((relation) => {
    const expected = keyIndex ? relation.layout.byKey : relation.layout.byPosition;
    return `cow.require_layout(${literal(qualified(relation))}::regclass, ${!keyIndex}, ${literal(expected)})`;
  });
}
