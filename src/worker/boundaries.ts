import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { type Database, transaction } from '../postgres/index.js';
import type { OperationPiece } from '../proxy/index.js';
import type { Statement } from '../scoring/index.js';
import {
  ACTIVITY_BATCH_MILLISECONDS,
  findAffectedSessions,
  insertOperations,
  noteActivity,
  queueScores,
  type SeenOperation,
} from '../store/index.js';

export const STATEMENTS_PER_OPERATION = 1000;
/** Past this a session records only transactions that wrote or failed, and past twice this, none. */
export const STATEMENTS_PER_SESSION = 10_000;
/** The same for a burst, so that a flood of reads does not become a flood of writes to production's server. */
export const STATEMENTS_PER_BURST = 1000;
/** How quickly a session recovers from a burst. */
export const STATEMENTS_PER_SECOND = 250;
const REMEMBERED = 10_000;

interface OpenOperation extends SeenOperation {
  readonly statements: Statement[];
  omittedStatements: number;
}

/** How many statements a session has had recorded. */
interface Usage {
  total: number;
  /** Those that time has not yet made up for, as of `at`. */
  burst: number;
  at: number;
}

class Batch {
  readonly operations = new Map<string, OpenOperation>();
  /** For each session that was active, by id, how much of its allowance this batch uses. */
  readonly recorded = new Map<string, number>();
  readonly written = new Set<string>();
}

/**
 * Carries operation boundaries, in batches, to the operations table and the job queue. A batch that is lost takes some
 * statements out of a report, and nothing else: writes are in the journal, and the worker's sweep finds their score.
 */
export class BoundaryRecorder {
  private readonly usage = new LRUCache<string, Usage>({ max: REMEMBERED });
  private readonly recordedByOperation = new LRUCache<string, number>({ max: REMEMBERED });
  private batch = new Batch();
  private timer: NodeJS.Timeout | undefined;
  private stored: Promise<void> = Promise.resolve();

  constructor(
    private readonly db: Database,
    private readonly logger: Logger,
  ) {}

  add(piece: OperationPiece): void {
    const { recorded, written } = this.batch;
    const usage = this.usageOf(piece.sessionId);
    const factor = piece.wrote || piece.statements.some((statement) => statement.error) ? 2 : 1;
    const hasRoom = usage.total < STATEMENTS_PER_SESSION * factor && usage.burst < STATEMENTS_PER_BURST * factor;
    const cost = hasRoom ? this.record(piece) : 0;
    usage.total += cost;
    usage.burst += cost;
    recorded.set(piece.sessionId, (recorded.get(piece.sessionId) ?? 0) + cost);
    if (piece.wrote) written.add(piece.sessionId);
    this.timer ??= setTimeout(() => this.flush(), ACTIVITY_BATCH_MILLISECONDS);
  }

  /** Resolves once all that was added so far is stored, or lost. */
  flush(): Promise<void> {
    this.stored = this.stored.then(async () => {
      const batch = this.batch;
      this.batch = new Batch();
      clearTimeout(this.timer);
      this.timer = undefined;
      if (batch.recorded.size === 0) return;
      await this.store(batch).catch((error: Error) =>
        this.logger.warn({ reason: error.message }, 'a batch of statements could not be recorded'),
      );
    });
    return this.stored;
  }

  private usageOf(sessionId: string): Usage {
    const now = Date.now();
    let usage = this.usage.get(sessionId);
    if (!usage) {
      usage = { total: 0, burst: 0, at: now };
      this.usage.set(sessionId, usage);
    }
    usage.burst = Math.max(0, usage.burst - (Math.max(0, now - usage.at) / 1000) * STATEMENTS_PER_SECOND);
    usage.at = now;
    return usage;
  }

  /** Returns how much of the session's allowance it used. A new row counts even if it holds no statement. */
  private record({
    sessionId,
    operationId: id,
    label,
    startedAt,
    statements,
    omittedStatements,
  }: OperationPiece): number {
    // A connection can carry one labelling from session to session.
    const key = sessionId + id;
    const earlier = this.recordedByOperation.get(key) ?? 0;
    const kept = statements.slice(0, STATEMENTS_PER_OPERATION - earlier);
    this.recordedByOperation.set(key, earlier + kept.length);
    const open = this.batch.operations.get(key);
    const operation = open ?? {
      sessionId,
      id,
      label,
      startedAt: new Date(startedAt).toISOString(),
      statements: [],
      omittedStatements: 0,
    };
    operation.statements.push(...kept);
    operation.omittedStatements += omittedStatements + statements.length - kept.length;
    this.batch.operations.set(key, operation);
    return Math.max(kept.length, open ? 0 : 1);
  }

  private async store({ operations, recorded, written }: Batch): Promise<void> {
    const totals = await transaction(this.db, async (client) => {
      const totals = await noteActivity(client, recorded);
      await insertOperations(client, [...operations.values()]);
      if (written.size > 0) await queueScores(client, await findAffectedSessions(client, [...written]));
      return totals;
    });
    // The database's totals include other proxies, and this one before a restart.
    for (const [id, total] of totals) this.usageOf(id).total = total + (this.batch.recorded.get(id) ?? 0);
  }
}
