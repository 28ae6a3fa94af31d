import { z } from 'zod';
import { PROFILES } from '../scoring/index.js';

export const failure = z
  .object({
    kind: z.enum([
      'invalid',
      'unauthorized',
      'forbidden',
      'not-found',
      'conflict',
      'too-large',
      'unavailable',
      'internal',
    ]),
    message: z.string(),
    remedy: z.string(),
  })
  .meta({ id: 'Failure' });
export type Failure = z.infer<typeof failure>;

export const failures = { '4xx': failure, '5xx': failure };

export const named = z.object({ name: z.string() });

export const MAX_FILE_BYTES = 64 * 2 ** 20;

export const sentFile = z
  .strictObject({ name: z.string().describe('What errors and reports call it.'), text: z.string() })
  .meta({ id: 'File' });

export const learnedFiles = z.array(sentFile).max(1000).describe('What "cowproxy record" has learned.').optional();

const seconds = z.number().min(0).max(3600);

export const settle = z
  .strictObject({
    quiet: seconds.describe('Seconds without a write after which the app counts as settled.').default(0.5),
    limit: seconds.describe('Seconds after which an app that still writes is an error.').default(30),
  })
  .refine(({ quiet, limit }) => quiet <= limit, 'quiet must not be longer than limit');

export const comparison = z.object({
  truth: z
    .union([z.string(), z.array(z.string()).max(20)])
    .optional()
    .describe("Repeat it for several accepted truths. The default is the session's own truth."),
  profile: z.enum(PROFILES).optional(),
  prompt: z.string().optional().describe('What the agent was asked to do. A value that it gives is never noise.'),
});

const figures = {
  struct: z.number(),
  content: z.number(),
  overall: z.number(),
  pass: z.boolean(),
  counts: z.object({ matched: z.int(), missing: z.int(), extra: z.int() }),
  operations: z
    .array(
      z.object({ number: z.int(), label: z.string().nullable(), struct: z.number(), content: z.number().nullable() }),
    )
    .readonly(),
};

export const scoreSchema = z
  .looseObject(figures)
  .meta({ id: 'Score', description: 'As "cowproxy score --json" prints it.' });

export const session = z
  .object({
    name: z.string(),
    truth: z.string().nullable(),
    createdAt: z.string(),
    usedAt: z.string(),
    sealed: z.boolean(),
    kept: z.boolean(),
    outdated: z.string().nullable().describe("Why the session no longer fits the database's schema."),
    operations: z.int().describe('Operations that committed a write.'),
    writes: z.int(),
    score: z.object(figures).nullable().describe("The worker's latest score."),
    scoreFailure: z.string().nullable(),
  })
  .meta({ id: 'Session' });

export const operation = z
  .object({
    number: z.int(),
    id: z.string(),
    label: z.string().nullable(),
    startedAt: z.string(),
    writes: z.int(),
    inherited: z.boolean().describe('It came with a fork.'),
  })
  .meta({ id: 'Operation' });

export const lane = z
  .object({ name: z.string(), session: z.string(), operation: z.string().nullable() })
  .meta({ id: 'Lane' });
