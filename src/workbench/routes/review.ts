import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { goTo, sendPage } from '../../api/browser/site.js';
import { CowproxyError } from '../../errors.js';
import { answersSchema, type ReviewAnswer } from '../../eval/review/answers.js';
import { questionsOf } from '../../eval/review/questions.js';
import { reviewPage } from '../pages/review-page.js';
import { runPath } from '../runs.js';
import { titlesOfExamples } from '../titles.js';
import { namedRun, type Site } from './site.js';

const MAX_QUESTIONS = 50;

/** The run's page to return to. It can lead nowhere else. */
const back = z.string().regex(/^(index\.html|review|trials(\/[\w-][\w.-]*){3}\/report\.html)$/);

const answerForm = z.object({ back, answer: z.string(), text: z.string().trim().optional() });

export const reviewRoutes: FastifyPluginAsyncZod<Site> = async (app, { bench, served }) => {
  app.get('/runs/:run/review', { schema: { params: namedRun } }, async (request, reply) => {
    const run = await bench.run(request.params.run);
    const all = await questionsOf(run.directory);
    const questions = all.slice(0, MAX_QUESTIONS);
    const view = { questions, total: all.length, titles: await titlesOfExamples(run, questions) };
    return sendPage(reply, reviewPage(run, view, bench.lastAnswer, served(request)));
  });

  app.post(
    '/runs/:run/answers',
    { schema: { params: namedRun, body: answerForm } },
    async ({ params, body }, reply) => {
      const run = await bench.run(params.run);
      await bench.answer(run, answerIn(body));
      return goTo(reply, runPath(run, body.back));
    },
  );

  app.post(
    '/runs/:run/undo',
    { schema: { params: namedRun, body: z.object({ back, number: z.coerce.number() }) } },
    async ({ params, body }, reply) => {
      const run = await bench.run(params.run);
      await bench.undo(run, body.number);
      return goTo(reply, runPath(run, body.back));
    },
  );

  app.post('/runs/:run/rescore', { schema: { params: namedRun } }, async ({ params }, reply) => {
    const run = await bench.run(params.run);
    await bench.rescore(run);
    return goTo(reply, runPath(run));
  });
};

/** A form carries its answer as encoded JSON, and beside it the text that the person typed. */
function answerIn({ answer, text }: z.output<typeof answerForm>): ReviewAnswer {
  try {
    const given = { ...JSON.parse(decodeURIComponent(answer)), ...(text !== undefined && { text }) };
    return answersSchema.shape.answers.element.parse(given);
  } catch (cause) {
    const message = text === '' ? 'the text is empty' : 'that is not an answer';
    throw new CowproxyError('invalid', message, 'Check what you entered, or load the page again.', { cause });
  }
}
