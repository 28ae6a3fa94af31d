import {
  byMetric,
  findingKinds,
  isApart,
  type Metric,
  summariseTools,
  type ToolSummary,
  type TotalUsage,
  totalUsage,
  trialsBy,
  valuesOf,
} from './measures.js';
import type { Outcome, ScoredTrial } from './run-directory.js';
import { type Estimate, estimateMean, estimateRate, meanOfSample, passAll, passAny } from './statistics.js';

export type Estimates = Readonly<Record<Metric, Estimate>>;

export interface Summary extends Estimates {
  readonly trials: number;
  readonly outcomes: Readonly<Record<Outcome, number>>;
  /** For k from 1 to the number of trials of each workflow. */
  readonly passAtK: readonly number[];
  readonly passHatK: readonly number[];
  /** How many trials have each kind of finding, of those that were neither undecided nor broken. */
  readonly findings: Readonly<Record<string, number>>;
  readonly usage: TotalUsage | null;
}

export interface WorkflowSummary extends Summary {
  readonly workflow: string;
  /** An agent that does nothing would pass it. */
  readonly idlePasses: boolean;
}

export interface AgentSummary extends Summary {
  readonly agent: string;
  readonly tools: readonly ToolSummary[];
  readonly workflows: readonly WorkflowSummary[];
}

export function summariseAgents(trials: readonly ScoredTrial[]): AgentSummary[] {
  return [...trialsBy(trials, 'agent')].map(([agent, own]) => ({
    agent,
    ...summarise(own),
    tools: summariseTools(own),
    workflows: [...trialsBy(own, 'workflow')].map(([workflow, cell]) => ({
      workflow,
      idlePasses: trials.some((trial) => trial.workflow === workflow && trial.idlePasses),
      ...summarise(cell),
    })),
  }));
}

function summarise(trials: readonly ScoredTrial[]): Summary {
  const cells = [...trialsBy(trials, 'workflow').values()];
  const count = (some: readonly ScoredTrial[], outcome: Outcome): number =>
    some.filter((trial) => trial.outcome === outcome).length;
  const curve = (chance: typeof passAll): number[] =>
    Array.from({ length: trials.length / cells.length }, (_, index) =>
      meanOfSample(cells.map((cell) => chance(cell.length, count(cell, 'passed'), index + 1))),
    );
  const findings: Record<string, number> = {};
  const decided = trials.filter(({ outcome }) => !isApart(outcome));
  for (const kind of decided.flatMap(findingKinds)) findings[kind] = (findings[kind] ?? 0) + 1;
  return {
    trials: trials.length,
    outcomes: {
      passed: count(trials, 'passed'),
      failed: count(trials, 'failed'),
      undecided: count(trials, 'undecided'),
      crashed: count(trials, 'crashed'),
      'timed-out': count(trials, 'timed-out'),
      broken: count(trials, 'broken'),
    },
    ...byMetric((metric) => {
      // Trials of one workflow resemble each other, so among several workflows each counts once.
      const values =
        cells.length > 1 ? cells.map((cell) => meanOfSample(valuesOf(cell, metric))) : valuesOf(trials, metric);
      return metric === 'pass' ? estimateRate(values) : estimateMean(values);
    }),
    passAtK: curve(passAny),
    passHatK: curve(passAll),
    findings,
    usage: totalUsage(trials),
  };
}
