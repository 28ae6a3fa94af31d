// Whether two values that differ are the same but for noise.

import { zip } from '../../collections.js';
import type { Value } from '../../recording/types.js';
import { areUnlike } from '../compare/randomness.js';
import type { WrittenTime } from '../compare/time.js';
import { areEquallyFarFromNow, declaredClock, instantOf } from '../compare/time.js';
import { follows } from '../conventions.js';
import { isRandomSecret } from '../privacy/digests.js';
import type { Change } from '../rows/changes.js';
import { titleColumn } from '../rows/column-names.js';
import type { Cell } from '../rows/images.js';
import { literalOf } from '../rows/images.js';
import type { ScoredColumn } from '../rows/tables.js';
import { COPIED, differInDrawnSuffix, isNamedAsDrawn, lookDrawn, slugStem } from './drawn.js';
import type { Piece } from './new-values.js';
import { NewValues } from './new-values.js';
import { ordinalOf } from './ordinals.js';
import type { Prompt } from './prompt.js';
import type { NoiseReason } from './reasons.js';
import { differByRounding, holdsText, isFloat, leavesOf, plainSpelling, respelling } from './spelling.js';

/** What is known so far of which new rows are partners. */
export type ArePartners = (truth: Change, agent: Change) => boolean;

/** A column's value, or one inside its JSON. */
interface Scalar {
  readonly row: Change;
  readonly name: string;
  readonly text: string;
  readonly setAt: number;
}

export class ValueNoise {
  private readonly outlines = new WeakMap<Cell, string>();
  private readonly newValues = new Map<Change, NewValues>();
  private readonly existing = new Set<Value | undefined>();

  constructor(
    sessions: readonly (readonly Change[])[],
    private readonly prompt: Prompt,
  ) {
    for (const changes of sessions) {
      for (const { before } of changes) for (const cell of before ?? []) this.existing.add(cell?.text);
    }
    for (const changes of sessions) {
      const values = new NewValues(changes, (row, column) => this.isDrawn(row, column) || isOrdinal(row, column));
      for (const change of changes) this.newValues.set(change, values);
    }
  }

  /** Two values that are the same but for noise have the same outline. */
  outline(row: Change, column: ScoredColumn): string {
    const cell = row.image[column.index];
    if (column.upkeep && column.upkeep !== 'stamp' && !column.isLiteral) return '';
    if (!cell?.text || column.isLiteral) return literalOf(cell);
    let outline = this.outlines.get(cell);
    if (outline === undefined) {
      outline = this.drawOutline(row, column, cell, cell.text);
      this.outlines.set(cell, outline);
    }
    return outline;
  }

  areBothNow(column: ScoredColumn, truth: Cell, agent: Cell): boolean {
    if (!truth.now || !agent.now) return false;
    const isAppsOwn = column.upkeep !== undefined || follows('creationTime', column.name);
    return isAppsOwn || truth.canonical === agent.canonical || !this.prompt.givesTime(truth.text as string);
  }

  /** For two values that differ, and that both sessions wrote. */
  reason(column: ScoredColumn, truth: Change, agent: Change, arePartners: ArePartners): NoiseReason | undefined {
    if (column.isLiteral || this.outline(truth, column) !== this.outline(agent, column)) return undefined;
    if (column.upkeep && column.upkeep !== 'stamp') return truth.kind === 'insert' ? column.upkeep : undefined;
    const [wanted, got] = [truth.image[column.index] as Cell, agent.image[column.index] as Cell];
    if (wanted.text === null || got.text === null) return undefined;
    const spelling = respelling(column, wanted.text, got.text);
    if (spelling) return spelling;
    if (isOrdinal(truth, column)) return this.areBothNext(column, truth, wanted, got) ? 'next-number' : undefined;
    if (this.isDrawn(truth, column) && this.isDrawn(agent, column)) {
      const holders = (row: Change, text: string): number => this.newValuesOf(row).holders(text).length;
      const isFree =
        column.isDrawn &&
        (column.category === 'N' || (wanted.text.length === got.text.length && areUnlike(wanted.text, got.text)));
      const isShared = column.category !== 'N' && holders(truth, wanted.text) !== holders(agent, got.text);
      if ((isFree || areTwoDraws(wanted.text, got.text)) && !isShared) return 'drawn';
    }
    const [first, second] = [scalarsOf(truth, column, wanted), scalarsOf(agent, column, got)];
    const isNested = first.length > 1;
    const reasons = zip(first, second)
      .filter(([a, b]) => a.text !== b.text)
      .map(([a, b]) => this.scalarReason(a, b, isNested, arePartners));
    return first.length === second.length && !reasons.includes(undefined) ? reasons[0] : undefined;
  }

