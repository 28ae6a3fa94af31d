import { createReadStream } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { CowproxyError } from '../errors.js';
import { withClient } from '../postgres/index.js';
import { identifier } from '../quote.js';
import { Program, type ProgramOptions } from './program.js';

const NAME = String.raw`(?:"(?:[^"]|"")+"|[\w$]+)`;
/** Where pg_dump names roles. */
const ROLES = new RegExp(String.raw`\b(?:TO|FROM|FOR ROLE|AUTHORIZATION) (${NAME}(?:, ${NAME})*)`, 'g');
const NAMES_ROLES =
  /^(GRANT|REVOKE|CREATE POLICY|ALTER DEFAULT PRIVILEGES|SET SESSION AUTHORIZATION|ALTER .* OWNER TO) /;
const NO_ROLE = /^(public|current_user|current_role|session_user|none|pg_.*)$/;
const LEAVES_DATABASE = /^(\\c(onnect)?\s|(CREATE|DROP) DATABASE\s)/i;

export interface Load extends Pick<ProgramOptions, 'directory' | 'env'> {
  readonly file: string;
  /** A directory in which to turn an archive into SQL. */
  readonly scratch: string;
  /** The server, for the roles that the dump needs. */
  readonly serverUrl: string;
  readonly signal: AbortSignal;
  onRoleCreated(role: string): void;
}

/** Loads SQL, gzipped SQL or an archive of pg_dump's into the empty database that `env` leads to. */
export async function loadDump(load: Load): Promise<void> {
  const read = await sqlReader(load);
  await createRoles(load, await rolesIn(read(), load));
  const input = Readable.from(forOlderServers(read()));
  const psql = 'psql --no-psqlrc --quiet --set ON_ERROR_STOP=1 --output /dev/null --file -';
  await runClient(load, psql, { input }).finally(() => input.destroy());
}

async function runClient(load: Load, command: string, options: Partial<ProgramOptions>): Promise<void> {
  const failure = await Program.failureOf(command, { ...load, ...options }, load.signal);
  if (failure === undefined) return;
  throw new CowproxyError(
    'invalid',
    `cannot load ${load.file}: ${command.split(' ')[0]} ${failure}`,
    "Correct the dump. If it needs a newer PostgreSQL or an extension, name that server's programs in COW_POSTGRES_BIN.",
  );
}

async function sqlReader(load: Load): Promise<() => Readable> {
  const { file } = load;
  const head = await headOf(file).catch((cause: Error) => {
    const remedy = 'Give the path of a dump, relative to the suite, or a command that fills the database.';
    throw new CowproxyError('invalid', `cannot read the database's dump: ${cause.message}`, remedy, { cause });
  });
  if (head?.startsWith('\x1f\x8b')) return () => pipeline(createReadStream(file), createGunzip(), () => {});
  if (head !== undefined && !/^(PGDMP|toc\.dat\0)/.test(head)) return () => createReadStream(file);
  const plain = join(load.scratch, 'dump.sql');
  await runClient(load, 'pg_restore --file "$PLAIN" "$ARCHIVE"', { env: { ...load.env, PLAIN: plain, ARCHIVE: file } });
  return () => createReadStream(plain);
}

/** Absent for a directory. */
async function headOf(file: string): Promise<string | undefined> {
  if ((await stat(file)).isDirectory()) return undefined;
  const handle = await open(file);
  return (await handle.read(Buffer.alloc(8)).finally(() => handle.close())).buffer.toString('latin1');
}

/** Also refuses a dump that would write to another database of the server, which may be the user's. */
async function rolesIn(input: Readable, { file, signal }: Load): Promise<Set<string>> {
  const roles = new Set<string>();
  let isData = false;
  try {
    for await (const line of createInterface({ input, signal, crlfDelay: Number.POSITIVE_INFINITY })) {
      if (isData || /^COPY .* FROM stdin/i.test(line)) isData = line !== '\\.';
      else if (LEAVES_DATABASE.test(line)) throw new Error(`it chooses its own database, with ${line.slice(0, 60)}`);
      else if (NAMES_ROLES.test(line)) for (const role of rolesOn(line)) roles.add(role);
    }
  } catch (cause) {
    const remedy = 'Give a whole dump of one database, made by pg_dump without --create.';
    throw new CowproxyError('invalid', `cannot load ${file}: ${(cause as Error).message}`, remedy, { cause });
  } finally {
    input.destroy();
  }
  signal.throwIfAborted();
  return roles;
}

function rolesOn(line: string): string[] {
  const head = line.replace(/ (USING|WITH CHECK) \(.*/, '');
  return [...head.matchAll(ROLES)]
    .flatMap(([, names = '']) => names.match(new RegExp(NAME, 'g')) ?? [])
    .map((name) => (name.startsWith('"') ? name.slice(1, -1).replaceAll('""', '"') : name.toLowerCase()))
    .filter((name) => !NO_ROLE.test(name));
}

/** pg_dump leaves roles out, and owners, grants and policies need them. */
function createRoles({ serverUrl, onRoleCreated }: Load, roles: ReadonlySet<string>): Promise<void> {
  return withClient(serverUrl, async (client) => {
    for (const role of roles) {
      if ((await client.query('SELECT FROM pg_roles WHERE rolname = $1', [role])).rowCount) continue;
      await client.query(`CREATE ROLE ${identifier(role)} LOGIN`);
      onRoleCreated(role);
    }
  });
}

/** From version 17, every dump opens with a setting that earlier servers do not know. */
async function* forOlderServers(sql: Readable): AsyncGenerator<Buffer> {
  let isFirst = true;
  for await (const chunk of sql) {
    yield isFirst
      ? Buffer.from(chunk.toString('latin1').replace(/^SET transaction_timeout = 0;/m, ''), 'latin1')
      : chunk;
    isFirst = false;
  }
}
