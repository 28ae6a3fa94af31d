// Whether the time that has passed since a truth was recorded explains every difference from it.

import { entryOf, groupBy } from '../../collections.js';
import type { Recording, Value } from '../../recording/types.js';
import { follows } from '../conventions.js';
import { isRight } from '../diff.js';
import { Prompt } from '../noise/prompt.js';
import { isDigest } from '../privacy/digests.js';
import { splitTableName } from '../rows/shapes.js';
import type { ColumnDiff, Fields, RowDiff } from '../types.js';
import type { TableNames } from '../unfit-rules.js';
import { namesOf } from '../unfit-rules.js';
import { describeRow, listSome, quoteValue } from '../wording.js';
import { movedWithTheDay } from './relative-dates.js';
import type { Parent, RowName, Touched } from './touched.js';
import { parentsOf, rowId, touchedRows } from './touched.js';
import type { Drift, MovedRow } from './types.js';

/** A task that picks a row by rank moves to another when any row moves. */
const RANKING = /\b(newest|oldest|latest|earliest|last|next|most|least|highest|lowest|largest|smallest|top)\b/i;

interface Sides {
  readonly truth: Recording;
  readonly agent: Recording;
  readonly drift: Drift;
  readonly prompt: string | undefined;
}

/** The causes, if every wrong row has one. */
export function explainDifferences(diff: readonly RowDiff[], sides: Sides): string[] | undefined {
  const wrong = diff.filter((row) => !isRight(row));
  const explainer = new Explainer(diff, sides);
  // A row may follow from another that is explained, as a comment's attachment does.
  for (let left = wrong; left.length > 0; ) {
    const unexplained = left.filter((row) => !explainer.explains(row));
    if (unexplained.length === left.length) return undefined;
    left = unexplained;
  }
  return wrong.length > 0 ? [...explainer.causes] : undefined;
}

/** Whether a row of the truth's may have left the task. */
export function isDecisive({ state, deciding = [] }: MovedRow): boolean {
  return state === 'changed' ? deciding.length > 0 : state !== 'newer';
}

export function describeMove({ table, key, state, deciding = [] }: MovedRow): string {
  const row = describeRow(table, key);
  if (state === 'done') return `production has made the truth's change to ${row}`;
  if (state === 'changed') return `production has changed ${listSome(deciding) || 'a value'} of ${row}`;
  return `${row} ${state === 'gone' ? 'is gone' : 'is new or has changed'}`;
}

const nameOf = (row: RowDiff): string => rowId({ table: row.table, key: (row.agent ?? row.truth)?.key ?? {} });
const step = (from: Value | undefined, to: Value): number => Number(to ?? 'NaN') - Number(from ?? 'NaN');

/** Whether the agent's number is the same share of the one before it as the truth's is, but for rounding. */
function isSameShare(then: Value, { before, truth, agent }: ColumnDiff): boolean {
  const share = Number(truth ?? 'NaN') / Number(then ?? 'NaN');
  const decimals = agent?.split('.')[1]?.length ?? 0;
  return Math.abs(step(agent, String(share * Number(before ?? 'NaN')))) <= 0.5 / 10 ** decimals + 1e-9;
}

class Explainer {
  readonly causes = new Set<string>();
  private readonly prompt: Prompt;
  private readonly moved: Map<string, MovedRow>;
  private readonly rows: Record<'truth' | 'agent', Map<string, Touched>>;
  private readonly wanted: Map<string, RowDiff[]>;
  private readonly tables: TableNames[];
  /** The rows that one side wrote and the other did not, with a cause. */
  private readonly settled = new Set<string>();
  private readonly settledTables = new Set<string>();
  /** What has changed under both sessions, as pairs of the truth's value and the agent's. */
  private readonly replaced = new Map<string, string>();
  private readonly times: [number, number];
  private readonly targets = new Map<string, Set<string>>();

