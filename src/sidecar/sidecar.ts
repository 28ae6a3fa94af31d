import { type Address, type ApiOptions, Metrics, requireSafeApi, startApi } from '../api/index.js';
import { OverlayWatcher } from '../overlay/index.js';
import { createPool, type Database } from '../postgres/index.js';
import {
  type ProxyObserver,
  type ProxyOptions,
  type RunningProxy,
  startProxy,
  withDefaultLimits,
} from '../proxy/index.js';
import { warmParser } from '../rewrite/index.js';
import { BindingDirectory, ConnectionBudget } from '../store/index.js';
import { BoundaryRecorder } from '../worker/index.js';
import { DEFAULT_METRIC_SESSIONS } from './defaults.js';
import { type ScoringOptions, startScoring } from './scoring.js';
import { assemble, type Closable } from './teardown.js';
import { startWarden } from './warden.js';

export interface SidecarOptions
  extends ScoringOptions,
    ApiOptions,
    Omit<ProxyOptions, 'watcher' | 'directory' | 'observer' | 'slots'> {
  /** How many sessions have series of their own in `/metrics`. */
  readonly metricSessions?: number | undefined;
}

export interface Sidecar extends Closable, Pick<RunningProxy, 'openLanePort'> {
  /** Where the proxy listens. */
  readonly address: Address;
  /** The HTTP API, with no trailing slash. */
  readonly httpUrl: string;
}

/** The proxy, the HTTP API and the worker in one process. `close` lets open transactions finish first. */
export function startSidecar(options: SidecarOptions): Promise<Sidecar> {
  const { logger, metricSessions = DEFAULT_METRIC_SESSIONS } = options;
  const limits = withDefaultLimits(options.limits);
  return assemble(async (defer) => {
    requireSafeApi(options);
    await warmParser();
    const { upstream, db, threads, close: closeScoring } = await startScoring(options);
    defer(closeScoring);
    // A pool of the proxy's own, so that requests which wait for a lock cannot hold up a client.
    const proxyDb = createPool(upstream, 3);
    defer(() => proxyDb.end());
    const watcher = await OverlayWatcher.start(upstream, logger);
    defer(() => watcher.close());
    const recorder = new BoundaryRecorder(proxyDb, logger);
    let proxy: RunningProxy | undefined;
    const directory = await BindingDirectory.start(proxyDb, upstream, logger, async () => {
      await recorder.flush();
      return proxy?.lanes ?? [];
    });
    defer(() => directory.close());
    defer(() => recorder.flush());
    let phase: 'starting' | 'serving' | 'draining' = 'starting';
    const slots = new ConnectionBudget(upstream, limits.connectionShare);
    defer(() => slots.close());
    const metrics = new Metrics(db, metricSessions, { limits, slots, clients: () => proxy?.connections ?? 0 });
    const whyUnready = async (): Promise<string | undefined> =>
      phase === 'serving' ? upstreamFault(proxyDb) : `the sidecar is ${phase}`;
    // The API outlives the proxy, so that probes and the last scrape see the drain.
    const api = await startApi({ db, threads, recorder, metrics, whyUnready }, options);
    defer(() => api.close());

    proxy = await startProxy({ ...options, watcher, directory, slots, observer: observer(metrics, recorder) });
    defer(startWarden(proxyDb, proxy, logger).close);
    phase = 'serving';
    defer(async () => {
      phase = 'draining';
      await proxy.close();
    });
    return { address: proxy.address, httpUrl: api.url, openLanePort: proxy.openLanePort.bind(proxy) };
  });
}

function observer(metrics: Metrics, recorder: BoundaryRecorder): ProxyObserver {
  return {
    bound: (session) => metrics.connection(session, 1),
    unbound: (session) => metrics.connection(session, -1),
    statement: (session, statement) => metrics.statement(session, statement),
    finished: (piece) => {
      metrics.boundary(piece);
      recorder.add(piece);
    },
  };
}

/** The probe is open to all, so it does not repeat what the database said. */
function upstreamFault(db: Database): Promise<string | undefined> {
  return db.query('SELECT FROM cow.epoch').then(
    () => undefined,
    () => 'the database does not answer, or cowproxy is no longer installed in it',
  );
}
