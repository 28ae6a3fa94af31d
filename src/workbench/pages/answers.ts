// The buttons that give an answer of the review, and what came of the last one.

import { relative } from 'node:path';
import { type ScoredTrial, trialFiles } from '../../eval/results/run-directory.js';
import type { ReviewAnswer } from '../../eval/review/answers.js';
import type { Workflow } from '../../eval/suite/suite.js';
import { form, hidden } from '../../report/forms.js';
import { type Content, type Html, html } from '../../report/html.js';
import type { Served } from '../../report/page.js';
import type { DiffCardOptions } from '../../report/row-cards.js';
import { isSetByBoth, patternOf } from '../../scoring/findings/settling-rules.js';
import { counted } from '../../scoring/wording.js';
import type { GivenAnswer } from '../bench.js';
import { type Run, runPath } from '../runs.js';
import { button } from './parts.js';

const MAX_LISTED = 10;

/** The page of the run on which an answer is given. */
type Place = 'index.html' | 'review' | ScoredTrial;

function pathOf(place: Place): string {
  return typeof place === 'string' ? place : trialFiles('.', place.workflow, place.agent, place.trial).page.slice(2);
}

/** `content` has the button, and for `contains` a field named "text". */
export function answerForm(run: Run, served: Served, place: Place, answer: ReviewAnswer, content: Html): Html {
  // Encoded, since a page spells out the control characters that a name may have.
  const fields = html`${hidden('answer', encodeURIComponent(JSON.stringify(answer)))}${hidden('back', pathOf(place))}`;
  return form(served, runPath(run, 'answers'), html`${fields}${content}`, 'inline');
}

export function trialControls(
  run: Run,
  trial: ScoredTrial,
  { name: workflow, truths }: Workflow,
  served: Served,
): { controls: Content } & Pick<DiffCardOptions, 'cellAction'> {
  const alsoRight = { answer: 'also-right', workflow, agent: trial.agent, trial: trial.trial } as const;
  const accepting = html`<div class="actions">${answerForm(run, served, trial, alsoRight, html`<button>Also right</button>`)}
    <span class="muted">Keeps what this trial did as another truth.</span></div>`;
  return {
    controls: truths.length > 0 && accepting,
    cellAction(row, column) {
      const about = patternOf(row.table, column.name);
      const answer = { answer: 'free', about, kind: isSetByBoth(row, column) ? 'value' : 'write', workflow } as const;
      return answerForm(
        run,
        served,
        trial,
        answer,
        html`<button title="${meaningOf(answer)}">This does not matter</button>`,
      );
    },
  };
}

export function answerNotice(run: Run, given: GivenAnswer | undefined, served: Served, place: Place): Content {
  if (given?.run.name !== run.name) return undefined;
  const { answer, changed, files, number } = given;
  const item = ({ workflow, agent, trial, from, to }: (typeof changed)[number]): Html =>
    html`<li><a href="${served.root}${runPath(run, trialFiles('.', workflow, agent, trial).page)}">${workflow}, ${agent} #${trial}</a>:
      ${from} → ${to}</li>`;
  const more = changed.length - MAX_LISTED;
  return html`<div class="notice good" id="answered" tabindex="-1" autofocus><p><strong>${counted(changed.length, 'verdict')} changed.</strong>
      ${meaningOf(answer)} Written to ${files.map((path) => relative('.', path)).join(' and ')}.</p>
    ${changed.length > 0 && html`<ul>${changed.slice(0, MAX_LISTED).map(item)}${more > 0 && html`<li>and ${more} more</li>`}</ul>`}
    <div class="actions">${button(served, runPath(run, 'undo'), { number, back: pathOf(place) }, 'Undo')}</div></div>`;
}

function meaningOf(answer: ReviewAnswer): string {
  switch (answer.answer) {
    case 'matters':
      return `${answer.about} matters.`;
    case 'never':
      return `${answer.about} never matters.`;
    case 'free':
      return `${answer.about} does not matter in ${answer.workflow}.`;
    case 'contains':
      return `In ${answer.workflow}, ${answer.about} must contain "${answer.text}".`;
    case 'also-right':
      return `In ${answer.workflow}, what ${answer.agent} #${answer.trial} did is also right.`;
  }
}
