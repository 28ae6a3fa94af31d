import { basename, join, resolve } from 'node:path';
import { type Prices, unpricedModels, withCost } from '../../agents/usage.js';
import { saveFile, saveJson } from '../../files/text.js';
import { SCORING_VERSION } from '../../scoring/types.js';
import type { Suite } from '../suite/suite.js';
import { resultsCsv } from './formats/csv.js';
import { resultsJunit } from './formats/junit.js';
import { resultsMarkdown } from './formats/markdown.js';
import { resultsPage } from './formats/results-page.js';
import { APART, METRICS, trialsBy } from './measures.js';
import type { Judged, MissedThreshold, Results } from './results.js';
import { outputOf, RUN_VERSION, type RunManifest, resultsPath, type ScoredTrial } from './run-directory.js';
import { refreshComparisons } from './saved-comparisons.js';
import { type AgentSummary, summariseAgents } from './summary.js';

/** Sums up a run and writes its results in every format. */
export async function publishResults(
  directory: string,
  plan: RunManifest,
  suite: Suite,
  { trials: scored, criteria, warnings }: Judged,
): Promise<Results> {
  const place = (entries: RunManifest['agents'], name: string): number =>
    entries.findIndex((entry) => entry.name === name);
  const pricesOf = (agent: string): Prices => suite.agents.find(({ name }) => name === agent)?.prices ?? {};
  const priced = scored.map((trial) => ({
    ...trial,
    usage: trial.usage ? withCost(trial.usage, pricesOf(trial.agent)) : null,
  }));
  const trials = priced.sort(
    (a, b) =>
      place(plan.workflows, a.workflow) - place(plan.workflows, b.workflow) ||
      place(plan.agents, a.agent) - place(plan.agents, b.agent) ||
      a.trial - b.trial,
  );
  const agents = summariseAgents(trials);
  const results: Results = {
    version: RUN_VERSION,
    run: basename(resolve(directory)),
    startedAt: plan.startedAt,
    profile: suite.profile,
    scoringVersion: SCORING_VERSION,
    criteria,
    agents,
    missedThresholds: agents.flatMap((summary) => missedThresholds(summary, suite)),
    hasThresholds: hasFloors(suite),
    warnings: [...warnings, ...warningsOf(trials), ...usageWarnings(trials, suite)],
    trials: trials.map((trial) => ({ ...trial, output: outputOf(trial) })),
  };
  await saveFile(join(directory, 'results.csv'), resultsCsv(results));
  await saveFile(join(directory, 'junit.xml'), resultsJunit(results));
  await saveFile(join(directory, 'index.html'), resultsPage(results, plan));
  await saveFile(join(directory, 'summary.md'), resultsMarkdown(results));
  await saveJson(resultsPath(directory), results);
  await refreshComparisons(directory);
  return results;
}

function hasFloors({ thresholds, agents }: Suite): boolean {
  return [thresholds, ...agents.map((agent) => agent.thresholds)].some((set) =>
    METRICS.some((metric) => metric in set),
  );
}

/** A mean of exactly the threshold must not miss it by a rounding error. */
const ROUNDING = 1e-9;

function missedThresholds(summary: AgentSummary, suite: Suite): MissedThreshold[] {
  const { agent } = summary;
  const thresholds = { ...suite.thresholds, ...suite.agents.find(({ name }) => name === agent)?.thresholds };
  const check = (metric: MissedThreshold['metric'], value: number): MissedThreshold => {
    return { agent, metric, value, threshold: thresholds[metric] ?? 0 };
  };
  const floors = METRICS.map((metric) => check(metric, summary[metric].mean));
  const ceilings = APART.map((outcome) => check(outcome, summary.outcomes[outcome] / summary.trials));
  return [
    ...floors.filter(({ value, threshold }) => value < threshold - ROUNDING),
    ...ceilings.filter(({ value, threshold }) => value > threshold + ROUNDING),
  ];
}

function warningsOf(trials: readonly ScoredTrial[]): string[] {
  const warnings: string[] = [];
  const ran = trials.filter(({ outcome }) => outcome !== 'broken');
  for (const [lane, own] of trialsBy(ran, 'lane')) {
    if (own.every(({ operations }) => operations === 0)) {
      warnings.push(`No statement came through lane "${lane}" in any trial. Is the app connected to it?`);
    }
  }
  for (const [workflow, own] of trialsBy(ran, 'workflow')) {
    const undecided = own.find(({ outcome }) => outcome === 'undecided');
    const [first] = own.flatMap((trial) => trial.warnings);
    if (undecided) warnings.push(`Workflow "${workflow}" has undecided trials: ${undecided.problem}`);
    else if (first) warnings.push(`Workflow "${workflow}" may need recording again. ${first}`);
  }
  return warnings;
}

function usageWarnings(trials: readonly ScoredTrial[], { agents }: Suite): string[] {
  const unpriced = agents.flatMap(({ name, prices = {} }) => {
    if (Object.keys(prices).length === 0) return [];
    const models = trials.flatMap(({ agent, usage }) => (agent === name && usage ? unpricedModels(usage, prices) : []));
    return [...new Set(models)].map(
      (model) => `Agent "${name}" has no cost, since "prices" lacks the model "${model}".`,
    );
  });
  const estimates =
    'Figures with ~ are estimates, since a model did not count its tokens. A streamed chat completion counts them only with stream_options.include_usage.';
  return trials.some(({ usage }) => usage?.estimated) ? [...unpriced, estimates] : unpriced;
}
