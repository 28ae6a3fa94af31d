import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { CowproxyError } from '../../errors.js';
import { provideDatabase } from '../../launch/database.js';
import { type GatewayOptions, startGateway } from '../../launch/gateway.js';
import { install } from '../../overlay/index.js';
import { type Database, requireReachable } from '../../postgres/index.js';
import { assemble } from '../../sidecar/index.js';
import { openDatabase } from '../../store/index.js';
import type { Suite } from '../suite/suite.js';

export interface StageOptions {
  /** The database to use, unless the suite has one of its own. */
  readonly upstream?: string | undefined;
  /** Use `upstream` even then. */
  readonly prefersUpstream?: boolean | undefined;
  readonly sidecar?: GatewayOptions | undefined;
  /** Told of each step that takes a while. */
  readonly onStep?: ((step: string) => void) | undefined;
}

/**
 * Starts the throwaway database and the sidecar that the suite asks for, and removes them after `work`. That gets the
 * database, the suite to give to a `Harness`, which starts the app, and the database's direct URL.
 */
export async function withStage<T>(
  suite: Suite,
  options: StageOptions,
  signal: AbortSignal,
  work: (db: Database, suite: Suite, upstream: string) => Promise<T>,
): Promise<T> {
  const { onStep } = options;
  const directory = dirname(suite.path);
  const app = suite.app && { ...suite.app, directory: resolve(directory, suite.app.directory) };
  if (app && !statSync(app.directory, { throwIfNoEntry: false })?.isDirectory()) {
    throw new CowproxyError(
      'invalid',
      `app.directory: ${app.directory} is no directory`,
      'Give it relative to the suite.',
    );
  }
  const source = options.prefersUpstream && options.upstream ? undefined : suite.database;
  const { db, staged, upstream, close } = await assemble(async (defer) => {
    let given = options.upstream;
    if (source !== undefined) {
      onStep?.(`Filling a throwaway database: ${source}`);
      const database = await provideDatabase({ source, directory, env: app?.env ?? {} }, signal);
      defer(database.close);
      await install(database.url);
      signal.throwIfAborted();
      given = database.url;
    }
    const upstream = await requireReachable(given || noDatabase());
    const db = await openDatabase(upstream);
    defer(() => db.end());
    if (!suite.app && suite.database === undefined) return { db, upstream, staged: suite };
    const gateway = await startGateway(upstream, options.sidecar);
    defer(gateway.close);
    return { db, upstream, staged: { ...suite, app, stage: { gateway, onStep } } };
  });
  try {
    return await work(db, staged, upstream);
  } finally {
    await close();
  }
}

function noDatabase(): never {
  throw new CowproxyError(
    'invalid',
    'no database was given',
    'Pass --upstream postgres://USER:PASSWORD@HOST:PORT/DATABASE, set COW_UPSTREAM_URL, or name a dump under "database" in the suite.',
  );
}
