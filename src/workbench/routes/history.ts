import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { sendPage } from '../../api/browser/site.js';
import { compareRuns } from '../../eval/results/comparison.js';
import { comparisonPage } from '../../eval/results/formats/comparison-page.js';
import { runsPage } from '../pages/runs-page.js';
import { trendPage } from '../pages/trend-page.js';
import { runPath, withResults } from '../runs.js';
import type { Site } from './site.js';

const pair = z.object({ before: z.string(), after: z.string() });
const subject = z.object({ agent: z.string().default(''), workflow: z.string().default('') });

export const historyRoutes: FastifyPluginAsyncZod<Site> = async (app, { bench, served }) => {
  app.get('/runs', async (request, reply) => {
    const runs = await bench.runs();
    return sendPage(reply, runsPage(runs, await withResults(runs), bench.activeJob, served(request)));
  });

  app.get('/compare', { schema: { querystring: pair } }, async (request, reply) => {
    const [before, after] = [await bench.run(request.query.before), await bench.run(request.query.after)];
    const comparison = await compareRuns(before.directory, after.directory);
    const links = { before: runPath(before, '.'), after: runPath(after, '.') };
    const named = { ...comparison, before: before.name, after: after.name };
    return sendPage(reply, comparisonPage(named, { links, served: served(request) }));
  });

  app.get('/trend', { schema: { querystring: subject } }, async (request, reply) =>
    sendPage(reply, trendPage(await withResults(await bench.runs()), request.query, served(request))),
  );
};
