// A run's trials at a glance: a row for each workflow, a column for each agent, and a mark for each trial.

import { z } from 'zod';
import { explain } from '../../eval/results/formats/figures.js';
import { figuresTable } from '../../eval/results/formats/parts.js';
import { OUTCOME_BADGES } from '../../eval/results/formats/trial-page.js';
import { failureModes, trialsByMode } from '../../eval/results/measures.js';
import { type Outcome, type ScoredTrial, trialFiles } from '../../eval/results/run-directory.js';
import { fileName } from '../../eval/suite/file-names.js';
import { type Content, type Html, html } from '../../report/html.js';
import { badge } from '../../report/page.js';
import { counted } from '../../scoring/wording.js';
import { type Run, trialKey } from '../runs.js';
import { byFileName, choice } from './parts.js';

const MAX_LISTED = 200;
const NOT_PASSED = 'not-passed';

/** So that no outcome is told by its colour alone. */
const SIGNS: Record<Outcome, string> = {
  passed: '✓',
  failed: '✗',
  crashed: '!',
  'timed-out': 'T',
  undecided: '?',
  broken: 'B',
};
const OUTCOMES = Object.keys(SIGNS) as Outcome[];

const part = z.string().trim().default('');
export const filterSchema = z.object({ search: part, agent: part, outcome: part, mode: part });
export type Filter = z.output<typeof filterSchema>;

export function trialGrid({ plan }: Run, trials: readonly ScoredTrial[], filter: Filter): Html {
  const search = filter.search.toLowerCase();
  const isByVerdict = Boolean(filter.outcome || filter.mode);
  const withFit = new Set(trials.filter((trial) => fits(trial, filter)).map(({ agent }) => agent));
  const agents = plan.agents.filter(
    ({ name }) => (!filter.agent || fileName(name) === filter.agent) && (!isByVerdict || withFit.has(name)),
  );
  const workflows = plan.workflows.filter(({ name, prompt }) => `${name}\n${prompt}`.toLowerCase().includes(search));
  const byKey = new Map(trials.map((trial) => [trialKey(trial), trial]));
  const cellOf = (workflow: string, agent: string): (ScoredTrial | undefined)[] =>
    Array.from({ length: plan.trials }, (_, n) => byKey.get(trialKey({ workflow, agent, trial: n + 1 }))).filter(
      (trial) => !isByVerdict || (trial && fits(trial, filter)),
    );
  const rows = workflows
    .map(({ name }) => ({ name, cells: agents.map((agent) => cellOf(name, agent.name)) }))
    .filter(({ cells }) => cells.some((cell) => cell.length > 0));
  const table = figuresTable({
    head: ['workflow', ...agents.map(({ name }) => name)],
    rows: rows.map(({ name, cells }) => [
      name,
      ...cells.map((cell) => html`<div class="marks">${cell.map(mark)}</div>`),
    ]),
  });
  const shown = rows.flatMap(({ cells }) => cells.flat()).filter((trial) => trial !== undefined);
  const isFiltered = Object.values(filter).some(Boolean);
  return html`${filterForm(plan, trials, filter, isFiltered)}<div id="grid">${table}</div>${legend(shown)}
    ${isFiltered && matches(shown)}`;
}

function fits(trial: ScoredTrial, { outcome, mode }: Filter): boolean {
  const hasOutcome = outcome === NOT_PASSED ? trial.outcome !== 'passed' : !outcome || trial.outcome === outcome;
  return hasOutcome && (!mode || failureModes(trial).includes(mode));
}

const pageOf = ({ workflow, agent, trial }: ScoredTrial): string => trialFiles('.', workflow, agent, trial).page;

function mark(trial: ScoredTrial | undefined): Html {
  if (!trial) return html`<span class="mark plain" role="img" aria-label="No verdict yet">·</span>`;
  const { workflow, agent, outcome } = trial;
  const label = `${workflow}, ${agent} #${trial.trial}: ${outcome}`;
  return html`<a class="mark ${OUTCOME_BADGES[outcome][0]}" href="${pageOf(trial)}" aria-label="${label}"
    title="${label}${outcome !== 'passed' && `, ${explain(trial)}`}">${SIGNS[outcome]}</a>`;
}

function legend(trials: readonly ScoredTrial[]): Html {
  return html`<p class="legend muted">${OUTCOMES.map((outcome) => {
    const { length } = trials.filter((trial) => trial.outcome === outcome);
    return length > 0 && html`<span>${SIGNS[outcome]} ${length} ${outcome}</span>`;
  })}</p>`;
}

function filterForm({ agents }: Run['plan'], trials: readonly ScoredTrial[], filter: Filter, isSet: boolean): Html {
  const any = ['', 'any'] as const;
  const options = (names: Iterable<string>): [string, string][] => [...new Set(names)].map((name) => [name, name]);
  const modes = [...trialsByMode(trials).keys(), ...(filter.mode ? [filter.mode] : [])].sort();
  // A page that updates leaves a field alone unless its parent's id changes, as it must when a new mode shows up.
  return html`<form role="search" class="actions choices">
    <label class="choice"><span>Workflow or prompt</span><input type="search" name="search" value="${filter.search}"></label>
    ${choice('Agent', 'agent', [any, ...byFileName(agents.map(({ name }) => name))], filter.agent)}
    ${choice('Outcome', 'outcome', [any, [NOT_PASSED, 'not passed'], ...options(OUTCOMES)], filter.outcome)}
    <span id="modes-${modes.length}">${choice('Failure mode', 'mode', [any, ...options(modes)], filter.mode)}</span>
    <button>Filter</button>${isSet && html`<a class="button" href="index.html">Show all</a>`}</form>`;
}

function matches(trials: readonly ScoredTrial[]): Content {
  if (trials.length === 0) return html`<p>No trial fits.</p>`;
  const item = (trial: ScoredTrial): Html =>
    html`<li>${badge(...OUTCOME_BADGES[trial.outcome])} <a href="${pageOf(trial)}">${trial.workflow}, ${trial.agent} #${trial.trial}</a>
      <span class="muted">${trial.problem ?? trial.findings[0]?.message}</span></li>`;
  const more = trials.length - MAX_LISTED;
  return html`<ul class="card list matches">${trials.slice(0, MAX_LISTED).map(item)}
    ${more > 0 && html`<li class="muted">And ${counted(more, 'more trial')}.</li>`}</ul>`;
}
