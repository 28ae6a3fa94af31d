import { CowproxyError } from '../../errors.js';
import { counted, listSome } from '../../scoring/wording.js';
import type { AgentComparison, Changes, ComparedTrial, ModeChange, RunComparison, WorkflowChange } from './changes.js';
import { APART, byMetric, totalUsage, trialsBy, trialsByMode, valuesOf } from './measures.js';
import {
  RUN_VERSION,
  type RunManifest,
  readPlan,
  readResults,
  type ScoredTrial,
  type StoredResults,
} from './run-directory.js';
import { meanDifference, meanOfSample, pairedDifference, rateDifference } from './statistics.js';

type Trials = readonly ScoredTrial[];
type Pair = readonly [name: string, before: Trials, after: Trials];

/**
 * Compares the agents and workflows that the runs in two directories share, which may be the same one. Given two
 * `names`, it compares the first agent in `before` with the second in `after`.
 */
export async function compareRuns(
  before: string,
  after: string,
  names?: readonly [string, string],
): Promise<RunComparison> {
  const [first, second] = [await readResults(before), await readResults(after)];
  if (first.profile !== second.profile) {
    const message = `${before} was scored with profile ${first.profile}, and ${after} with ${second.profile}`;
    throw new CowproxyError('conflict', message, 'Make them agree with "cowproxy rescore --profile".');
  }
  const [earlier, later] = [trialsOf(before, first, names?.[0]), trialsOf(after, second, names?.[1])];
  const pairs: Pair[] = names ? [[[...new Set(names)].join(' → '), earlier, later]] : pairBy('agent', earlier, later);
  const agents = pairs.flatMap(([agent, ...runs]) => {
    const cells = pairBy('workflow', ...runs);
    return cells.length > 0 ? [compareAgent(agent, cells)] : [];
  });
  if (agents.length === 0) {
    const message = `no agent tried the same workflow in ${before} and ${after}`;
    const remedy = 'Agents and workflows are paired by name. To pair two agents, add --agent BEFORE --agent AFTER.';
    throw new CowproxyError('conflict', message, remedy);
  }
  const compared = [...new Set(agents.flatMap(({ workflows }) => workflows.map(({ workflow }) => workflow)))];
  const plans = [await readPlan(before), await readPlan(after)] as const;
  const paired = names ? (['workflow'] as const) : (['agent', 'workflow'] as const);
  const place = (run: string, name?: string): string => (name ? `${name} in ${run}` : run);
  const warnings = [
    ...(before === after ? [] : differencesInJudging(compared, [first, second], plans)),
    ...caveats(place(before, names?.[0]), paired, earlier, later),
    ...caveats(place(after, names?.[1]), paired, later, earlier),
  ];
  return { version: RUN_VERSION, before, after, agents, warnings };
}

function trialsOf(run: string, { trials }: StoredResults, agent: string | undefined): Trials {
  const byAgent = trialsBy(trials, 'agent');
  const found = agent === undefined ? trials : byAgent.get(agent);
  if (found) return found;
  throw new CowproxyError(
    'not-found',
    `${run} has no agent "${agent}"`,
    `Choose from: ${[...byAgent.keys()].join(', ')}.`,
  );
}

const inBrief = (trials: Trials): ComparedTrial[] =>
  trials.map(({ workflow, agent, trial, outcome }) => ({ workflow, agent, trial, outcome }));

function compareAgent(agent: string, cells: readonly Pair[]): AgentComparison {
  const workflows = cells.map(([workflow, before, after]) => ({
    workflow,
    ...compareCell(before, after),
    trials: { before: inBrief(before), after: inBrief(after) },
  }));
  const [before, after] = [cells.flatMap((cell) => cell[1]), cells.flatMap((cell) => cell[2])];
  return {
    agent,
    ...overWorkflows(workflows),
    trials: { before: before.length, after: after.length },
    failureModes: compareModes(before, after),
    usage: { before: totalUsage(before), after: totalUsage(after) },
    workflows,
  };
}

function compareModes(before: Trials, after: Trials): ModeChange[] {
  const [earlier, later] = [trialsByMode(before), trialsByMode(after)];
  return [...new Set([...earlier.keys(), ...later.keys()])].map((mode) => {
    const [from, to] = [earlier.get(mode) ?? [], later.get(mode) ?? []];
    const growth = to.length * before.length - from.length * after.length;
    const [less, more] = [to.length > 0 ? 'fewer' : 'removed', from.length > 0 ? 'more' : 'new'] as const;
    return {
      mode,
      before: inBrief(from),
      after: inBrief(to),
      change: growth === 0 ? 'same' : growth < 0 ? less : more,
    };
  });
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

function overWorkflows(workflows: readonly Changes[]): Changes {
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

function caveats(run: string, paired: readonly ('agent' | 'workflow')[], own: Trials, other: Trials): string[] {
  const found = paired.flatMap((key) => {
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
