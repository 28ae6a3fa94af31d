// Whether cowproxy is installed in a database, and in which version.

import { createHash } from 'node:crypto';
import { CowproxyError } from '../../errors.js';
import { type Queryable, readSqlFolder } from '../../postgres/index.js';

export interface Installation {
  readonly version: number;
  readonly runtimeDigest: string | null;
}

export function expectedInstallation(): Installation {
  const runtimeDigest = createHash('sha256').update(readSqlFolder('runtime').join('')).digest('hex');
  return { version: readSqlFolder('migrations').length, runtimeDigest };
}

export async function readInstallation(db: Queryable): Promise<Installation | undefined> {
  const found = await db.query(
    "SELECT FROM pg_catalog.to_regclass('cow.installation') AS relation WHERE relation IS NOT NULL",
  );
  if (found.rowCount === 0) return undefined;
  return (await db.query<Installation>('SELECT version, runtime_digest AS "runtimeDigest" FROM cow.installation'))
    .rows[0];
}

export function refuseNewer(installed: Installation | undefined): void {
  if (!installed || installed.version <= expectedInstallation().version) return;
  throw new CowproxyError(
    'unavailable',
    'a newer version of cowproxy is installed in this database',
    'Upgrade the cowproxy package.',
  );
}

export async function requireInstalled(db: Queryable): Promise<void> {
  const installed = await readInstallation(db);
  const expected = expectedInstallation();
  refuseNewer(installed);
  if (installed?.version === expected.version && installed.runtimeDigest === expected.runtimeDigest) return;
  let problem = 'cowproxy is not installed in this database';
  if (installed) {
    problem = installed.runtimeDigest
      ? 'another version of cowproxy is installed in this database'
      : 'an install or uninstall has not finished';
  }
  throw new CowproxyError('unavailable', problem, 'Run "cowproxy install" with the same --upstream.');
}

export async function hasEventTriggers(db: Queryable): Promise<boolean> {
  const { rowCount } = await db.query(
    "SELECT FROM pg_catalog.pg_event_trigger WHERE evtname ~ '^cow_(before|after)_' AND evtenabled = 'A'",
  );
  return rowCount === 3;
}

/** Why units could not be built, by their keys. */
export async function storedFailures(db: Queryable): Promise<Map<string, string>> {
  const { rows } = await db.query<{ failures: Record<string, string> }>('SELECT failures FROM cow.installation');
  return new Map(Object.entries(rows[0]?.failures ?? {}));
}
