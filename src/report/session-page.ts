import type { Recording, RowChange } from '../scoring/index.js';
import { concealed } from '../scoring/privacy/conceal.js';
import type { Rules } from '../scoring/rules.js';
import { counted } from '../scoring/wording.js';
import { html } from './html.js';
import { operationList } from './operation-list.js';
import { notice, type PageOptions, page } from './page.js';
import { changeCards } from './row-cards.js';
import { sessionControls } from './session-controls.js';
import { SESSION_STYLES } from './styles.js';
import { Titles } from './titles.js';

export interface SessionPageOptions extends PageOptions {
  /** They may name more secrets. */
  readonly rules?: Rules | undefined;
  /** Given only for a session that the page's server can seal and discard. */
  readonly isSealed?: boolean | undefined;
  /** The truth that it should have been scored against, and that is not there. */
  readonly lostTruth?: string | undefined;
}

/** What a session did, where there is no truth to score it against. */
export function sessionPage(whole: Recording, changes: readonly RowChange[], options: SessionPageOptions = {}): string {
  const { back, served, rules, lostTruth } = options;
  const recording = concealed(whole, rules);
  const own = recording.operations.filter(({ inherited }) => !inherited).length;
  const forked = own < recording.operations.length && ', with those that came with its fork';
  const advice = 'It was discarded, or never made. Create or import a session of that name to score this one.';
  const body = html`
    <h1>${recording.session}</h1>
    <p class="muted">${counted(own, 'operation')}. ${counted(changes.length, 'row')} changed${forked}.</p>
    ${sessionControls(recording.session, options)}
    ${lostTruth !== undefined && notice('warn', `There is no score, because there is no truth "${lostTruth}".`, advice)}
    ${changes.length > 0 && html`<h2>Rows</h2>`}
    ${changeCards(changes, new Titles(recording.titles))}
    <h2>Operations</h2>
    ${operationList(recording)}`;
  return page({ title: recording.session, body, back, served, styles: SESSION_STYLES });
}
