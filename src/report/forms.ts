// The forms of served pages. They work without the script, which only spares a reload.
import { type Content, type Html, html } from './html.js';
import type { Served } from './page.js';

export const TOKEN_FIELD = 'form-token';

/** `action` is relative to the server's root. The script puts a refusal into the form's alert. */
export function form({ root, formToken }: Served, action: string, content: Content, className = ''): Html {
  return html`<form method="post" action="${root}${action}" class="${className}">
    ${hidden(TOKEN_FIELD, formToken)}${content}<div role="alert"></div></form>`;
}

export function hidden(name: string, value: string | number): Html {
  return html`<input type="hidden" name="${name}" value="${value}">`;
}

export function field(label: string, control: Html, hint?: string): Html {
  return html`<label class="field"><span>${label} ${hint && html`<small class="muted">${hint}</small>`}</span>${control}</label>`;
}

/** A form that is one button. */
export function actionButton(served: Served, action: string, label: Content, className = ''): Html {
  return form(served, action, html`<button class="${className}">${label}</button>`, 'inline');
}

/** For what cannot be undone: the button shows only after a first click. */
export function confirmed(label: string, consequence: string, button: Html): Html {
  return html`<details class="confirm"><summary class="button">${label}</summary><p>${consequence} ${button}</p></details>`;
}
