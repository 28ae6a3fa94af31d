import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';

export interface ThrowawayPostgres {
  /** A superuser's URL for the maintenance database. */
  readonly url: string;
  stop(): Promise<void>;
}

export async function freePort(): Promise<number> {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as net.AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

export async function startThrowawayPostgres(): Promise<ThrowawayPostgres> {
  const debian = '/usr/lib/postgresql';
  const bin = process.env.COW_POSTGRES_BIN ?? `${debian}/${Math.max(...fs.readdirSync(debian).map(Number))}/bin`;
  const idOfPostgres = (flag: string): number => Number(execFileSync('id', [flag, 'postgres']));
  const owner = process.getuid?.() === 0 ? { uid: idOfPostgres('-u'), gid: idOfPostgres('-g') } : undefined;
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'cowproxy-'));
  if (owner) fs.chownSync(directory, owner.uid, owner.gid);
  const run = (program: string, ...args: string[]): void => {
    execFileSync(path.join(bin, program), ['-D', directory, ...args], {
      ...owner,
      cwd: directory,
      stdio: 'ignore',
    });
  };
  const port = await freePort();
  run('initdb', '-A', 'trust', '-U', 'postgres', '-E', 'UTF8', '--locale=C.UTF-8', '--no-sync');
  run('pg_ctl', '-w', '-l', 'log', '-o', `-p ${port} -k ${directory} -h 127.0.0.1 -c fsync=off`, 'start');
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    stop: async () => {
      run('pg_ctl', '-m', 'immediate', 'stop');
      fs.rmSync(directory, { recursive: true });
    },
  };
}
