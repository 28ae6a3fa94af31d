import { trialsBy } from '../../eval/results/measures.js';
import { type Html, html } from '../../report/html.js';
import { badge, type Served, time } from '../../report/page.js';
import { counted } from '../../scoring/wording.js';
import type { Job } from '../jobs/job.js';
import { type Run, runPath, type ScoredRun } from '../runs.js';
import { choice, jobNotice, workbenchPage } from './parts.js';

/** Both lists have the newest first. */
export function runsPage(
  runs: readonly Run[],
  scored: readonly ScoredRun[],
  job: Job | undefined,
  served: Served,
): string {
  const [latest, previous] = scored;
  const names = scored.map(({ name }) => [name, name] as const);
  const byName = new Map(scored.map((run) => [run.name, run]));
  const comparing =
    latest &&
    previous &&
    html`<form action="compare" class="actions choices">${choice('Before', 'before', names, previous.name)}
      ${choice('After', 'after', names, latest.name)}<button>Compare</button></form>`;
  const body = html`<h1>Runs</h1>
    <p class="muted">${counted(runs.length, 'run')} of this suite. <a href="./">Start one</a>.</p>
    ${jobNotice(job, served)}${comparing}
    ${runs.length > 0 && html`<ul class="card list">${runs.map((run) => entry(run, byName.get(run.name)))}</ul>`}`;
  return workbenchPage({ title: 'Runs', body, served });
}

function entry(run: Run, scored: ScoredRun | undefined): Html {
  const tallies = [...trialsBy(scored?.results.trials ?? [], 'agent')].map(([agent, trials]) => {
    const passed = trials.filter(({ outcome }) => outcome === 'passed').length;
    const tone = passed === trials.length ? 'good' : passed > 0 ? 'warn' : 'bad';
    return html`<span>${agent} ${badge(tone, `${passed}/${trials.length}`)}</span>`;
  });
  return html`<li><div class="entry"><a href="${runPath(run)}">${run.name}</a>
      <small class="muted">${counted(run.plan.workflows.length, 'workflow')}, ${time(run.plan.startedAt)} UTC</small></div>
    <p class="legend">${scored ? tallies : badge('warn', 'No results')}</p></li>`;
}
