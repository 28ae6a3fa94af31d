// A server on loopback that stands in for a model's server, and forwards everything to it.

import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type Duplex, Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { type Dispatcher, EnvHttpProxyAgent } from 'undici';
import type { Environment, Provider } from '../model.js';
import { BodyText, readableEncodings } from './body.js';
import { chatCompletions } from './chat-completions.js';
import type { Conversation } from './conversation.js';
import type { Exchange } from './exchange.js';
import { messages } from './messages.js';
import { responses } from './responses.js';

const APIS = [chatCompletions, responses, messages];
/** These are about one connection, and not about the message. */
const HOP_BY_HOP = /^(host|connection|keep-alive|transfer-encoding|te|trailer|upgrade|expect|proxy-.*)$/;
const HOLDS_KEY = /^authorization$|api-?key$|auth-?token$/;
const LOOPBACK = '127.0.0.1,localhost,[::1]';

export interface RelayOptions {
  readonly provider: Provider;
  /** Where the agent would have sent its requests. */
  readonly baseUrl: string;
  /** The agent's, for its proxy settings. */
  readonly env: Environment;
  readonly conversation: Conversation;
  /** Asked before each request to the model. */
  mayAsk(): boolean;
}

export interface Relay {
  /** The base URL with only its scheme, host and port replaced, so that whatever an agent makes of it still works. */
  readonly baseUrl: string;
  close(): Promise<void>;
}

export async function startRelay(options: RelayOptions): Promise<Relay> {
  const { env } = options;
  const target = new URL(options.baseUrl);
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: env.http_proxy ?? env.HTTP_PROXY ?? '',
    httpsProxy: env.https_proxy ?? env.HTTPS_PROXY ?? '',
    noProxy: withLoopback(env),
    // A model may think for long, and the trial has a time limit of its own.
    headersTimeout: 0,
    bodyTimeout: 0,
  });
  const route = { ...options, target, dispatcher };
  const inFlight = new Set<Promise<unknown>>();
  const sockets = new Set<Duplex>();
  const track = (work: Promise<unknown>, socket: { destroy(): void }): void => {
    const done = work.catch(() => socket.destroy()).finally(() => inFlight.delete(done));
    inFlight.add(done);
  };
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) =>
    track(forward(request, response, route), response),
  )
    .on('upgrade', (request, socket, head) => track(tunnel(request, socket, head, route), socket))
    .on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const own = new URL(target);
  own.protocol = 'http:';
  own.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    baseUrl: options.baseUrl.endsWith('/') ? own.href : own.href.replace(/\/$/, ''),
    async close() {
      server.close();
      await Promise.all([...sockets].map((socket) => new Promise((resolve) => socket.destroy().on('close', resolve))));
      await dispatcher.destroy();
      await Promise.all(inFlight);
    },
  };
}

/** The hosts that are reached without the proxy of HTTP_PROXY, which would get the key and could not reach the relay. */
export function withLoopback(env: Environment): string {
  const listed = env.no_proxy ?? env.NO_PROXY;
  return listed === '*' ? listed : [listed, LOOPBACK].filter(Boolean).join(',');
}

type Route = RelayOptions & { readonly target: URL; readonly dispatcher: Dispatcher };

async function forward(request: IncomingMessage, response: ServerResponse, route: Route): Promise<void> {
  const { conversation, target, dispatcher } = route;
  const path = pathFor(request.url ?? '/', route);
  const headers = headersFor(request, conversation);
  const gone = new AbortController();
  response.on('close', () => gone.abort());

  const api = request.method === 'POST' && APIS.find((each) => each.route.test(path.replace(/\?.*/, '')));
  let body: Readable | null = 'content-length' in headers || request.headers['transfer-encoding'] ? request : null;
  let exchange: Exchange | undefined;
  if (api) {
    const [chunks, text] = await readRequest(request);
    body = Readable.from(chunks, { objectMode: false });
    const ask = conversation.hear(api, text);
    if (ask && !route.mayAsk()) return refuse(response, 400, "the trial has used up the suite's maxTokens");
    exchange = ask?.();
    if (headers['accept-encoding']) headers['accept-encoding'] = readableEncodings(String(headers['accept-encoding']));
  }

  try {
    const method = request.method as Dispatcher.HttpMethod;
    const answer = await dispatcher.request({
      origin: target.origin,
      path,
      method,
      headers,
      body,
      signal: gone.signal,
    });
    exchange?.begin(answer.statusCode, String(answer.headers['content-type']));
    response.sendDate = false;
    response.writeHead(answer.statusCode, endToEnd(answer.headers)).flushHeaders();
    const reader = new BodyText(answer.headers['content-encoding']?.toString());
    for await (const chunk of answer.body) {
      // The chunk that completes a call waits here until the lane has its label.
      if (exchange) await exchange.read(await reader.read(chunk));
      if (!response.write(chunk)) await once(response, 'drain', { signal: gone.signal });
    }
    await exchange?.end();
    response.end();
  } catch (error) {
    if (gone.signal.aborted) return exchange?.abandon();
    const { message, code } = error as NodeJS.ErrnoException;
    const reason = `${response.headersSent ? 'lost' : 'cannot reach'} ${target.origin}: ${message || code}`;
    exchange?.fail(reason);
    if (response.headersSent) response.destroy();
    else refuse(response, 502, reason);
  }
}

async function readRequest(request: IncomingMessage): Promise<[chunks: Buffer[], text: string]> {
  const reader = new BodyText(request.headers['content-encoding']);
  const chunks: Buffer[] = [];
  let text = '';
  for await (const chunk of request) {
    chunks.push(chunk);
    text += await reader.read(chunk);
  }
  return [chunks, text];
}

/** A WebSocket is passed on unread. */
async function tunnel(request: IncomingMessage, socket: Duplex, head: Buffer, route: Route): Promise<void> {
  const { conversation, target, dispatcher } = route;
  socket.on('error', () => {}).unshift(head);
  const upgrade = { origin: target.origin, path: request.url ?? '/', protocol: request.headers.upgrade };
  const answer = await dispatcher.upgrade({ ...upgrade, headers: headersFor(request, conversation) });
  const lines = Object.entries(answer.headers).flatMap(([name, value]) =>
    [value].flat().map((one) => `${name}: ${one}`),
  );
  socket.write(['HTTP/1.1 101 Switching Protocols', ...lines, '', ''].join('\r\n'));
  await pipeline(socket, answer.socket, socket);
}

/** Anthropic's own SDKs add /v1 to the base URL, and others expect to find it there. */
function pathFor(path: string, { provider, target }: Route): string {
  const base = target.pathname.replace(/\/$/, '');
  const [, rest] = /^(?:\/v1)?(\/messages\b.*)/.exec(path.slice(base.length)) ?? [];
  return provider === 'anthropic' && path.startsWith(base) && rest ? `${base.replace(/\/v1$/, '')}/v1${rest}` : path;
}

function headersFor({ headers }: IncomingMessage, { keys }: Conversation): IncomingHttpHeaders {
  for (const [name, value] of Object.entries(headers)) {
    if (HOLDS_KEY.test(name)) keys.add(String(value).replace(/^\w+ +/, ''));
  }
  return endToEnd(headers);
}

function endToEnd(headers: Readonly<Record<string, string | string[] | undefined>>): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}

function refuse(response: ServerResponse, status: number, reason: string): void {
  const error = { type: 'relay_error', message: `cowproxy's model relay: ${reason}` };
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ type: 'error', error }));
}
