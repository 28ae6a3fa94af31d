import { resolve } from 'node:path';
import type { Profile } from '../../scoring/types.js';
import { describeUnfit, unfitRules } from '../../scoring/unfit-rules.js';
import { publishResults } from '../results/publish.js';
import type { Results } from '../results/results.js';
import type { RunManifest, ScoredTrial } from '../results/run-directory.js';
import { readAttempt, readPlan, readTableNames, trialFiles, unfinished } from '../results/run-directory.js';
import type { Suite } from '../suite/suite.js';
import { distinctRules, loadSuite, select } from '../suite/suite.js';
import { Judge } from './judge.js';

export interface RescoreOptions {
  /** The suite's file, if it has moved. */
  readonly suite?: string | undefined;
  readonly profile?: Profile | undefined;
  /** Judges by the truths' files, and not by those that the run took. */
  readonly frozen?: boolean | undefined;
}

/** The suite as it is now, with the workflows that the run has and the prompts that its agents were given. */
export async function suiteOfRun(directory: string, plan: RunManifest, options: RescoreOptions): Promise<Suite> {
  const suite = await loadSuite(options.suite ?? resolve(directory, plan.suite));
  const prompts = new Map(plan.workflows.map(({ name, prompt }) => [name, prompt]));
  const workflows = select('workflow', suite.workflows, [...prompts.keys()]).map((workflow) => ({
    ...workflow,
    prompt: prompts.get(workflow.name) as string,
  }));
  return { ...suite, workflows, profile: options.profile ?? suite.profile };
}

/** Scores a stored run again, with the truths, rules and thresholds that its suite has now. */
export async function rescoreRun(directory: string, options: RescoreOptions): Promise<Results> {
  const plan = await readPlan(directory);
  const suite = await suiteOfRun(directory, plan, options);
  const judge = new Judge(directory, suite, options.frozen ?? false);
  const criteria = await judge.criteria();
  const scored: ScoredTrial[] = [];
  for (const workflow of suite.workflows) {
    for (const { name: agent } of plan.agents) {
      for (let trial = 1; trial <= plan.trials; trial++) {
        const attempt = await readAttempt(trialFiles(directory, workflow.name, agent, trial));
        if (!attempt) throw unfinished(directory);
        scored.push(await judge.score({ workflow, agent, trial }, attempt));
      }
    }
  }
  const known = await readTableNames(directory);
  const tables = known ?? (await judge.tablesOfTruths());
  const unfit = distinctRules(suite.workflows).flatMap((rules) => unfitRules(rules, tables));
  const where = known ? 'that the database had at the time of the run' : 'that a truth writes';
  const warnings = [...new Set(unfit.map((rule) => `Warning: ${describeUnfit(rule, where)}`))];
  return publishResults(directory, plan, suite, { trials: scored, criteria, warnings });
}
