import { createReadStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import type { FastifyReply } from 'fastify';
import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { goTo, sendLivePage, sendPage } from '../../api/browser/site.js';
import { CowproxyError } from '../../errors.js';
import { notesOn } from '../../eval/results/formats/figures.js';
import type { Results } from '../../eval/results/results.js';
import { readJson, readResults, resultsPath, trialFiles } from '../../eval/results/run-directory.js';
import { storedTrialPage } from '../../eval/results/trial-report.js';
import { select } from '../../eval/suite/suite.js';
import { MAX_TRIALS } from '../../eval/suite/suite-schema.js';
import { RunJob } from '../jobs/run-job.js';
import { answerNotice, trialControls } from '../pages/answers.js';
import { filterSchema } from '../pages/grid.js';
import { finishedRunPage, unfinishedRunPage } from '../pages/run-page.js';
import { WORKBENCH_STYLES } from '../pages/styles.js';
import { isFinished, isOutdated, type Run, trialKey } from '../runs.js';
import { withFileName } from '../workflows.js';
import { namedRun, type Site, ticked } from './site.js';

const newRun = z.object({ workflow: ticked, agent: ticked, trials: z.coerce.number().int().min(1).max(MAX_TRIALS) });
const namedTrial = namedRun.extend({ workflow: z.string(), agent: z.string(), trial: z.coerce.number().int() });
const runFile = z.enum(['results.json', 'results.csv', 'summary.md', 'junit.xml']);
const trialFile = z.enum(['output.txt', 'answer.txt', 'transcript.json']);
const TRIAL = '/runs/:run/trials/:workflow/:agent/:trial';

export const runRoutes: FastifyPluginAsyncZod<Site> = async (app, { bench, served }) => {
  app.post('/runs', { schema: { body: newRun } }, async ({ body }, reply) => {
    if (body.workflow.length === 0 || body.agent.length === 0)
      throw new CowproxyError('invalid', 'a run needs a workflow and an agent', 'Tick at least one of each.');
    const job = await bench.start((suite) => {
      const workflows = [...new Set(body.workflow)].map((name) => withFileName('workflow', suite.workflows, name));
      const agents = [...new Set(body.agent)].map((name) => withFileName('agent', suite.agents, name));
      return new RunJob({ ...suite, workflows, agents, trials: body.trials }, bench.newRun());
    });
    return goTo(reply, job.path);
  });

  app.post('/runs/:run/resume', { schema: { params: namedRun } }, async ({ params }, reply) => {
    const run = await bench.run(params.run);
    const namesOf = (entries: Run['plan']['agents']): string[] => entries.map(({ name }) => name);
    const job = await bench.start((suite) => {
      const workflows = select('workflow', suite.workflows, namesOf(run.plan.workflows));
      const agents = select('agent', suite.agents, namesOf(run.plan.agents));
      return new RunJob({ ...suite, workflows, agents, trials: run.plan.trials }, run);
    });
    return goTo(reply, job.path);
  });

  app.get(
    '/runs/:run/index.html',
    { schema: { params: namedRun, querystring: filterSchema } },
    async (request, reply) => {
      const { params, query: filter } = request;
      const [run, job] = [await bench.run(params.run), bench.jobOf(params.run)];
      if ((job && !job.ending) || !isFinished(run)) {
        const state = [job?.id, job?.step, job?.ending, job?.notices, job?.trials.map(({ outcome }) => outcome)];
        return sendLivePage(request, reply, state, () => unfinishedRunPage(run, job, filter, served(request, true)));
      }
      const scored = { ...run, results: await readResults(run.directory) };
      const notes = notesOn(await readJson(resultsPath(run.directory), z.custom<Results>()));
      // A run can still be read when its workflows have left the suite.
      const outdated = await isOutdated(scored).catch(() => false);
      const view = { filter, notes, outdated, job, lastAnswer: bench.lastAnswer };
      return sendPage(reply, finishedRunPage(scored, view, served(request)));
    },
  );

  app.get(`${TRIAL}/report.html`, { schema: { params: namedTrial } }, async (request, reply) => {
    const run = await bench.run(request.params.run);
    const id = trialOf(run, request.params);
    const job = bench.jobOf(run.name);
    const isRunning = job && (!job.ending || !isFinished(run));
    const trials = isRunning ? job.trials : (await readResults(run.directory)).trials;
    const trial = trials.find((each) => trialKey(each) === trialKey(id));
    if (!trial) throw new CowproxyError('not-found', 'the run has no such trial yet', "Choose one in the run's grid.");
    const workflow = (await bench.suite()).workflows.find(({ name }) => name === trial.workflow);
    const frame = served(request);
    const isOpen = workflow && !isRunning && trial.outcome === 'failed';
    const actions = isOpen ? trialControls(run, trial, workflow, frame) : undefined;
    const options = {
      served: frame,
      rules: workflow?.scoring.rules,
      styles: WORKBENCH_STYLES,
      heading: `${trial.workflow}, ${trial.agent} #${trial.trial}`,
      prompt: run.plan.workflows.find(({ name }) => name === trial.workflow)?.prompt,
      cellAction: actions?.cellAction,
      controls: [answerNotice(run, bench.lastAnswer, frame, trial), actions?.controls],
    };
    return sendPage(reply, await storedTrialPage(run.directory, trial, options));
  });

  app.get(
    `${TRIAL}/:file`,
    { schema: { params: namedTrial.extend({ file: trialFile }) } },
    async ({ params }, reply) => {
      const run = await bench.run(params.run);
      const { workflow, agent, trial } = trialOf(run, params);
      return sendText(reply, join(trialFiles(run.directory, workflow, agent, trial).directory, params.file));
    },
  );

  app.get('/runs/:run/:file', { schema: { params: namedRun.extend({ file: runFile }) } }, async ({ params }, reply) =>
    sendText(reply, join((await bench.run(params.run)).directory, params.file)),
  );
};

function trialOf({ plan }: Run, { workflow, agent, trial }: z.output<typeof namedTrial>) {
  return {
    workflow: withFileName('workflow', plan.workflows, workflow).name,
    agent: withFileName('agent', plan.agents, agent).name,
    trial,
  };
}

/** Always as plain text: an agent wrote some of it, and markup from this origin could press the workbench's buttons. */
function sendText(reply: FastifyReply, path: string): FastifyReply {
  if (!existsSync(path))
    throw new CowproxyError('not-found', `there is no file ${path}`, 'The run has not written it.');
  return reply.type('text/plain; charset=utf-8').send(createReadStream(path));
}
