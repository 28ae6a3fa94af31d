import type { Score } from '../scoring/index.js';
import { counted } from '../scoring/wording.js';
import { field, form } from './forms.js';
import { type Content, type Html, html } from './html.js';
import { badge, meter, page, type Served, time, verdictBadge } from './page.js';
import { figure, type Verdict } from './phrases.js';
import { sessionPath } from './session-controls.js';

export interface ListedSession {
  readonly name: string;
  readonly sealed: boolean;
  readonly createdAt: string | Date;
  /** Reads included, as on the session's page. */
  readonly allOperations: number;
  readonly writes: number;
  readonly truth: string | null;
  readonly score: (Pick<Score, 'struct' | 'content'> & Verdict) | null;
  readonly scoreFailure: string | null;
}

/** One page of the sessions whose name or truth has `search` in it. */
export interface SessionList {
  readonly sessions: readonly ListedSession[];
  readonly search: string;
  readonly total: number;
  /** From 1. */
  readonly page: number;
  readonly pageSize: number;
}

const STYLES = `
td { vertical-align: middle }
td a { font-weight: 600 }
.paging { display: flex; gap: 1rem; justify-content: center; margin-top: 1rem }
`;

export function sessionsPage(list: SessionList, served: Served): string {
  const { sessions, search, total } = list;
  const table = html`<div class="card"><table>
      <thead><tr><th>Session</th><th class="whole">Verdict</th><th class="number">Struct</th><th class="number wide">Content</th>
        <th class="wide">Truth</th><th class="number wide">Operations</th><th class="number wide">Writes</th>
        <th class="wide">Created (UTC)</th></tr></thead>
      <tbody>${sessions.map(row)}</tbody>
    </table></div>`;
  const isFirstUse = total === 0 && search === '';
  const body = html`<h1>Sessions</h1>
    <p class="muted">${counted(total, 'session')}${search && ` with "${search}"`}.
      ${isFirstUse && 'The first connection through the proxy creates one.'}</p>
    <div class="actions">
      <form role="search" class="inline"><input type="search" name="search" value="${search}" aria-label="Name or truth"
        placeholder="Name or truth"><button>Search</button></form>
      <details class="confirm"><summary class="button">New session…</summary>${newSession(served)}</details>
    </div>
    ${sessions.length > 0 && table}${paging(list)}`;
  return page({ title: 'Sessions', body, served, styles: STYLES });
}

function newSession(served: Served): Html {
  const content = html`${field('Name', html`<input name="name" required>`)}
    ${field('Truth', html`<input name="truth">`, 'optional: the session to score it against')}
    <button class="primary">Create</button>`;
  return form(served, 'sessions', content, 'card stack');
}

function row({ name, sealed, createdAt, allOperations, writes, truth, score, scoreFailure }: ListedSession): Html {
  const share = (part: number | undefined): Content => part !== undefined && [figure(part), meter(part)];
  return html`<tr id="${sessionPath(name)}">
    <td><a href="${sessionPath(name)}">${name}</a> ${sealed && badge('plain', 'Sealed')}</td>
    <td>${score ? verdictBadge(score) : scoreFailure !== null && badge('plain', 'No score')}</td>
    <td class="number">${share(score?.struct)}</td><td class="number wide">${share(score?.content)}</td>
    <td class="wide">${truth}</td><td class="number wide">${allOperations}</td><td class="number wide">${writes}</td>
    <td class="muted wide">${time(createdAt)}</td>
  </tr>`;
}

function paging({ search, total, page: number, pageSize }: SessionList): Content {
  const last = Math.ceil(total / pageSize);
  const link = (to: number, label: string): Html =>
    html`<a href="?${String(new URLSearchParams({ ...(search && { search }), page: String(to) }))}">${label}</a>`;
  if (last <= 1) return undefined;
  return html`<nav class="paging" aria-label="Pages">${number > 1 && link(number - 1, '← Newer')}
    <span class="muted">Page ${number} of ${last}</span>${number < last && link(number + 1, 'Older →')}</nav>`;
}
