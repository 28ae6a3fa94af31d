// What is read from trials, before any statistics.

import type { Tokens } from '../../agents/transcript.js';
import { totalTokens, type Usage } from '../../agents/usage.js';
import { groupBy, sum } from '../../collections.js';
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

/** What went wrong in a trial. A passed one may have some too, such as a tool that it invented on the way. */
export function failureModes(trial: ScoredTrial): string[] {
  const { outcome } = trial;
  if (isApart(outcome)) return [];
  return [...findingKinds(trial), ...(outcome === 'crashed' || outcome === 'timed-out' ? [outcome] : [])];
}

/** The trials that have each failure mode, the most common first. */
export function trialsByMode(trials: readonly ScoredTrial[]): Map<string, ScoredTrial[]> {
  const pairs = trials.flatMap((trial) => failureModes(trial).map((mode) => ({ mode, trial })));
  const groups = [...groupBy(pairs, ({ mode }) => mode)].sort(([, a], [, b]) => b.length - a.length);
  return new Map(groups.map(([mode, group]) => [mode, group.map(({ trial }) => trial)]));
}

export interface ToolSummary {
  readonly tool: string;
  readonly calls: number;
  /** Null if only labels were seen, which do not tell. */
  readonly errors: number | null;
  /** The calls that left a wrong write. */
  readonly wrongWrites: number;
  /** The mean structural utility of a call. */
  readonly utility: number;
}

/** The most harmful first. */
export function summariseTools(trials: readonly ScoredTrial[]): ToolSummary[] {
  const uses = trials.flatMap(({ outcome, tools = [] }) => (isApart(outcome) ? [] : tools));
  const rate = (tool: ToolSummary, of: 'errors' | 'wrongWrites'): number => (tool[of] ?? 0) / tool.calls;
  return [...groupBy(uses, ({ tool }) => tool)]
    .map(([tool, own]) => {
      const calls = sum(own.map((use) => use.calls));
      const errors = own.flatMap((use) => use.errors ?? []);
      // Utilities that cancel must not leave a rounding error that reads as harm.
      const utility = Number((sum(own.map((use) => use.utility)) / calls).toFixed(9));
      const wrongWrites = sum(own.map((use) => use.wrongWrites));
      return { tool, calls, errors: errors.length > 0 ? sum(errors) : null, wrongWrites, utility };
    })
    .sort(
      (a, b) =>
        Math.min(a.utility, 0) - Math.min(b.utility, 0) ||
        rate(b, 'wrongWrites') - rate(a, 'wrongWrites') ||
        a.utility - b.utility ||
        rate(b, 'errors') - rate(a, 'errors') ||
        b.calls - a.calls,
    );
}

/** Sums over the `trials` that have a usage, broken ones included: they were paid for. */
export type TotalUsage = Tokens & Omit<Usage, 'models'> & { readonly trials: number };

export function totalUsage(trials: readonly ScoredTrial[]): TotalUsage | null {
  const all = trials.flatMap(({ usage }) => usage ?? []);
  if (all.length === 0) return null;
  const total = (part: 'calls' | 'toolCalls' | 'seconds' | 'cost'): number => sum(all.map((usage) => usage[part] ?? 0));
  return {
    trials: all.length,
    ...totalTokens(all),
    calls: total('calls'),
    toolCalls: total('toolCalls'),
    seconds: total('seconds'),
    estimated: all.some(({ estimated }) => estimated),
    ...(all.every(({ cost }) => cost !== undefined) && { cost: total('cost') }),
  };
}
