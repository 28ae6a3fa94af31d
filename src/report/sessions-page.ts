import type { Score } from '../scoring/index.js';
import { counted } from '../scoring/wording.js';
import { type Html, html } from './html.js';
import { badge, meter, page, verdictBadge } from './page.js';
import { figure } from './phrases.js';

export interface ListedSession {
  readonly name: string;
  readonly href: string;
  readonly sealed: boolean;
  readonly createdAt: string | Date;
  readonly operations: number;
  readonly writes: number;
  readonly truth: string | null;
  readonly score: Pick<Score, 'struct' | 'content' | 'pass'> | null;
}

const STYLES = `
.scroll { margin-top: 1.25rem }
td { vertical-align: middle }
td a { font-weight: 600 }
time { white-space: nowrap }
`;

export function sessionsPage(sessions: readonly ListedSession[]): string {
  const table = html`<p class="muted">${counted(sessions.length, 'session')}. Reload for the latest scores.</p>
    <div class="card scroll"><table>
      <thead><tr><th>Session</th><th>Verdict</th><th class="number">Struct</th><th class="number">Content</th><th>Truth</th>
        <th class="number">Operations</th><th class="number">Writes</th><th>Created (UTC)</th></tr></thead>
      <tbody>${sessions.map(row)}</tbody>
    </table></div>`;
  const none = html`<p class="muted">There is no session yet. The first connection through the proxy creates one.</p>`;
  return page({
    title: 'Sessions',
    body: html`<h1>Sessions</h1>${sessions.length > 0 ? table : none}`,
    styles: STYLES,
  });
}

function row({ name, href, sealed, createdAt, operations, writes, truth, score }: ListedSession): Html {
  const share = (part: number | undefined): Html =>
    html`<td class="number">${part !== undefined && [figure(part), meter(part)]}</td>`;
  const created = new Date(createdAt).toISOString();
  return html`<tr>
    <td><a href="${href}">${name}</a> ${sealed && badge('plain', 'Sealed')}</td>
    <td>${score && verdictBadge(score.pass)}</td>${share(score?.struct)}${share(score?.content)}<td>${truth}</td>
    <td class="number">${operations}</td><td class="number">${writes}</td>
    <td class="muted"><time datetime="${created}">${created.slice(0, 16).replace('T', ' ')}</time></td>
  </tr>`;
}
