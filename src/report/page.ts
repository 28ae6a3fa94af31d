import { type Content, type Html, html } from './html.js';
import type { Verdict } from './phrases.js';
import { verdictName } from './phrases.js';
import { BASE_STYLES, SERVED_STYLES } from './styles.js';

/** A report is one file: it runs no script and loads nothing. */
export const FILE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
/** A served page may also run its server's script, and talk to that server. */
export const SERVED_POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; script-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'self'";

export interface Link {
  readonly href: string;
  readonly label: string;
}

/** What a page has when a server sends it, and lacks as a file. It is plain data, so it can go to another thread. */
export interface Served {
  /** The way from the page to the server's front page, such as `../`. */
  readonly root: string;
  /** Its forms send it back, which another site's cannot. */
  readonly formToken: string;
  /** The page follows what happens, with no reload. */
  readonly isLive?: boolean | undefined;
  /** Each `href` is relative to the root. */
  readonly menu?: readonly Link[] | undefined;
}

export interface PageOptions {
  /** The page that leads here. */
  readonly back?: Link | undefined;
  readonly served?: Served | undefined;
}

export interface Page extends PageOptions {
  readonly title: string;
  readonly body: Content;
  /** CSS of the page's own. It is not escaped, so it must hold no user's text. */
  readonly styles?: string | undefined;
}

export function page({ title, body, back, served, styles = '' }: Page): string {
  const script = served && html`<script type="module" src="${served.root}assets/page.js"></script>`;
  const wayBack = back && html`<nav><a href="${back.href}">← ${back.label}</a></nav>`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${served ? SERVED_POLICY : FILE_POLICY}">
${html`<title>${title} · cowproxy</title>${script}`}
<style>${BASE_STYLES}${served ? SERVED_STYLES : ''}${styles}</style>
</head>
<body>
${html`<main ${served?.isLive && 'data-live'}>${served && menu(served)}${wayBack}${body}</main>`}
${served ? '<div id="connection" class="warn" role="status"></div>' : ''}
</body>
</html>
`;
}

function menu({ root, menu: links }: Served): Content {
  const items = links?.map(({ href, label }) => html`<a href="${root}${href}">${label}</a>`);
  return items && html`<nav class="menu" aria-label="Main"><strong>cowproxy</strong>${items}</nav>`;
}

export type Tone = 'good' | 'bad' | 'warn' | 'plain';

export function badge(tone: Tone, text: string): Html {
  return html`<span class="badge ${tone}">${text}</span>`;
}

export function verdictBadge(verdict: Verdict): Html {
  const name = verdictName(verdict);
  return badge(({ Pass: 'good', Fail: 'bad', Undecided: 'warn' } as const)[name], name);
}

export function notice(tone: Tone, headline: string, ...details: Content[]): Html {
  return html`<div class="notice ${tone}"><p><strong>${headline}</strong></p>${details.map((detail) => detail && html`<p>${detail}</p>`)}</div>`;
}

export function time(instant: string | Date): Html {
  const iso = new Date(instant).toISOString();
  return html`<time datetime="${iso}">${iso.slice(0, 16).replace('T', ' ')}</time>`;
}

/** A bar for a figure from 0 to 1. The figure itself stands beside it, so screen readers skip it. */
export function meter(share: number): Html {
  return html`<span class="meter ${share === 1 && 'good'}" aria-hidden="true"><span style="width:${(share * 100).toFixed(1)}%"></span></span>`;
}
