import { createHash, timingSafeEqual } from 'node:crypto';
import net from 'node:net';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Failure } from './schemas.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The route answers without the token. */
    open?: boolean;
  }
}

const LOOPBACK = new net.BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export function isLoopback(host: string): boolean {
  const address = host.replace(/^\[(.*)\]$/, '$1');
  return address.toLowerCase() === 'localhost' || LOOPBACK.check(address, net.isIPv6(address) ? 'ipv6' : 'ipv4');
}

/** The hook that decides who may call the API. */
export function checkAccess(token: string | undefined) {
  return async (request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply | undefined> => {
    const refusal = browserRefusal(request, token);
    if (refusal) return reply.code(403).send(refusal);
    if (token === undefined || request.routeOptions.config.open || matches(presentedToken(request), token)) return;
    return reply
      .code(401)
      .header('www-authenticate', ['Bearer realm="cowproxy"', 'Basic realm="cowproxy"'])
      .send({
        kind: 'unauthorized',
        message: 'the API token is missing or wrong',
        remedy: 'Send "Authorization: Bearer TOKEN". In a browser, give the token as the password, with any user name.',
      } satisfies Failure);
  };
}

/** Any web page can make the user's browser send requests to 127.0.0.1. These headers are beyond a page's control. */
function browserRefusal({ headers, hostname }: FastifyRequest, token: string | undefined): Failure | undefined {
  // A page whose own name has been pointed at 127.0.0.1 counts as the same origin, but still sends that name.
  if (token === undefined && !isLoopback(hostname)) {
    return {
      kind: 'forbidden',
      message: 'without a token the API answers only to a loopback host name',
      remedy: 'Call it as localhost or 127.0.0.1, or start it with --api-token.',
    };
  }
  // The sidecar's own pages have no scripts and no forms, so they never send an Origin.
  if (headers.origin !== undefined || /^(cross|same)-site$/.test(String(headers['sec-fetch-site']))) {
    return {
      kind: 'forbidden',
      message: 'the API does not answer requests that another web page started',
      remedy: "Call it from a program, or enter the page's address in the browser yourself.",
    };
  }
  return undefined;
}

function presentedToken({ headers, method }: FastifyRequest): string {
  const [, scheme = '', credentials = ''] = /^(\w+) +(.*)$/.exec(headers.authorization ?? '') ?? [];
  if (scheme.toLowerCase() === 'bearer') return credentials;
  // A browser repeats a password by itself, so it is good only for reading.
  if (scheme.toLowerCase() !== 'basic' || method !== 'GET') return '';
  return Buffer.from(credentials, 'base64')
    .toString()
    .replace(/^[^:]*:/, '');
}

function matches(presented: string, token: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(presented), digest(token));
}
