// Lists every difference between two sessions that does not count, with its reason.

import { groupBy } from '../../collections.js';
import type { Match } from '../profiles/method.js';
import { finalChange, isCreatedAndDeleted, keyOf, netChange } from '../rows/changes.js';
import type { History } from '../rows/history.js';
import type { Image } from '../rows/images.js';
import { differs, fieldsOf, quietMove } from '../rows/images.js';
import { columnPattern } from '../rows/patterns.js';
import type { ScoredColumn, ScoredTable } from '../rows/tables.js';
import type { Forgiven, ForgivenDifference } from '../types.js';
import { counted } from '../wording.js';
import { isNew, lastImage } from './pointers.js';
import type { NoiseReason } from './reasons.js';
import { NOISE } from './reasons.js';
import type { Denoised } from './rows.js';
import { quietlyMoved } from './upkeep.js';

interface Entry extends ForgivenDifference {
  readonly table: ScoredTable;
  readonly column: ScoredColumn | undefined;
  readonly reason: NoiseReason;
}

export function listForgiven(truth: Denoised, agent: Denoised, matches: readonly Match[]): Forgiven[] {
  const entries = [
    ...matches.flatMap(inMatch),
    ...inQuietMoves(truth, agent),
    ...inRows(truth, 'truth'),
    ...inRows(agent, 'agent'),
  ];
  const groups = groupBy(entries, ({ table, column, reason }) => `${table.id} ${column?.index} ${reason}`);
  return [...groups.values()].map((group) => {
    const [{ table, column, reason }] = group;
    const subject = column
      ? `${table.name}.${column.name} differs in ${counted(group.length, 'row')}`
      : `${counted(group.length, 'row')} of ${table.name}`;
    return {
      table: table.name,
      column: column?.name ?? null,
      reason,
      message: `${subject}: ${NOISE[reason]}.`,
      rule: columnPattern(table, column ?? table.identifying[0]),
      differences: group.map(({ key, truth, agent, note }) => ({ key, truth, agent, ...(note && { note }) })),
    };
  });
}

function inMatch({ truth, agent, forgiven = [] }: Match): Entry[] {
  return forgiven.map(({ column, reason, note }) => ({
    table: truth.table,
    column,
    reason,
    note,
    key: keyOf(agent),
    truth: truth.image[column.index]?.text ?? null,
    agent: agent.image[column.index]?.text ?? null,
  }));
}

/** Upkeep and respelling in rows that were there, which make no change. */
function inQuietMoves(truth: Denoised, agent: Denoised): Entry[] {
  const rows = groupBy([...truth.histories, ...agent.histories], ({ identity }) => identity);
  const inTruth = new Set(truth.histories);
  return [...rows.values()].flatMap((sides) => {
    const [{ table }] = sides;
    return [...new Set(sides.flatMap(quietlyMoved))].flatMap((column) => {
      const mover = sides.find((history) => quietlyMoved(history).includes(column)) as History;
      const before = mover.writes[0]?.before as Image;
      const endIn = (isTruth: boolean): Image =>
        sides.find((history) => inTruth.has(history) === isTruth)?.writes.at(-1)?.after ?? before;
      const [wanted, got] = [endIn(true), endIn(false)];
      const counts = sides.some((history) => finalChange(history, netChange)?.changed.includes(column));
      if (counts || !differs(column, wanted, got)) return [];
      const reason = quietMove(column, before, lastImage(mover)) as NoiseReason;
      const [truth = null, agent = null] = [wanted, got].map((image) => image[column.index]?.text);
      return { table, column, reason, key: fieldsOf(before, table.identifying), truth, agent };
    });
  });
}

function inRows({ histories, noise }: Denoised, side: 'truth' | 'agent'): Entry[] {
  const softDeleted = histories.filter((history) => isCreatedAndDeleted(history) && history.writes.at(-1)?.after);
  const rows = [...noise, ...softDeleted.map((history) => [history, 'soft-deleted'] as const)];
  return rows.flatMap(([history, reason]) => {
    const { table, writes } = history;
    if (isNew(history) && !writes.at(-1)?.after) return [];
    const did = isNew(history) ? 'inserted' : writes.at(-1)?.after ? 'updated' : 'deleted';
    const key = fieldsOf(lastImage(history), table.identifying);
    return {
      table,
      column: undefined,
      reason,
      key,
      truth: side === 'truth' ? did : null,
      agent: side === 'agent' ? did : null,
    };
  });
}
