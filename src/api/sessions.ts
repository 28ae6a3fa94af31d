import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import {
  createSession,
  discardSession,
  forkSession,
  keepSession,
  listOperations,
  listSessions,
  sealSession,
  showSession,
} from '../store/index.js';
import { awaitQuiet } from '../store/settle.js';
import type { ApiContext } from './context.js';
import { failures, named, operation, session, settle } from './schemas.js';

const newSession = z.strictObject({
  name: z.string(),
  truth: z.string().optional().describe('The worker scores the session against it at each operation boundary.'),
  kept: z.boolean().optional().describe('Exempt from the time to live.'),
});
const found = { 200: session, ...failures };
const created = { 201: session, ...failures };

export const sessionRoutes: FastifyPluginAsyncZod<ApiContext> = async (app, { db }) => {
  app.get(
    '/v1/sessions',
    {
      schema: {
        summary: 'List sessions, newest first',
        querystring: z.object({ limit: z.coerce.number().int().positive().optional() }),
        response: { 200: z.array(session), ...failures },
      },
    },
    ({ query }) => listSessions(db, query.limit),
  );

  app.post(
    '/v1/sessions',
    { schema: { summary: 'Create a session', body: newSession, response: created } },
    async ({ body }, reply) => reply.code(201).send(await createSession(db, body)),
  );

  app.get(
    '/v1/sessions/:name',
    { schema: { summary: 'Show a session', params: named, response: found } },
    ({ params }) => showSession(db, params.name),
  );

  app.patch(
    '/v1/sessions/:name',
    {
      schema: {
        summary: 'Exempt a session from the time to live, or subject it again',
        params: named,
        body: z.strictObject({ kept: z.boolean() }),
        response: found,
      },
    },
    async ({ params, body }) => {
      await keepSession(db, params.name, body.kept);
      return showSession(db, params.name);
    },
  );

  app.delete(
    '/v1/sessions/:name',
    { schema: { summary: 'Discard a session', params: named, response: { 204: z.undefined(), ...failures } } },
    async ({ params }, reply) => {
      await discardSession(db, params.name);
      return reply.code(204).send();
    },
  );

  app.post(
    '/v1/sessions/:name/seal',
    { schema: { summary: 'Seal a session, so that it takes no more writes', params: named, response: found } },
    ({ params }) => sealSession(db, params.name),
  );

  app.post(
    '/v1/sessions/:name/settle',
    {
      schema: {
        summary: "Wait for the app's background writes in a session",
        params: named,
        body: settle.nullish(),
        response: found,
      },
    },
    async ({ params, body }, reply) => {
      const gone = new AbortController();
      reply.raw.on('close', () => gone.abort());
      await showSession(db, params.name);
      await awaitQuiet(db, params.name, body ?? settle.parse({}), gone.signal).catch((error: unknown) => {
        if (!gone.signal.aborted) throw error;
      });
      return showSession(db, params.name);
    },
  );

  app.post(
    '/v1/sessions/:name/fork',
    {
      schema: {
        summary: "Create a session that starts from this one's state",
        params: named,
        body: newSession.extend({ asOf: z.int().positive().optional().describe('The last operation to include.') }),
        response: created,
      },
    },
    async ({ params, body }, reply) => reply.code(201).send(await forkSession(db, params.name, body)),
  );

  app.get(
    '/v1/sessions/:name/operations',
    {
      schema: {
        summary: "List a session's operations",
        params: named,
        response: { 200: z.array(operation), ...failures },
      },
    },
    ({ params }) => listOperations(db, params.name),
  );
};
