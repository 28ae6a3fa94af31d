// The built `serve` and `worker` commands, against a server that can be restarted.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { findPostgresBin } from '../../src/throwaway/binaries.js';
import { startLocalPostgres } from '../../src/throwaway/local.js';
import { body, fresh, NOTES, write } from '../proxy/support/proxy.js';
import { query, WireClient } from '../proxy/support/wire-client.js';
import { cowproxy, spawnServe, spawnServer } from '../support/cli.js';
import { connect, using, value } from '../support/database.js';

const postgres = await startLocalPostgres(findPostgresBin());
const upstream = postgres.url;
afterAll(() => postgres.stop());
await using(upstream, {}, (client) => client.query(NOTES));
expect(await cowproxy('install', '--upstream', upstream)).toMatchObject({ code: 0 });

const running = [];
const tracked = (server) => running.push(server) && server;
const serve = async (...flags) => tracked(await spawnServe(upstream, ...flags));
const work = async () => tracked(await spawnServer('worker', '--upstream', upstream));
afterEach(async () => {
  const servers = running.splice(0);
  await Promise.all(servers.map((server) => server.stop('SIGKILL')));
  const crashed = servers.filter(({ child }) => child.exitCode);
  expect(crashed.map(({ log }) => log.slice(-25).join('\n'))).toEqual([]);
  expect(await using(upstream, {}, (client) => value(client, 'SELECT array_agg(notes) FROM notes'))).toBe(
    '{"(1,base)"}',
  );
});

const eventually = (check) => vi.waitFor(check, { timeout: 45_000, interval: 200 });
const insert = (...ids) => `INSERT INTO notes VALUES ${ids.map((id) => `(${id}, 'new')`)}`;

/** A session that is scored against a truth of four new rows, so each row that it adds is worth a quarter. */
async function scoredSession(sidecar) {
  const [name, truth] = [fresh(), fresh()];
  await sidecar.run(truth, insert(2, 3, 4, 5));
  expect((await sidecar.call('POST', '/v1/sessions', { name, truth })).status).toBe(201);
  return name;
}

/** Waits for the score that a worker stored, which is the one in /metrics. */
function storedScore(sidecar, session, struct) {
  return eventually(async () => {
    const lines = (await sidecar.call('GET', '/metrics')).body.split('\n');
    expect(lines).toContain(`cow_session_struct_score{session="${session}"} ${struct}`);
  });
}

const WAITING_TO_STORE = `FROM pg_locks WHERE relation = 'cow.scores'::regclass AND NOT granted`;

/** Runs `trigger`, and returns once a worker is stuck in the middle of a job, behind the returned connection. */
async function stallWorker(trigger) {
  const holder = await connect(upstream);
  await holder.query('BEGIN; LOCK TABLE cow.scores IN SHARE MODE');
  await trigger();
  await eventually(async () => expect(await value(holder, `SELECT count(*) > 0 ${WAITING_TO_STORE}`)).toBe('t'));
  return holder;
}

test('kill -9 of the proxy loses no acknowledged write', async () => {
  const first = await serve();
  const session = fresh();
  const acknowledged = [];
  const writers = [0, 1, 2].map(async (writer) => {
    const client = await connect(first.url, { 'cow.session': session });
    for (let id = 10 + writer; await client.query(insert(id)).catch(() => false); id += 3)
      acknowledged.push(String(id));
  });
  await eventually(() => expect(acknowledged.length).toBeGreaterThan(50));
  await Promise.all([first.stop('SIGKILL'), ...writers]);

  const rows = await (await serve()).run(session, 'SELECT id FROM notes');
  expect(rows.map(({ id }) => id)).toEqual(expect.arrayContaining(acknowledged));
});

test('a write that commits after the proxy was killed is still scored', async () => {
  const first = await serve();
  const session = await scoredSession(first);
  await storedScore(first, session, 0);
  const client = await WireClient.connect(first.url, { 'cow.session': session });
  // The proxy never sees this transaction's boundary.
  await client.send(query(`DO $$ BEGIN ${insert(2)}; RAISE NOTICE 'written'; PERFORM pg_sleep(1); END $$`)).until('N');
  await first.stop('SIGKILL');
  await storedScore(await serve(), session, 0.25);
});

