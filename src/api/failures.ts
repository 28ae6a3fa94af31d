import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import type { ErrorKind } from '../errors.js';
import { explainDatabaseError } from '../postgres/index.js';
import type { Failure } from './schemas.js';

const STATUS: Record<ErrorKind, number> = {
  invalid: 400,
  'not-found': 404,
  conflict: 409,
  'too-large': 413,
  unavailable: 503,
};

const SEE_OPENAPI = 'GET /openapi.json describes the routes and what they take.';

export function failureSender(logger: Logger) {
  return (error: FastifyError, _request: FastifyRequest, reply: FastifyReply): void => {
    const [status, failure] = describe(error);
    if (status === 500) logger.error({ stack: error.stack }, 'a request failed');
    reply.code(status).type('application/json').send(failure);
  };
}

export function sendNotFound({ method, url }: FastifyRequest, reply: FastifyReply): void {
  const remedy = url.endsWith('/promote') ? 'It exists only as a POST, under "serve --allow-promote".' : SEE_OPENAPI;
  const failure: Failure = { kind: 'not-found', message: `there is no route ${method} ${url}`, remedy };
  reply.code(404).send(failure);
}

function describe(error: FastifyError): [number, Failure] {
  const { statusCode = 500, message } = error;
  if (statusCode === 413) return [413, { kind: 'too-large', message, remedy: 'Send less, or use the command line.' }];
  if (statusCode === 415) return [415, { kind: 'invalid', message, remedy: 'Send "Content-Type: application/json".' }];
  if (statusCode < 500) return [statusCode, { kind: 'invalid', message, remedy: SEE_OPENAPI }];
  const known = explainDatabaseError(error);
  if (known) return [STATUS[known.kind], { kind: known.kind, message: known.message, remedy: known.remedy }];
  return [
    500,
    { kind: 'internal', message: 'cowproxy failed', remedy: "This is a bug. The sidecar's log has the cause." },
  ];
}
