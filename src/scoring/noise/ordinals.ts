// The number or sort position that an app gives a new row as the next under its parent.

import type { Shape, ShapeColumn } from '../../recording/types.js';
import { follows } from '../conventions.js';
import { namesPerson, withoutTableName } from '../rows/column-names.js';

export type Ordinal = 'number' | 'position';

export function ordinalOf(table: string, { name, category }: ShapeColumn): Ordinal | undefined {
  if (category !== 'N') return undefined;
  if (follows('sortPosition', name)) return 'position';
  return follows('rowNumber', withoutTableName(name, table)) ? 'number' : undefined;
}

export function isReference(
  { foreignKeys, table }: Pick<Shape, 'foreignKeys' | 'table'>,
  column: ShapeColumn,
): boolean {
  const isDeclared = foreignKeys.some(({ columns }) => columns.includes(column.name));
  return isDeclared || (follows('reference', column.name) && !ordinalOf(table, column));
}

/** The columns that may name the parent. Undefined stands for the whole table. */
export function possibleParents(shape: Shape, ordinal: Ordinal): (ShapeColumn | undefined)[] {
  const references = shape.columns.filter((column) => isReference(shape, column) && String(shape.key) !== column.name);
  const things = references.filter(({ name }) => !namesPerson(name));
  if (things.length === 0) return [...references, undefined];
  return ordinal === 'number' ? [...things, undefined] : things;
}

/** An app that leaves gaps between positions leaves wide ones. */
const LEAST_GAP = 10;

/** Follows the rows under one parent as a session adds to them. */
export class Siblings {
  private start = '';

  /** `range` is that of the rows that were there. */
  constructor(
    private readonly ordinal: Ordinal,
    private readonly parent: string,
    private range: readonly [least: number, greatest: number] | undefined,
  ) {}

  /** Says where the new row stands, if that is where an app would put it. Two rows that stand alike are told alike. */
  add(value: number): string[] {
    const { range, ordinal } = this;
    this.range = [Math.min(value, range?.[0] ?? value), Math.max(value, range?.[1] ?? value)];
    if (!range) {
      this.start = ` from ${value}`;
      return ordinal === 'position' || value === 0 || value === 1 ? [this.origin('last'), this.origin('first')] : [];
    }
    const isStep = (step: number): boolean => step === 1 || (ordinal === 'position' && step >= LEAST_GAP);
    if (isStep(value - range[1])) return [this.origin('last')];
    return ordinal === 'position' && isStep(range[0] - value) ? [this.origin('first')] : [];
  }

  private origin(end: 'first' | 'last'): string {
    return `${end} under ${this.parent}${this.start}`;
  }
}
