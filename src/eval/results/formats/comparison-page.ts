import { basename } from 'node:path';
import type { CowproxyError } from '../../../errors.js';
import { type Html, html } from '../../../report/html.js';
import { type PageOptions, page } from '../../../report/page.js';
import type { AgentComparison, Changes, ComparedTrial, RunComparison, Side, Sides } from '../changes.js';
import {
  agentChangeTable,
  difference,
  INTERVAL_NOTE,
  modeChangeTable,
  tally,
  usageChangeTable,
  workflowChangeTable,
} from './figures.js';
import { figuresTable, notices, SHARED_STYLES, trialsCell } from './parts.js';

const STYLES = `${SHARED_STYLES}
  .changes { display: grid; grid-template-columns: fit-content(35%) 1fr fit-content(30%); gap: 0 1.2rem;
    align-items: center; margin-bottom: .75rem; padding: .8rem 1rem; font-size: .88rem; font-variant-numeric: tabular-nums }
  .changes small { display: block; color: var(--tone) }
  .changes svg { width: 100%; height: 1.6rem; overflow: visible; fill: var(--tone); stroke: var(--tone) }
  .changes .rule { stroke: var(--line) }
  .changes .move { stroke-width: 3 }
  .changes .before { fill: var(--card); stroke-width: 2 }
  .changes text { fill: var(--muted); font-size: .8rem; text-anchor: middle }`;

const TICKS = [0, 0.5, 1];

const x = (score: number): string => `${(score * 100).toFixed(1)}%`;

export interface ComparisonPageOptions extends PageOptions {
  /** The URLs of the runs' directories. Unless given, they are taken to lie beside the page's. */
  readonly links?: Sides<string>;
}

export function comparisonPage(
  { before, after, agents, warnings }: RunComparison,
  options: ComparisonPageOptions = {},
): string {
  const beside = (run: string): string => `../${encodeURIComponent(basename(run))}`;
  const { links = { before: beside(before), after: beside(after) }, ...frame } = options;
  const cell = (text: string, trials: readonly ComparedTrial[], side: Side): Html =>
    trialsCell(text, trials, links[side]);
  const body = html`
    <h1>Before and after</h1>
    <p class="muted">From <a href="${links.before}/index.html">${before}</a> to <a href="${links.after}/index.html">${after}</a>.
      ${INTERVAL_NOTE} An agent's differences are paired by workflow.</p>
    ${notices(warnings)}
    ${agents.map(
      (changes) => html`<h2>${changes.agent}</h2>${chart(changes)}
        ${[agentChangeTable(changes), modeChangeTable(changes, cell), usageChangeTable(changes), workflowChangeTable(changes, cell)].map(figuresTable)}`,
    )}`;
  return page({ title: `${before} and ${after} compared`, body, styles: STYLES, ...frame });
}

/** Takes the place of a comparison whose figures no longer hold. */
export function lapsedComparisonPage({ message, remedy }: CowproxyError): string {
  const body = html`<h1>Before and after</h1>${notices([`One of the runs has changed, and ${message}. ${remedy}`])}`;
  return page({ title: 'No comparison', body, styles: STYLES });
}

/** One line for each workflow, the greatest gain first, from a ring at the score before to a dot at the score after. */
function chart(changes: AgentComparison): Html {
  const { workflows } = changes;
  const sorted = workflows.toSorted(
    (a, b) => b.pass.difference.mean - a.pass.difference.mean || b.overall.difference.mean - a.overall.difference.mean,
  );
  const all = (side: Side): ComparedTrial[] => workflows.flatMap(({ trials }) => trials[side]);
  return html`<div class="card changes">
    <span class="muted">overall: ○ before, ● after</span>
    <svg aria-hidden="true">${TICKS.map((tick) => html`<text x="${x(tick)}" y="70%">${tick}</text>`)}</svg>
    <span class="muted">difference</span>
    ${chartLine(html`<strong>All workflows</strong>`, changes, { before: all('before'), after: all('after') })}
    ${sorted.map((workflow) => chartLine(workflow.workflow, workflow, workflow.trials))}
  </div>`;
}

/** Passes can fall while the score stays, as when an agent crashes at its end. They decide the colour. */
function chartLine(name: string | Html, { overall, pass }: Changes, trials: Sides<readonly ComparedTrial[]>): Html {
  const [from, to] = [x(overall.before), x(overall.after)];
  const [change] = [pass, overall].filter(({ before, after }) => x(before) !== x(after));
  const tone = change ? (change.after > change.before ? 'good' : 'bad') : 'plain';
  return html`<span>${name}</span>
    <svg class="${tone}" aria-hidden="true">
      ${TICKS.map((tick) => html`<line class="rule" x1="${x(tick)}" x2="${x(tick)}" y1="0" y2="100%"/>`)}
      <line class="move" x1="${from}" x2="${to}" y1="50%" y2="50%"/>
      <circle class="before" cx="${from}" cy="50%" r="5"/><circle cx="${to}" cy="50%" r="5"/>
    </svg>
    <span>${difference(overall)}<small class="${tone}">passed ${tally(trials.before)} → ${tally(trials.after)}</small></span>`;
}
