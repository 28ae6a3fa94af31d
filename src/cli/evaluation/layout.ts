import { INTERVAL_NOTE, type Table } from '../../eval/formats/figures.js';
import { printable, table } from '../output.js';

/** Tables of figures for a terminal, and notes below them. */
export function layOut(tables: readonly Table[], notes: readonly string[]): string {
  const footer = [INTERVAL_NOTE, ...notes].map(printable).join('\n');
  return [...tables.map(({ head, rows }) => table(head.map(printable), rows)), footer].join('\n\n');
}
