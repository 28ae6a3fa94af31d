// One spelling for each value, so that equal values have equal text.
import type { ShapeColumn } from '../../recording/types.js';
import { canonicalNumber } from './decimal.js';
import { canonicalTimestamp, isTimestampType } from './time.js';

type Canonical = (text: string) => string;

const JSON_SCALAR = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/gi;
export const ARRAY_ELEMENT = /"[^"\\]*(?:\\.[^"\\]*)*"|[^{},]+/gs;

export function canonicalFor({ type, category }: Pick<ShapeColumn, 'type' | 'category'>, unordered = false): Canonical {
  if (type.endsWith('[]')) {
    const elementType = type.slice(0, -2);
    const isNumber = /^(numeric|real|double precision)$/.test(elementType);
    return canonicalArray(canonicalFor({ type: elementType, category: isNumber ? 'N' : '' }), unordered);
  }
  if (type === 'json' || type === 'jsonb' || unordered) return (text) => canonicalJson(text, unordered);
  if (category === 'N') return canonicalNumber;
  if (isTimestampType(type)) return canonicalTimestamp;
  return (text) => text;
}

/** The value of a match of `ARRAY_ELEMENT`. */
export function arrayElement(text: string): string {
  return text.startsWith('"') ? text.slice(1, -1).replace(/\\(.)/gs, '$1') : text;
}

function canonicalArray(canonical: Canonical, unordered: boolean): Canonical {
  const element: Canonical = (text) => {
    if (text === 'NULL') return text;
    return JSON.stringify(canonical(arrayElement(text)));
  };
  return unordered
    ? (text) => (text.match(ARRAY_ELEMENT) ?? []).map(element).sort().join()
    : (text) => text.replace(ARRAY_ELEMENT, element);
}

function canonicalJson(text: string, unordered: boolean): string {
  const print = (node: unknown): string => {
    if (node === null || typeof node !== 'object') return JSON.stringify(node);
    if (!Array.isArray(node)) {
      const members = Object.entries(node).map(([name, member]) => `${JSON.stringify(name)}:${print(member)}`);
      return `{${members.sort()}}`;
    }
    const items = node.map(print);
    return `[${unordered ? items.sort() : items}]`;
  };
  const root = parseMarkedJson(text);
  // A text column that is compared as `unordered` need not hold JSON in every row.
  return root === undefined ? text : print(root);
}

/** JSON.parse would round long numbers, so each becomes a string that starts with n. Real strings start with s. */
export function parseMarkedJson(text: string): unknown {
  const marked = text.replace(JSON_SCALAR, (scalar) =>
    scalar.startsWith('"') ? `"s${scalar.slice(1)}` : `"n${canonicalNumber(scalar)}"`,
  );
  try {
    return JSON.parse(marked);
  } catch {
    return undefined;
  }
}
