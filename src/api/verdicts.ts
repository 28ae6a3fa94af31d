import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { regularExpression } from '../scoring/rules.js';
import { confirmActivity } from '../store/index.js';
import type { ApiContext } from './context.js';
import { comparison, failures, learnedFiles, MAX_FILE_BYTES, named, scoreSchema, sentFile } from './schemas.js';

const files = z.array(sentFile).max(20);
const rules = {
  rules: files.describe("Rules files. Each adds to the sidecar's own.").optional(),
  learned: learnedFiles,
};
const { prompt, profile } = comparison.shape;

const phrase = z.string().regex(/\S/, 'must not be empty');
const phrases = z.union([phrase, z.array(phrase).min(1)]);
const answer = z
  .strictObject({ contains: phrases, not: phrases, matches: regularExpression })
  .partial()
  .refine((entries) => Object.keys(entries).length > 0, 'expected one of contains, not and matches');

const verdictRequest = z
  .strictObject({
    session: z.union([z.string(), sentFile]).describe("A session's name, or its trial file."),
    truths: z.array(z.string()).max(20).describe('Names of sessions.').default([]),
    truthFiles: files.default([]),
    ...rules,
    prompt,
    profile,
    mayChange: z.array(phrase).describe('Tables and columns that may change beyond the truth.').optional(),
    answer: answer.describe('What the reply must be.').optional(),
    reply: z.string().optional(),
    report: z.enum(['html', 'markdown']).optional(),
  })
  .refine(({ answer, reply }) => !answer || reply !== undefined, 'an answer needs the reply to check');

const verdict = z
  .object({
    outcome: z.enum(['passed', 'failed', 'undecided', 'broken']),
    explanation: z.string(),
    score: scoreSchema,
    report: z.string().optional(),
  })
  .meta({ id: 'Verdict' });

const truthRequest = z.strictObject({
  ...rules,
  title: z.string().describe('What reports call the truth.').optional(),
  prompt: z.string().describe('The truth remembers it, and judges no other.').optional(),
  allowEmpty: z.boolean().optional(),
  allowFailed: z.boolean().optional(),
  earlier: sentFile.describe('An accepted truth of the same task. What it was allowed is allowed again.').optional(),
});

export const verdictRoutes: FastifyPluginAsyncZod<ApiContext> = async (app, { db, threads, recorder }) => {
  const bodyLimit = MAX_FILE_BYTES;
  // A write that this proxy or another has just refused must count.
  app.addHook('preHandler', () => recorder.flush().then(() => confirmActivity(db)));

  app.post(
    '/v1/verdicts',
    {
      bodyLimit,
      schema: {
        summary: 'Judge a session by truths and rules that come with the request',
        body: verdictRequest,
        response: { 200: verdict, ...failures },
      },
    },
    // Fastify sends text as it is, whatever the schema says of the value that it encodes.
    async ({ body }, reply) => reply.type('application/json').send((await threads.run('verdictJson', body)) as never),
  );

  app.post(
    '/v1/sessions/:name/truth',
    { bodyLimit, schema: { summary: 'Export a session as a truth, for git', params: named, body: truthRequest } },
    async ({ params, body }, reply) =>
      reply.type('application/json').send(await threads.run('truthFile', { ...body, session: params.name })),
  );

  app.post(
    '/v1/sessions/:name/trial',
    {
      bodyLimit,
      schema: { summary: 'Export a session, to be judged once it is gone', params: named, body: z.strictObject(rules) },
    },
    async ({ params, body }, reply) =>
      reply.type('application/json').send(await threads.run('trialFile', { ...body, session: params.name })),
  );

  app.post(
    '/v1/calibrations',
    {
      bodyLimit,
      schema: {
        summary: "Learn the app's noise from takes of one script, as a learned file",
        body: z.strictObject({ takes: files.min(2), ...rules, prompt }),
      },
    },
    async ({ body }, reply) => reply.type('application/yaml').send(await threads.run('learnedFile', body)),
  );
};
