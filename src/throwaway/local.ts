import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { CowproxyError } from '../errors.js';

export interface LocalPostgres {
  readonly url: string;
  /** The data directory, which also holds the Unix socket. */
  readonly directory: string;
  /** Shuts the server down, runs `meanwhile` and starts it again. */
  restart(meanwhile?: () => Promise<unknown>): Promise<void>;
  stop(): Promise<void>;
}

export async function freePort(): Promise<number> {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as net.AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** A new cluster in a temporary folder, run by the programs in `bin`. It goes when this process exits, at the latest. */
export async function startLocalPostgres(bin: string): Promise<LocalPostgres> {
  const port = await freePort();
  const owner = unprivilegedOwner();
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'cowproxy-'));
  if (owner) fs.chownSync(directory, owner.uid, owner.gid);
  const log = path.join(directory, 'log');

  const attempt = (program: string, ...args: string[]) =>
    spawnSync(path.resolve(bin, program), ['-D', directory, ...args], { ...owner, cwd: directory, encoding: 'utf8' });
  const run = (program: string, ...args: string[]): void => {
    const { status, error, stderr } = attempt(program, ...args);
    if (status === 0) return;
    const cause = `${error?.message ?? stderr}${fs.existsSync(log) ? fs.readFileSync(log, 'utf8').slice(-1000) : ''}`;
    throw new CowproxyError(
      'unavailable',
      `${path.join(bin, program)} failed: ${cause.trim()}`,
      "Choose other server programs with COW_POSTGRES_BIN, or give a superuser's URL in COW_POSTGRES_URL.",
    );
  };
  const remove = (): void => {
    process.off('exit', remove);
    attempt('pg_ctl', '-m', 'immediate', 'stop');
    fs.rmSync(directory, { recursive: true, force: true });
  };
  process.on('exit', remove);

  const locale = process.platform === 'linux' ? 'C.UTF-8' : 'C';
  run('initdb', '-A', 'trust', '-U', 'postgres', '-E', 'UTF8', `--locale=${locale}`, '--no-sync');
  const settings = `-p ${port} -k "${directory}" -h 127.0.0.1 -c fsync=off -c max_connections=300`;
  const start = (): void => run('pg_ctl', '-w', '-l', log, '-o', settings, 'start');
  start();
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    directory,
    async restart(meanwhile) {
      run('pg_ctl', '-m', 'fast', 'stop');
      await meanwhile?.();
      start();
    },
    stop: async () => remove(),
  };
}

/** PostgreSQL refuses to run as root. */
function unprivilegedOwner(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const user = spawnSync('id', ['postgres']).status === 0 ? 'postgres' : 'nobody';
  const id = (flag: string): number => Number(spawnSync('id', [flag, user]).stdout);
  return { uid: id('-u'), gid: id('-g') };
}
