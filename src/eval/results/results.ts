import type { Apart, Metric } from './measures.js';
import type { Criteria, ScoredTrial, StoredResults } from './run-directory.js';
import type { AgentSummary } from './summary.js';

export interface MissedThreshold {
  readonly agent: string;
  readonly metric: Metric | Apart;
  readonly value: number;
  readonly threshold: number;
}

export interface Results extends StoredResults {
  readonly run: string;
  readonly startedAt: string;
  readonly agents: readonly AgentSummary[];
  readonly missedThresholds: readonly MissedThreshold[];
  /** Whether the suite sets a floor for any score. With none, failed trials leave the exit code at 0. */
  readonly hasThresholds: boolean;
  readonly warnings: readonly string[];
  readonly trials: (ScoredTrial & { readonly output: string })[];
}

/** What came of a run, before it is summed up. */
export interface Judged {
  readonly trials: readonly ScoredTrial[];
  readonly criteria: Criteria;
  /** About the run as a whole. */
  readonly warnings: readonly string[];
}
