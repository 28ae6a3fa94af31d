// What the sidecar's pages and the workbench have in common: their script, their forms and their headers.

import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import querystring from 'node:querystring';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { TOKEN_FIELD } from '../../report/forms.js';
import { SERVED_POLICY } from '../../report/page.js';
import type { Failure } from '../schemas.js';
import { isSameSecret, starterOf } from './forgery.js';

// By way of the package's root, because a browser needs compiled code even when this module runs from source.
const compiled = (name: string): URL => new URL(`../../../dist/web/${name}`, import.meta.url);
const ASSETS = {
  ...Object.fromEntries(['page.js', 'forms.js', 'follow.js', 'show.js'].map((name) => [name, compiled(name)])),
  'idiomorph.js': createRequire(import.meta.url).resolve('idiomorph/dist/idiomorph.esm.js'),
};

const PAGE_HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  // In a frame, another site could trick the user into pressing a button.
  'content-security-policy': `${SERVED_POLICY}; frame-ancestors 'none'`,
  // The workbench's address holds its token.
  'referrer-policy': 'same-origin',
};

const FORGED: Failure = {
  kind: 'forbidden',
  message: "this action did not come from one of the server's own pages, or the server has restarted since",
  remedy: 'Load the page again, and repeat it there.',
};

/** A refusal of who asks, and not of what is asked. */
export class AccessError extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

/** Lets `app` take forms, each only from the server's own page and with its token, and serves the pages' script. */
export function serveForms(app: FastifyInstance, formToken: string): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('application/x-www-form-urlencoded', { parseAs: 'string' }, (_request, text, done) =>
    done(null, querystring.parse(String(text), '&', '=', { maxKeys: 0 })),
  );
  app.addHook('preValidation', async ({ method, headers, body }) => {
    if (method === 'GET' || method === 'HEAD') return;
    const presented = String((body as Record<string, unknown> | undefined)?.[TOKEN_FIELD]);
    if (starterOf(headers) !== 'own' || !isSameSecret(presented, formToken)) throw new AccessError(FORGED);
  });
  for (const [name, path] of Object.entries(ASSETS)) {
    app.get(`/assets/${name}`, { schema: { hide: true } }, async (_request, reply) =>
      reply.type('text/javascript; charset=utf-8').send(await readFile(path)),
    );
  }
}

/** The way from a path to the root. Links are relative, so that pages also work below a reverse proxy's prefix. */
export function rootFrom(url: string): string {
  const [path = ''] = url.split('?');
  return '../'.repeat(Math.max(0, path.split('/').length - 2)) || './';
}

/** `path` is relative to the root. */
export function goTo(reply: FastifyReply, path: string): FastifyReply {
  return reply.redirect(rootFrom(reply.request.url) + path, 303);
}

export function sendPage(reply: FastifyReply, page: string): FastifyReply {
  return reply.headers(PAGE_HEADERS).send(page);
}

/** Answers 304 if the browser has the page as of `state`, so that following a page costs little while nothing happens. */
export async function sendLivePage(
  { headers }: FastifyRequest,
  reply: FastifyReply,
  state: unknown,
  render: () => string | Promise<string>,
): Promise<FastifyReply> {
  const tag = `"${createHash('sha256').update(JSON.stringify(state)).digest('base64url')}"`;
  if (headers['if-none-match']?.includes(tag)) return reply.code(304).header('etag', tag).send();
  const page = await render();
  return sendPage(reply.header('etag', tag), page);
}
