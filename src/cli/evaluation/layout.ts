import { INTERVAL_NOTE } from '../../eval/results/formats/figures.js';
import type { FigureTable } from '../../eval/results/formats/table.js';
import { printable, table } from '../output.js';

/** Tables of figures for a terminal, and notes below them. */
export function layOut(tables: readonly FigureTable[], notes: readonly string[]): string {
  const footer = [INTERVAL_NOTE, ...notes].map(printable).join('\n');
  return [...tables.map(({ head, rows }) => table(head.map(printable), rows)), footer].join('\n\n');
}
