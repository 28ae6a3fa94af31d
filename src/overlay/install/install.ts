import type pg from 'pg';
import { OWN_SCHEMAS } from '../../contract/names.js';
import { INSUFFICIENT_PRIVILEGE, readSql, readSqlFolder, sqlstate, withClient } from '../../postgres/index.js';
import { inspect } from '../catalog/inspect.js';
import type { BuildOptions } from './builder.js';
import { change, withBuildLock } from './ddl.js';
import { addGuards, unguarded } from './guards.js';
import { expectedInstallation, hasEventTriggers, readInstallation, refuseNewer } from './installation.js';
import { obstaclesToInstall } from './preflight.js';
import { sync } from './sync.js';

export type InstallOptions = Partial<BuildOptions>;

export const DEFAULT_PATIENCE_MILLISECONDS = 60_000;

/** Adds or upgrades cowproxy's own schemas and the guards. Returns how many tables sessions can use. */
export function install(url: string, options: InstallOptions = {}): Promise<{ tables: number }> {
  const { patienceMilliseconds = DEFAULT_PATIENCE_MILLISECONDS } = options;
  return withClient(url, (client) =>
    withBuildLock(client, async () => {
      const [obstacle] = await obstaclesToInstall(client);
      if (obstacle) throw obstacle;
      await change(client, "cowproxy's own tables", patienceMilliseconds, () => installControlSchema(client));
      await addEventTriggers(client, patienceMilliseconds);
      const earlier = await inspect(client);
      await addGuards(client, unguarded(earlier.model), patienceMilliseconds);
      const { catalog } = await sync(client, { ...options, patienceMilliseconds, earlier });
      await client.query('UPDATE cow.installation SET runtime_digest = $1', [expectedInstallation().runtimeDigest]);
      return { tables: [...catalog.byOid.values()].filter(({ kind }) => kind === 'table').length };
    }),
  );
}

async function installControlSchema(client: pg.ClientBase): Promise<void> {
  await client.query(readSql('bootstrap.sql'));
  const installed = await readInstallation(client);
  refuseNewer(installed);
  const migrations = readSqlFolder('migrations');
  for (const script of [...migrations.slice(installed?.version), ...readSqlFolder('runtime')])
    await client.query(script);
  await client.query('UPDATE cow.installation SET version = $1, own_schemas = $2', [migrations.length, OWN_SCHEMAS]);
  // Default privileges must not open the journal to the app, nor close the functions that its statements call.
  await client.query(`
    SELECT cow.revoke_all(oid) FROM pg_class WHERE relnamespace = 'cow'::regnamespace AND relkind IN ('r', 'v');
    GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA cow TO PUBLIC`);
}

/** A role that may not create them gets an overlay without them, and `doctor` says what that means. */
async function addEventTriggers(client: pg.ClientBase, patienceMilliseconds: number): Promise<void> {
  if (await hasEventTriggers(client)) return;
  try {
    await change(client, 'the event triggers', patienceMilliseconds, async () => {
      await dropEventTriggers(client);
      await client.query(readSql('event-triggers.sql'));
    });
  } catch (error) {
    if (sqlstate(error) !== INSUFFICIENT_PRIVILEGE) throw error;
  }
}

export async function dropEventTriggers(client: pg.ClientBase): Promise<void> {
  for (const name of ['cow_before_ddl', 'cow_after_ddl', 'cow_after_drop'])
    await client.query(`DROP EVENT TRIGGER IF EXISTS ${name}`);
}
