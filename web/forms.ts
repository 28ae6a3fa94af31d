import { pageOf, request } from './show.js';

/** Sends a form, and goes where the server says. A refusal shows inside the form, so that what was typed is not lost. */
export async function submit(form: HTMLFormElement, button: HTMLElement | null): Promise<void> {
  if (form.hasAttribute('aria-busy')) return;
  const body = new URLSearchParams([...new FormData(form, button)].map(([name, value]) => [name, String(value)]));
  const alert = form.querySelector('[role=alert]');
  form.setAttribute('aria-busy', 'true');
  alert?.replaceChildren();
  try {
    const response = await request(form.action, { method: 'POST', body });
    if (response.redirected) return goTo(response.url);
    alert?.append((await pageOf(response)).querySelector('.notice') ?? response.statusText);
  } catch {
    alert?.append('The server does not answer.');
  }
  form.removeAttribute('aria-busy');
}

/** A reload keeps the address's query, such as the truth that a session is scored against. */
function goTo(url: string): void {
  const { pathname, search } = new URL(url);
  if (pathname === location.pathname && (search === '' || search === location.search)) location.reload();
  else location.assign(url);
}
