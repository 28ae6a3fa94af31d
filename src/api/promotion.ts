import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { CONFLICT_KINDS, promote, undoOperations } from '../promote/index.js';
import type { ApiContext } from './context.js';
import { failure, failures, named } from './schemas.js';

const fields = z.record(z.string(), z.string().nullable());
const operation = z.object({ number: z.int(), label: z.string().nullable(), writes: z.int() });

const selectors = z
  .array(z.union([z.int().nonnegative(), z.string()]))
  .min(1)
  .describe('Operation numbers, ranges such as "3-5", or labels');

const promotion = z.object({
  session: z.string(),
  applied: z.boolean(),
  fingerprint: z.string(),
  operations: z.array(operation.extend({ dependsOn: z.array(z.int()).readonly() })).readonly(),
  changes: z
    .array(
      z.object({
        action: z.enum(['insert', 'update', 'delete']),
        table: z.string(),
        key: fields,
        before: fields.nullable(),
        after: fields.nullable(),
      }),
    )
    .readonly(),
  conflicts: z
    .array(z.object({ kind: z.enum(CONFLICT_KINDS), table: z.string(), key: fields, detail: z.string() }))
    .readonly(),
  lockedTables: z.array(z.string()).readonly(),
});

/** Writes to production. Register it only when it is enabled, and behind the token. */
export const promotionRoutes: FastifyPluginAsyncZod<ApiContext> = async (app, { db }) => {
  app.post(
    '/v1/sessions/:name/promote',
    {
      schema: {
        summary: "Plan the move of a session's writes into production, and with `yes` apply it",
        description: 'A plan that has conflicts comes with status 409, and nothing is applied.',
        params: named,
        // Strict, because a misspelt `operations` would otherwise promote them all.
        body: z.strictObject({
          operations: selectors.optional(),
          yes: z.boolean().optional(),
          expect: z.string().optional().describe('The fingerprint of the plan that was reviewed'),
        }),
        response: { 200: promotion, 409: z.union([promotion, failure]), ...failures },
      },
    },
    async ({ params, body }, reply) => {
      const operations = body.operations?.map(String);
      const result = await promote(db, params.name, { operations, apply: body.yes, expect: body.expect });
      return reply.code(result.conflicts.length > 0 ? 409 : 200).send(result);
    },
  );
};

export const undoRoutes: FastifyPluginAsyncZod<ApiContext> = async (app, { db }) => {
  app.post(
    '/v1/sessions/:name/undo',
    {
      schema: {
        summary: 'Take the writes of some operations out of a session',
        params: named,
        body: z.strictObject({ operations: selectors }),
        response: { 200: z.object({ session: z.string(), operations: z.array(operation).readonly() }), ...failures },
      },
    },
    ({ params, body }) => undoOperations(db, params.name, body.operations.map(String)),
  );
};
