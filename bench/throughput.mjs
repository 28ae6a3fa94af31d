import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../dist/throwaway/local.js';
import { ratio } from './measure.mjs';
import { withPort } from './stage.mjs';

const LOAD = ['-n', '-c4', '-T2', '-Mprepared'];

/** Of PgBouncer's rate. It is low enough to hold on any processor, so a lower figure is a regression. */
const TPC_B_FLOOR = 0.2;

async function pgbenchDatabase(stage) {
  const url = await stage.database();
  await stage.pgbench(url, ['-i', '-q', '-s4']);
  return url;
}

async function startPgBouncer(stage, upstream) {
  const { port, pathname } = new URL(upstream);
  const listenPort = await freePort();
  const file = `${stage.directory}/pgbouncer.ini`;
  const lines = [
    '[databases]',
    `${pathname.slice(1)} = host=127.0.0.1 port=${port} user=postgres`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${listenPort}`,
    'unix_socket_dir =',
    'auth_type = any',
    process.getuid() === 0 ? 'user = nobody' : '',
  ];
  fs.writeFileSync(file, lines.join('\n'));
  stage.background('pgbouncer', [file]).on('error', () => {
    console.error('This part needs pgbouncer on the PATH. Debian installs it in /usr/sbin.');
    process.exit(1);
  });
  await sleep(500);
  return withPort(upstream, listenPort);
}

/** pgbench's rate through the proxy, as a share of PgBouncer's and of direct PostgreSQL's. */
export async function throughput(stage) {
  const production = await pgbenchDatabase(stage);
  await stage.install(production);
  const proxy = await stage.serve(production, '--unbound', 'pass');
  const bouncer = await startPgBouncer(stage, production);
  const table = {};
  for (const [row, args, session] of [
    ['unbound reads', ['-S']],
    ['session reads', ['-S'], 'reads'],
    ['session TPC-B', [], 'writes'],
  ]) {
    const rate = (url, name) => () => stage.pgbench(url, [...LOAD, ...args], name);
    table[row] = {
      PgBouncer: await ratio(rate(proxy.url, session), rate(bouncer), { rounds: 9 }),
      direct: await ratio(rate(proxy.url, session), rate(production)),
    };
  }
  if (table['session TPC-B'].PgBouncer < TPC_B_FLOOR) {
    console.error(`TPC-B in a session is below ${TPC_B_FLOOR} of PgBouncer's rate.`);
    process.exitCode = 1;
  }
  return table;
}

/** Production's own rate with the guards on its tables, as a share of that without. */
export async function productionCost(stage) {
  const [guarded, plain] = [await pgbenchDatabase(stage), await pgbenchDatabase(stage)];
  await stage.install(guarded);
  const rate = (url) => () => stage.pgbench(url, LOAD);
  return { 'TPC-B': { 'installed against not': await ratio(rate(guarded), rate(plain), { rounds: 31 }) } };
}
