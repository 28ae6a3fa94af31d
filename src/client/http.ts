import { CowproxyError, type ErrorKind } from '../errors.js';

const KINDS: readonly string[] = ['invalid', 'not-found', 'conflict', 'too-large', 'unavailable'] satisfies ErrorKind[];

export const sessionPath = (name: string): string => `/v1/sessions/${encodeURIComponent(name)}`;

export function errorFrom({ kind, message, remedy }: Record<'kind' | 'message' | 'remedy', string>): CowproxyError {
  const nearest = kind === 'internal' ? 'unavailable' : 'invalid';
  return new CowproxyError(KINDS.includes(kind) ? (kind as ErrorKind) : nearest, message, remedy);
}

/** Requests to one sidecar. Every failure is a CowproxyError. */
export class Http {
  readonly #url: string;
  readonly #headers: Record<string, string>;

  constructor(url: string, token: string | undefined) {
    this.#url = url.replace(/\/$/, '');
    this.#headers = token ? { authorization: `Bearer ${token}` } : {};
  }

  async json<T>(method: string, path: string, body?: object): Promise<T> {
    const response = await this.send(method, path, body);
    return (response.status === 204 ? undefined : await this.reaching(response.json())) as T;
  }

  async text(method: string, path: string, body?: object): Promise<string> {
    return this.reaching((await this.send(method, path, body)).text());
  }

  async send(method: string, path: string, body?: object, signal?: AbortSignal): Promise<Response> {
    const headers = { ...this.#headers, ...(body && { 'content-type': 'application/json' }) };
    const response = await this.reaching(
      fetch(this.#url + path, { method, headers, body: body && JSON.stringify(body), signal }),
    );
    if (response.ok) return response;
    throw errorFrom((await this.reaching(response.json())) as Parameters<typeof errorFrom>[0]);
  }

  reaching<T>(answer: Promise<T>): Promise<T> {
    return answer.catch((cause: unknown) => {
      const remedy = 'Start "cowproxy serve", and give the client the URL of its --http address, or set COW_API_URL.';
      throw new CowproxyError('unavailable', `no cowproxy answers at ${this.#url}`, remedy, { cause });
    });
  }
}
