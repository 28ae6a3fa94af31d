import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import type { z } from 'zod';
import { CowproxyError } from '../errors.js';
import { type Database, showSession } from '../store/index.js';
import type { ApiContext } from './context.js';
import { comparison, failures, named, score } from './schemas.js';

/** The truths that a request names, or else the session's own. There may be none. */
export async function truthsOf(
  db: Database,
  session: string,
  { truth }: z.infer<typeof comparison>,
): Promise<string[]> {
  return [truth ?? (await showSession(db, session)).truth ?? []].flat();
}

export const scoreRoutes: FastifyPluginAsyncZod<ApiContext> = async (app, { db, threads }) => {
  async function requireTruths(session: string, query: z.infer<typeof comparison>): Promise<string[]> {
    const truths = await truthsOf(db, session, query);
    if (truths.length > 0) return truths;
    throw new CowproxyError('invalid', `session "${session}" has no truth of its own`, 'Add ?truth=NAME to the URL.');
  }

  app.get(
    '/v1/sessions/:name/score',
    {
      schema: {
        summary: 'Score all that is committed in a session now',
        params: named,
        querystring: comparison,
        response: { 200: score, ...failures },
      },
    },
    async ({ params: { name: session }, query }, reply) => {
      const truths = await requireTruths(session, query);
      const json = await threads.run('scoreJson', { session, truths, profile: query.profile });
      // Fastify sends text as it is, whatever the schema says of the value that it encodes.
      return reply.type('application/json').send(json as never);
    },
  );

  app.get(
    '/v1/sessions/:name/changes',
    { schema: { summary: 'List what a session changed, row by row', params: named } },
    async ({ params }, reply) => reply.type('application/json').send(await threads.run('changesJson', params.name)),
  );
};
