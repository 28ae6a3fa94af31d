// Differences in text that no reader would see.

import type { ShapeColumn } from '../../recording/types.js';
import { ARRAY_ELEMENT, arrayElement, parseMarkedJson } from '../compare/canonical.js';
import { follows } from '../conventions.js';
import type { NoiseReason } from './reasons.js';

const YAML_ENTRY = /^ *:?([\w-]+):.*\n/gm;

/** With LF line ends and straight quotes, and without the entries that only note a visit. */
export function plainSpelling(text: string): string {
  const plain = text.replace(/\r\n?/g, '\n').replace(/[‘’]/g, "'").replace(/[“”„]/g, '"');
  if (!plain.startsWith('---\n')) return plain;
  return plain.replace(YAML_ENTRY, (entry, name: string) => (follows('visit', name) ? '' : entry));
}

/** A scalar inside JSON or an array. */
export interface Leaf {
  /** Where it stands, and of what kind it is. */
  readonly path: string;
  /** The nearest name above it. */
  readonly name: string;
  readonly text: string;
  readonly isNumber: boolean;
}

/** The scalars of a JSON object or array, or of an SQL array, in a fixed order. Undefined for any other value. */
export function leavesOf({ name, type }: Pick<ShapeColumn, 'name' | 'type'>, text: string): Leaf[] | undefined {
  if (type.endsWith('[]')) {
    const isNumber = /^(real|double precision)/.test(type);
    const shape = { path: text.replace(ARRAY_ELEMENT, ''), name, text: '', isNumber: false };
    return [
      shape,
      ...(text.match(ARRAY_ELEMENT) ?? []).map((element) => ({
        path: element === 'NULL' ? 'null' : '',
        name,
        text: arrayElement(element),
        isNumber,
      })),
    ];
  }
  const root = /^\s*[[{]/.test(text) ? parseMarkedJson(text) : undefined;
  if (root === undefined) return undefined;
  const leaves: Leaf[] = [];
  const collect = (node: unknown, path: string, name: string): void => {
    if (typeof node === 'string')
      leaves.push({ path: path + node[0], name, text: node.slice(1), isNumber: node[0] === 'n' });
    else if (node === null || typeof node !== 'object')
      leaves.push({ path: `${path}${node}`, name, text: '', isNumber: false });
    else if (Array.isArray(node)) {
      leaves.push({ path: `${path}[${node.length}`, name, text: '', isNumber: false });
      for (const item of node) collect(item, '', name);
    } else {
      const members = Object.entries(node).filter(([key]) => !follows('visit', key.slice(1)));
      leaves.push({ path: `${path}{${members.length}`, name, text: '', isNumber: false });
      for (const [key, member] of members.sort(([a], [b]) => (a < b ? -1 : 1)))
        collect(member, `${key}:`, key.slice(1));
    }
  };
  collect(root, '', name);
  return leaves;
}

const FLOAT_DIGITS: Readonly<Record<string, number>> = { real: 1e-6, 'double precision': 1e-13 };

export function isFloat(type: string): boolean {
  return type in FLOAT_DIGITS;
}

/** Whole numbers are exact in a float, so two of them never differ by rounding. */
export function differByRounding(first: string, second: string, type = 'double precision'): boolean {
  const [a, b] = [Number(first), Number(second)];
  if (!Number.isFinite(a - b) || (Number.isInteger(a) && Number.isInteger(b))) return false;
  // Nor is a cent ever rounding.
  const slack = Math.min(0.001, (FLOAT_DIGITS[type] ?? 0) * Math.max(Math.abs(a), Math.abs(b)));
  return Math.abs(a - b) <= (a === 0 || b === 0 ? 1e-15 : slack);
}

/** Why the two are one value, with no regard to who wrote them or when. */
export function respelling(column: ShapeColumn, first: string, second: string): NoiseReason | undefined {
  if (isFloat(column.type)) return differByRounding(first, second, column.type) ? 'rounding' : undefined;
  if (!holdsText(column)) return undefined;
  const plain = (text: string): string =>
    leavesOf(column, text)
      ?.map(({ path, text: leaf }) => `${path}\0${plainSpelling(leaf)}`)
      .join('\0') ?? plainSpelling(text);
  if (plain(first) !== plain(second)) return undefined;
  const names = `${first} ${second}`.match(/[\w-]{1,64}(?="?:)/g) ?? [];
  return names.some((name) => follows('visit', name)) ? 'visit' : 'spelling';
}

export function holdsText({ type, category }: ShapeColumn): boolean {
  return category === 'S' || type === 'json' || type === 'jsonb' || type.endsWith('[]');
}
