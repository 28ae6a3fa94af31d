import { randomBytes } from 'node:crypto';
import { CowproxyError } from '../../errors.js';
import type { Database } from '../../postgres/index.js';
import type { Recording } from '../../scoring/index.js';
import { createSession, discardSession, forkSession, importSession, setLane } from '../../store/index.js';

/** The sessions of one harness, under names that no other has. */
export class Sessions {
  private readonly prefix = `eval-${randomBytes(4).toString('hex')}`;
  /** Where the lanes point between takes, so that a late write lands in no take and in no session of the user's. */
  readonly idle = this.name('idle');
  private readonly starts = new Map<Recording, Promise<string>>();

  constructor(private readonly db: Database) {}

  name(...parts: readonly (string | number)[]): string {
    return [this.prefix, ...parts].join('/');
  }

  async create(name: string, source: string | undefined): Promise<void> {
    await (source ? forkSession(this.db, source, { name }) : createSession(this.db, { name }));
  }

  async enter(lane: string, name: string, source: string | undefined): Promise<void> {
    await this.create(name, source);
    await setLane(this.db, lane, { session: name });
  }

  async park(lane: string): Promise<void> {
    await setLane(this.db, lane, { session: this.idle });
  }

  /** All takes of a workflow fork the same saved rows, so the keys that its setup generated agree between them. */
  async importStart(start: Recording | undefined): Promise<string | undefined> {
    if (!start) return undefined;
    const load = async (name: string): Promise<string> => {
      const { outdated } = await importSession(this.db, start, { name, sealed: false });
      if (outdated === null) return name;
      await this.discard(name);
      const message = `the starting state "${start.session}" no longer fits the database: ${outdated}`;
      throw new CowproxyError('conflict', message, 'Record the workflow again with "cowproxy record --overwrite".');
    };
    const imported = this.starts.get(start) ?? load(this.name('start', this.starts.size + 1));
    this.starts.set(start, imported);
    return imported;
  }

  async discard(...sessions: readonly string[]): Promise<void> {
    for (const session of sessions) {
      await discardSession(this.db, session).catch((error: unknown) => {
        if (!(error instanceof CowproxyError && error.kind === 'not-found')) throw error;
      });
    }
  }

  async close(): Promise<void> {
    const starts = await Promise.allSettled(this.starts.values());
    await this.discard(this.idle, ...starts.flatMap((start) => ('value' in start && start.value) || []));
  }
}
