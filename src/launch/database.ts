import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { mkdtemp, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { CowproxyError } from '../errors.js';
import { requireReachable, withClient } from '../postgres/index.js';
import { identifier } from '../quote.js';
import { assemble, type Closable } from '../sidecar/teardown.js';
import { findPostgresBin } from '../throwaway/binaries.js';
import { createThrowawayDatabase } from '../throwaway/database.js';
import { startThrowawayPostgres } from '../throwaway/postgres.js';
import { loadDump } from './dump.js';
import { Program } from './program.js';
import { databaseVariables, readLogin, type Variables, withOwnVariables } from './variables.js';

const CLIENTS = ['psql', 'pg_dump', 'pg_restore'];
const DUMP_EXTENSION = /\.(sql|gz|dump|pgdump|backup|tar)$/i;

export interface Filling {
  /** A dump's path, or a command that migrates and seeds. */
  readonly source: string;
  readonly directory: string;
  /** The app's variables, which its migrations need too. */
  readonly env: Variables;
}

/** A filled database on a throwaway PostgreSQL. cowproxy is not installed in it yet. */
export function provideDatabase(filling: Filling, signal: AbortSignal): Promise<Closable & { readonly url: string }> {
  const { source, directory } = filling;
  return assemble(async (defer) => {
    const server = await startThrowawayPostgres();
    defer(server.stop);
    const serverUrl = await requireReachable(server.url);
    const roles: string[] = [];
    defer(() => dropRoles(serverUrl, roles));
    const { url, drop } = await createThrowawayDatabase(serverUrl);
    defer(drop);

    const scratch = await mkdtemp(join(tmpdir(), 'cowproxy-database-'));
    defer(() => rm(scratch, { recursive: true, force: true }));
    const env = { ...databaseVariables(await readLogin(url)), PATH: await pathWithClients(scratch) };
    if (isDump(source, directory)) {
      const onRoleCreated = (role: string): void => void roles.push(role);
      await loadDump({ file: resolve(directory, source), directory, env, scratch, serverUrl, signal, onRoleCreated });
    } else {
      const options = { directory, env: withOwnVariables(env, filling.env) };
      const failure = await Program.failureOf(source, options, signal);
      if (failure) throw new CowproxyError('invalid', `the database's command ${failure}`, 'Correct "database".');
    }
    await analyse(url);
    return { url };
  });
}

/** The clients must be as new as the server. Links, since their folder may also hold another node or python. */
async function pathWithClients(links: string): Promise<string> {
  const bin = findPostgresBin();
  for (const name of bin ? CLIENTS : []) await symlink(resolve(bin as string, name), join(links, name));
  return links + delimiter + process.env.PATH;
}

function isDump(source: string, directory: string): boolean {
  const path = resolve(directory, source);
  if (!existsSync(path)) return DUMP_EXTENSION.test(source) && !/\s/.test(source);
  return DUMP_EXTENSION.test(source) || statSync(path).isDirectory() || !isExecutable(path);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Without statistics, the first trials would run on other plans than the last. */
function analyse(url: string): Promise<void> {
  return withClient(url, async (client) => {
    if ((await client.query('SELECT FROM pg_stat_user_tables LIMIT 1')).rowCount) {
      await client.query('ANALYZE');
      return;
    }
    throw new CowproxyError(
      'invalid',
      'the suite\'s "database" left the throwaway database with no table',
      'A command must connect by DATABASE_URL or the PG* variables. Check that it has not filled another database.',
    );
  });
}

/** A role stays if another run on the same server has come to use it. */
function dropRoles(serverUrl: string, roles: readonly string[]): Promise<void> {
  return withClient(serverUrl, async (client) => {
    for (const role of roles) await client.query(`DROP ROLE ${identifier(role)}`).catch(() => {});
  });
}
