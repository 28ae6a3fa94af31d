import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { goTo, sendPage } from '../../api/browser/site.js';
import { confirmPrompt } from '../../eval/truths/record.js';
import { frontPage } from '../pages/front-page.js';
import { workflowPage } from '../pages/workflow-page.js';
import { withTruthTitles } from '../titles.js';
import type { WorkflowState } from '../workflows.js';
import { addWorkflow, removeWorkflow, rewordWorkflow, stateOf, withFileName, workflowPath } from '../workflows.js';
import { namedWorkflow, type Site } from './site.js';

const prompted = z.object({ prompt: z.string() });

export const workflowRoutes: FastifyPluginAsyncZod<Site> = async (app, { bench, served }) => {
  app.get('/', async (request, reply) => {
    const suite = await bench.suite();
    const states: WorkflowState[] = [];
    for (const workflow of suite.workflows) states.push(await stateOf(workflow));
    return sendPage(reply, frontPage(suite, states, bench.activeJob, served(request)));
  });

  app.post(
    '/workflows',
    { schema: { body: prompted.extend({ name: z.string().trim() }) } },
    async ({ body }, reply) => {
      await bench.change((suite) => addWorkflow(suite, body.name, body.prompt));
      return goTo(reply, workflowPath(body));
    },
  );

  app.get('/workflows/:workflow', { schema: { params: namedWorkflow } }, async (request, reply) => {
    const workflow = withFileName('workflow', (await bench.suite()).workflows, request.params.workflow);
    const state = await withTruthTitles(bench, await stateOf(workflow));
    return sendPage(reply, workflowPage(state, bench.activeJob, served(request)));
  });

  app.post(
    '/workflows/:workflow/prompt',
    { schema: { params: namedWorkflow, body: prompted } },
    async ({ params, body }, reply) => {
      await bench.change((suite) =>
        rewordWorkflow(suite, withFileName('workflow', suite.workflows, params.workflow), body.prompt),
      );
      return goTo(reply, `workflows/${params.workflow}`);
    },
  );

  app.post('/workflows/:workflow/confirm', { schema: { params: namedWorkflow } }, async ({ params }, reply) => {
    await bench.change(async ({ workflows }) => {
      const { workflow, truths } = await stateOf(withFileName('workflow', workflows, params.workflow));
      for (const { path, recording } of truths) if (recording) await confirmPrompt(workflow, path);
    });
    return goTo(reply, `workflows/${params.workflow}`);
  });

  app.post('/workflows/:workflow/remove', { schema: { params: namedWorkflow } }, async ({ params }, reply) => {
    await bench.change((suite) => removeWorkflow(suite, withFileName('workflow', suite.workflows, params.workflow)));
    return goTo(reply, '');
  });
};
