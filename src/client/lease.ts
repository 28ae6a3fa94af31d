import { AsyncLocalStorage } from 'node:async_hooks';
import { basename } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { CowproxyError } from '../errors.js';
import { saveFile } from '../files/text.js';
import { type Criteria, type RuleOptions, readLearned, readRules, type SentFile } from './criteria.js';
import { errorFrom, type Http, sessionPath } from './http.js';
import type { AppLane } from './lanes.js';

type Step = 'probe' | 'prepare';

type LeaseEvent =
  | { event: Step; id: string; lane: string }
  | { event: 'granted'; id: string; lane: string; session: string }
  | { event: 'failed'; kind: string; message: string; remedy: string };

export interface RecordOptions extends RuleOptions {
  /** Saves a truth with no change, for a request that the agent should decline. */
  readonly allowEmpty?: boolean | undefined;
  /** Saves a truth in which a write failed. */
  readonly allowFailed?: boolean | undefined;
}

const running = new AsyncLocalStorage<Lease>();

/** The lease in whose `run` the caller is. */
export function currentLease(): Lease | undefined {
  const lease = running.getStore();
  return lease?.hasLane ? lease : undefined;
}

/** One case's hold on a lane and on a session of its own. It ends with `end`, or with this process. */
export class Lease implements AppLane {
  readonly lane: string;
  /** The app's instance on the lane, if the lanes were given with URLs. */
  readonly appUrl: string | undefined;
  readonly session: string;
  readonly #http: Http;
  readonly #path: string;
  readonly #connection: AbortController;
  #hasLane = true;

  private constructor(http: Http, connection: AbortController, granted: AppLane & { id: string; session: string }) {
    this.lane = granted.lane;
    this.appUrl = granted.appUrl;
    this.session = granted.session;
    this.#http = http;
    this.#path = `/v1/leases/${granted.id}`;
    this.#connection = connection;
  }

  /** For `CowproxyClient.lease`. */
  static async take(
    http: Http,
    terms: object,
    lanes: readonly AppLane[],
    perform: (step: Step, at: AppLane) => unknown,
    signal: AbortSignal | undefined,
  ): Promise<Lease> {
    signal?.throwIfAborted();
    const connection = new AbortController();
    const giveUp = (): void => connection.abort();
    signal?.addEventListener('abort', giveUp);
    try {
      const { body } = await http.send('POST', '/v1/leases', terms, connection.signal);
      // It goes on reading once the lease is granted. A lease that is lost says so at its next request.
      const reader = createInterface(Readable.from(body ?? [])).on('error', () => {});
      const lines = reader[Symbol.asyncIterator]();
      for (;;) {
        const { value, done } = await http.reaching(lines.next());
        if (done) throw new CowproxyError('unavailable', 'the sidecar dropped the lease', 'Run the case again.');
        if (value === '') continue;
        const told: LeaseEvent = JSON.parse(value);
        if (told.event === 'failed') throw errorFrom(told);
        const at = lanes.find(({ lane }) => lane === told.lane) as AppLane;
        if (told.event === 'granted') return new Lease(http, connection, { ...told, ...at });
        await perform(told.event, at);
        // If the lease has failed meanwhile, the next line says why.
        await http.json('POST', `/v1/leases/${told.id}/continue`).catch(unlessEnded);
      }
    } catch (error) {
      giveUp();
      signal?.throwIfAborted();
      throw error;
    } finally {
      signal?.removeEventListener('abort', giveUp);
    }
  }

  /** False once it has finished or ended. */
  get hasLane(): boolean {
    return this.#hasLane;
  }

  /** Runs `work` so that `labelOperation` and `currentLease` in it mean this lease. */
  run<T>(work: () => T): T {
    return running.run(this, work);
  }

  /** Runs one tool call as one operation. A lane has one label at a time, so finish one before starting the next. */
  readonly operation = async <T>(label: string, work: () => T | Promise<T>): Promise<T> => {
    await this.#http.json('PUT', `${this.#path}/operation`, { label });
    try {
      return await work();
    } finally {
      await this.#http.json('PUT', `${this.#path}/operation`, { label: null });
    }
  };

  /** Waits for the app's background writes, for as long as it was seen to take when `truthFile` was recorded. */
  async settle(criteria: Pick<Criteria, 'truthFile'> = {}): Promise<void> {
    await this.#http.json('POST', `${this.#path}/settle`, { learned: await readLearned(criteria) });
  }

  /** Settles and gives the lane back. The session stays until `end`. */
  async finish(criteria: Pick<Criteria, 'truthFile'> = {}): Promise<void> {
    const learned = await readLearned(criteria);
    await this.#http.json('POST', `${this.#path}/finish`, { learned }).finally(() => {
      this.#hasLane = false;
    });
  }

  /** Settles, and saves the session as a truth. Secrets become digests. */
  async record(path: string, options: RecordOptions = {}): Promise<void> {
    const { allowEmpty, allowFailed, prompt } = options;
    if (this.#hasLane) await this.settle({ truthFile: path });
    const truth = { title: basename(path, '.json'), allowEmpty, allowFailed, prompt, rules: await readRules(options) };
    await saveFile(path, await this.#http.text('POST', `${sessionPath(this.session)}/truth`, truth));
  }

  /** The session in a form that can be judged once it is gone. Secrets become digests. */
  async export(options: RuleOptions = {}): Promise<SentFile> {
    const trial = { rules: await readRules(options) };
    return { name: this.session, text: await this.#http.text('POST', `${sessionPath(this.session)}/trial`, trial) };
  }

  /** Gives the lane back, and discards the session unless it has a name or is to be kept. */
  async end({ keep = false }: { keep?: boolean | undefined } = {}): Promise<void> {
    this.#hasLane = false;
    try {
      await this.#http.json('DELETE', `${this.#path}?keep=${keep}`).catch(unlessEnded);
    } finally {
      this.#connection.abort();
    }
  }
}

function unlessEnded(error: CowproxyError): void {
  if (error.kind !== 'not-found') throw error;
}