  constructor(
    diff: readonly RowDiff[],
    private readonly sides: Sides,
  ) {
    const { truth, agent, drift } = sides;
    this.prompt = new Prompt(sides.prompt);
    this.moved = new Map(drift.rows.map((row) => [rowId(row), row]));
    this.rows = { truth: touchedRows(truth.writes), agent: touchedRows(agent.writes) };
    this.wanted = groupBy(
      diff.filter((row) => row.truth),
      ({ table, kind }) => `${kind} ${table}`,
    );
    const shapes = new Set([truth, agent].flatMap(({ writes }) => writes.map(({ shape }) => shape)));
    const ofMoved = [...new Set(drift.rows.map(({ table }) => table))].map((name) => {
      const [table = '', schema = 'public'] = splitTableName(name).reverse();
      return { schema, table, columns: ['id'] };
    });
    this.tables = [...[...shapes].map(namesOf), ...ofMoved];
    this.times = [Date.parse(truth.writes[0]?.writtenAt ?? ''), Date.parse(agent.writes[0]?.writtenAt ?? '')];
    for (const [id, { table, key, before }] of this.rows.truth) {
      for (const [name, now] of Object.entries((before && this.rows.agent.get(id)?.before) ?? {})) {
        const then = before?.[name] ?? null;
        const cause = describeMove({ table, key, state: 'changed', deciding: [name] });
        if (then !== now && !isDigest(then) && !isDigest(now)) this.replaced.set(JSON.stringify([then, now]), cause);
      }
    }
  }

  explains(row: RowDiff): boolean {
    const causes =
      row.status === 'matched'
        ? row.columns.filter(({ pass }) => !pass).map((column) => this.ofValue(row, column))
        : [(row.status === 'missing' ? this.ofMissing(row) : this.ofExtra(row)) ?? this.ofDependent(row)];
    if (causes.includes(undefined)) return false;
    for (const cause of causes) if (cause) this.causes.add(cause);
    if (row.status !== 'matched') {
      this.settled.add(nameOf(row));
      this.settledTables.add(`${row.status} ${row.kind} ${row.table}`);
    }
    return true;
  }

  /** Here and below, the empty text stands for a cause that has been named already. */
  private ofValue(row: RowDiff, column: ColumnDiff): string | undefined {
    const { name, before, truth, agent } = column;
    if (movedWithTheDay(column, this.times, this.prompt))
      return `${row.table}.${name} is ${quoteValue(agent)}, as far from the day of the session as ${quoteValue(truth)} was from the truth's`;
    const then = this.rows.truth.get(nameOf(row))?.before?.[name];
    if (row.kind === 'update' && then !== undefined) {
      const [wanted, got] = [step(then, truth), step(before, agent)];
      const isAppended = then && before && truth?.startsWith(then) && agent === before + truth.slice(then.length);
      const isFixed = this.prompt.givesNumber(truth ?? '', name);
      const cause = this.replaced.get(JSON.stringify([then, before]));
      const isSameMove = Math.abs(wanted - got) < 1e-9 || isAppended || isSameShare(then, column);
      if (cause && !isFixed && isSameMove) return cause;
      // A counter follows the rows that it counts.
      return this.settled.size > 0 && !isFixed && wanted * got > 0 && !follows('reference', name) ? '' : undefined;
    }
    const [wanted, got] = (['truth', 'agent'] as const).map((side) =>
      this.parents(row, side).find((parent) => parent.column === name),
    );
    if (!wanted || !got) return this.replaced.get(JSON.stringify([truth, agent]));
    const [left, came] = [this.departure(wanted), this.arrival(got)];
    return this.isRanked(row) ? (left ?? came) : left && came;
  }

