import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { CONTENT_SECURITY_POLICY } from '../report/page.js';
import { sessionsPage } from '../report/sessions-page.js';
import { listSessions } from '../store/index.js';
import type { ApiContext } from './context.js';
import { comparison, named } from './schemas.js';
import { comparisonOf } from './scores.js';

const LISTED_SESSIONS = 500;
const HEADERS = { 'content-type': 'text/html; charset=utf-8', 'content-security-policy': CONTENT_SECURITY_POLICY };

// Links are relative, so that the pages also work below a reverse proxy's prefix.
export const pageRoutes: FastifyPluginAsyncZod<ApiContext> = async (app, { db, threads }) => {
  app.get(
    '/',
    { schema: { summary: `A page that lists the ${LISTED_SESSIONS} newest sessions` } },
    async (_request, reply) => {
      const sessions = await listSessions(db, LISTED_SESSIONS);
      const linked = sessions.map((session) => ({ ...session, href: `sessions/${encodeURIComponent(session.name)}` }));
      return reply.headers(HEADERS).send(sessionsPage(linked));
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
    async ({ params: { name }, query }, reply) => {
      const back = { href: '../', label: 'Sessions' };
      const page = await threads.run('page', { ...(await comparisonOf(db, name, query)), back });
      return reply.headers(HEADERS).send(page);
    },
  );
};
