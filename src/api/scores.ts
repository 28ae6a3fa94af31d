import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import type { z } from 'zod';
import { CowproxyError } from '../errors.js';
import type { Database } from '../postgres/index.js';
import { confirmActivity, showSession } from '../store/index.js';
import type { ScoreRequest } from '../worker/index.js';
import type { ApiContext } from './context.js';
import { comparison, failures, named, scoreSchema } from './schemas.js';

type Query = z.infer<typeof comparison>;

/** Against the truths that the request names, or else the session's own. There may be none. */
export async function comparisonOf(db: Database, session: string, { truth, ...options }: Query): Promise<ScoreRequest> {
  // Another proxy may have refused the session a write.
  await confirmActivity(db);
  return { session, ...options, truths: [truth ?? (await showSession(db, session)).truth ?? []].flat() };
}

export const scoreRoutes: FastifyPluginAsyncZod<ApiContext> = async (app, { db, threads }) => {
  async function requireTruth(session: string, query: Query): Promise<ScoreRequest> {
    const asked = await comparisonOf(db, session, query);
    if (asked.truths.length > 0) return asked;
    throw new CowproxyError('invalid', `session "${session}" has no truth of its own`, 'Add ?truth=NAME to the URL.');
  }

  app.get(
    '/v1/sessions/:name/score',
    {
      schema: {
        summary: 'Score all that is committed in a session now',
        params: named,
        querystring: comparison,
        response: { 200: scoreSchema, ...failures },
      },
    },
    async ({ params: { name }, query }, reply) => {
      const json = await threads.run('scoreJson', await requireTruth(name, query));
      // Fastify sends text as it is, whatever the schema says of the value that it encodes.
      return reply.type('application/json').send(json as never);
    },
  );

  app.get(
    '/v1/sessions/:name/report',
    { schema: { summary: 'The report as Markdown, to feed back to an agent', params: named, querystring: comparison } },
    async ({ params: { name }, query }, reply) => {
      const markdown = await threads.run('scoreMarkdown', await requireTruth(name, query));
      return reply.type('text/markdown; charset=utf-8').send(markdown);
    },
  );

  app.get(
    '/v1/sessions/:name/changes',
    { schema: { summary: 'List what a session changed, row by row', params: named } },
    async ({ params }, reply) => reply.type('application/json').send(await threads.run('changesJson', params.name)),
  );
};
