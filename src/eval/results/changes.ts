// What a comparison of two runs, or of two agents, consists of.

import type { Metric, TotalUsage } from './measures.js';
import type { ScoredTrial } from './run-directory.js';
import type { Estimate } from './statistics.js';

export const SIDES = ['before', 'after'] as const;
export type Side = (typeof SIDES)[number];
export type Sides<T> = Readonly<Record<Side, T>>;

export interface WorkflowChange extends Sides<number> {
  readonly difference: Estimate;
}

export type Changes = Readonly<Record<Metric, WorkflowChange>>;
export type ComparedTrial = Pick<ScoredTrial, 'workflow' | 'agent' | 'trial' | 'outcome'>;

export interface WorkflowComparison extends Changes {
  readonly workflow: string;
  readonly trials: Sides<readonly ComparedTrial[]>;
}

/** The trials that have a failure mode. `change` goes by their share. */
export interface ModeChange extends Sides<readonly ComparedTrial[]> {
  readonly mode: string;
  readonly change: 'removed' | 'fewer' | 'same' | 'more' | 'new';
}

/** All of it is about the workflows that both sides have. */
export interface AgentComparison extends Changes {
  /** `A → B` for two agents of different names. */
  readonly agent: string;
  readonly trials: Sides<number>;
  readonly failureModes: readonly ModeChange[];
  readonly usage: Sides<TotalUsage | null>;
  readonly workflows: readonly WorkflowComparison[];
}

export interface RunComparison extends Sides<string> {
  readonly version: number;
  readonly agents: readonly AgentComparison[];
  readonly warnings: readonly string[];
}
