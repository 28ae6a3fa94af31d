// Scores and changes as plain lines, for a terminal.

import { wrongRows } from '../scoring/diff.js';
import type { ColumnDiff, Finding, RowChange, RowDiff, Score } from '../scoring/index.js';
import { describeRow, quoteDifference, quoteValue } from '../scoring/wording.js';
import type { Verdict } from './phrases.js';
import { APPROXIMATE_UTILITIES, FINDING_NAMES, figure, signed, summary, verdictName } from './phrases.js';
import { printable } from './printable.js';

const MAX_LISTED = 40;
const FIGURES = ['overall', 'struct', 'content', 'precision', 'recall', 'f1', 'efficiency'] as const;

/** The first items, and a line for the rest. */
export function capped<Item>(items: readonly Item[], linesOf: (item: Item) => string | string[]): string[] {
  const more = items.length - MAX_LISTED;
  return [...items.slice(0, MAX_LISTED).flatMap(linesOf), ...(more > 0 ? [`  and ${more} more`] : [])];
}

function textOf(...paragraphs: string[][]): string {
  return paragraphs
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map((line) => printable(line).trimEnd()).join('\n'))
    .join('\n\n');
}

export function figuresOf(score: Score): [name: string, figure: string][] {
  return FIGURES.map((name) => [name, figure(score[name])]);
}

export function findingTitle({ kind, operation }: Finding): string {
  return `${FINDING_NAMES[kind]}${operation === null ? '' : ` (operation ${operation})`}`;
}

export function operationLines({ operations, exactUtilities }: Score): string[] {
  if (operations.length === 0) return [];
  const line = (...[number, struct, content, label]: string[]): string =>
    `${number?.padStart(9)}  ${struct?.padStart(7)}  ${content?.padStart(7)}  ${label}`;
  return [
    line('operation', 'struct', 'content', 'label'),
    ...capped(operations, ({ number, struct, content, label, wasted }) =>
      line(String(number), signed(struct), figure(content), `${label ?? '-'}${wasted ? ' (wasted)' : ''}`),
    ),
    ...(exactUtilities ? [] : [APPROXIMATE_UTILITIES]),
  ];
}

export function forgivenLines({ forgiven }: Score): string[] {
  return capped(forgiven, ({ message }) => `Forgiven: ${message}`);
}

export function undecidedLines({ undecided }: Verdict): string[] {
  return undecided === undefined ? [] : [undecided];
}

function warningLines({ warnings }: Score): string[] {
  return capped(warnings, ({ message }) => `Warning: ${message}`);
}

export function scoreText(score: Score): string {
  const figures = figuresOf(score);
  return textOf(
    [
      `${verdictName(score).toUpperCase()}  ${score.session} against ${score.truth} (profile ${score.profile})`,
      summary(score),
      ...undecidedLines(score),
    ],
    [
      figures.map(([name]) => name.padEnd(4)).join('  '),
      figures.map(([name, text]) => text.padEnd(name.length)).join('  '),
    ],
    operationLines(score),
    capped(score.findings, (finding) => [
      `${findingTitle(finding)}: ${finding.message}`,
      ...(finding.rule ? [`  If that is right, add the rule ${finding.rule}`] : []),
    ]),
    forgivenLines(score),
    warningLines(score),
  );
}

/** The rows that differ from the truth. */
export function diffText(score: Score): string {
  return textOf([summary(score), ...undecidedLines(score)], wrongRows(score).flatMap(rowLines), warningLines(score));
}

export function rowLines({ status, kind, table, truth, agent, columns }: RowDiff): string[] {
  const title = `${kind} ${describeRow(table, (agent ?? truth)?.key ?? {})}${agent ? `, operation ${agent.operation}` : ''}`;
  if (status === 'matched') return [`wrong    ${title}`, ...columns.filter(({ pass }) => !pass).map(wrongValueLine)];
  const written = columns.map((column) => ({ ...column, after: truth ? column.truth : column.agent }));
  return [`${status.padEnd(7)}  ${title}`, ...columnLines(kind, written)];
}

function wrongValueLine({ name, truth, agent }: ColumnDiff): string {
  const [wanted, got] = quoteDifference(truth, agent);
  return `    ${name}: ${got}, should be ${wanted}`;
}

function columnLines(kind: RowChange['kind'], columns: RowChange['columns']): string[] {
  return columns.map(({ name, before, after }) => {
    if (kind === 'update') return `    ${name}: ${quoteDifference(before, after).join(' -> ')}`;
    return `    ${name}: ${quoteValue(kind === 'insert' ? after : before)}`;
  });
}

export function changesText(changes: readonly RowChange[]): string {
  if (changes.length === 0) return 'No changes.';
  return textOf(
    changes.flatMap(({ kind, table, key, operation, columns }) => [
      `${kind} ${describeRow(table, key)}, operation ${operation}`,
      ...columnLines(kind, columns),
    ]),
  );
}
