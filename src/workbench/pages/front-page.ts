import { relative } from 'node:path';
import { fileName } from '../../eval/suite/file-names.js';
import type { Suite } from '../../eval/suite/suite.js';
import { MAX_TRIALS } from '../../eval/suite/suite-schema.js';
import { field, form } from '../../report/forms.js';
import { type Html, html } from '../../report/html.js';
import type { Served } from '../../report/page.js';
import { counted, shorten } from '../../scoring/wording.js';
import type { Job } from '../jobs/job.js';
import { canRun, type WorkflowState, workflowPath } from '../workflows.js';
import { jobNotice, workbenchPage } from './parts.js';
import { nextStep, standingBadge } from './workflow-page.js';

const SHOWN_PROMPT = 300;

export function frontPage(
  suite: Suite,
  states: readonly WorkflowState[],
  job: Job | undefined,
  served: Served,
): string {
  const adding = html`${field('Name', html`<input name="name" maxlength="60" required>`)}
    ${field('Prompt', html`<textarea name="prompt" rows="3" required></textarea>`, 'what the agent is asked to do')}
    <button class="primary">Add</button>`;
  const body = html`<h1>Workflows</h1>
    <p class="muted">${counted(states.length, 'workflow')} in <code>${relative('.', suite.path)}</code></p>
    ${jobNotice(job, served)}
    <ul class="card list">${states.map((state) => entry(state, served))}</ul>
    <div class="actions"><details class="confirm"><summary class="button">Add a workflow…</summary>
      ${form(served, 'workflows', adding, 'card stack')}</details></div>
    <h2>New run</h2>
    ${newRun(suite, states, served)}`;
  return workbenchPage({ title: 'Workflows', body, served });
}

function entry(state: WorkflowState, served: Served): Html {
  const { workflow } = state;
  return html`<li class="entry"><div><a href="${workflowPath(workflow)}">${workflow.name}</a> ${standingBadge(state)}
    <p class="muted">${shorten(workflow.prompt, SHOWN_PROMPT)}</p></div>${nextStep(state, served)}</li>`;
}

function newRun({ agents, trials }: Suite, states: readonly WorkflowState[], served: Served): Html {
  const ready = states.filter(canRun).map(({ workflow }) => workflow);
  if (agents.length === 0)
    return html`<p class="muted">The suite has no agent yet. Add one to its file, under <code>agents</code>.</p>`;
  if (ready.length === 0) return html`<p class="muted">Record a workflow first.</p>`;
  const boxes = (legend: string, name: string, entries: readonly { name: string }[]): Html =>
    html`<fieldset><legend>${legend}</legend>${entries.map(
      (each) =>
        html`<label><input type="checkbox" name="${name}" value="${fileName(each.name)}" checked> ${each.name}</label>`,
    )}</fieldset>`;
  const waiting = states.length - ready.length;
  const content = html`${boxes('Workflows', 'workflow', ready)}
    ${waiting > 0 && html`<small class="muted">Left out, as not ready: ${counted(waiting, 'workflow')}.</small>`}
    ${boxes('Agents', 'agent', agents)}
    <label>Trials of each <input type="number" name="trials" value="${trials}" min="1" max="${MAX_TRIALS}" required></label>
    <button class="primary">Start the run</button>`;
  return form(served, 'runs', content, 'card stack');
}
