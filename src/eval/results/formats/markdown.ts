// A run in brief, for a CI job's page or a pull request.

import { code } from '../../../report/markdown.js';
import { counted, shorten } from '../../../scoring/wording.js';
import type { Results } from '../results.js';
import { explain, INTERVAL_NOTE, notesOn, plainTables } from './figures.js';
import type { FigureTable } from './table.js';

/** GitHub shows at most 1 MiB of a job's summary. */
const MAX_ROWS = 200;
const MAX_LISTED = 25;
const MAX_REASON_LENGTH = 300;

export function resultsMarkdown(results: Results): string {
  const { run, trials, missedThresholds } = results;
  const failed = trials.filter(({ outcome }) => outcome !== 'passed');
  const passed = `${trials.length - failed.length} of ${counted(trials.length, 'trial')} passed`;
  const missed = missedThresholds.length > 0 ? `, ${counted(missedThresholds.length, 'threshold')} missed` : '';
  const failures = failed.map((trial) => {
    const reason = trial.problem ?? trial.findings[0]?.message ?? explain(trial);
    return `${text(trial.workflow)}, ${text(trial.agent)}, trial ${trial.trial}: ${trial.outcome}. ${text(shorten(reason, MAX_REASON_LENGTH))}`;
  });
  const tables = plainTables(results).sort(([a], [b]) => Number(b === 'Agents') - Number(a === 'Agents'));
  const blocks = [
    `# Run ${text(run)}: ${passed}${missed}`,
    list(notesOn(results).map(text)),
    ...tables.flatMap(([title, figures]) => [`## ${title}`, table(figures)]),
    ...(failures.length > 0 ? ['## Trials that did not pass', list(failures)] : []),
    `${INTERVAL_NOTE} The run's \`index.html\` leads to each trial.`,
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

/** Anything but plain words and figures stands in code, where it can be no markup, link, mention or emoji. */
function text(value: string): string {
  return /^([\p{L}\d]+([ ,/-]+[\p{L}\d]+)*|[\d .,+~%/[\]-]*)$/u.test(value) ? value : code(value);
}

function list(items: readonly string[]): string {
  const more = items.length - MAX_LISTED;
  return [...items.slice(0, MAX_LISTED), ...(more > 0 ? [`And ${more} more.`] : [])]
    .map((item) => `- ${item}`)
    .join('\n');
}

function table({ head, rows }: FigureTable): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => text(cell).replaceAll('|', '\\|')).join(' | ')} |`;
  const more = rows.length > MAX_ROWS ? [[`and ${rows.length - MAX_ROWS} more`]] : [];
  return [head, head.map(() => '---'), ...rows.slice(0, MAX_ROWS), ...more].map(line).join('\n');
}
