import { type Html, html } from '../../../report/html.js';
import type { ComparedTrial } from '../changes.js';
import { trialFiles } from '../run-directory.js';
import type { FigureTable } from './table.js';

const MAX_LINKED_TRIALS = 100;

export const SHARED_STYLES = `
  .scroll + .scroll { margin-top: .75rem }
  .figures { font-size: .9rem; font-variant-numeric: tabular-nums }
  .figures th, .figures td { padding: .35rem .7rem }
  .figures thead th { overflow-wrap: break-word; max-width: 9rem }
  .figures th:first-child { min-width: 7rem; max-width: none; overflow-wrap: anywhere }
  .figures tbody th { font-weight: 500 }
  .figures small { color: var(--muted); white-space: nowrap }
  .figures summary { color: var(--accent) }
  .figures ul { min-width: 9rem; margin: .2rem 0; padding: 0; list-style: none; font-size: .82rem; overflow-wrap: anywhere }
  p.warn { padding: .6rem 1rem; border-radius: 10px; background: var(--tint) }`;

export function notices(messages: readonly string[]): Html[] {
  return messages.map((message) => html`<p class="warn">${message}</p>`);
}

/** A table with no rows leaves nothing. */
export function figuresTable({ head, rows }: FigureTable<string | Html>): Html {
  if (rows.length === 0) return html``;
  return html`<div class="card scroll" tabindex="0"><table class="figures">
    <thead><tr>${head.map((cell) => html`<th scope="col">${cell}</th>`)}</tr></thead>
    <tbody>${rows.map(
      ([name = '', ...cells]) =>
        html`<tr><th scope="row">${name}</th>${cells.map((cell) => html`<td>${withWholeInterval(cell)}</td>`)}</tr>`,
    )}</tbody>
  </table></div>`;
}

/** Where room is short, an interval goes below its figure in one piece. */
function withWholeInterval(cell: string | Html): string | Html {
  const [, mean, interval] = (typeof cell === 'string' && /^(\S+) (\[.*\])$/.exec(cell)) || [];
  return interval ? html`${mean} <small>${interval}</small>` : cell;
}

/** A figure that unfolds to the trials behind it. `run` is the URL of their run's directory. */
export function trialsCell(text: string, trials: readonly ComparedTrial[], run = '.'): Html {
  if (trials.length === 0) return html`<span class="muted">${text}</span>`;
  const more = trials.length - MAX_LINKED_TRIALS;
  const links = trials
    .slice(0, MAX_LINKED_TRIALS)
    .map(
      ({ workflow, agent, trial, outcome }) =>
        html`<li><a href="${trialFiles(run, workflow, agent, trial).page}">${workflow}, ${agent} #${trial}</a> ${outcome}</li>`,
    );
  return html`<details><summary>${text}</summary><ul>${links}${more > 0 && html`<li>and ${more} more</li>`}</ul></details>`;
}
