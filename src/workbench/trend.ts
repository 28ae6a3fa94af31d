import type { Summary } from '../eval/results/summary.js';
import { summariseAgents } from '../eval/results/summary.js';
import { digest, fileName } from '../eval/suite/file-names.js';
import type { ScoredRun } from './runs.js';

export interface TrendPoint {
  readonly run: ScoredRun;
  readonly summary: Summary;
  /** What differs from the run before, and so may explain a step that the agent does not. */
  readonly changes: readonly string[];
}

/** An agent's results in each run that has some, oldest first. `workflow` is a file name, or empty for all of them. */
export function trendOf(runs: readonly ScoredRun[], agent: string, workflow: string): TrendPoint[] {
  const points: TrendPoint[] = [];
  let earlier: Conditions | undefined;
  for (const run of runs.toSorted((a, b) => a.plan.startedAt.localeCompare(b.plan.startedAt))) {
    const trials = run.results.trials.filter(
      (trial) => trial.agent === agent && (!workflow || fileName(trial.workflow) === workflow),
    );
    const [summary] = summariseAgents(trials);
    if (!summary) continue;
    const conditions = conditionsOf(
      run,
      agent,
      summary.workflows.map((each) => each.workflow),
    );
    points.push({ run, summary, changes: earlier ? differences(earlier, conditions) : [] });
    earlier = conditions;
  }
  return points;
}

interface Conditions {
  readonly agent: string | undefined;
  readonly workflows: ReadonlyMap<string, { readonly prompt: string | undefined; readonly judging: string }>;
}

function conditionsOf({ plan, results }: ScoredRun, agent: string, workflows: readonly string[]): Conditions {
  const { criteria, profile, scoringVersion } = results;
  const of = (workflow: string) => ({
    prompt: plan.workflows.find(({ name }) => name === workflow)?.prompt,
    judging: digest([criteria.find((each) => each.workflow === workflow), profile, scoringVersion]),
  });
  return {
    agent: plan.agents.find(({ name }) => name === agent)?.digest,
    workflows: new Map(workflows.map((workflow) => [workflow, of(workflow)])),
  };
}

function differences(before: Conditions, after: Conditions): string[] {
  const shared = [...after.workflows.keys()].filter((name) => before.workflows.has(name));
  const differs = (part: 'prompt' | 'judging'): boolean =>
    shared.some((name) => before.workflows.get(name)?.[part] !== after.workflows.get(name)?.[part]);
  return [
    shared.length < Math.max(before.workflows.size, after.workflows.size) && 'workflows',
    differs('prompt') && 'prompts',
    differs('judging') && 'rules or truths',
    before.agent !== after.agent && "the agent's settings",
  ].filter((change) => change !== false);
}
