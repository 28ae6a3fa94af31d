import type { FastifyRequest } from 'fastify';
import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import type { Served } from '../report/page.js';
import { sessionPath } from '../report/session-controls.js';
import { sessionsPage } from '../report/sessions-page.js';
import { createSession, discardSession, sealSession, showSession } from '../store/index.js';
import { readPageMarks, searchSessions } from '../store/sessions.js';
import { formTokenFor } from './access.js';
import { goTo, rootFrom, sendLivePage, serveForms } from './browser/site.js';
import type { ApiContext } from './context.js';
import { comparison, named } from './schemas.js';
import { comparisonOf } from './scores.js';

const PAGE_SIZE = 50;

const listing = z.object({
  search: z
    .string()
    .regex(/^[^\0]*$/)
    .trim()
    .default('')
    .describe("A part of the session's name, or of its truth's."),
  page: z.coerce.number().int().positive().default(1),
});
const newSession = z.object({ name: z.string(), truth: z.string().default('') });

type PageContext = ApiContext & { readonly apiToken?: string | undefined };

export const pageRoutes: FastifyPluginAsyncZod<PageContext> = async (app, { db, threads, apiToken }) => {
  const formToken = formTokenFor(apiToken);
  const servedAt = ({ url }: FastifyRequest): Served => ({ root: rootFrom(url), formToken, isLive: true });
  app.addHook('onRoute', (route) => {
    route.config = { ...route.config, page: true };
  });
  serveForms(app, formToken);

  app.get(
    '/',
    { schema: { summary: 'A page that lists the sessions', querystring: listing } },
    async (request, reply) => {
      const list = await searchSessions(db, { ...request.query, pageSize: PAGE_SIZE });
      return sendLivePage(request, reply, [list, formToken], () => sessionsPage(list, servedAt(request)));
    },
  );

  app.get(
    '/sessions/:name',
    {
      schema: {
        summary: "A page with a session's report, or with its changes if there is no truth",
        params: named,
        querystring: comparison,
      },
    },
    async (request, reply) => {
      const { name, truth, sealed } = await showSession(db, request.params.name);
      const truths = [request.query.truth ?? truth ?? []].flat();
      const marks = await readPageMarks(db, [name, ...truths]);
      const lostTruth = truths.find((each) => !marks.has(each));
      return sendLivePage(request, reply, [...marks, formToken], async () =>
        threads.run('page', {
          ...(await comparisonOf(db, name, { ...request.query, truth: lostTruth === undefined ? truths : [] })),
          back: { href: '../', label: 'Sessions' },
          served: servedAt(request),
          isSealed: sealed,
          lostTruth,
        }),
      );
    },
  );

  app.post('/sessions', { schema: { hide: true, body: newSession } }, async ({ body }, reply) => {
    const { name } = await createSession(db, { name: body.name.trim(), truth: body.truth.trim() || undefined });
    return goTo(reply, sessionPath(name));
  });

  app.post('/sessions/:name/seal', { schema: { hide: true, params: named } }, async ({ params }, reply) => {
    await sealSession(db, params.name);
    return goTo(reply, sessionPath(params.name));
  });

  app.post('/sessions/:name/discard', { schema: { hide: true, params: named } }, async ({ params }, reply) => {
    await discardSession(db, params.name);
    return goTo(reply, '');
  });
};
