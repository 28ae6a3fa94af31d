import { type Html, html } from '../../../report/html.js';
import { page, type Tone } from '../../../report/page.js';
import { figure } from '../../../report/phrases.js';
import { digest } from '../../suite/file-names.js';
import { isApart, trialsBy } from '../measures.js';
import type { Results } from '../results.js';
import { type RunManifest, type ScoredTrial, trialFiles } from '../run-directory.js';
import type { WorkflowSummary } from '../summary.js';
import { modesByAgent, modesByWorkflow, toolTable, usageTable } from './diagnosis.js';
import { agentTable, gridTable, INTERVAL_NOTE, notesOn, withInterval } from './figures.js';
import { figuresTable, notices, SHARED_STYLES, trialsCell } from './parts.js';
import type { FigureTable } from './table.js';

const MAX_TOOLS = 100;

const STYLES = `${SHARED_STYLES}
  .cell { display: block; margin: -.15rem -.5rem; padding: .15rem .5rem; border-radius: 6px; background: var(--tint);
    color: var(--tone); font-weight: 600; min-width: 5.5rem }
  .workflow { margin-top: .75rem; padding: .8rem 1rem }
  .workflow h3 { margin: 0; font-size: 1rem }
  .workflow h4 { margin: .6rem 0 0; scroll-margin: 8rem }
  .workflow h4:target { color: var(--accent) }
  .workflow p { white-space: pre-wrap }
  .workflow ol { margin: 0 }
  main > details { margin-top: .75rem }`;

const anchor = (workflow: string, agent: string): string => `cell-${digest([workflow, agent])}`;

/** The run's front page. Each cell of its grid leads to its trials, and each trial to its diff. */
export function resultsPage(results: Results, plan: RunManifest): string {
  const { run, agents, trials } = results;
  const byWorkflow = trialsBy(trials, 'workflow');
  const body = html`
    <h1>Run ${run}</h1>
    <p class="muted">Started ${plan.startedAt.slice(0, 16).replace('T', ' ')} UTC and scored with profile ${results.profile}.
      Also as <a href="results.json">JSON</a>, <a href="results.csv">CSV</a>, <a href="summary.md">Markdown</a> and <a href="junit.xml">JUnit</a>.</p>
    ${notices(notesOn(results))}
    <h2>Agents</h2>
    ${figuresTable(agentTable(agents))}
    <p class="muted">${INTERVAL_NOTE} An undecided or broken trial counts as 0.</p>
    ${section('Usage', usageTable(agents))}
    <h2>Workflows</h2>
    ${figuresTable(gridTable(agents, gridCell))}
    ${section('Failure modes by agent', modesByAgent(trials, trialsCell))}
    ${section('Failure modes by workflow', modesByWorkflow(trials, trialsCell))}
    ${section('Tools, the most harmful first', toolTable(trials, trialsCell, MAX_TOOLS))}
    ${agents.length > 1 && agents.filter(({ tools }) => tools.length > 0).map(({ agent }) => toolsOf(agent, trials))}
    <h2>Trials</h2>
    ${plan.workflows.map(({ name, prompt }, row) => {
      const byAgent = trialsBy(byWorkflow.get(name) ?? [], 'agent');
      return html`<section class="card workflow"><h3>${name}</h3><p class="muted">${prompt}</p>${agents.map(
        ({ agent, workflows }) => trialList(agent, workflows[row] as WorkflowSummary, byAgent.get(agent) ?? []),
      )}</section>`;
    })}`;
  return page({ title: `Run ${run}`, body, styles: STYLES });
}

function section(title: string, table: FigureTable<string | Html>): Html | false {
  return table.rows.length > 0 && html`<h2>${title}</h2>${figuresTable(table)}`;
}

function toolsOf(agent: string, trials: readonly ScoredTrial[]): Html {
  const own = trials.filter((trial) => trial.agent === agent);
  return html`<details><summary>Only ${agent}</summary>${figuresTable(toolTable(own, trialsCell, MAX_TOOLS))}</details>`;
}

function gridCell(text: string, summary: WorkflowSummary, agent: string): Html {
  return html`<a class="cell ${toneOf(summary)}" href="#${anchor(summary.workflow, agent)}">${text}</a>`;
}

function toneOf({ outcomes: { passed, undecided, broken }, trials }: WorkflowSummary): Tone {
  if (undecided + broken > 0) return 'plain';
  if (passed === trials) return 'good';
  return passed > 0 ? 'warn' : 'bad';
}

function trialList(agent: string, { workflow, overall }: WorkflowSummary, trials: readonly ScoredTrial[]): Html {
  return html`<h4 id="${anchor(workflow, agent)}">${agent}: ${withInterval(overall)}</h4>
    <ol>${trials.map(trialItem)}</ol>`;
}

function trialItem({ workflow, agent, trial, outcome, overall, seconds, problem, findings }: ScoredTrial): Html {
  const files = trialFiles('.', workflow, agent, trial);
  const verdict = html`<a href="${files.page}">${outcome}${!isApart(outcome) && `, ${figure(overall)}`}</a>`;
  const reason = problem ?? (outcome === 'passed' ? '' : (findings[0]?.message ?? ''));
  return html`<li>${verdict} (${seconds.toFixed(1)} s, <a href="${files.log}">output</a>) ${reason}</li>`;
}
