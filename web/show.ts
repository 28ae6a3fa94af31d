import { Idiomorph } from './idiomorph.js';

export function request(url: string, init: RequestInit & { headers?: Record<string, string> } = {}): Promise<Response> {
  return fetch(url, { ...init, headers: { accept: 'text/html', ...init.headers } });
}

export async function pageOf(response: Response): Promise<Document> {
  return new DOMParser().parseFromString(await response.text(), 'text/html');
}

/** Brings the open page in line with a newer one. What the reader has opened, typed or been told stays. */
export function show(page: Document): void {
  const [current, next] = [document.querySelector('main'), page.querySelector('main')];
  if (!current || !next) return;
  document.title = page.title;
  Idiomorph.morph(current, next, {
    callbacks: {
      beforeNodeMorphed: (node) => !(node instanceof Element && node.matches(READERS_OWN)),
      beforeAttributeUpdated: (name) => name !== 'open' && name !== 'aria-busy',
    },
  });
}

const READERS_OWN = 'input:not([type=hidden]), textarea, select, [role=alert]';
