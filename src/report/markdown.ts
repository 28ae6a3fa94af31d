// A score for an agent to read. All that comes from a session stands in code, where Markdown means nothing.

import { wrongRows } from '../scoring/diff.js';
import type { Score } from '../scoring/index.js';
import { summary, verdictName } from './phrases.js';
import { printable } from './printable.js';
import { capped, figuresOf, findingTitle, operationLines, rowLines, undecidedLines } from './text.js';

export function scoreMarkdown(score: Score): string {
  const figures = figuresOf(score);
  const tableRow = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  const section = (title: string, body: string): string[] => (body ? [`## ${title}`, body] : []);
  const findings = capped(score.findings, (finding) => [
    `- **${findingTitle(finding)}:** ${code(finding.message)}`,
    ...(finding.kind === 'failed-statement' ? [`  - Statement: ${code(finding.statement ?? '')}`] : []),
  ]);
  const blocks = [
    `# ${verdictName(score)}: ${code(score.session)} against ${code(score.truth)}`,
    summary(score),
    ...undecidedLines(score).map(code),
    [figures.map(([name]) => name), figures.map(() => '---'), figures.map(([, text]) => text)].map(tableRow).join('\n'),
    ...section('Findings', findings.join('\n')),
    ...section('Operations that wrote', codeBlock(operationLines(score))),
    ...section('Rows that differ', codeBlock(capped(wrongRows(score), rowLines))),
    ...section('Forgiven', capped(score.forgiven, ({ message }) => `- ${code(message)}`).join('\n')),
    ...section('Warnings', capped(score.warnings, ({ message }) => `- ${code(message)}`).join('\n')),
    `Profile ${score.profile}, scoring version ${score.version}.`,
  ];
  return `${blocks.join('\n\n')}\n`;
}

/** More backticks than any run in the text. */
function fenceFor(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length + 1), least));
}

export function code(text: string): string {
  const fence = fenceFor(text, 1);
  const padding = fence.length > 1 || text === '' ? ' ' : '';
  return `${fence}${padding}${printable(text)}${padding}${fence}`;
}

function codeBlock(lines: readonly string[]): string {
  const text = lines.map(printable).join('\n');
  const fence = fenceFor(text, 3);
  return text && `${fence}text\n${text}\n${fence}`;
}
