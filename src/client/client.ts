import { CowproxyError, type ErrorKind } from '../errors.js';
import type { Profile, Score } from '../scoring/index.js';
import type { Lane, LaneTarget, NewSession, Session } from '../store/index.js';

export interface ClientOptions {
  /** Where `cowproxy serve` has its HTTP API; `http://127.0.0.1:9654` by default. */
  readonly url?: string | undefined;
  /** The API's bearer token, if it has one. */
  readonly token?: string | undefined;
}

export interface InSessionOptions extends NewSession {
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

const KINDS: Partial<Record<number, ErrorKind>> = { 404: 'not-found', 409: 'conflict', 413: 'too-large' };

const sessionPath = (name: string): string => `/v1/sessions/${encodeURIComponent(name)}`;

/** The HTTP API of `cowproxy serve`, for a harness of your own. Every failure is a CowproxyError. */
export class CowproxyClient {
  readonly #url: string;
  readonly #headers: Record<string, string>;

  constructor({ url = 'http://127.0.0.1:9654', token }: ClientOptions = {}) {
    this.#url = url.replace(/\/$/, '');
    this.#headers = token ? { authorization: `Bearer ${token}` } : {};
  }

  /** Runs `work` with the app's lane in a new session, then points the lane back where it was. The session stays. */
  async inSession<T>(options: string | InSessionOptions, work: (session: OpenSession) => T | Promise<T>): Promise<T> {
    const { lane = 'default', from, ...session } = typeof options === 'string' ? { name: options } : options;
    const { name } = session;
    const earlier = (await this.listLanes()).find((other) => other.name === lane)?.session ?? lane;
    const pointed = async <Result>(at: LaneTarget, back: string, run: () => Result | Promise<Result>) => {
      await this.setLane(lane, at);
      try {
        return await run();
      } finally {
        await this.setLane(lane, { session: back });
      }
    };
    await (from === undefined ? this.createSession(session) : this.forkSession(from, session));
    return pointed({ session: name }, earlier, () =>
      work({ name, operation: (operation, call) => pointed({ session: name, operation }, name, call) }),
    );
  }

  /** Scores all that is committed in the session, against the best of the truths or else against its own. */
  score(
    session: string,
    options: { truth?: string | readonly string[]; profile?: Profile; prompt?: string } = {},
  ): Promise<Score> {
    const query = new URLSearchParams(options.profile && { profile: options.profile });
    if (options.prompt) query.set('prompt', options.prompt);
    for (const truth of [options.truth ?? []].flat()) query.append('truth', truth);
    return this.#request('GET', `${sessionPath(session)}/score?${query}`);
  }

  createSession(session: NewSession): Promise<Session> {
    return this.#request('POST', '/v1/sessions', session);
  }

  /** A new session that starts from the state of `source`. Only what follows is scored. */
  forkSession(source: string, session: NewSession): Promise<Session> {
    return this.#request('POST', `${sessionPath(source)}/fork`, session);
  }

  getSession(name: string): Promise<Session> {
    return this.#request('GET', sessionPath(name));
  }

  listSessions(): Promise<Session[]> {
    return this.#request('GET', '/v1/sessions');
  }

  /** From now on the session takes no more writes. */
  sealSession(name: string): Promise<Session> {
    return this.#request('POST', `${sessionPath(name)}/seal`);
  }

  discardSession(name: string): Promise<void> {
    return this.#request('DELETE', sessionPath(name));
  }

  listLanes(): Promise<Lane[]> {
    return this.#request('GET', '/v1/lanes');
  }

  /** Once this has resolved, every new transaction on the lane runs in that session. */
  setLane(name: string, target: LaneTarget): Promise<Lane> {
    return this.#request('PUT', `/v1/lanes/${encodeURIComponent(name)}`, target);
  }

  async #request<T>(method: string, path: string, body?: object): Promise<T> {
    let response: Response;
    let reply: unknown;
    try {
      response = await fetch(this.#url + path, {
        method,
        headers: { ...this.#headers, ...(body && { 'content-type': 'application/json' }) },
        body: body && JSON.stringify(body),
      });
      reply = response.status === 204 ? undefined : await response.json();
    } catch (cause) {
      const remedy = 'Start "cowproxy serve", and give the client the URL of its --http address.';
      throw new CowproxyError('unavailable', `no cowproxy answers at ${this.#url}`, remedy, { cause });
    }
    if (response.ok) return reply as T;
    const { message, remedy } = reply as Pick<CowproxyError, 'message' | 'remedy'>;
    const kind = KINDS[response.status] ?? (response.status < 500 ? 'invalid' : 'unavailable');
    throw new CowproxyError(kind, message, remedy);
  }
}
