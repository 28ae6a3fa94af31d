import type { Logger } from 'pino';
import type { Catalog } from '../contract/catalog.js';
import type { Use } from '../contract/plan.js';
import type { Statement } from '../recording/types.js';

/** What becomes of a connection that names no session. */
export type Unbound = 'lane' | 'pass' | 'refuse';

/** Where a lane points. `operationId` and `label` are both null or both set. */
export interface SessionTarget {
  readonly session: string;
  readonly sessionId: string;
  readonly operationId: string | null;
  readonly label: string | null;
}

/**
 * Turns names into ids, creating sessions and lanes on first use. It is asked before every transaction, so it answers
 * without a promise whenever it can. It throws or rejects with a CowproxyError if the name cannot be bound.
 */
export interface BindingSource {
  /** Stays the same object for as long as no answer changes. Absent while that cannot be known. */
  readonly era: object | undefined;
  sessionId(name: string): string | Promise<string>;
  lane(name: string): SessionTarget | Promise<SessionTarget>;
  readonly written: WriteRegistry;
}

export interface Reading {
  readonly sessionId: string;
  readonly pid: number;
  sentAt: number | undefined;
}

/** The part of a WrittenTables that the proxy needs. */
export interface WriteRegistry {
  readonly readings: Set<Reading>;
  of(sessionId: string): ReadonlySet<number> | Promise<ReadonlySet<number>>;
  cached(sessionId: string): ReadonlySet<number> | undefined;
  hasClaimed(sessionId: string, tables: readonly number[]): boolean;
  claim(sessionId: string, tables: readonly number[], pid: number): Promise<void>;
}

/** The part of an OverlayWatcher that the proxy needs. */
export interface CatalogSource {
  readonly catalog: Catalog;
  readonly rebuilding: Promise<unknown> | undefined;
  refresh(): Promise<unknown>;
  writtenBy(uses: readonly Use[]): readonly number[] | undefined;
  provide(uses: readonly Use[]): Promise<unknown>;
}

/** One finished transaction's share of an operation. A labelled operation comes in many pieces with the same id. */
export interface OperationPiece {
  readonly session: string;
  readonly sessionId: string;
  readonly operationId: string;
  readonly label: string | null;
  /** Milliseconds since the epoch. */
  readonly startedAt: number;
  /** It wrote, though perhaps only to roll back: the journal has the last word. */
  readonly wrote: boolean;
  readonly statements: readonly Statement[];
  /** How many more statements ran than were kept. */
  readonly omittedStatements: number;
}

/** Called on the relay's hot path: each method must be quick and must not throw. */
export interface ProxyObserver {
  /** A connection entered a session. */
  bound(session: string): void;
  /** A connection left a session, for another or by closing. */
  unbound(session: string): void;
  /** A statement finished in a session, whether or not its piece keeps it. */
  statement(session: string, statement: Statement): void;
  /** An operation boundary. What the piece committed is visible to other connections by now. */
  finished(piece: OperationPiece): void;
}

/** Shares the server's connections with production. */
export interface ConnectionSlots {
  /** Resolves with why there is no room for a connection of this role, or with nothing if it now has a slot. */
  claim(role: string): Promise<string | undefined>;
  release(role: string): void;
}

/** A client's connection that is in a session and has a statement or a transaction under way. */
export interface BusyConnection {
  /** Of its backend. */
  readonly pid: number;
  readonly sessionId: string;
  /** Stops the statement that is running, if that is still in this session. */
  interrupt(): void;
  /** Ends the connection, because production is waiting for its locks. */
  giveWay(): void;
}

