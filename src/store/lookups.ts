import { LRUCache } from 'lru-cache';
import { explainDatabaseError } from '../postgres/index.js';

const MAX_CACHED_NAMES = 10_000;

/** Answers at once for a name that it has looked up, and makes one look-up however many ask meanwhile. */
export class Lookups<T extends {}> {
  private readonly answers = new LRUCache<string, T | Promise<T>>({ max: MAX_CACHED_NAMES });
  private caching = false;

  constructor(private readonly lookUp: (name: string) => Promise<T>) {}

  get(name: string): T | Promise<T> {
    const known = this.answers.get(name);
    if (known !== undefined) return known;
    const pending = this.lookUp(name).catch((error) => {
      throw explainDatabaseError(error) ?? error;
    });
    if (!this.caching) return pending;
    this.answers.set(name, pending);
    const isCurrent = (): boolean => this.answers.peek(name) === pending;
    pending.then(
      (answer) => isCurrent() && this.answers.set(name, answer),
      () => isCurrent() && this.answers.delete(name),
    );
    return pending;
  }

  /** The answer, if there is one at once. */
  known(name: string): T | undefined {
    const known = this.answers.get(name);
    return known instanceof Promise ? undefined : known;
  }

  forget(name: string): void {
    this.answers.delete(name);
  }

  reset(caching: boolean): void {
    this.answers.clear();
    this.caching = caching;
  }
}
