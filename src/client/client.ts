import { CowproxyError } from '../errors.js';
import type { Verdict } from '../report/verdict.js';
import type { Score } from '../scoring/index.js';
import type { Lane, LaneTarget, NewSession, Session } from '../store/index.js';
import type { Settle } from '../store/settle.js';
import { type Criteria, readCriteria, readFile, type SentFile } from './criteria.js';
import { Http, sessionPath } from './http.js';
import { type AppLane, type LaneOptions, lanesOf, missingProbe, runProbe } from './lanes.js';
import { currentLease, Lease } from './lease.js';

export interface LeaseOptions extends LaneOptions, Partial<NewSession> {
  /** A session to fork, in place of starting from production's state. */
  readonly from?: string | undefined;
  /** The path of a session file to start from. */
  readonly start?: string | undefined;
  /** Runs first, such as to empty the app's caches. The case sees what it wrote, and is not scored for it. */
  readonly before?: ((lane: AppLane) => unknown) | undefined;
  /** How to wait for the app's background writes. */
  readonly settle?: Partial<Settle> | undefined;
  /** Seconds to wait for a free lane; a day by default. */
  readonly wait?: number | undefined;
  /** Gives up waiting. */
  readonly signal?: AbortSignal | undefined;
}

export interface ClientOptions extends Pick<LeaseOptions, 'lanes' | 'probe' | 'before' | 'settle' | 'wait'> {
  /** Where `cowproxy serve` has its HTTP API; `COW_API_URL` by default, and else `http://127.0.0.1:9654`. */
  readonly url?: string | undefined;
  /** The API's bearer token, if it has one; `COW_API_TOKEN` by default. */
  readonly token?: string | undefined;
}

export interface InSessionOptions extends NewSession, Pick<LeaseOptions, 'settle'> {
  /** The lane that the app is on; `default` by default. */
  readonly lane?: string | undefined;
  /** A session to fork, in place of starting from production's state. */
  readonly from?: string | undefined;
}

export interface OpenSession {
  readonly name: string;
  /** Runs one tool call as one operation. A lane has one label at a time, so finish one before starting the next. */
  operation<T>(label: string, work: () => T | Promise<T>): Promise<T>;
}

/** The HTTP API of `cowproxy serve`, for a harness of your own. Every failure is a CowproxyError. */
export class CowproxyClient {
  readonly #http: Http;
  readonly #defaults: LeaseOptions;
  /** The lanes, each with its URL, on which a probe has shown the app. */
  readonly #proven = new Set<string>();

  constructor({ url, token = process.env.COW_API_TOKEN, lanes, probe, before, settle, wait }: ClientOptions = {}) {
    this.#http = new Http(url ?? (process.env.COW_API_URL || 'http://127.0.0.1:9654'), token);
    this.#defaults = { lanes, probe: probe ?? (process.env.COW_PROBE || undefined), before, settle, wait };
  }

  /** Waits for a free lane, checks that the app is on it, and points it at a new session. Call `end` on the result. */
  async lease(options: LeaseOptions = {}): Promise<Lease> {
    const given = Object.entries(options).filter(([, value]) => value !== undefined);
    const all: LeaseOptions = { ...this.#defaults, ...Object.fromEntries(given) };
    const { lanes: _lanes, probe, before, start, signal, ...terms } = all;
    const lanes = lanesOf(all);
    if (lanes.length > 1 && probe === undefined) throw missingProbe();
    const outer = currentLease();
    if (outer && lanes.every(({ lane }) => lane === outer.lane)) {
      const message = `the caller has lane "${outer.lane}" already, and would wait for itself`;
      throw new CowproxyError('conflict', message, 'Use one session after the other, or another lane.');
    }
    const keyOf = ({ lane, appUrl }: AppLane): string => `${lane} ${appUrl}`;
    const evidenceOf = (at: AppLane): string => {
      if (probe === undefined) return 'connection';
      return probe === 'off' || this.#proven.has(keyOf(at)) ? 'none' : 'probe';
    };
    const lease = await Lease.take(
      this.#http,
      {
        ...terms,
        lanes: lanes.map((at) => ({ name: at.lane, evidence: evidenceOf(at) })),
        start: start === undefined ? undefined : await readFile(start),
        prepare: before !== undefined,
      },
      lanes,
      (step, at) => (step === 'prepare' ? before?.(at) : probe && runProbe(probe, at)),
      signal,
    );
    if (probe !== undefined && probe !== 'off') this.#proven.add(keyOf(lease));
    return lease;
  }

  /** Runs `work` under a lease, and ends it. */
  async withLease<T>(work: (lease: Lease) => T | Promise<T>, options?: LeaseOptions): Promise<T> {
    const lease = await this.lease(options);
    let result: T;
    try {
      result = await lease.run(() => work(lease));
    } catch (error) {
      // The first error tells more than one in tidying up.
      await lease.end().catch(() => {});
      throw error;
    }
    await lease.end();
    return result;
  }

  /** Runs `work` with one lane in a new session, which stays. It does not check that the app is on the lane. */
  inSession<T>(options: string | InSessionOptions, work: (session: OpenSession) => T | Promise<T>): Promise<T> {
    const { lane = 'default', ...session } = typeof options === 'string' ? { name: options } : options;
    return this.withLease(
      async (lease) => {
        const result = await work({ name: lease.session, operation: lease.operation });
        await lease.finish();
        return result;
      },
      { ...session, lanes: [lane], probe: 'off' },
    );
  }

  /** Judges a session by its name, an exported one, or that of a lease once it has settled. */
  async judge(
    session: string | SentFile | Lease,
    criteria: Criteria & { readonly report?: 'html' | 'markdown' | undefined } = {},
  ): Promise<Verdict> {
    const request = { ...(await readCriteria(criteria)), report: criteria.report };
    if (session instanceof Lease && session.hasLane) await session.settle(criteria);
    const judged = session instanceof Lease ? session.session : session;
    return this.#http.json('POST', '/v1/verdicts', { session: judged, ...request });
  }

  /** The figures and findings of `judge`. */
  async score(session: string | SentFile | Lease, criteria?: Criteria): Promise<Score> {
    return (await this.judge(session, criteria)).score;
  }

  /** Resolves once the app has stopped writing in the session. */
  settleSession(name: string, settle: Partial<Settle> = this.#defaults.settle ?? {}): Promise<Session> {
    return this.#http.json('POST', `${sessionPath(name)}/settle`, settle);
  }

  createSession(session: NewSession): Promise<Session> {
    return this.#http.json('POST', '/v1/sessions', session);
  }

  /** A new session that starts from the state of `source`. Only what follows is scored. */
  forkSession(source: string, session: NewSession): Promise<Session> {
    return this.#http.json('POST', `${sessionPath(source)}/fork`, session);
  }

  getSession(name: string): Promise<Session> {
    return this.#http.json('GET', sessionPath(name));
  }

  listSessions(): Promise<Session[]> {
    return this.#http.json('GET', '/v1/sessions');
  }

  /** From now on the session takes no more writes. */
  sealSession(name: string): Promise<Session> {
    return this.#http.json('POST', `${sessionPath(name)}/seal`);
  }

  discardSession(name: string): Promise<void> {
    return this.#http.json('DELETE', sessionPath(name));
  }

  listLanes(): Promise<Lane[]> {
    return this.#http.json('GET', '/v1/lanes');
  }

  /** Once this has resolved, every new transaction on the lane runs in that session. */
  setLane(name: string, target: LaneTarget): Promise<Lane> {
    return this.#http.json('PUT', `/v1/lanes/${encodeURIComponent(name)}`, target);
  }
}
