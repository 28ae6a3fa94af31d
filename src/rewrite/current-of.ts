// WHERE CURRENT OF cannot see through a view. A cursor that locks its rows notes the key of each as it hands it out.

import { identifier, literal } from '../quote.js';
import type { Overlaid } from './catalog.js';
import { hiddenKeys, overlay } from './names.js';
import { raisingIf } from './refusal.js';

/** A condition that is always true. `result` ties it to the rows that the cursor really returns. */
export function notePosition(cursor: string, relation: Overlaid, row: string, result: string): string {
  const keys = hiddenKeys(relation.keyCount).map((key) => `${row}.${key}::text`);
  return `cow.note_position(${literal(cursor)}, ${relation.oid}, ARRAY[${keys.join(', ')}], ${result}.*)`;
}

export function atPosition(cursor: string, relation: Overlaid, alias: string): string {
  return hiddenKeys(relation.keyCount)
    .map((key, index) => {
      const type = `(NULL::${overlay(relation, 'rows')}).${key}`;
      return `${identifier(alias)}.${key} = (SELECT cow.position(${literal(cursor)}, ${relation.oid}, ${index + 1}, ${type}))`;
    })
    .join(' AND ');
}

/** A condition that is true or raises. The noted key outlives its cursor. */
export function requireOpen(cursor: string): string {
  const isClosed = `NOT EXISTS (SELECT FROM pg_catalog.pg_cursors WHERE name = ${literal(cursor)})`;
  return raisingIf(isClosed, { code: '34000', message: `cursor "${cursor}" does not exist` });
}
