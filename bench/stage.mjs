// A throwaway server, and the real command in front of its databases.

import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import pg from 'pg';
import { findPostgresBin } from '../dist/throwaway/binaries.js';
import { freePort, startLocalPostgres } from '../dist/throwaway/local.js';

const MAIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const PROFILER = new URL('profiler.mjs', import.meta.url).href;
const run = promisify(execFile);

export const withPort = (url, port) => Object.assign(new URL(url), { port }).href;

export async function startStage() {
  const bin = findPostgresBin();
  if (!bin) throw new Error('The benchmark needs PostgreSQL 15 or later installed. Run scripts/setup.');
  const server = await startLocalPostgres(bin);
  const cleanups = [];
  let serial = 0;

  async function connect(url, session) {
    const client = new pg.Client({ connectionString: url, options: session && `-c cow.session=${session}` });
    client.on('error', () => {});
    await client.connect();
    cleanups.push(() => client.end());
    return client;
  }

  async function query(url, text, session) {
    const client = await connect(url, session);
    await client.query(text);
    await client.end();
  }

  function background(program, args, options = {}) {
    const child = spawn(program, args, { stdio: 'ignore', ...options });
    const exited = once(child, 'exit');
    cleanups.push(() => child.kill('SIGKILL') && exited);
    return child;
  }

  async function clear() {
    for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
  }

  fs.appendFileSync(
    `${server.directory}/postgresql.conf`,
    `shared_buffers = 512MB
     shared_preload_libraries = pg_stat_statements
     pg_stat_statements.track = none
     pg_stat_statements.track_planning = on\n`,
  );
  await server.restart();
  return {
    directory: server.directory,
    connect,
    query,
    background,
    clear,
    stop: () => clear().finally(server.stop),
    install: (url) => run(process.execPath, [MAIN, 'install', '--upstream', url]),

    async database(setup = '') {
      const name = `bench_${serial++}`;
      await query(server.url, `CREATE DATABASE ${name}`);
      cleanups.push(() => query(server.url, `DROP DATABASE ${name} WITH (FORCE)`));
      const url = Object.assign(new URL(server.url), { pathname: name }).href;
      await query(url, setup);
      return url;
    },

    async serve(upstream, ...flags) {
      const [port, httpPort] = [await freePort(), await freePort()];
      const addresses = ['--listen', `127.0.0.1:${port}`, '--http', `127.0.0.1:${httpPort}`];
      const args = ['serve', ...addresses, ...flags, '--connection-share', '1', '--upstream', upstream];
      const child = background(process.execPath, ['--import', PROFILER, MAIN, ...args], {
        stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      });
      const http = `http://127.0.0.1:${httpPort}`;
      while (!(await fetch(`${http}/readyz`).catch(() => undefined))?.ok) {
        if (child.exitCode !== null) throw new Error('cowproxy serve did not start');
        await sleep(100);
      }
      return { url: withPort(upstream, port), http, pid: child.pid, child };
    },

    async schemaDumpBytes(url) {
      return (await run(path.join(bin, 'pg_dump'), ['--schema-only', url], { maxBuffer: 2 ** 30 })).stdout.length;
    },

    /** Transactions per second, unless the arguments initialise. */
    async pgbench(url, args, session) {
      const env = { ...process.env, PGOPTIONS: session ? `-c cow.session=${session}` : '' };
      const { stdout } = await run(path.join(bin, 'pgbench'), [...args, url], { env });
      return Number(/tps = ([\d.]+)/.exec(stdout)?.[1]);
    },
  };
}
