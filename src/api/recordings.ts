import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import type { ApiContext } from './context.js';
import { failures, MAX_FILE_BYTES, named, session } from './schemas.js';

export const recordingRoutes: FastifyPluginAsyncZod<ApiContext> = async (app, { threads }) => {
  // A session file is parsed in a scoring thread, so here it stays text.
  app.addContentTypeParser('application/json', { parseAs: 'string' }, (_request, text, done) => done(null, text));

  app.get(
    '/v1/sessions/:name/recording',
    { schema: { summary: 'Export a session as a session file', params: named } },
    async ({ params }, reply) => reply.type('application/json').send(await threads.run('exportFile', params.name)),
  );

  app.put(
    '/v1/sessions/:name/recording',
    {
      bodyLimit: MAX_FILE_BYTES,
      schema: {
        summary: 'Import a session file as a new session',
        params: named,
        querystring: z.object({ sealed: z.stringbool().optional().describe('True by default.') }),
        body: z.unknown().describe('A session file.'),
        response: { 201: session, ...failures },
      },
    },
    async ({ params: { name }, query: { sealed }, body }, reply) =>
      reply.code(201).send(await threads.run('importFile', { text: String(body), name, sealed })),
  );
};
