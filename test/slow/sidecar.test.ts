import { execFileSync } from 'node:child_process';
import { appendFileSync, chownSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { findPostgresBin } from '../../src/throwaway/binaries.js';
import { startLocalPostgres } from '../../src/throwaway/local.js';
import { cowproxy, spawnServe, spawnServer } from '../support/cli.js';
import { connect, using, value } from '../support/database.js';
import { eventually } from '../support/eventually.js';
import { addNote, BODIES, bodies, NOTES, setBody } from '../support/notes.js';

// A server of its own, because it is restarted.
const postgres = await startLocalPostgres(findPostgresBin());
await using(postgres.url, {}, (client) => client.query(NOTES));
expect((await cowproxy('install', '--upstream', postgres.url)).code).toBe(0);
afterAll(() => postgres.stop());

async function started(starting) {
  const server = await starting;
  onTestFinished(() => server.stop('SIGKILL'));
  return server;
}
const serve = (...flags) => started(spawnServe(postgres.url, ...flags));
const statusOf = async (sidecar, path) => (await sidecar.call('GET', path)).status;
const storedScore = async (sidecar, name) => (await sidecar.call('GET', `/v1/sessions/${name}`)).body.score;

test('SIGTERM turns the probe red, lets an open transaction finish, records it and exits cleanly', async () => {
  const sidecar = await serve();
  const client = await connect(sidecar.url, { 'cow.session': 'drained' });
  await client.query('BEGIN');
  await client.query('UPDATE notes SET body = $1', ['a-private-value']);
  const exited = sidecar.stop();
  await eventually(() => statusOf(sidecar, '/readyz')).toBe(503);
  await client.query('COMMIT');
  expect(await exited).toBe(0);
  expect(sidecar.log.join('\n')).not.toContain('a-private-value');
  const { stdout } = await cowproxy('session', 'export', 'drained', '--upstream', postgres.url);
  expect(stdout).toContain('a-private-value');
  expect(stdout).toContain('UPDATE notes SET body = $1');
});

test('the sidecar outlives a restart of PostgreSQL, and goes on switching lanes and scoring', async () => {
  const sidecar = await serve();
  await sidecar.run('goal', setBody('right'), addNote('more'));
  await sidecar.call('POST', '/v1/sessions', { name: 'survivor', truth: 'goal' });
  await sidecar.run('survivor', setBody('right'));
  await postgres.restart(async () => {
    expect([await statusOf(sidecar, '/healthz'), await statusOf(sidecar, '/readyz')]).toEqual([200, 503]);
    expect((await sidecar.call('GET', '/v1/sessions')).body).toMatchObject({ kind: 'unavailable' });
    expect((await sidecar.call('GET', '/metrics')).body).toContain('cow_upstream_up 0');
  });
  await eventually(() => statusOf(sidecar, '/readyz')).toBe(200);
  await sidecar.call('PUT', '/v1/lanes/default', { session: 'survivor' });
  await using(sidecar.url, {}, (client) => client.query(addNote('more')));
  await eventually(() => storedScore(sidecar, 'survivor')).toMatchObject({ pass: true });
  expect(await sidecar.stop()).toBe(0);
});

test('a switch made on the command line holds on two proxies, and one that hangs is reported', async () => {
  const proxies = [await serve('--no-worker'), await serve('--no-worker')];
  await proxies[0].run('left', setBody('left'));
  const clients = await Promise.all(proxies.map(({ url }) => connect(url, { 'cow.lane': 'both' })));
  const seen = () => Promise.all(clients.map((client) => value(client, BODIES)));
  const point = (session) => cowproxy('lane', 'set', 'both', session, '--upstream', postgres.url);
  expect(await seen()).toEqual(['base', 'base']);
  await point('left');
  expect(await seen()).toEqual(['left', 'left']);

  proxies[1].child.kill('SIGSTOP');
  expect(await point('right')).toMatchObject({ code: 1, stderr: expect.stringContaining('has not confirmed') });
  await proxies[1].stop('SIGKILL');
  expect((await point('right')).code).toBe(0);
});

test('a worker scores what a killed proxy never reported', async () => {
  const worker = await started(spawnServer('worker', '--upstream', postgres.url));
  const doomed = await serve('--no-worker');
  await doomed.run('aim', setBody('right'));
  await doomed.call('POST', '/v1/sessions', { name: 'orphan', truth: 'aim' });
  await using(doomed.url, { 'cow.session': 'orphan' }, (client) =>
    client.query(setBody('right')).then(() => doomed.stop('SIGKILL')),
  );
  const next = await serve('--no-worker');
  await eventually(() => storedScore(next, 'orphan')).toMatchObject({ pass: true });
  expect(await bodies(next, 'orphan')).toBe('right');
  expect(await worker.stop()).toBe(0);
});

test('a wrong or missing password is named as such, and never printed', async () => {
  const hba = `${postgres.directory}/pg_hba.conf`;
  writeFileSync(hba, `host all guarded 127.0.0.1/32 scram-sha-256\n${readFileSync(hba)}`);
  await using(postgres.url, {}, (client) => client.query(`CREATE ROLE guarded LOGIN PASSWORD 'right'`));
  await postgres.restart();
  for (const login of ['guarded:hunter2@', 'guarded@']) {
    const { code, stderr } = await cowproxy('lane', 'list', '--upstream', postgres.url.replace('postgres@', login));
    expect([code, stderr]).toEqual([1, expect.stringMatching(/refused user "guarded".*\nCheck the user and password/)]);
    expect(stderr).not.toContain('hunter2');
  }
});

test('a server that insists on TLS is reached by default, and its certificate is checked only on request', async () => {
  const { directory: cwd, url } = postgres;
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout server.key -out server.crt';
  execFileSync('openssl', request.split(' '), { cwd, stdio: 'ignore' });
  chownSync(`${cwd}/server.key`, statSync(cwd).uid, statSync(cwd).gid);
  appendFileSync(`${cwd}/postgresql.conf`, 'ssl = on\n');
  writeFileSync(`${cwd}/pg_hba.conf`, 'hostssl all all 127.0.0.1/32 trust\n');
  await postgres.restart();

  const sidecar = await serve();
  await sidecar.run('encrypted', setBody('right'));
  expect((await sidecar.call('GET', '/v1/sessions/encrypted/score?truth=encrypted')).body.counts.matched).toBe(1);
  const install = (query) => cowproxy('install', '--upstream', `${url}?${query}`);
  expect((await install('sslmode=require')).code).toBe(0);
  expect((await install(`sslmode=verify-ca&sslrootcert=${cwd}/server.crt`)).code).toBe(0);
  expect((await install('sslmode=verify-full')).stderr).toContain('self-signed certificate');
});
