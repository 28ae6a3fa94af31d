// A trial's own page. It leads with the outcome, since right rows do not make a crashed trial a pass.

import type { Recording } from '../../../recording/types.js';
import { type Html, html } from '../../../report/html.js';
import { badge, page, type Tone } from '../../../report/page.js';
import { scorePage } from '../../../report/score-page.js';
import { SESSION_STYLES } from '../../../report/styles.js';
import type { Rules } from '../../../scoring/rules.js';
import type { Score } from '../../../scoring/types.js';
import type { Outcome, ScoredTrial } from '../run-directory.js';

const BACK = { href: '../../../../index.html', label: 'All workflows and agents' };

const BADGES: Record<Outcome, readonly [Tone, string]> = {
  passed: ['good', 'Pass'],
  failed: ['bad', 'Fail'],
  undecided: ['warn', 'Undecided'],
  crashed: ['bad', 'Crashed'],
  'timed-out': ['bad', 'Timed out'],
  broken: ['warn', 'Broken'],
};

/** The page shows the end of a longer reply, and links to the whole. */
const MAX_SHOWN_ANSWER = 4000;

export interface TrialEvidence {
  readonly score: Score;
  readonly recording: Recording;
  readonly rules: Rules;
  readonly answer: string | undefined;
}

export function trialPage(trial: ScoredTrial, { score, recording, rules, answer }: TrialEvidence): string {
  const note = html`${noteOn(trial)}${reply(answer)}`;
  return scorePage(score, recording, { back: BACK, rules, verdict: { badge: badgeOf(trial), note } });
}

export function brokenTrialPage(trial: ScoredTrial, answer: string | undefined): string {
  const body = html`<h1>${trial.session} ${badgeOf(trial)}</h1>${noteOn(trial)}${reply(answer)}`;
  return page({ title: trial.session, body, back: BACK, styles: SESSION_STYLES });
}

function reply(answer = ''): Html | false {
  const text = answer.trim();
  const cut = text.length > MAX_SHOWN_ANSWER && html`<a href="answer.txt">…</a>`;
  return (
    text !== '' &&
    html`<div class="notice plain"><p><strong>The agent's reply</strong></p><pre>${cut}${text.slice(-MAX_SHOWN_ANSWER)}</pre></div>`
  );
}

function badgeOf({ outcome }: ScoredTrial): Html {
  return badge(...BADGES[outcome]);
}

function noteOn({ outcome, problem, idlePasses }: ScoredTrial): Html {
  const link = html`<a href="output.txt">The agent's output</a>${idlePasses && '. An agent that does nothing passes this workflow.'}`;
  if (problem === null) return html`<p>${link}</p>`;
  return html`<div class="notice ${BADGES[outcome][0]}"><p><strong>Not a pass:</strong> ${problem}</p><p>${link}</p></div>`;
}
