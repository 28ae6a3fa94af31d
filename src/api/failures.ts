import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import type { ErrorKind } from '../errors.js';
import { explainDatabaseError } from '../postgres/index.js';
import { errorPage } from '../report/error-page.js';
import { AccessError, rootFrom, sendPage } from './browser/site.js';
import type { Failure } from './schemas.js';

const STATUS: Record<ErrorKind, number> = {
  invalid: 400,
  'not-found': 404,
  conflict: 409,
  'too-large': 413,
  unavailable: 503,
};

const SEE_OPENAPI = 'GET /openapi.json describes the routes and what they take.';

const CHECK_INPUT = 'Check the address, or what you entered.';

export function failureSender(logger: Logger) {
  return (error: FastifyError, request: FastifyRequest, reply: FastifyReply): void => {
    const [status, failure] = describeFailure(error, isForPerson(request) ? CHECK_INPUT : SEE_OPENAPI);
    if (status === 500) logger.error({ stack: error.stack }, 'a request failed');
    send(request, reply.code(status), failure);
  };
}

export function sendNotFound(request: FastifyRequest, reply: FastifyReply): void {
  const { method, url } = request;
  const remedy = url.endsWith('/promote') ? 'It exists only as a POST, under "serve --allow-promote".' : SEE_OPENAPI;
  send(request, reply.code(404), { kind: 'not-found', message: `there is no route ${method} ${url}`, remedy });
}

/** Under /v1 a failure is JSON, whoever asks. */
function isForPerson({ url, headers }: FastifyRequest): boolean {
  return !url.startsWith('/v1/') && Boolean(headers.accept?.includes('text/html'));
}

function send(request: FastifyRequest, reply: FastifyReply, failure: Failure): void {
  if (isForPerson(request)) sendPage(reply, errorPage(failure, { href: rootFrom(request.url), label: 'Sessions' }));
  else reply.type('application/json').send(failure);
}

/** `remedy` is for a request that is malformed. */
export function describeFailure(error: FastifyError, remedy = CHECK_INPUT): [status: number, Failure] {
  if (error instanceof AccessError) return [error.failure.kind === 'unauthorized' ? 401 : 403, error.failure];
  const { statusCode = 500, message } = error;
  if (statusCode === 413) return [413, { kind: 'too-large', message, remedy: 'Send less, or use the command line.' }];
  if (statusCode === 415) return [415, { kind: 'invalid', message, remedy: 'Send "Content-Type: application/json".' }];
  if (statusCode < 500) return [statusCode, { kind: 'invalid', message, remedy }];
  const known = explainDatabaseError(error);
  if (known) return [STATUS[known.kind], { kind: known.kind, message: known.message, remedy: known.remedy }];
  return [
    500,
    { kind: 'internal', message: 'cowproxy failed', remedy: "This is a bug. The server's log has the cause." },
  ];
}