test('kill -9 of a worker in the middle of a job loses no score', async () => {
  const sidecar = await serve('--no-worker');
  const session = await scoredSession(sidecar);
  await sidecar.run(session, insert(2, 3));
  const holder = await stallWorker(work);
  await running.at(-1).stop('SIGKILL');
  // Its backend would otherwise store the score as soon as it got the lock.
  await holder.query(`SELECT pg_terminate_backend(pid, 5000) ${WAITING_TO_STORE}`);
  await holder.end();
  await work();
  await storedScore(sidecar, session, 0.5);
});

test('a PostgreSQL restart loses no write or score, and the sidecar recovers by itself', async () => {
  const sidecar = await serve();
  const [lane, session] = [fresh(), await scoredSession(sidecar)];
  await sidecar.call('PUT', `/v1/lanes/${lane}`, { session });
  const client = await connect(sidecar.url, { 'cow.lane': lane });
  await storedScore(sidecar, session, 0);
  await stallWorker(() => client.query(insert(2)));
  await client.query(`BEGIN; ${insert(3)}`);

  let whileDown = [];
  await postgres.restart(async () => {
    // Long enough for the job queue to retry, and to find the port closed.
    await sleep(2000);
    const attempts = [client.query('COMMIT'), connect(sidecar.url), sidecar.call('GET', '/readyz')];
    whileDown = await Promise.allSettled(attempts);
  });
  expect(whileDown).toMatchObject([{ status: 'rejected' }, { reason: { code: '08006' } }, { value: { status: 503 } }]);
  await eventually(async () => expect((await sidecar.call('GET', '/readyz')).status).toBe(200));
  await storedScore(sidecar, session, 0.25);
  await using(sidecar.url, { 'cow.lane': lane }, async (again) => {
    await again.query(insert(4));
    await sidecar.call('PUT', `/v1/lanes/${lane}`, { session: fresh() });
    await again.query(insert(5));
  });
  await storedScore(sidecar, session, 0.5);
});

test('a client that vanishes in a transaction keeps what it committed and frees its locks', async () => {
  const sidecar = await serve();
  const session = await scoredSession(sidecar);
  const client = await WireClient.connect(sidecar.url, { 'cow.session': session });
  await client.exchange(query(insert(2)));
  await client.exchange(query(`BEGIN; ${insert(3, 4)}`));
  client.socket.resetAndDestroy();
  await sidecar.run(session, `SET lock_timeout = '10s'`, insert(3));
  await storedScore(sidecar, session, 0.5);
});

test('SIGTERM lets an open transaction commit, records it and exits with 0', async () => {
  const sidecar = await serve();
  const session = await scoredSession(sidecar);
  const idle = await WireClient.connect(sidecar.url);
  const client = await connect(sidecar.url, { 'cow.session': session });
  await client.query('BEGIN');
  const exited = sidecar.stop('SIGTERM');
  expect(await idle.fatal()).toMatchObject({ C: '57P01' });
  expect((await sidecar.call('GET', '/readyz')).status).toBe(503);
  await client.query(insert(2));
  await client.query('COMMIT');
  expect(await exited).toBe(0);

  const recorded =
    'SELECT string_agg(statements, $2) FROM cow.operations JOIN cow.sessions ON id = session_id WHERE name = $1';
  expect(await using(upstream, {}, (direct) => value(direct, recorded, [session, '']))).toContain(insert(2));
  await storedScore(await serve(), session, 0.25);
});

test('proxies and workers share a database, and a lane switch holds on every proxy once it is answered', async () => {
  const proxies = await Promise.all([serve('--no-worker'), serve('--no-worker')]);
  await Promise.all([work(), work()]);
  const lane = fresh();
  const clients = await Promise.all(proxies.map(({ url }) => connect(url, { 'cow.lane': lane })));
  for (let turn = 0; turn < 20; turn++) {
    await proxies[turn % 2].call('PUT', `/v1/lanes/${lane}`, { session: fresh() });
    expect(await Promise.all(clients.map(body))).toEqual(['base', 'base']);
    await write(clients[0], `turn ${turn}`);
    expect(await body(clients[1])).toBe(`turn ${turn}`);
  }

  const session = await scoredSession(proxies[0]);
  await proxies[0].call('PUT', `/v1/lanes/${lane}`, { session });
  await Promise.all(clients.map((client, i) => client.query(insert(2 + i))));
  for (const proxy of proxies) await storedScore(proxy, session, 0.5);
  await Promise.all(clients.map((client) => client.end()));
});
