// Columns that an app maintains for itself, such as `updated_at`. A move in one of them is no change.

import { groupBy, zip } from '../../collections.js';
import type { Recording, Shape, ShapeColumn, Value, Write } from '../../recording/types.js';
import { isTimestampType } from '../compare/time.js';
import { follows } from '../conventions.js';
import type { History } from '../rows/history.js';
import { differs, quietMove } from '../rows/images.js';
import type { ScoredColumn, ScoredTable } from '../rows/tables.js';
import { ordinalOf } from './ordinals.js';
import type { NoiseReason } from './reasons.js';

/** A column, and its table's writes in the truth and in the agent's session. */
interface WrittenColumn {
  readonly table: ScoredTable;
  readonly column: ScoredColumn;
  readonly inserts: readonly (readonly Write[])[];
  readonly updates: readonly (readonly Write[])[];
}
/** One update of a column. */
type Move = readonly [before: Value, after: Value];

/** Call it before the sessions are read. */
export function markUpkeep(
  tables: ReadonlyMap<Shape, ScoredTable>,
  sessions: readonly [truth: Recording, agent: Recording],
): void {
  const byTable = sessions.map(({ writes }) => groupBy(writes, ({ shape }) => tables.get(shape)));
  const columns = [...new Set(tables.values())].flatMap((table) => {
    const having = (isWanted: (write: Write) => unknown): Write[][] =>
      byTable.map((own) => own.get(table)?.filter(isWanted) ?? []);
    const [inserts, updates] = [having(({ before }) => !before), having(({ before, after }) => before && after)];
    const free = table.columns.filter((column) => !column.isLiteral && !table.key.includes(column));
    if (!table.countsEveryRow) table.deletionMarks = free.filter(isDeletionMark);
    return free.map((column) => ({ table, column, inserts, updates }));
  });
  for (const written of columns) written.column.upkeep = upkeepOf(written);
  markDispensers(columns);
}

function isDeletionMark({ name, category }: ScoredColumn): boolean {
  return follows('deletionMark', name) || (follows('status', name) && 'SE'.includes(category));
}

function upkeepOf({ table, column, updates }: WrittenColumn): NoiseReason | undefined {
  const { name } = column;
  if (column.isStamped || follows('stamp', name) || movesWithAnySave(column, updates[0] ?? [])) return 'stamp';
  if (follows('lastEditor', name)) return 'last-editor';
  if (follows('visit', name)) return 'visit';
  if (follows('signIn', name) && updates.flat().every((write) => isSignIn(column, moveIn(write, column))))
    return 'sign-in';
  if (column.category !== 'N') return undefined;
  if (follows('treePosition', name) && table.columns.some((other) => /^parent/.test(other.name))) return 'next-number';
  const isCounter = follows('saveCounter', name)
    ? updates.flat().every((write) => rises(moveIn(write, column)))
    : follows('possibleSaveCounter', name) && countsSaves(column, updates);
  return isCounter ? 'save-counter' : undefined;
}

/** Signing in raises a count and sets an address. It resets neither. */
function isSignIn({ category }: ScoredColumn, move: Move): boolean {
  return category === 'N' ? rises(move) : move[1] !== null || move[0] === null;
}

function rises([before, after]: Move): boolean {
  return Number(after) >= Number(before);
}

/** A counter gives out a table's numbers if in both sessions it moves once for each new row, to or from its number. */
function markDispensers(columns: readonly WrittenColumn[]): void {
  const numbered = columns.filter(({ table, column }) => ordinalOf(table.path[1], column) === 'number');
  for (const counter of columns.filter(({ column }) => column.category === 'N' && follows('dispenser', column.name))) {
    const moves = counter.updates.map((writes) =>
      writes.map((write) => moveIn(write, counter.column)).filter(([before, after]) => before !== after),
    );
    if (moves.flat().length === 0 || !moves.flat().every(rises)) continue;
    const given = numbered.find(({ column, inserts }) =>
      ([0, 1] as const).some((end) =>
        zip(moves, inserts).every(
          ([own, rows]) =>
            String(own.map((move) => move[end]).sort()) ===
            String(rows.map((write) => moveIn(write, column)[1]).sort()),
        ),
      ),
    );
    if (!given) continue;
    counter.column.upkeep = 'next-number';
    given.column.isDispensed = true;
  }
}

function moveIn({ shape, before, after }: Write, column: ScoredColumn): Move {
  const position = column.positions.get(shape) ?? -1;
  return [before?.[position] ?? null, after?.[position] ?? null];
}

function changedIn({ shape, before, after }: Write): ShapeColumn[] {
  return shape.columns.filter((_, n) => before?.[n] !== after?.[n]);
}

/** It moves in every update of the truth, and two of those have nothing else in common. */
function movesWithAnySave(column: ScoredColumn, updates: readonly Write[]): boolean {
  if (!isTimestampType(column.type) || updates.length < 2) return false;
  const changes = updates.map(changedIn);
  if (!changes.every((changed) => changed.some(({ name }) => name === column.name))) return false;
  const [first = [], ...others] = changes.map((changed) => changed.filter(({ type }) => !isTimestampType(type)));
  return first.length > 0 && others.some((other) => other.length > 0 && !other.some((each) => first.includes(each)));
}

/** Every update in both sessions raises it by one, along with something else. */
function countsSaves(column: ScoredColumn, updates: readonly (readonly Write[])[]): boolean {
  const isSave = (write: Write): boolean => {
    const [before, after] = moveIn(write, column);
    return Number(after) - Number(before) === 1 && changedIn(write).length > 1;
  };
  const changing = updates.flat().filter((write) => changedIn(write).length > 0);
  return changing.length > 0 && changing.every(isSave);
}

/** What the truth alone moves may be the task, unless it only shows that a person signed in to do it. */
export function countTruthsOwnUpkeep(truth: readonly History[], agent: readonly History[]): void {
  const agentRows = new Map(agent.map((history) => [history.identity, history]));
  for (const history of truth) {
    const other = agentRows.get(history.identity);
    const movedByAgent = other ? quietlyMoved(other) : [];
    history.countedUpkeep = quietlyMoved(history).filter(
      (column) =>
        (column.upkeep === 'stamp' || column.upkeep === 'next-number') &&
        !follows('signIn', column.name) &&
        !movedByAgent.includes(column),
    );
  }
}

/** The columns that differ between the row as the session found it and as it left it, though only by noise. */
export function quietlyMoved({ table, writes }: History): ScoredColumn[] {
  const [before, after] = [writes[0]?.before, writes.at(-1)?.after];
  if (!before || !after) return [];
  return table.columns.filter((column) => differs(column, before, after) && quietMove(column, before, after));
}
