import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { listLanes } from '../store/index.js';
import { moveLane } from '../store/lane-locks.js';
import type { ApiContext } from './context.js';
import { failures, lane, named } from './schemas.js';

export const laneRoutes: FastifyPluginAsyncZod<ApiContext> = async (app, { db }) => {
  app.get('/v1/lanes', { schema: { summary: 'List lanes', response: { 200: z.array(lane), ...failures } } }, () =>
    listLanes(db),
  );

  app.put(
    '/v1/lanes/:name',
    {
      schema: {
        summary: 'Point a lane at a session and, optionally, start a labelled operation',
        description: 'Once this has answered, every new transaction on the lane runs there, on every proxy.',
        params: named,
        body: z.strictObject({ session: z.string(), operation: z.string().nullish() }),
        response: { 200: lane, ...failures },
      },
    },
    ({ params, body }) => moveLane(db, params.name, body),
  );
};
