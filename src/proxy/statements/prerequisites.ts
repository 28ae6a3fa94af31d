// What has to happen before a connection can send a statement: the overlay is built for it, and its tables are claimed.

import type { Plan, Use } from '../../contract/plan.js';
import type { BackendState } from '../backend/backend-state.js';
import type { ProxyOptions } from '../options.js';
import type { Sql } from './source.js';

export class Prerequisites {
  /** Those of the temporary views, tables and functions, which any later statement may reach, in any session. */
  private readonly lasting = new Map<string, Use>();

  constructor(
    private readonly options: ProxyOptions,
    private readonly state: BackendState,
  ) {}

  /** Starts on the next thing that the plan lacks, if there is one. The promise never rejects. */
  pursue(token: string, plan: Plan): Promise<unknown> | undefined {
    const { watcher, directory, logger } = this.options;
    const uses = this.lasting.size > 0 ? [...plan.uses, ...this.lasting.values()] : plan.uses;
    const tables = watcher.writtenBy(uses);
    if (!tables) return watcher.provide(uses);
    if (directory.written.hasClaimed(token, tables)) return undefined;
    return directory.written
      .claim(token, [...new Set(tables)], this.state.pid)
      .catch((error: Error) => logger.warn({ reason: error.message }, "cannot announce a session's first write"));
  }

  /** The plan is about to be sent. */
  met(sql: Sql, { uses, effects }: Plan): void {
    if (uses.length === 0 || !(effects.changesTemporary || ['create', 'alter'].includes(sql.keyword))) return;
    for (const use of uses) this.lasting.set(JSON.stringify(use), use);
  }
}
