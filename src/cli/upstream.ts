import { Option } from 'commander';
import { CowproxyError } from '../errors.js';
import { type Database, requireReachable } from '../postgres/index.js';
import { openDatabase } from '../store/index.js';

export interface UpstreamOptions {
  readonly upstream?: string | undefined;
}

export function upstreamOption(): Option {
  return new Option('--upstream <url>', "the app's PostgreSQL database, reached directly").env('COW_UPSTREAM_URL');
}

export function upstreamUrl({ upstream }: UpstreamOptions): string {
  if (upstream) return upstream;
  throw new CowproxyError(
    'invalid',
    'no database was given',
    'Pass --upstream postgres://USER:PASSWORD@HOST:PORT/DATABASE, or set COW_UPSTREAM_URL.',
  );
}

/** The upstream's URL, once it has accepted a connection. For commands that also work before `install`. */
export async function reachableUpstream(options: UpstreamOptions): Promise<string> {
  return requireReachable(upstreamUrl(options));
}

/** Runs `work` on the upstream, in which cowproxy must be installed. */
export async function withDatabase<T>(options: UpstreamOptions, work: (db: Database) => Promise<T>): Promise<T> {
  const db = await openDatabase(upstreamUrl(options));
  try {
    return await work(db);
  } finally {
    await db.end();
  }
}
