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

export function trialPage(trial: ScoredTrial, score: Score, recording: Recording, rules: Rules): string {
  return scorePage(score, recording, { back: BACK, rules, verdict: { badge: badgeOf(trial), note: noteOn(trial) } });
}

export function brokenTrialPage(trial: ScoredTrial): string {
  const body = html`<h1>${trial.session} ${badgeOf(trial)}</h1>${noteOn(trial)}`;
  return page({ title: trial.session, body, back: BACK, styles: SESSION_STYLES });
}

function badgeOf({ outcome }: ScoredTrial): Html {
  return badge(...BADGES[outcome]);
}

function noteOn({ outcome, problem }: ScoredTrial): Html {
  const link = html`<a href="output.txt">The agent's output</a>`;
  if (problem === null) return html`<p>${link}</p>`;
  return html`<div class="notice ${BADGES[outcome][0]}"><p><strong>Not a pass:</strong> ${problem}</p><p>${link}</p></div>`;
}