  private scalarReason(
    truth: Scalar,
    agent: Scalar,
    isNested: boolean,
    arePartners: ArePartners,
  ): NoiseReason | undefined {
    const [wanted, got] = [plainSpelling(truth.text), plainSpelling(agent.text)];
    if (wanted === got) return 'spelling';
    if (isNested && differByRounding(wanted, got)) return 'rounding';
    if (isTime(truth) && isTime(agent)) {
      if (this.prompt.givesTime(wanted)) return undefined;
      if ([truth, agent].every(({ text, setAt }) => declaredClock.isNow(text, setAt))) return 'now';
      return areEquallyFarFromNow(truth, agent) ? 'offset' : undefined;
    }
    if (this.prompt.givesNumber(wanted, truth.name)) return undefined;
    if (isNested && [truth, agent].every((each) => this.isDrawnLeaf(each)) && areTwoDraws(wanted, got)) return 'drawn';
    if (follows('slug', truth.name) && truth.row.kind === 'insert') {
      const title =
        truth.row.image[titleColumn(truth.row.table.columns.filter(({ name }) => name !== truth.name))?.index ?? -1]
          ?.text;
      if (differInDrawnSuffix(wanted, got, title ?? '')) return 'drawn';
    }
    const [first, second] = [this.piecesOf(truth), this.piecesOf(agent)];
    const areInventedSecrets = (a: Piece, b: Piece): boolean =>
      !isNested &&
      truth.row.kind === 'insert' &&
      a.text !== truth.text &&
      [a, b].every(({ text, sources }) => sources.length === 0 && isRandomSecret(text) && !this.existing.has(text));
    const haveOneSource = (a: Piece, b: Piece): boolean =>
      a.sources.some(
        ({ row, column }) =>
          // A value is no evidence for itself, and a column's name alone does not make its value a draw.
          !(row === truth.row && column.name === truth.name) &&
          (column === row.table.generatedKey ||
            column.isDrawn ||
            isOrdinal(row, column) ||
            areTwoDraws(a.text, b.text)) &&
          b.sources.some(
            (other) =>
              other.column === column &&
              ((row === truth.row && other.row === agent.row) || arePartners(row, other.row)),
          ),
      );
    const isSame = ([a, b]: [Piece, Piece]): boolean =>
      a.text === b.text || (!this.prompt.givesNumber(a.text, '') && (areInventedSecrets(a, b) || haveOneSource(a, b)));
    return first.length === second.length && zip(first, second).every(isSame) ? 'new-key' : undefined;
  }

  private drawOutline(row: Change, column: ScoredColumn, cell: Cell, text: string): string {
    if (cell.now || isTime({ text, setAt: cell.setAt })) return '\0time';
    if (isFloat(column.type) || isOrdinal(row, column) || this.isDrawn(row, column)) return '';
    if (!holdsText(column) || column.declared) return literalOf(cell);
    const scalars = scalarsOf(row, column, cell);
    const outlineOf = (scalar: Scalar): string => {
      if (
        isTime(scalar) ||
        (scalars.length > 1 && (this.isDrawnLeaf(scalar) || /^-?\d+e-\d+$|^-?\d+\.\d+$/.test(scalar.text)))
      )
        return '';
      const stem = follows('slug', scalar.name) ? slugStem(scalar.text) : undefined;
      return (
        stem ??
        this.piecesOf(scalar)
          .map(({ text, sources }) => (sources.length > 0 || isRandomSecret(text) ? '' : text))
          .join('\0')
      );
    };
    return scalars.map((scalar) => `${scalar.path}\0${outlineOf(scalar)}`).join('\0');
  }

  private piecesOf({ row, name, text }: Scalar): Piece[] {
    return this.newValuesOf(row).split(row, name, plainSpelling(text));
  }

  private newValuesOf(row: Change): NewValues {
    return this.newValues.get(row) ?? new NewValues([], () => false);
  }

  private isDrawn(row: Change, column: ScoredColumn): boolean {
    const cell = row.image[column.index];
    if (!cell?.text || column.declared || column.isLiteral || cell.origins?.includes(COPIED)) return false;
    const byDefault =
      column.isDrawn && row.kind === 'insert' && !(column.category === 'N' && follows('reference', column.name));
    if (!byDefault && !isNamedAsDrawn(row.table.path[1], column.name, row.kind)) return false;
    return (
      (column.category === 'N' || !this.existing.has(cell.text)) && !this.prompt.givesNumber(cell.text, column.name)
    );
  }

  private isDrawnLeaf({ row, name, text }: Scalar): boolean {
    return isNamedAsDrawn('', name, row.kind) && !this.existing.has(text) && !this.prompt.gives(text);
  }

  private areBothNext(column: ScoredColumn, truth: Change, wanted: Cell, got: Cell): boolean {
    const isPosition = ordinalOf(truth.table.path[1], column) === 'position';
    if (this.prompt.givesNumber(wanted.text as string, column.name) || (isPosition && this.prompt.speaksOfOrder))
      return false;
    return Boolean(column.isDispensed || wanted.origins?.some((origin) => got.origins?.includes(origin)));
  }
}

function isOrdinal({ kind, table }: Change, column: ScoredColumn): boolean {
  return kind === 'insert' && ordinalOf(table.path[1], column) !== undefined;
}

function areTwoDraws(first: string, second: string): boolean {
  return lookDrawn([first, second]) && areUnlike(first, second);
}

const DECADES = 20 * 365 * 24 * 60 * 60_000;

/** A number is taken for Unix time only within some years of its write. */
function isTime({ text, setAt }: WrittenTime): boolean {
  const instant = instantOf(text);
  return text.includes(':') ? !Number.isNaN(instant) : Math.abs(instant - setAt) < DECADES;
}

function scalarsOf(row: Change, column: ScoredColumn, { text, setAt }: Cell): (Scalar & { readonly path: string })[] {
  const whole = { path: '', name: column.name, text: text as string };
  const leaves = holdsText(column) ? leavesOf(column, whole.text) : undefined;
  return (leaves ?? [whole]).map(({ path, name, text }) => ({ row, setAt, path, name, text }));
}
