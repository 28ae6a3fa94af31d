import { once } from 'node:events';
import http from 'node:http';
import { afterAll, describe, expect, test } from 'vitest';
import { isLoopback } from '../../src/api/access.js';
import { listLanes } from '../../src/store/index.js';
import { NOTES } from '../support/notes.js';
import { startSidecarOn, startTestSidecar } from '../support/sidecar.js';

const open = await startTestSidecar(NOTES, { worker: false });
const guarded = await startSidecarOn(open.upstream, { worker: false, apiToken: 's3cret', allowPromote: true });
afterAll(async () => {
  await guarded.stop();
  await open.stop();
});

/** Not fetch, which will not send a Host header of the caller's choice. */
async function statusOf(sidecar, method, path, headers = {}) {
  const body = ['GET', 'DELETE'].includes(method) ? undefined : '{"session": "moved"}';
  const request = http.request(sidecar.http + path, {
    method,
    headers: { 'content-type': 'application/json', ...headers },
  });
  const [response] = await once(request.end(body), 'response');
  return response.resume().statusCode;
}

describe('with a token', () => {
  const basic = (password) => ({ authorization: `Basic ${btoa(`anyone:${password}`)}` });

  test('only the probes and the metrics are open', async () => {
    const { body } = await guarded.call('GET', '/openapi.json', undefined, { authorization: 'Bearer s3cret' });
    const answered = [];
    for (const [path, methods] of Object.entries(body.paths)) {
      for (const method of Object.keys(methods)) {
        if ((await statusOf(guarded, method.toUpperCase(), path.replace('{name}', 'x'))) !== 401) answered.push(path);
      }
    }
    expect(answered).toEqual(['/healthz', '/readyz', '/metrics']);
    expect(body.paths).toHaveProperty(['/v1/sessions/{name}/promote']);
  });

  test('the right token works under any host name, and a wrong one does not', async () => {
    expect(await statusOf(guarded, 'GET', '/v1/lanes', { authorization: 'bearer s3cret', host: 'cowproxy' })).toBe(200);
    expect(await statusOf(guarded, 'GET', '/v1/lanes', { authorization: 'Bearer s3cre' })).toBe(401);
  });

  test("a browser's password reads but does not write", async () => {
    expect(await statusOf(guarded, 'GET', '/', basic('s3cret'))).toBe(200);
    expect(await statusOf(guarded, 'GET', '/', basic('wrong'))).toBe(401);
    expect(await statusOf(guarded, 'PUT', '/v1/lanes/x', basic('s3cret'))).toBe(401);
  });

  test('the metrics can be closed too', async () => {
    const closed = await startSidecarOn(open.upstream, { worker: false, apiToken: 's3cret', protectMetrics: true });
    expect([await statusOf(closed, 'GET', '/metrics'), await statusOf(closed, 'GET', '/readyz')]).toEqual([401, 200]);
    await closed.stop();
  });
});

describe('without a token', () => {
  test.each([{ http: { host: '0.0.0.0', port: 0 } }, { allowPromote: true }, { protectMetrics: true }])(
    'the sidecar will not start with %j',
    (options) => expect(startSidecarOn(open.upstream, options)).rejects.toThrow('needs an API token'),
  );

  test('there is no route that promotes', async () => {
    expect((await open.call('POST', '/v1/sessions/x/promote', {})).body.message).toContain('there is no route');
  });

  test.each([
    ['a script on another site', { origin: 'https://example.test' }, 403],
    ['a sandboxed frame', { origin: 'null' }, 403],
    ['a page on another local port', { 'sec-fetch-site': 'same-site' }, 403],
    ['an image or a link', { 'sec-fetch-site': 'cross-site' }, 403],
    ['a name that was pointed at loopback', { host: 'example.test:9654' }, 403],
    ['a name that only looks like loopback', { host: '127.0.0.1.example.test' }, 403],
    ['plain text', { 'content-type': 'text/plain' }, 415],
    ['a form', { 'content-type': 'application/x-www-form-urlencoded' }, 415],
  ])('%s cannot move a lane', async (_, headers, status) => {
    expect(await statusOf(open, 'PUT', '/v1/lanes/target', headers)).toBe(status);
    expect(await listLanes(open.db)).toEqual([]);
  });

  test("the user's own visit works", async () => {
    expect(await statusOf(open, 'GET', '/', { host: 'localhost:9654', 'sec-fetch-site': 'none' })).toBe(200);
    expect(await statusOf(open, 'GET', '/', { host: '[::1]:9654', 'sec-fetch-site': 'same-origin' })).toBe(200);
  });
});

test('loopback is 127.0.0.0/8, ::1 and localhost', () => {
  const hosts = [
    '127.0.0.1',
    '127.8.9.1',
    '::1',
    '[::1]',
    'LOCALHOST',
    '0.0.0.0',
    '::',
    '192.0.2.1',
    'localhost.test',
    '',
  ];
  expect(hosts.filter(isLoopback)).toEqual(hosts.slice(0, 5));
});
