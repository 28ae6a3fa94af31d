import { INTERVAL_NOTE, withInterval } from '../../eval/results/formats/figures.js';
import { figuresTable } from '../../eval/results/formats/parts.js';
import { APART } from '../../eval/results/measures.js';
import { fileName } from '../../eval/suite/file-names.js';
import { type Html, html } from '../../report/html.js';
import type { Served } from '../../report/page.js';
import { runPath, type ScoredRun } from '../runs.js';
import { type TrendPoint, trendOf } from '../trend.js';
import { byFileName, choice, workbenchPage } from './parts.js';

const MAX_TICKS = 10;

/** Both parts of `subject` are file names, or empty. */
export function trendPage(
  runs: readonly ScoredRun[],
  subject: { readonly agent: string; readonly workflow: string },
  served: Served,
): string {
  const agents = runs.flatMap(({ plan }) => plan.agents.map(({ name }) => name));
  const workflows = runs.flatMap(({ plan }) => plan.workflows.map(({ name }) => name));
  const agent = agents.find((name) => fileName(name) === subject.agent) ?? agents[0];
  if (agent === undefined)
    return workbenchPage({
      title: 'Trend',
      body: html`<h1>Trend</h1><p class="muted">No run has finished yet.</p>`,
      served,
    });
  const points = trendOf(runs, agent, subject.workflow);
  const body = html`<h1>Trend of ${agent}</h1>
    <form class="actions choices">${choice('Agent', 'agent', byFileName(agents), fileName(agent))}
      ${choice('Workflow', 'workflow', [['', 'all'], ...byFileName(workflows)], subject.workflow)}<button>Show</button></form>
    ${points.length > 0 ? html`${chart(points)}<h2>Runs</h2>${table(points)}` : html`<p>It has not tried that workflow.</p>`}
    <p class="muted">${INTERVAL_NOTE} An undecided or broken trial counts as 0.</p>`;
  return workbenchPage({ title: `Trend of ${agent}`, body, served });
}

function chart(points: readonly TrendPoint[]): Html {
  const x = (n: number): string => ((100 * (n + 0.5)) / points.length).toFixed(2);
  const y = (share: number): string => (100 - 100 * share).toFixed(2);
  const line = (metric: 'pass' | 'overall'): Html =>
    html`<path class="${metric}" d="M${points.map(({ summary }, n) => `${x(n)} ${y(summary[metric].mean)}`).join('L')}"/>`;
  const stride = Math.ceil(points.length / MAX_TICKS);
  const levels = [0, 0.5, 1].map(
    (level) => html`<line x2="100%" y1="${y(level)}%" y2="${y(level)}%"/>
      <text x="-10" y="${y(level)}%" dy="4" text-anchor="end">${level}</text>`,
  );
  const marks = points.map(({ summary: { pass }, changes }, n) => {
    const [low, high] = pass.interval ?? [pass.mean, pass.mean];
    return html`<line class="interval" x1="${x(n)}%" x2="${x(n)}%" y1="${y(low)}%" y2="${y(high)}%"/>
      <circle class="${changes.length > 0 && 'changed'}" cx="${x(n)}%" cy="${y(pass.mean)}%" r="5"/>
      ${n % stride === 0 && html`<text x="${x(n)}%" y="100%" dy="22" text-anchor="middle">${n + 1}</text>`}`;
  });
  return html`<figure class="card chart trend">
    <figcaption>Pass rate by run, with its interval. Dashed: overall score. A ring: something changed since the run before.</figcaption>
    <svg role="img" aria-label="A chart of the table below">${levels}
      <svg viewBox="0 0 100 100" preserveAspectRatio="none">${line('overall')}${line('pass')}</svg>${marks}</svg></figure>`;
}

function table(points: readonly TrendPoint[]): Html {
  const rows = points.map(({ run, summary: { outcomes, trials, pass, overall }, changes }, n) => {
    const before = points[n - 1]?.run.name;
    const apart = APART.filter((outcome) => outcomes[outcome] > 0).map((outcome) => `${outcomes[outcome]} ${outcome}`);
    return [
      html`${n + 1}. <a href="${runPath(run)}">${run.name}</a>`,
      [`${outcomes.passed}/${trials}`, ...apart].join(', '),
      withInterval(pass),
      withInterval(overall),
      changes.join(', '),
      before === undefined
        ? ''
        : html`<a href="compare?${String(new URLSearchParams({ before, after: run.name }))}">compare</a>`,
    ];
  });
  return figuresTable({
    head: ['run', 'passed', 'pass', 'overall', 'changed', 'with the run before'],
    rows: rows.reverse(),
  });
}
