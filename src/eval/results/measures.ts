// What is read from trials, before any statistics.

import { groupBy } from '../../collections.js';
import type { ScoredTrial } from './run-directory.js';

export const METRICS = ['pass', 'overall', 'struct', 'content'] as const;
export type Metric = (typeof METRICS)[number];

/** These outcomes say nothing about the agent. They never pass, and each has a ceiling in the thresholds. */
export const APART = ['undecided', 'broken'] as const;
export type Apart = (typeof APART)[number];

export function isApart(name: string): name is Apart {
  return (APART as readonly string[]).includes(name);
}

export function byMetric<T>(compute: (metric: Metric) => T): Record<Metric, T> {
  return Object.fromEntries(METRICS.map((metric) => [metric, compute(metric)])) as Record<Metric, T>;
}

export function valuesOf(trials: readonly ScoredTrial[], metric: Metric): number[] {
  return trials.map((trial) => {
    if (metric === 'pass') return Number(trial.outcome === 'passed');
    return isApart(trial.outcome) ? 0 : trial[metric];
  });
}

export function trialsBy(
  trials: readonly ScoredTrial[],
  key: 'agent' | 'workflow' | 'lane',
): Map<string, ScoredTrial[]> {
  return groupBy(trials, (trial) => trial[key]);
}

export function findingKinds({ findings }: ScoredTrial): string[] {
  return [...new Set(findings.map(({ kind }) => kind))];
}
