import { relative } from 'node:path';
import type { Recording } from '../../recording/types.js';
import { type Content, html } from '../../report/html.js';
import { notice, type Served } from '../../report/page.js';
import type { RecordJob } from '../jobs/record-job.js';
import { workflowPath } from '../workflows.js';
import { button, failureNotice, stopButton, workbenchPage } from './parts.js';
import { changesOf } from './workflow-page.js';

export function recordingPage(job: RecordJob, soFar: Recording | undefined, served: Served): string {
  const { workflow, ending, isAccepted } = job;
  const isKept = !ending || (isAccepted && ending.kind !== 'failed');
  const body = html`<h1>Record ${workflow.name}</h1>
    <p class="prompt">${workflow.prompt}</p>
    <div id="state" aria-live="polite">${ending ? outcome(job) : state(job, served)}</div>
    ${soFar && isKept && html`<h2>Changes</h2>${changesOf(soFar, workflow)}`}`;
  return workbenchPage({ title: `Record ${workflow.name}`, body, served });
}

function state(job: RecordJob, served: Served): Content {
  const { waiting, isAccepted, step } = job;
  const discard = stopButton(served, job, isAccepted ? 'Stop' : 'Discard');
  if (!waiting)
    return html`<p>${step}…</p><progress aria-label="Working"></progress><div class="actions">${discard}</div>`;
  const proceed = (label: string, className = 'primary'): Content =>
    button(served, 'recording/proceed', { request: waiting.number }, label, className);

  if (waiting.kind === 'confirm')
    return html`${notice('warn', waiting.doubt, waiting.advice)}<div class="actions">${proceed('Save anyway', '')}${discard}</div>`;
  if (waiting.kind === 'repeat') {
    const why = 'Do the task once more, and cowproxy learns what varies between two right takes.';
    return html`${notice('good', savedText(job), why)}
      <div class="actions">${stopButton(served, job, 'Done')}${proceed('Record a second take', '')}</div>`;
  }
  const { appUrl, lane } = waiting;
  const place = appUrl
    ? html`<a href="${appUrl}" target="_blank" rel="noreferrer">the app at ${appUrl}</a>`
    : html`the app that is on lane <code>${lane}</code>`;
  const headline = isAccepted ? 'Recording the second take.' : 'Recording.';
  const task = html`Do the task in ${place}, and then come back here. Production's rows do not change.`;
  const hasStarted = job.taskStart !== undefined;
  const preparation = hasStarted
    ? 'What was written before the task started is left out.'
    : 'If you must first do something that agents need not, press "The task starts here" after that.';
  const start = (at: string, label: string): Content =>
    button(served, 'recording/start', { request: waiting.number, at }, label);
  return html`${notice('warn', headline, task, preparation)}
    <div class="actions">${proceed('Save')}${discard}${start('now', 'The task starts here')}
      ${hasStarted && start('beginning', 'Include everything')}</div>`;
}

function outcome(job: RecordJob): Content {
  const saved = job.isAccepted
    ? notice('good', savedText(job), ...job.learned)
    : notice('plain', 'Discarded. Nothing was saved.');
  return html`${failureNotice(job) ?? saved}
    <div class="actions"><a class="button primary" href="./">All workflows</a>
      <a class="button" href="${workflowPath(job.workflow)}">This workflow</a></div>`;
}

function savedText({ truthPath, workflow }: RecordJob): string {
  return `Saved ${relative('.', truthPath ?? (workflow.start as string))}.`;
}
