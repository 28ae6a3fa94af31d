// The inserts paired so far, and what follows from them for comparing two changes.

import type { ValueComparer } from '../compare/values.js';
import type { NoiseReason } from '../noise/reasons.js';
import type { ValueNoise } from '../noise/values.js';
import type { Change } from '../rows/changes.js';
import type { Cell } from '../rows/images.js';
import { literalOf } from '../rows/images.js';
import type { ScoredColumn, ScoredTable } from '../rows/tables.js';
import { generatedKeyOf, type References } from './references.js';

const SAME_CONTENT: readonly NoiseReason[] = ['spelling', 'rounding', 'new-key', 'visit'];

export function isOneSided(column: ScoredColumn, truth: Change, agent: Change): boolean {
  return truth.kind === 'update' && truth.changed.includes(column) !== agent.changed.includes(column);
}

export class Pairs {
  /** Tables whose turn has not come. Until it does, two references into one of them are taken to agree. */
  readonly undecided = new Set<ScoredTable>();
  private readonly partners = new Map<Change, Change>();

  constructor(
    readonly references: References,
    readonly values: ValueComparer,
    readonly noise: ValueNoise,
  ) {}

  partner(change: Change): Change | undefined {
    return this.partners.get(change);
  }

  unpaired(changes: readonly Change[]): Change[] {
    return changes.filter((change) => !this.partners.has(change));
  }

  add(truth: Change, agent: Change): void {
    this.partners.set(truth, agent).set(agent, truth);
  }

  remove(change: Change): void {
    this.partners.delete(change);
  }

  /** What the truth may hold in this column where it means the same as the agent. */
  equivalents(agent: Change, column: ScoredColumn): string[] {
    const keys = this.references.possibleParents(agent, column).flatMap((parent) => {
      const partner = this.partner(parent);
      return partner ? [generatedKeyOf(partner)] : [];
    });
    // Recordings from two copies of a database draw the same keys for different rows.
    return column.declared && keys.length > 0 ? keys : [...keys, literalOf(agent.image[column.index])];
  }

  /** `null` if the column is not compared. With `bound`, the answer is quick but may be too high. */
  columnSimilarity(column: ScoredColumn, truth: Change, agent: Change, bound = false): number | null {
    const wanted = truth.image[column.index];
    const got = agent.image[column.index];
    if (!wanted || !got) return null;
    const isInsert = truth.kind === 'insert';
    if (isInsert && wanted.text === null && got.text === null) return null;
    const excuse = this.excuse(column, truth, agent);
    // Noise that two new rows share says nothing of whether they are the same row.
    if (excuse) return isInsert && !SAME_CONTENT.includes(excuse) ? null : 1;
    if (column.targets.length > 0) {
      if (this.refersAlike(column, truth, agent)) return 1;
      if (wanted.canonical === got.canonical) return 0;
    }
    if (isOneSided(column, truth, agent)) return Number(wanted.canonical === got.canonical);
    return this.values.similarity(column, wanted, got, bound);
  }

  /** Why the two values count as the same, whatever they are. */
  excuse(column: ScoredColumn, truth: Change, agent: Change): NoiseReason | undefined {
    const [wanted, got] = [truth.image[column.index] as Cell, agent.image[column.index] as Cell];
    // A value that was left alone may be recent by chance.
    if (isOneSided(column, truth, agent)) return undefined;
    if (this.noise.areBothNow(column, wanted, got)) return 'now';
    if (wanted.canonical === got.canonical) return undefined;
    if (this.values.isAccepted(column, got)) return 'rule';
    return this.noise.reason(column, truth, agent, this.arePartners);
  }

  private readonly arePartners = (truth: Change, agent: Change): boolean =>
    this.partner(truth) === agent || (this.undecided.has(truth.table) && !this.partner(truth) && !this.partner(agent));

  /** Of two inserts. It is 0 if they disagree on a column that they must match on. */
  similarity(truth: Change, agent: Change, bound: boolean): number {
    for (const column of truth.table.matchOn) {
      if ((this.columnSimilarity(column, truth, agent, bound) ?? 1) < 1) return 0;
    }
    let total = 0;
    let count = 0;
    for (const column of truth.table.compared) {
      const similarity = this.columnSimilarity(column, truth, agent, bound);
      if (similarity === null) continue;
      total += similarity;
      count++;
    }
    return count === 0 ? 1 : total / count;
  }

  private refersAlike(column: ScoredColumn, truth: Change, agent: Change): boolean {
    // In another copy of the database, the truth's new key may be that of a row which was there before.
    const isNew = (change: Change): boolean => this.references.possibleParents(change, column).length > 0;
    if (column.declared && isNew(truth) !== isNew(agent)) return false;
    if (this.equivalents(agent, column).includes(literalOf(truth.image[column.index]))) return true;
    const open = (change: Change): Change[] =>
      this.references.parents(change, column).filter((row) => this.undecided.has(row.table) && !this.partner(row));
    return open(truth).some(({ table }) => open(agent).some((parent) => parent.table === table));
  }
}
