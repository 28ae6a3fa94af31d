import { relative } from 'node:path';
import type { Workflow } from '../../eval/suite/suite.js';
import type { Recording } from '../../recording/types.js';
import { actionButton, confirmed, field, form } from '../../report/forms.js';
import { type Content, type Html, html } from '../../report/html.js';
import { badge, notice, type Served, type Tone } from '../../report/page.js';
import { changeCards } from '../../report/row-cards.js';
import { Titles } from '../../report/titles.js';
import { concealed } from '../../scoring/privacy/conceal.js';
import { netChanges } from '../../scoring/score.js';
import { counted } from '../../scoring/wording.js';
import type { Job } from '../jobs/job.js';
import { type Standing, type WorkflowState, workflowPath } from '../workflows.js';
import { button, jobNotice, workbenchPage } from './parts.js';

const STANDINGS: Record<Standing, readonly [Tone, string]> = {
  unrecorded: ['warn', 'Not recorded'],
  unprepared: ['warn', 'No starting state'],
  reworded: ['warn', 'Prompt changed'],
  recorded: ['good', 'Recorded'],
  scripted: ['good', 'Scripted'],
  truthless: ['good', 'Judged by its answer or checks'],
};

export function standingBadge({ standing }: WorkflowState): Html {
  return badge(...STANDINGS[standing]);
}

/** The button that makes a workflow ready to run, if it is not. */
export function nextStep({ workflow, truths, standing }: WorkflowState, served: Served): Content {
  if (standing === 'unprepared') return recordButton(served, workflow, 0, 'Record', 'primary');
  if (standing !== 'unrecorded') return undefined;
  const missing = truths.findIndex(({ recording }) => !recording);
  return recordButton(served, workflow, missing, 'Record', 'primary');
}

function recordButton(served: Served, workflow: Workflow, truth: number, label: string, className = ''): Html {
  return button(served, `${workflowPath(workflow)}/record`, { truth }, label, className);
}

export function workflowPage(state: WorkflowState, job: Job | undefined, served: Served): string {
  const { workflow, truths, standing } = state;
  const path = workflowPath(workflow);
  const rewording = html`${field('Prompt', html`<textarea name="prompt" rows="4" required>${workflow.prompt}</textarea>`)}
    <button class="primary">Save the prompt</button>`;
  const reworded = html`${notice('warn', 'The prompt has changed since it was recorded.', 'If the right changes are still those below, keep them. If not, record again.')}
    <div class="actions">${actionButton(served, `${path}/confirm`, 'Keep the recording', 'primary')}</div>`;
  const body = html`<h1>${workflow.name} ${standingBadge(state)}</h1>
    <p class="prompt">${workflow.prompt}</p>
    ${jobNotice(job, served)}${standing === 'reworded' && reworded}
    <div class="actions">${nextStep(state, served)}
      <details class="confirm"><summary class="button">Edit the prompt…</summary>
        ${form(served, `${path}/prompt`, rewording, 'card stack')}</details>
      ${confirmed('Remove…', 'Its entry will leave the suite. Its recordings stay on disk.', actionButton(served, `${path}/remove`, 'Remove the workflow', 'danger'))}
    </div>
    ${truths.map(
      ({ path: file, recording }, index) =>
        recording &&
        html`<h2>${index === 0 ? 'Truth' : 'Also right'}</h2>
        <div class="entry"><code class="muted">${relative('.', file)}</code>${recordButton(served, workflow, index, 'Record again')}</div>
        ${changesOf(recording, workflow)}`,
    )}`;
  return workbenchPage({ title: workflow.name, body, served });
}

export function changesOf(whole: Recording, { scoring }: Workflow): Html {
  const changes = netChanges(whole, scoring);
  const titles = new Titles(concealed(whole, scoring.rules).titles);
  return html`<p class="muted" role="status">${counted(changes.length, 'row')} changed.</p>
    ${changeCards(changes, titles, { linksOperations: false })}`;
}
