import { afterAll, expect, test } from 'vitest';
import { createSession, listSessions } from '../../src/store/index.js';
import { NOTES } from '../support/notes.js';
import { startTestSidecar } from '../support/sidecar.js';

const sidecar = await startTestSidecar(NOTES, { worker: false });
afterAll(() => sidecar.stop());
await createSession(sidecar.db, { name: 'kept' });

const list = await sidecar.call('GET', '/');
const [, token] = /name="form-token" value="(.*?)"/.exec(list.body);
const OWN = { origin: sidecar.http, 'sec-fetch-site': 'same-origin' };

async function post(path, headers, fields = { 'form-token': token }) {
  const body = new URLSearchParams({ name: 'new', ...fields });
  return (await fetch(sidecar.http + path, { method: 'POST', headers, body, redirect: 'manual' })).status;
}

test.each([
  ['no token', OWN, {}],
  ['a wrong token', OWN, { 'form-token': 'guess' }],
  ['another origin', { origin: 'http://127.0.0.1:1' }],
  ['a sandboxed frame', { origin: 'null' }],
  ['another local port', { ...OWN, 'sec-fetch-site': 'same-site' }],
  ['no origin', {}],
])('an action with %s is refused', async (_, headers, fields = undefined) => {
  for (const path of ['/sessions', '/sessions/kept/seal', '/sessions/kept/discard'])
    expect(await post(path, headers, fields)).toBe(403);
  expect(await listSessions(sidecar.db)).toMatchObject([{ name: 'kept', sealed: false }]);
});

test('the form token opens nothing under /v1, where a failure stays JSON', async () => {
  expect(await post('/v1/sessions/kept/seal', OWN)).toBe(403);
  expect((await sidecar.call('GET', '/v1/sessions/nobody', undefined, { accept: 'text/html' })).body.kind).toBe(
    'not-found',
  );
});

test('a page cannot be framed, and is sent again only once it has changed', async () => {
  expect(list.headers.get('content-security-policy')).toContain("frame-ancestors 'none'");
  const again = () => sidecar.call('GET', '/', undefined, { 'if-none-match': list.headers.get('etag') });
  expect((await again()).status).toBe(304);
  expect(await post('/sessions', { origin: sidecar.http })).toBe(303);
  expect((await again()).status).toBe(200);
});
