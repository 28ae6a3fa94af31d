import type { Suite } from '../../eval/suite/suite.js';
import type { Database } from '../../postgres/index.js';
import type { UpstreamOptions } from '../upstream.js';
import { withDatabase } from '../upstream.js';

/** Gives `work` the database that the suite's app is on. */
export function withStage<T>(
  suite: Suite,
  options: UpstreamOptions,
  _signal: AbortSignal,
  work: (db: Database, suite: Suite) => Promise<T>,
): Promise<T> {
  return withDatabase(options, (db) => work(db, suite));
}
