import { pageOf, request, show } from './show.js';

const PAUSE_MILLISECONDS = 1000;
/** A page that is slow to render is asked for less often, so that it takes a quarter of the server's time at most. */
const PAUSE_PER_WORK = 3;

/** Asks for the page again and again, for as long as it says that it is live. */
export async function follow(): Promise<void> {
  let [tag, work] = ['', 0];
  while (document.querySelector('main[data-live]')) {
    await new Promise((resolve) => setTimeout(resolve, Math.max(PAUSE_MILLISECONDS, PAUSE_PER_WORK * work)));
    if (document.hidden) continue;
    const start = performance.now();
    try {
      const response = await request(location.href, { headers: { 'if-none-match': tag } });
      if (response.redirected) return location.assign(response.url);
      const page = await pageOf(response);
      if (response.ok) {
        tag = response.headers.get('etag') ?? '';
        show(page);
      }
      report(response.status < 400 ? '' : (page.querySelector('.notice strong')?.textContent ?? response.statusText));
    } catch {
      report('The server does not answer');
    }
    work = performance.now() - start;
  }
}

function report(trouble: string): void {
  const line = document.querySelector('#connection');
  const text = trouble && `${trouble}. This page shows what it last knew.`;
  if (line && line.textContent !== text) line.textContent = text;
}
