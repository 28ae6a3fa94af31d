// A trial's own page. It leads with the outcome, since right rows do not make a crashed trial a pass.

import type { Transcript } from '../../../agents/transcript.js';
import type { Recording } from '../../../recording/types.js';
import { type Html, html } from '../../../report/html.js';
import { badge, page, type Tone } from '../../../report/page.js';
import { type ScorePageOptions, scorePage } from '../../../report/score-page.js';
import { SESSION_STYLES } from '../../../report/styles.js';
import { concealed } from '../../../scoring/privacy/conceal.js';
import type { Score } from '../../../scoring/types.js';
import { counted } from '../../../scoring/wording.js';
import type { Outcome, ScoredTrial } from '../run-directory.js';
import { tokenCount } from './diagnosis.js';
import { TIMELINE_STYLES, timeline } from './timeline.js';

const BACK = { href: '../../../../index.html', label: 'All workflows and agents' };

export const OUTCOME_BADGES: Record<Outcome, readonly [Tone, string]> = {
  passed: ['good', 'Pass'],
  failed: ['bad', 'Fail'],
  undecided: ['warn', 'Undecided'],
  crashed: ['bad', 'Crashed'],
  'timed-out': ['bad', 'Timed out'],
  broken: ['warn', 'Broken'],
};

/** The page shows the end of a longer reply, and links to the whole. */
const MAX_SHOWN_ANSWER = 4000;

const STYLES = `${TIMELINE_STYLES}
  .reply { margin-top: .75rem; padding: .6rem 1rem }
  .reply pre { max-height: 16rem; overflow-y: auto }`;

export interface TrialEvidence {
  readonly answer: string | undefined;
  readonly transcript: Transcript | undefined;
  /** Absent if the trial broke before it could be scored. */
  readonly scored?: { readonly score: Score; readonly recording: Recording } | undefined;
}

export function trialPage(
  trial: ScoredTrial,
  { answer, transcript, scored }: TrialEvidence,
  options: ScorePageOptions = {},
): string {
  const verdict = { badge: badge(...OUTCOME_BADGES[trial.outcome]), note: html`${noteOn(trial)}${reply(answer)}` };
  const styles = STYLES + (options.styles ?? '');
  if (!scored) {
    const body = html`<h1>${trial.session} ${verdict.badge}</h1>${verdict.note}${transcript && timeline(transcript)}`;
    return page({ title: trial.session, body, back: BACK, ...options, styles: SESSION_STYLES + styles });
  }
  const { score, recording } = scored;
  const operations = transcript && timeline(transcript, { score, recording: concealed(recording, options.rules) });
  return scorePage(score, recording, { back: BACK, verdict, operations, ...options, styles });
}

function reply(answer = ''): Html | false {
  const text = answer.trim();
  const cut = text.length > MAX_SHOWN_ANSWER && html`<a href="answer.txt">…</a>`;
  return (
    text !== '' &&
    html`<div class="card reply"><p class="muted">The agent's reply</p><pre>${cut}${text.slice(-MAX_SHOWN_ANSWER)}</pre></div>`
  );
}

function noteOn({ outcome, problem, idlePasses, usage }: ScoredTrial): Html {
  const used =
    usage &&
    html`, and its <a href="transcript.json">transcript</a>: ${counted(usage.calls, 'request')} to the model in ${usage.seconds.toFixed(1)} s,
      ${tokenCount(usage.inputTokens, usage)} tokens in and ${tokenCount(usage.outputTokens, usage)} out`;
  const links = html`<p><a href="output.txt">The agent's output</a>${used}.
    ${idlePasses && 'An agent that does nothing passes this workflow.'}</p>`;
  if (problem === null) return links;
  return html`<div class="notice ${OUTCOME_BADGES[outcome][0]}"><p><strong>Not a pass:</strong> ${problem}</p>${links}</div>`;
}
