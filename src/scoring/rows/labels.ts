// An enum's value keeps its oid when its label is renamed, and the old label may then go to another value.

import type { ShapeColumn } from '../../recording/types.js';
import { ARRAY_ELEMENT, arrayElement } from '../compare/canonical.js';

type Labels = ShapeColumn['labels'];

/** The labels that were renamed between two shapes. Other oids mean another type or database, where only labels count. */
export function renamedLabels(from: Labels = {}, to: Labels = {}): Map<string, string> {
  const [fewer, more] = [Object.keys(from), Object.keys(to)].sort((a, b) => a.length - b.length);
  if (!fewer?.every((oid) => more?.includes(oid))) return new Map();
  return new Map(
    Object.entries(from).flatMap(([oid, label]) => ((to[oid] ?? label) === label ? [] : [[label, to[oid] as string]])),
  );
}

/** For the text of an enum, or of an array of one. */
export function relabel(text: string, renamed: ReadonlyMap<string, string>, isArray: boolean): string {
  if (!isArray) return renamed.get(text) ?? text;
  return text.replace(ARRAY_ELEMENT, (element) => {
    const label = renamed.get(arrayElement(element));
    if (label === undefined) return element;
    return /^$|^null$|[\s{},"\\]/i.test(label) ? `"${label.replace(/["\\]/g, '\\$&')}"` : label;
  });
}
