import type { Database } from '../postgres/index.js';
import type { BoundaryRecorder, ScoringThreads } from '../worker/index.js';
import type { Metrics } from './metrics.js';

/** What the routes work with. */
export interface ApiContext {
  readonly db: Database;
  readonly threads: ScoringThreads;
  readonly recorder: BoundaryRecorder;
  readonly metrics: Metrics;
  /** Why the proxy cannot take a client now, if it cannot. */
  readonly whyUnready: () => Promise<string | undefined>;
}
