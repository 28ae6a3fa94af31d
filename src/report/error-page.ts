import { html } from './html.js';
import { type Link, notice, page } from './page.js';

/** The script shows the notice by itself, beside the form that was refused. */
export function errorPage(failure: { message: string; remedy: string }, back: Link | undefined): string {
  const { message, remedy } = failure;
  const headline = message.replace(/^(?!cowproxy)[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
  const body = html`<h1>That did not work</h1>${notice('bad', headline, remedy)}`;
  return page({ title: 'Error', body, back });
}
