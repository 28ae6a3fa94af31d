import { type Content, type Html, html } from './html.js';
import { BASE_STYLES } from './styles.js';

/** A page is one file: it runs no script and loads nothing. */
export const CONTENT_SECURITY_POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

export interface Link {
  readonly href: string;
  readonly label: string;
}

export interface PageOptions {
  /** The page that leads here. */
  readonly back?: Link | undefined;
}

export interface Page extends PageOptions {
  readonly title: string;
  readonly body: Content;
  /** CSS of the page's own. It is not escaped, so it must hold no user's text. */
  readonly styles?: string | undefined;
}

export function page({ title, body, back, styles = '' }: Page): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${CONTENT_SECURITY_POLICY}">
${html`<title>${title} · cowproxy</title>`}
<style>${BASE_STYLES}${styles}</style>
</head>
<body>
${html`<main>${back && html`<nav><a href="${back.href}">← ${back.label}</a></nav>`}${body}</main>`}
</body>
</html>
`;
}

export type Tone = 'good' | 'bad' | 'warn' | 'plain';

export function badge(tone: Tone, text: string): Html {
  return html`<span class="badge ${tone}">${text}</span>`;
}

export function verdictBadge(pass: boolean): Html {
  return pass ? badge('good', 'Pass') : badge('bad', 'Fail');
}

/** A bar for a figure from 0 to 1. The figure itself stands beside it, so screen readers skip it. */
export function meter(share: number): Html {
  return html`<span class="meter ${share === 1 && 'good'}" aria-hidden="true"><span style="width:${(share * 100).toFixed(1)}%"></span></span>`;
}
