import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { goTo, sendLivePage } from '../../api/browser/site.js';
import { CowproxyError } from '../../errors.js';
import { RecordJob } from '../jobs/record-job.js';
import { recordingPage } from '../pages/recording-page.js';
import { withFileName } from '../workflows.js';
import { namedWorkflow, type Site } from './site.js';

const index = z.coerce.number().int().nonnegative();

export const recordingRoutes: FastifyPluginAsyncZod<Site> = async (app, { bench, served }) => {
  const recordJob = (): RecordJob => {
    if (bench.job instanceof RecordJob) return bench.job;
    throw new CowproxyError('not-found', 'nothing is being recorded', 'Press Record beside a workflow.');
  };

  app.post(
    '/workflows/:workflow/record',
    { schema: { params: namedWorkflow, body: z.object({ truth: index }) } },
    async ({ params, body }, reply) => {
      const job = await bench.start((suite) => {
        const workflow = withFileName('workflow', suite.workflows, params.workflow);
        const path = workflow.truths[body.truth];
        if (path === undefined && (workflow.truths.length > 0 || !workflow.setup))
          throw new CowproxyError('not-found', `workflow "${workflow.name}" has no such truth`, 'Load the page again.');
        return new RecordJob(suite, workflow, path);
      });
      return goTo(reply, job.path);
    },
  );

  app.get('/recording', async (request, reply) => {
    const job = recordJob();
    const { mark, recording } = (await job.soFar()) ?? {};
    return sendLivePage(request, reply, [job.id, job.step, job.waiting, job.ending, mark], () =>
      recordingPage(job, recording, served(request, !job.ending)),
    );
  });

  app.post('/recording/proceed', { schema: { body: z.object({ request: index }) } }, async ({ body }, reply) => {
    recordJob().proceed(body.request);
    return goTo(reply, 'recording');
  });

  app.post(
    '/recording/start',
    { schema: { body: z.object({ request: index, at: z.enum(['now', 'beginning']) }) } },
    async ({ body }, reply) => {
      await recordJob().setTaskStart(body.request, body.at === 'now');
      return goTo(reply, 'recording');
    },
  );

  app.post('/stop', { schema: { body: z.object({ job: z.string() }) } }, async ({ body }, reply) => {
    const { job } = bench;
    if (job?.id !== body.job) throw new CowproxyError('conflict', 'that has ended already', 'Load the page again.');
    await job.stop();
    return goTo(reply, job.path);
  });
};
