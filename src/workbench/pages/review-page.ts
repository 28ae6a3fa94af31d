import { trialFiles } from '../../eval/results/run-directory.js';
import type { ReviewAnswer } from '../../eval/review/answers.js';
import type { Example, Question } from '../../eval/review/questions.js';
import { type Html, html } from '../../report/html.js';
import type { Served } from '../../report/page.js';
import { differing } from '../../report/values.js';
import { counted, shorten } from '../../scoring/wording.js';
import type { GivenAnswer } from '../bench.js';
import type { Run } from '../runs.js';
import type { ExampleTitles } from '../titles.js';
import { answerForm, answerNotice } from './answers.js';
import { workbenchPage } from './parts.js';

const SHOWN_PROMPT = 300;

type Offer = (answer: ReviewAnswer, content: Html) => Html;

export function reviewPage(
  run: Run,
  { questions, total, titles }: { questions: readonly Question[]; total: number; titles: ExampleTitles },
  lastAnswer: GivenAnswer | undefined,
  served: Served,
): string {
  const offer: Offer = (answer, content) => answerForm(run, served, 'review', answer, content);
  const summary =
    questions.length === 0
      ? 'No question is left. A trial that still fails got something plainly wrong, or something that matters.'
      : `${counted(total, 'question')}. Each answer goes into the suite, and the run is scored again.`;
  const more = total - questions.length;
  const body = html`<h1>Review</h1><p class="muted">${summary}</p>
    ${answerNotice(run, lastAnswer, served, 'review')}
    ${questions.map((question) => questionCard(question, titles, offer))}
    ${more > 0 && html`<p class="muted more">${counted(more, 'more question')} will follow.</p>`}`;
  return workbenchPage({ title: 'Review', body, served, back: { href: 'index.html', label: `Run ${run.name}` } });
}

function questionCard(question: Question, titles: ExampleTitles, offer: Offer): Html {
  const { about, kind, text, examples } = question;
  return html`<section class="question"><h2>${text}</h2>
    <div class="actions">${offer({ answer: 'matters', about, kind }, html`<button>It matters</button>`)}
      ${offer({ answer: 'never', about, kind }, html`<button>It never matters</button>`)}</div>
    <ul class="card list">${examples.map((example) => exampleItem(question, example, titles, offer))}</ul></section>`;
}

function exampleItem({ about, kind }: Question, example: Example, titles: ExampleTitles, offer: Offer): Html {
  const { workflow, agent, trial, prompt, truthValue, agentValue } = example;
  const [wanted, got] = differing(truthValue, agentValue);
  const [wantedTitle, gotTitle] = titles.get(example) ?? [];
  const side = (value: typeof truthValue, shown: typeof wanted) =>
    kind === 'write' && value === null ? html`<i>nothing</i>` : shown;
  const phrase = html`<input name="text" required aria-label="Text that it must contain" placeholder="Text"><button>Must contain this</button>`;
  return html`<li><a href="${trialFiles('.', workflow, agent, trial).page}">${workflow}, ${agent} #${trial}</a>
    <p class="muted">${shorten(prompt, SHOWN_PROMPT)}</p>
    <div class="row"><table class="sides"><thead><tr><td class="muted">Truth</td><td class="muted">Agent</td></tr></thead>
      <tbody><tr><td class="good">${wantedTitle ?? side(truthValue, wanted)}</td><td class="bad">${gotTitle ?? side(agentValue, got)}</td></tr></tbody></table></div>
    <div class="actions">${offer({ answer: 'free', about, kind, workflow }, html`<button>Not in this workflow</button>`)}
      ${offer({ answer: 'also-right', workflow, agent, trial }, html`<button>This trial is also right</button>`)}
      ${kind === 'value' && offer({ answer: 'contains', about, kind, workflow, text: '' }, phrase)}</div></li>`;
}
