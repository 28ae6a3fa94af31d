import { CowproxyError } from '../../errors.js';
import { counted, listSome } from '../../scoring/wording.js';
import { APART, byMetric, type Metric, trialsBy, valuesOf } from './measures.js';
import {
  RUN_VERSION,
  type RunManifest,
  readPlan,
  readResults,
  type ScoredTrial,
  type StoredResults,
} from './run-directory.js';
import { type Estimate, meanDifference, meanOfSample, pairedDifference, rateDifference } from './statistics.js';

export interface WorkflowChange {
  readonly before: number;
  readonly after: number;
  readonly difference: Estimate;
}

export type Changes = Readonly<Record<Metric, WorkflowChange>>;

export interface AgentComparison extends Changes {
  readonly agent: string;
  readonly workflows: readonly (Changes & { readonly workflow: string })[];
}

export interface RunComparison {
  readonly version: number;
  readonly before: string;
  readonly after: string;
  readonly agents: readonly AgentComparison[];
  readonly warnings: readonly string[];
}

type Trials = readonly ScoredTrial[];
type Pair = readonly [name: string, before: Trials, after: Trials];

/** Compares the agents and workflows that the runs in two directories share. */
export async function compareRuns(before: string, after: string): Promise<RunComparison> {
  const [first, second] = [await readResults(before), await readResults(after)];
  if (first.profile !== second.profile) {
    const message = `${before} was scored with profile ${first.profile}, and ${after} with ${second.profile}`;
    throw new CowproxyError('conflict', message, 'Make them agree with "cowproxy rescore --profile".');
  }
  const agents = pairBy('agent', first.trials, second.trials).flatMap(([agent, ...runs]) => {
    const cells = pairBy('workflow', ...runs);
    if (cells.length === 0) return [];
    const workflows = cells.map(([workflow, ...cell]) => ({ workflow, ...compareCell(...cell) }));
    return [{ agent, ...compareAgent(workflows), workflows }];
  });
  if (agents.length === 0) {
    const message = `no agent tried the same workflow in ${before} and ${after}`;
    throw new CowproxyError('conflict', message, 'Agents and workflows are paired by name, so keep their names.');
  }
  const compared = [...new Set(agents.flatMap(({ workflows }) => workflows.map(({ workflow }) => workflow)))];
  const plans = [await readPlan(before), await readPlan(after)] as const;
  const warnings = [
    ...differencesInJudging(compared, [first, second], plans),
    ...caveats(before, first.trials, second.trials),
    ...caveats(after, second.trials, first.trials),
  ];
  return { version: RUN_VERSION, before, after, agents, warnings };
}

function pairBy(key: 'agent' | 'workflow', before: Trials, after: Trials): Pair[] {
  const later = trialsBy(after, key);
  return [...trialsBy(before, key)].flatMap(([name, earlier]): Pair[] => {
    const partner = later.get(name);
    return partner ? [[name, earlier, partner]] : [];
  });
}

/** Trial 1 of one run has nothing to do with trial 1 of the other, so within a workflow nothing is paired. */
function compareCell(before: Trials, after: Trials): Changes {
  return byMetric((metric) => {
    const [from, to] = [valuesOf(before, metric), valuesOf(after, metric)];
    const difference = metric === 'pass' ? rateDifference(from, to) : meanDifference(from, to);
    return { before: meanOfSample(from), after: meanOfSample(to), difference };
  });
}

function compareAgent(workflows: readonly Changes[]): Changes {
  return byMetric((metric) => {
    const changes = workflows.map((workflow) => workflow[metric]);
    if (changes.length === 1) return changes[0] as WorkflowChange;
    const [from, to] = [changes.map(({ before }) => before), changes.map(({ after }) => after)];
    return { before: meanOfSample(from), after: meanOfSample(to), difference: pairedDifference(from, to) };
  });
}

/** A score that moves for one of these reasons says nothing about the agent. */
function differencesInJudging(
  workflows: readonly string[],
  runs: readonly [StoredResults, StoredResults],
  plans: readonly [RunManifest, RunManifest],
): string[] {
  const RESCORE = 'Run "cowproxy rescore" on both with one suite to compare the agents alone.';
  const differing = (what: string, valuesOf: (workflow: string) => unknown[], advice: string): string[] => {
    const names = workflows.filter((name) => new Set(valuesOf(name)).size > 1);
    return names.length > 0 ? [`The ${what} differ between the runs in ${listSome(names, 10)}. ${advice}`] : [];
  };
  const criterion = (part: 'rules' | 'truths') => (name: string) =>
    runs.map(({ criteria }) => criteria.find(({ workflow }) => workflow === name)?.[part]);
  const [from, to] = runs.map(({ scoringVersion }) => scoringVersion);
  return [
    ...(from === to ? [] : [`The scoring version differs between the runs: ${from} and ${to}. ${RESCORE}`]),
    ...(runs.every(({ criteria }) => criteria.length > 0)
      ? [...differing('rules', criterion('rules'), RESCORE), ...differing('truths', criterion('truths'), RESCORE)]
      : [`A run does not say which rules and truths it was judged by, so they may differ. ${RESCORE}`]),
    ...differing(
      'prompts',
      (name) => plans.map((plan) => plan.workflows.find((workflow) => workflow.name === name)?.prompt),
      'The agents were asked different things.',
    ),
  ];
}

function caveats(run: string, own: Trials, other: Trials): string[] {
  const found = (['agent', 'workflow'] as const).flatMap((key) => {
    const others = trialsBy(other, key);
    const alone = [...trialsBy(own, key).keys()].filter((name) => !others.has(name));
    return alone.length > 0 ? [`Left out, as only ${run} has them: ${key}s ${alone.join(', ')}.`] : [];
  });
  const notes = APART.flatMap((apart) => {
    const { length } = own.filter(({ outcome }) => outcome === apart);
    return length > 0 ? [`${run} has ${counted(length, `${apart} trial`)}. Such a trial counts as 0.`] : [];
  });
  return [...found, ...notes];
}
