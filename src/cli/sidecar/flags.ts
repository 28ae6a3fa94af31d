import { Option } from 'commander';
import { DEFAULT_LIMITS, type Limits, type Unbound } from '../../proxy/options.js';
import { DEFAULT_METRIC_SESSIONS, DEFAULT_SESSION_TTL_MILLISECONDS } from '../../sidecar/defaults.js';
import { type UpstreamOptions, upstreamOption } from '../upstream.js';
import {
  formatDuration,
  parseAddress,
  parseBoolean,
  parseCount,
  parseDuration,
  parseShare,
  parseTimeout,
} from '../values.js';

const MEBIBYTE = 2 ** 20;

export interface WorkerFlags extends UpstreamOptions {
  readonly rules?: string;
  readonly sessionTtl: number;
  readonly logLevel: string;
}

export interface ServeFlags extends WorkerFlags {
  readonly listen: ReturnType<typeof parseAddress>;
  readonly http: ReturnType<typeof parseAddress>;
  readonly unbound: Unbound;
  readonly worker: boolean;
  readonly apiToken?: string;
  readonly protectMetrics?: boolean;
  readonly allowPromote?: boolean;
  readonly metricSessions: number;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly tlsRequired?: boolean;
  readonly agentCowSettings?: boolean;
  readonly traceOperations?: boolean;
  readonly recordParameters?: boolean;
  readonly directReads: boolean;
  readonly maxConnections: number;
  readonly connectionShare: number;
  readonly sequenceShare: number;
  readonly sessionQuotaMib: number;
  readonly totalQuotaMib: number;
  readonly maxMessageMib: number;
  readonly maxSqlMib: number;
  readonly startupTimeout: number;
  readonly statementTimeout: number;
  readonly idleTransactionTimeout: number;
  readonly drainTimeout: number;
}

export function limitsOf(flags: ServeFlags): Partial<Limits> {
  return {
    connections: flags.maxConnections,
    connectionShare: flags.connectionShare,
    sequenceShare: flags.sequenceShare,
    sessionQuotaBytes: flags.sessionQuotaMib * MEBIBYTE,
    totalQuotaBytes: flags.totalQuotaMib * MEBIBYTE,
    messageBytes: flags.maxMessageMib * MEBIBYTE,
    sqlBytes: flags.maxSqlMib * MEBIBYTE,
    startupMilliseconds: flags.startupTimeout,
    statementMilliseconds: flags.statementTimeout,
    idleTransactionMilliseconds: flags.idleTransactionTimeout,
    drainMilliseconds: flags.drainTimeout,
  };
}

/** A flag that its COW_* variable can also set. */
function setting(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`COW_${option.name().toUpperCase().replaceAll('-', '_')}`);
}

// It takes a value because commander would otherwise read COW_ALLOW_PROMOTE=false as set.
function toggle(flag: string, description: string): Option {
  return setting(`${flag} [boolean]`, description).preset('true').argParser(parseBoolean);
}

function address(flag: string, description: string, fallback: string): Option {
  return setting(`${flag} <host:port>`, description).argParser(parseAddress).default(parseAddress(fallback), fallback);
}

function count(flag: string, description: string, fallback: number): Option {
  return setting(`${flag} <number>`, description).argParser(parseCount).default(fallback);
}

function share(flag: string, description: string, fallback: number): Option {
  return setting(`${flag} <share>`, description).argParser(parseShare).default(fallback);
}

function duration(flag: string, description: string, fallback: number, parse = parseTimeout): Option {
  return setting(`${flag} <duration>`, description).argParser(parse).default(fallback, formatDuration(fallback));
}

export function workerFlags(): Option[] {
  return [
    upstreamOption(),
    setting('--rules <file>', 'scoring rules, as YAML'),
    duration(
      '--session-ttl',
      'discard a session idle for this long; 0 for never',
      DEFAULT_SESSION_TTL_MILLISECONDS,
      parseDuration,
    ),
    setting('--log-level <level>', 'the least severe log lines to print')
      .choices(['debug', 'info', 'warn', 'error', 'silent'])
      .default('info'),
  ];
}

export function serveFlags(): Option[] {
  const limits = DEFAULT_LIMITS;
  return [
    address('--listen', 'where the proxy listens', '127.0.0.1:6543'),
    address('--http', 'where the HTTP API listens', '127.0.0.1:9654'),
    setting('--unbound <mode>', 'what becomes of a connection that names no session')
      .choices(['lane', 'pass', 'refuse'])
      .default('lane'),
    ...workerFlags(),
    toggle('--worker', 'run the worker in this process').default(true),
    new Option('--no-worker', 'the same as --worker false'),
    setting('--api-token <token>', 'the bearer token of the HTTP API'),
    toggle('--protect-metrics', 'ask for the token on /metrics too'),
    toggle('--allow-promote', 'let the HTTP API write a session to production'),
    count('--metric-sessions', 'sessions that have their own series in /metrics', DEFAULT_METRIC_SESSIONS),
    setting('--tls-cert <file>', 'PEM certificate with which the proxy accepts TLS'),
    setting('--tls-key <file>', 'its PEM private key'),
    toggle('--tls-required', 'refuse clients that do not use TLS'),
    toggle('--agent-cow-settings', 'read app.session_id and app.operation_id as cow.session and cow.operation'),
    toggle('--trace-operations', 'take operations from the trace id in sqlcommenter comments'),
    toggle('--record-parameters', 'keep parameter values with recorded statements'),
    toggle('--direct-reads', 'read tables that a session has not written directly').default(true),
    new Option('--no-direct-reads', 'the same as --direct-reads false'),
    count('--max-connections', 'client connections at once', limits.connections),
    share(
      '--connection-share',
      "how much of the server's free connections all proxies may take",
      limits.connectionShare,
    ),
    share('--sequence-share', 'how much of what a sequence has left all sessions may draw', limits.sequenceShare),
    count('--session-quota-mib', 'the rows that one session may store, in MiB', limits.sessionQuotaBytes / MEBIBYTE),
    count('--total-quota-mib', 'the rows that all sessions may store, in MiB', limits.totalQuotaBytes / MEBIBYTE),
    count('--max-message-mib', 'size of one message from a client, in MiB', limits.messageBytes / MEBIBYTE),
    count('--max-sql-mib', 'size of SQL text in a session, in MiB', limits.sqlBytes / MEBIBYTE),
    duration('--startup-timeout', 'time for a client to authenticate', limits.startupMilliseconds),
    duration('--statement-timeout', 'statement_timeout in a session; 0 for none', limits.statementMilliseconds),
    duration(
      '--idle-transaction-timeout',
      'idle_in_transaction_session_timeout in a session; 0 for none',
      limits.idleTransactionMilliseconds,
    ),
    duration('--drain-timeout', 'time for open transactions to finish after SIGTERM', limits.drainMilliseconds),
  ];
}