export interface Limits {
  /** Client connections at once. */
  readonly connections: number;
  /** How much of the server's free connections all proxies together may take. */
  readonly connectionShare: number;
  /** How much of what a sequence has left all sessions together may draw. */
  readonly sequenceShare: number;
  /** The rows that one session may store, and that all may. */
  readonly sessionQuotaBytes: number;
  readonly totalQuotaBytes: number;
  /** One message from a client, in bytes. */
  readonly messageBytes: number;
  /** SQL text that has to be parsed, in bytes. */
  readonly sqlBytes: number;
  /** From accepting a connection until it is authenticated and bound. */
  readonly startupMilliseconds: number;
  /** `statement_timeout` while bound, unless a stricter one applies. 0 leaves it alone. */
  readonly statementMilliseconds: number;
  /** `idle_in_transaction_session_timeout` while bound, unless a stricter one applies. 0 leaves it alone. */
  readonly idleTransactionMilliseconds: number;
  /** How long `close()` waits for open transactions. */
  readonly drainMilliseconds: number;
  /** Statements kept of each piece. */
  readonly recordedStatements: number;
  /** Characters kept of each statement's text and of each parameter. */
  readonly recordedCharacters: number;
}

export const DEFAULT_LIMITS: Limits = {
  connections: 1000,
  connectionShare: 0.5,
  sequenceShare: 0.1,
  sessionQuotaBytes: 256 * 2 ** 20,
  totalQuotaBytes: 2048 * 2 ** 20,
  messageBytes: 64 * 2 ** 20,
  sqlBytes: 4 * 2 ** 20,
  startupMilliseconds: 60_000,
  statementMilliseconds: 600_000,
  idleTransactionMilliseconds: 300_000,
  drainMilliseconds: 25_000,
  recordedStatements: 100,
  recordedCharacters: 8000,
};

export function withDefaultLimits(limits: Partial<Limits> = {}): Limits {
  return {
    ...DEFAULT_LIMITS,
    ...Object.fromEntries(Object.entries(limits).filter(([, value]) => value !== undefined)),
  };
}

export interface ProxyOptions {
  /** Port 0 takes a free one. */
  readonly listen: { readonly host: string; readonly port: number };
  /** A connection URL. Its host, port, database and TLS parameters are used, and never its user or password. */
  readonly upstream: string;
  readonly unbound: Unbound;
  /** PEM. With it the proxy accepts TLS from clients, and with `required` nothing else. */
  readonly tls?: { readonly cert: string | Buffer; readonly key: string | Buffer; readonly required?: boolean };
  /** Absent or undefined ones are taken from DEFAULT_LIMITS. */
  readonly limits?: Partial<Limits>;
  /** Treat `app.session_id` and `app.operation_id` as `cow.session` and `cow.operation`. */
  readonly agentCowSettings?: boolean;
  /** Group statements into operations by the trace id in their sqlcommenter comments. */
  readonly traceOperations?: boolean;
  /** False sends every read through the overlay, also of tables that the session has not written. */
  readonly directReads?: boolean;
  /** Keep parameter values in recorded statements. */
  readonly recordParameters?: boolean;
  readonly watcher: CatalogSource;
  readonly directory: BindingSource;
  readonly observer: ProxyObserver;
  readonly slots?: ConnectionSlots;
  readonly logger: Logger;
}

/** A port of its own for one lane, for a client whose driver cannot be trusted to name the lane. */
export interface LanePort {
  /** On 127.0.0.1. */
  readonly port: number;
  /** Whether a client has been logged in here at any time since this one, by `performance.now()`. */
  wasUsedSince(time: number): boolean;
  /** Also cuts its connections. */
  close(): void;
}

export interface RunningProxy {
  /** Every connection to the new port is pinned to the lane. */
  openLanePort(lane: string): Promise<LanePort>;
  readonly address: { readonly host: string; readonly port: number };
  /** Open client connections, bound or not. */
  readonly connections: number;
  /** The lanes that they are on. */
  readonly lanes: readonly string[];
  readonly busy: readonly BusyConnection[];
  /** Stops listening, closes each connection when its transaction ends, and cuts those left after the drain limit. */
  close(): Promise<void>;
}
