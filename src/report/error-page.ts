import { html } from './html.js';
import { type Link, notice, page } from './page.js';

/** The script shows the notice by itself, beside the form that was refused. */
export function errorPage(failure: { message: string; remedy: string }, back: Link | undefined): string {
  const { message, remedy } = failure;
  const body = html`<h1>That did not work</h1>${notice('bad', headline(message), remedy)}`;
  return page({ title: 'Error', body, back });
}

/** An error's message with a capital, unless it starts with a name. */
export function headline(message: string): string {
  return message.replace(/^(?!cowproxy)[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
}
