import { actionButton, confirmed } from './forms.js';
import { type Content, html } from './html.js';
import { badge, type Served } from './page.js';

export function sessionPath(name: string): string {
  return `sessions/${encodeURIComponent(name)}`;
}

/** What can be done to a session on the sidecar's page of it. */
export function sessionControls(
  name: string,
  { served, isSealed }: { served?: Served | undefined; isSealed?: boolean | undefined },
): Content {
  if (!served || isSealed === undefined) return undefined;
  const path = sessionPath(name);
  const discard = actionButton(served, `${path}/discard`, 'Discard for good', 'danger');
  return html`<div class="actions">
    ${isSealed ? badge('plain', 'Sealed') : actionButton(served, `${path}/seal`, 'Seal')}
    ${confirmed('Discard…', 'Its rows and operations will be gone.', discard)}</div>`;
}
