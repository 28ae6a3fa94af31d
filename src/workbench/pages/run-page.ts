import { modesByAgent, toolTable, usageTable } from '../../eval/results/formats/diagnosis.js';
import { agentTable, INTERVAL_NOTE } from '../../eval/results/formats/figures.js';
import { figuresTable, notices, trialsCell } from '../../eval/results/formats/parts.js';
import type { FigureTable } from '../../eval/results/formats/table.js';
import { isApart } from '../../eval/results/measures.js';
import { summariseAgents } from '../../eval/results/summary.js';
import { actionButton } from '../../report/forms.js';
import { type Content, type Html, html } from '../../report/html.js';
import { notice, type Served, time } from '../../report/page.js';
import { counted } from '../../scoring/wording.js';
import type { GivenAnswer } from '../bench.js';
import type { RunJob } from '../jobs/run-job.js';
import { type Run, runPath, type ScoredRun } from '../runs.js';
import { answerNotice } from './answers.js';
import { type Filter, trialGrid } from './grid.js';
import { failureNotice, stopButton, workbenchPage } from './parts.js';

const MAX_TOOLS = 100;

export interface RunView {
  readonly filter: Filter;
  readonly notes: readonly string[];
  readonly outdated: boolean;
  /** One that was to repeat some of its trials. */
  readonly job: RunJob | undefined;
  readonly lastAnswer: GivenAnswer | undefined;
}

export function finishedRunPage(run: ScoredRun, view: RunView, served: Served): string {
  const { trials } = run.results;
  const agents = summariseAgents(trials);
  const passed = trials.filter(({ outcome }) => outcome === 'passed').length;
  const apart = trials.filter(({ outcome }) => isApart(outcome)).length;
  const section = (title: string, table: FigureTable<string | Html>): Content =>
    table.rows.length > 0 && html`<h2>${title}</h2>${figuresTable(table)}`;
  const state = html`<p>${passed} of ${counted(trials.length, 'trial')} passed.</p>
    ${answerNotice(run, view.lastAnswer, served, 'index.html')}${failureNotice(view.job)}${notices(view.notes)}
    ${view.outdated && html`<p class="warn">The suite's rules or truths have changed since this run was scored.</p>`}
    <div class="actions">
      ${trials.some(({ outcome }) => outcome === 'failed') && html`<a class="button primary" href="review">Review the differences</a>`}
      ${view.outdated && actionButton(served, runPath(run, 'rescore'), 'Score again')}
      ${apart > 0 && actionButton(served, runPath(run, 'resume'), `Repeat ${counted(apart, 'trial')} with no verdict`)}
    </div>`;
  const figures = html`${section('Agents', agentTable(agents))}
    <p class="muted">${INTERVAL_NOTE} An undecided or broken trial counts as 0.</p>
    ${section('Usage', usageTable(agents))}
    ${section('Failure modes', modesByAgent(trials, trialsCell))}
    ${section('Tools, the most harmful first', toolTable(trials, trialsCell, MAX_TOOLS))}
    <footer>Also as <a href="results.json">JSON</a>, <a href="results.csv">CSV</a> and <a href="junit.xml">JUnit</a>.</footer>`;
  return runPage(run, state, html`${trialGrid(run, trials, view.filter)}${figures}`, served);
}

/** With no `job`, the run is another process's, or was. */
export function unfinishedRunPage(run: Run, job: RunJob | undefined, filter: Filter, served: Served): string {
  const { workflows, agents, trials } = run.plan;
  const resume = html`<div class="actions">${actionButton(served, runPath(run, 'resume'), 'Resume', 'primary')}</div>`;
  if (!job) {
    const advice = 'It was interrupted, or is still running in a terminal. Resume it only if it is not.';
    return runPage(run, html`${notice('warn', 'This run has not finished.', advice)}${resume}`, undefined, served);
  }
  const total = workflows.length * agents.length * trials;
  const state = job.ending
    ? html`${failureNotice(job) ?? notice('warn', 'Stopped.', 'The trials that are done are kept.')}${resume}`
    : html`<p>${job.step}…</p><progress aria-label="Trials done" value="${job.trials.length}" max="${total}"></progress>
      <div class="actions">${stopButton(served, job, 'Stop')}</div>`;
  return runPage(run, html`${state}${notices(job.notices)}`, trialGrid(run, job.trials, filter), served);
}

function runPage({ name, plan }: Run, state: Html, trials: Html | undefined, served: Served): string {
  const body = html`<h1>Run ${name}</h1><p class="muted">Started ${time(plan.startedAt)} UTC</p>
    <div id="state" aria-live="polite">${state}</div>${trials && html`<h2>Trials</h2>${trials}`}`;
  return workbenchPage({ title: `Run ${name}`, body, served });
}