  private ofMissing(row: RowDiff): string | undefined {
    const own = this.departure({ table: row.table, key: row.truth?.key ?? {} });
    if (own) return own;
    if (row.kind === 'insert') {
      const others = this.peersOf(row).filter(({ status }) => status === 'matched');
      for (const parent of this.parents(row, 'truth')) {
        const moved = this.moved.get(rowId(parent));
        // With no earlier values to go by, a parent counts only if the agent did the task under the other parents.
        const isSingledOut =
          moved?.state === 'newer' && others.length > 0 && !this.targetsOf(row, 'agent').has(rowId(parent));
        const cause = this.departure(parent) ?? (isSingledOut ? describeMove(moved) : undefined);
        if (cause) return cause;
      }
    }
    return this.isRanked(row) && this.settledTables.has(`extra ${row.kind} ${row.table}`) ? '' : undefined;
  }

  /** Only the same kind of change as the truth's can belong to the task. */
  private ofExtra(row: RowDiff): string | undefined {
    const peers = this.peersOf(row);
    if (peers.length === 0) return undefined;
    const inPlace = this.isRanked(row) && this.settledTables.has(`missing ${row.kind} ${row.table}`) ? '' : undefined;
    if (row.kind === 'insert') {
      const targets = this.targetsOf(row, 'truth');
      const own = this.parents(row, 'agent').filter((parent) => !targets.has(rowId(parent)));
      const isNamed = ({ column }: Parent): boolean =>
        peers.every((peer) =>
          this.parents(peer, 'truth').some((each) => each.column === column && this.isNamed(each.key)),
        );
      return own.map((parent) => (isNamed(parent) ? undefined : this.arrival(parent))).find(Boolean) ?? inPlace;
    }
    const isAlike = ({ name, before, agent }: ColumnDiff, peer: RowDiff): boolean => {
      const { before: then, after } = this.rows.truth.get(nameOf(peer)) ?? {};
      const wanted = after?.[name] ?? null;
      return wanted !== then?.[name] && (wanted === agent || step(then?.[name], wanted) === step(before, agent));
    };
    if (row.kind === 'update' && !peers.some((peer) => row.columns.some((column) => isAlike(column, peer))))
      return undefined;
    if (peers.every(({ truth }) => this.isNamed(truth?.key ?? {}))) return undefined;
    return this.arrival({ table: row.table, key: row.agent?.key ?? {} }) ?? inPlace;
  }

  private ofDependent(row: RowDiff): string | undefined {
    if (row.kind === 'update' || this.peersOf(row).length === 0) return undefined;
    const side = row.status === 'missing' ? 'truth' : 'agent';
    return this.parents(row, side).some((parent) => this.settled.has(rowId(parent))) ? '' : undefined;
  }

  /** Why a row of the truth's may no longer be part of the task. */
  private departure(row: RowName): string | undefined {
    const moved = this.moved.get(rowId(row));
    return moved && isDecisive(moved) ? describeMove(moved) : undefined;
  }

  /** Why another row may have become part of it. */
  private arrival(row: RowName): string | undefined {
    const moved = this.moved.get(rowId(row));
    return moved?.state === 'newer' && !moved.isUnlike ? describeMove(moved) : undefined;
  }

  private peersOf({ kind, table }: RowDiff): RowDiff[] {
    return this.wanted.get(`${kind} ${table}`) ?? [];
  }

  private isRanked(row: RowDiff): boolean {
    return this.peersOf(row).length === 1 && RANKING.test(this.sides.prompt ?? '');
  }

  private isNamed(key: Fields): boolean {
    return Object.values(key).every((value) => this.prompt.gives(value ?? ''));
  }

  private parents(row: RowDiff, side: 'truth' | 'agent'): Parent[] {
    const own = this.rows[side].get(rowId({ table: row.table, key: row[side]?.key ?? {} }));
    return own ? parentsOf(own.shape, own.after ?? own.before ?? {}, this.tables) : [];
  }

  /** What one side's rows of this kind point at, of those that the truth asks for. */
  private targetsOf(row: RowDiff, side: 'truth' | 'agent'): Set<string> {
    return entryOf(
      this.targets,
      `${side} ${row.kind} ${row.table}`,
      () => new Set(this.peersOf(row).flatMap((peer) => this.parents(peer, side).map(rowId))),
    );
  }
}
