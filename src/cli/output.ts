import Table from 'cli-table3';
import { Option } from 'commander';
import { printable } from '../report/printable.js';

export { printable };

export interface OutputOptions {
  readonly json?: boolean | undefined;
}

export type Cell = string | number | boolean | null | undefined;

export function jsonOption(): Option {
  return new Option('--json', 'print JSON instead of text');
}

/** Prints `value` as JSON under `--json`, and otherwise as `render` puts it for people. */
export function print<T>({ json }: OutputOptions, value: T, render: (value: T) => string): void {
  console.log(json ? JSON.stringify(value, null, 2) : render(value));
}

const BORDERS = ['top', 'bottom', 'left', 'right', 'mid'].flatMap((side) =>
  ['', '-mid', '-left', '-right'].map((part) => [side + part, '']),
);

/** Aligned columns with no borders. Every cell is made printable. With an empty `head` there is no heading. */
export function table(head: readonly string[], rows: readonly (readonly Cell[])[]): string {
  const layout = new Table({
    head: [...head],
    chars: { ...Object.fromEntries(BORDERS), middle: '  ' },
    style: { head: [], border: [], 'padding-left': 0, 'padding-right': 0 },
  });
  for (const row of rows) layout.push(row.map(cellText));
  return layout.toString().replace(/ +$/gm, '');
}

function cellText(cell: Cell): string {
  if (typeof cell === 'boolean') return cell ? 'yes' : 'no';
  return printable(String(cell ?? '-'));
}
