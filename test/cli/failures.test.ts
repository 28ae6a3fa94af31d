import { afterAll, expect, test } from 'vitest';
import { buildProgram } from '../../src/cli/program.js';
import { requireReachable } from '../../src/postgres/index.js';
import { freePort } from '../../src/throwaway/postgres.js';
import { cowproxy } from '../support/cli.js';
import { createDatabase } from '../support/database.js';
import { startTestSidecar } from '../support/sidecar.js';

const [sidecar, bare] = await Promise.all([startTestSidecar('', { worker: false }), createDatabase()]);
afterAll(() => Promise.all([sidecar.stop(), bare.drop()]));

const changed = (parts) => Object.assign(new URL(sidecar.upstream), { password: 'hunter2', ...parts }).href;

test.each([
  ['is not a PostgreSQL URL', () => 'mysql://root:hunter2@127.0.0.1/app'],
  ['is not a PostgreSQL URL', () => 'postgres://app:hunter2/#@127.0.0.1/app'],
  ['cannot connect to PostgreSQL at 127.0.0.1', async () => changed({ port: await freePort() })],
  ['has no database "nosuch"', () => changed({ pathname: 'nosuch' })],
  ['refused user "nosuch"', () => changed({ username: 'nosuch' })],
  ['is itself a cowproxy', () => sidecar.url],
])('an unusable upstream: %s', async (cause, url) => {
  const { message, remedy } = await requireReachable(await url()).catch((error) => error);
  expect(message).toContain(cause);
  expect(message + remedy).not.toContain('hunter2');
});

const serve = (listen, http) => ['serve', '--upstream', sidecar.upstream, '--listen', listen, '--http', http];
const FREE = '127.0.0.1:0';

test.each([
  ['no database', () => ['session', 'list', { env: { COW_UPSTREAM_URL: '' } }], /--upstream/],
  ['no overlay', () => ['session', 'list', '--upstream', bare.url], /cowproxy install/],
  ['an unknown session', () => ['session', 'show', 'nosuch', '--upstream', sidecar.upstream], /no session "nosuch"/],
  ["the proxy's port in use", () => serve(new URL(sidecar.url).host, FREE), /--listen/],
  ["the API's port in use", () => serve(FREE, new URL(sidecar.http).host), /--http/],
  ['a malformed address', () => serve('6543', FREE), /HOST:PORT/],
  [
    'a variable that is no boolean',
    () => [...serve(FREE, FREE), { env: { COW_ALLOW_PROMOTE: 'maybe' } }],
    /true or false/,
  ],
])('%s gets a message and a remedy, and nothing else', async (_, args, pattern) => {
  const { code, stdout, stderr } = await cowproxy(...args());
  expect([code, stdout]).toEqual([1, '']);
  expect(stderr).toMatch(pattern);
  expect(stderr.trimEnd().split('\n')).toHaveLength(2);
});

test('every flag of serve has a variable', () => {
  const { options } = buildProgram().commands.find((command) => command.name() === 'serve');
  expect(options.filter(({ negate, envVar }) => !negate && !envVar?.startsWith('COW_'))).toEqual([]);
});
