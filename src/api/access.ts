import { createHmac, randomBytes } from 'node:crypto';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { isLoopback, isSameSecret, starterOf } from './browser/forgery.js';
import { AccessError } from './browser/site.js';

export { isLoopback };

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The route answers without the token. */
    open?: boolean;
    /** The route belongs to the sidecar's pages, which may call it. Each of their actions checks the form token. */
    page?: boolean;
  }
}

/** Sidecars behind one address share an API token, and so accept each other's forms. */
export function formTokenFor(apiToken: string | undefined): string {
  return createHmac('sha256', apiToken ?? randomBytes(32))
    .update('cowproxy forms')
    .digest('base64url');
}

/** The hook that decides who may call the API. */
export function checkAccess(token: string | undefined) {
  return async (request: FastifyRequest, reply: FastifyReply): Promise<void> => {
    refuseOtherPages(request, token);
    if (token === undefined || request.routeOptions.config.open || isSameSecret(presentedToken(request), token)) return;
    reply.header('www-authenticate', ['Bearer realm="cowproxy"', 'Basic realm="cowproxy"']);
    throw new AccessError({
      kind: 'unauthorized',
      message: 'the API token is missing or wrong',
      remedy: 'Send "Authorization: Bearer TOKEN". In a browser, give the token as the password, with any user name.',
    });
  };
}

function refuseOtherPages({ headers, hostname, routeOptions }: FastifyRequest, token: string | undefined): void {
  // A page whose own name has been pointed at 127.0.0.1 counts as the same origin, but still sends that name.
  if (token === undefined && !isLoopback(hostname)) {
    throw new AccessError({
      kind: 'forbidden',
      message: 'without a token the API answers only to a loopback host name',
      remedy: 'Call it as localhost or 127.0.0.1, or start it with --api-token.',
    });
  }
  // Not even the sidecar's own pages may call the rest of the API.
  if (starterOf(headers) === 'other' || (headers.origin !== undefined && !routeOptions.config.page)) {
    throw new AccessError({
      kind: 'forbidden',
      message: 'the API does not answer requests that another web page started',
      remedy: "Call it from a program, or enter the page's address in the browser yourself.",
    });
  }
}

function presentedToken({ headers, method, routeOptions }: FastifyRequest): string {
  const [, scheme = '', credentials = ''] = /^(\w+) +(.*)$/.exec(headers.authorization ?? '') ?? [];
  if (scheme.toLowerCase() === 'bearer') return credentials;
  // A browser repeats a password by itself, so it is good only for reading and beside a form token.
  if (scheme.toLowerCase() !== 'basic' || (method !== 'GET' && !routeOptions.config.page)) return '';
  return Buffer.from(credentials, 'base64')
    .toString()
    .replace(/^[^:]*:/, '');
}
