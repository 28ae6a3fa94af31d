import { setMaxListeners } from 'node:events';
import { PassThrough } from 'node:stream';
import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { z } from 'zod';
import { CowproxyError } from '../../errors.js';
import { explainDatabaseError } from '../../postgres/index.js';
import { MAX_LABEL_LENGTH, requireName } from '../../store/names.js';
import { listeningTime } from '../../worker/sent-files.js';
import type { ApiContext } from '../context.js';
import { failures, learnedFiles, MAX_FILE_BYTES } from '../schemas.js';
import { Lease } from './lease.js';
import { Lender } from './lender.js';
import { type LeaseEvent, terms } from './terms.js';

/** Keeps clients and reverse proxies from timing out, and makes TCP notice a machine that has gone. */
const HEARTBEAT_MILLISECONDS = 10_000;

const params = z.object({ id: z.string() });
const done = { 204: z.undefined(), ...failures };
const settling = z.strictObject({ learned: learnedFiles }).nullish();

/** Some readers also end a line at Unicode's separators, which a name may hold. */
function lineOf(event: LeaseEvent): string {
  const escaped = (separator: string): string => `\\u${separator.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(event).replace(/[\u0085\u2028\u2029]/g, escaped)}\n`;
}

export const leaseRoutes: FastifyPluginAsyncZod<ApiContext & { logger: Logger }> = async (
  app,
  { db, threads, logger },
) => {
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const lending = { db, threads, lender: new Lender(db), probing: pLimit(1), stopping: stop.signal };
  const leases = new Map<string, Lease>();

  function find(id: string): Lease {
    const lease = leases.get(id);
    if (lease) return lease;
    const remedy = 'It ends with its connection, and when its sidecar stops or loses PostgreSQL. Run the case again.';
    throw new CowproxyError('not-found', 'the lease has ended', remedy);
  }

  function explain(error: unknown): LeaseEvent {
    const known = explainDatabaseError(error);
    if (known) return { event: 'failed', kind: known.kind, message: known.message, remedy: known.remedy };
    logger.error({ stack: (error as Error).stack }, 'a lease failed');
    const remedy = "This is a bug. The sidecar's log has the cause.";
    return { event: 'failed', kind: 'internal', message: 'cowproxy failed', remedy };
  }

  app.addHook('preClose', async () => {
    stop.abort();
    const reason = new CowproxyError('unavailable', 'the sidecar has stopped', 'Start it, and run the case again.');
    await Promise.allSettled([...leases.values()].map((lease) => lease.end({ reason })));
  });

  app.post(
    '/v1/leases',
    {
      bodyLimit: MAX_FILE_BYTES,
      schema: {
        summary: 'Wait for a free lane, and point it at a new session',
        description: 'The answer is a stream of JSON lines. The lease lasts for as long as it is kept open.',
        body: terms,
      },
    },
    async ({ body }, reply) => {
      for (const { name } of body.lanes) requireName('lane', name);
      const lines = new PassThrough();
      const tell = (event: LeaseEvent): unknown => lines.write(lineOf(event));
      const lease = new Lease(lending, body, tell);
      const end = (): Promise<void> =>
        lease.end().catch((error: Error) => logger.warn({ reason: error.message }, 'a lease was not tidied up'));
      const heartbeat = setInterval(() => lines.write('\n'), HEARTBEAT_MILLISECONDS);
      leases.set(lease.id, lease);
      lease
        .run()
        .catch(explain)
        .then(async (failure) => {
          // First, so that a holder who tries again finds the lane free and the session's name unused.
          await end();
          if (failure) tell(failure);
          leases.delete(lease.id);
          clearInterval(heartbeat);
          lines.end();
        });
      if (reply.raw.closed) end();
      reply.raw.on('close', end);
      lines.write('\n');
      const headers = { 'content-type': 'application/x-ndjson', 'x-accel-buffering': 'no', connection: 'close' };
      return reply.headers(headers).send(lines);
    },
  );

  app.post(
    '/v1/leases/:id/continue',
    { schema: { summary: 'Say that a probe or a preparation is done', params, response: done } },
    async ({ params }, reply) => {
      find(params.id).proceed();
      return reply.code(204).send();
    },
  );

  app.put(
    '/v1/leases/:id/operation',
    {
      schema: {
        summary: 'Start a labelled operation, or with null end it',
        params,
        body: z.strictObject({ label: z.string().nullable() }),
        response: done,
      },
    },
    async ({ params, body }, reply) => {
      // A label is often a tool call as a model wrote it, and must not be what fails the call.
      await find(params.id).label(body.label?.replaceAll('\0', ' ').slice(0, MAX_LABEL_LENGTH) || null);
      return reply.code(204).send();
    },
  );

  for (const [action, summary] of [
    ['settle', "Wait for the app's background writes"],
    ['finish', "Wait for the app's background writes, and give the lane back"],
  ] as const) {
    app.post(
      `/v1/leases/:id/${action}`,
      { bodyLimit: MAX_FILE_BYTES, schema: { summary, params, body: settling, response: done } },
      async ({ params, body }, reply) => {
        await find(params.id)[action](listeningTime(body?.learned ?? []));
        return reply.code(204).send();
      },
    );
  }

  app.delete(
    '/v1/leases/:id',
    {
      schema: {
        summary: 'End a lease, and discard its session unless it was given a name',
        params,
        querystring: z.object({ keep: z.stringbool().optional().describe('Leave the session all the same.') }),
        response: done,
      },
    },
    async ({ params, query }, reply) => {
      await find(params.id).end(query);
      return reply.code(204).send();
    },
  );
};
