import { afterAll, describe, expect, test } from 'vitest';
import { findSessionId } from '../../src/store/index.js';
import { using, value } from '../support/database.js';
import { addNote, BODIES, bodies, NOTES, setBody } from '../support/notes.js';
import { startSidecarOn, startTestSidecar } from '../support/sidecar.js';

const call = (...args) => sidecar.call(...args);
const get = async (path) => (await call('GET', path)).body;
const sidecar = await startTestSidecar(NOTES, { worker: false, metricSessions: 3 });
await sidecar.run('goal', setBody('right'), addNote('more'));
await sidecar.run('half', setBody('right'));
afterAll(() => sidecar.stop());

test('a session is created, kept, forked, sealed and discarded', async () => {
  const name = 'suite/a b?é%';
  const path = `/v1/sessions/${encodeURIComponent(name)}`;
  expect(await call('POST', '/v1/sessions', { name, truth: 'goal' })).toMatchObject({
    status: 201,
    body: { name, truth: 'goal' },
  });
  await sidecar.run(name, setBody('mine'));
  expect((await call('PATCH', path, { kept: true })).body).toMatchObject({ kept: true, writes: 1 });
  expect(await get(`${path}/operations`)).toMatchObject([{ number: 1, writes: 1 }]);
  expect(await get(`${path}/changes`)).toMatchObject([{ table: 'notes', kind: 'update' }]);
  expect((await call('POST', `${path}/fork`, { name: 'fork' })).status).toBe(201);
  expect((await call('POST', `${path}/seal`)).body.sealed).toBe(true);
  expect((await call('DELETE', path)).status).toBe(204);
  expect((await call('GET', path)).status).toBe(404);
  expect(await get('/v1/sessions?limit=1')).toMatchObject([{ name: 'fork' }]);
  expect(await bodies(sidecar, 'fork')).toBe('mine');
});

test('a score takes a profile and several truths', async () => {
  expect(await get('/v1/sessions/half/score?truth=goal&profile=agent-cow')).toMatchObject({
    struct: 0.5,
    profile: 'agent-cow',
  });
  expect(await get('/v1/sessions/half/score?truth=goal&truth=half')).toMatchObject({ struct: 1, truth: 'half' });
});

test('an exported session imports as an equal one', async () => {
  const file = await get('/v1/sessions/goal/recording');
  expect(await call('PUT', '/v1/sessions/twin/recording', file)).toMatchObject({ status: 201, body: { sealed: true } });
  expect((await get('/v1/sessions/twin/score?truth=goal')).pass).toBe(true);
});

test('a lane switch made on one sidecar moves an open connection on another', async () => {
  const other = await startSidecarOn(sidecar.upstream, { worker: false });
  await using(other.url, { 'cow.lane': 'shared' }, async (client) => {
    for (const [session, seen] of [
      ['goal', 'right more'],
      ['half', 'right'],
      ['new', 'base'],
    ]) {
      expect((await call('PUT', '/v1/lanes/shared', { session })).status).toBe(200);
      expect(await value(client, BODIES)).toBe(seen);
    }
  });
  expect((await other.call('GET', '/v1/lanes')).body).toEqual([{ name: 'shared', session: 'new', operation: null }]);
  await other.stop();
});

test.each([
  ['POST', '/v1/sessions', '{"name":', 400, 'JSON'],
  ['POST', '/v1/sessions', undefined, 400, 'body'],
  ['POST', '/v1/sessions', { name: 7 }, 400, 'name'],
  ['POST', '/v1/sessions', { name: 'a\0b' }, 400, 'control character'],
  ['POST', '/v1/sessions', { name: 'a', thruth: 'goal' }, 400, 'thruth'],
  ['POST', '/v1/sessions', { name: 'goal' }, 409, 'already exists'],
  ['POST', '/v1/sessions', { name: 'a', truth: 'nosuch' }, 404, 'nosuch'],
  ['POST', '/v1/sessions', { name: 'a'.repeat(2 ** 21) }, 413, 'too large'],
  ['PUT', '/v1/lanes/a', { session: 'a', operation: '' }, 400, 'label'],
  ['PUT', `/v1/lanes/${'a'.repeat(300)}`, { session: 'a' }, 400, 'too long'],
  ['PUT', '/v1/sessions/a/recording', { format: 'other' }, 400, 'the request body'],
  ['GET', '/v1/sessions/%zz', undefined, 400, 'url'],
  ['GET', '/v1/sessions/half/score', undefined, 400, 'no truth'],
  ['GET', '/v1/sessions/half/score?truth=goal&profile=best', undefined, 400, 'profile'],
  ['GET', '/v1/sessions/nosuch/score?truth=goal', undefined, 404, 'nosuch'],
  ['GET', '/v2', undefined, 404, 'no route'],
])('bad input %# gets its cause and a remedy', async (method, path, body, status, cause) => {
  expect(await call(method, path, body)).toMatchObject({
    status,
    body: { kind: expect.any(String), message: expect.stringContaining(cause), remedy: expect.any(String) },
  });
});

describe('pages', () => {
  test('the list leads to each session, and names and rows stay text', async () => {
    const name = '<b>/"bold"';
    await call('POST', '/v1/sessions', { name, truth: 'goal' });
    await sidecar.run(name, setBody('<script>'));
    const list = await call('GET', '/');
    const link = `sessions/${encodeURIComponent(name)}`;
    expect(list.body).toContain(link);
    const report = await call('GET', `/${link}`);
    expect(report.body).toContain('&#60;script&#62;');
    for (const { headers, body } of [list, report]) {
      expect(headers.get('content-security-policy')).toContain("default-src 'none'");
      expect(body).not.toMatch(/<script>|<b>\//);
    }
  });

  test('a session with no truth shows its changes, and a report also comes as Markdown', async () => {
    expect(await get('/sessions/goal')).toContain('more');
    const report = await call('GET', '/v1/sessions/half/report?truth=goal');
    expect([report.headers.get('content-type'), report.body]).toEqual([
      expect.stringContaining('markdown'),
      expect.stringContaining('more'),
    ]);
  });
});

test("no answer holds a session's token", async () => {
  const token = await findSessionId(sidecar.db, 'half');
  const paths = ['', '/operations', '/changes', '/recording', '/score?truth=goal'].map(
    (rest) => `/v1/sessions/half${rest}`,
  );
  for (const path of [...paths, '/', '/sessions/half', '/v1/sessions', '/v1/lanes', '/metrics']) {
    expect(JSON.stringify(await get(path))).not.toContain(token);
  }
});

describe('metrics', () => {
  test("count a session's work under its escaped name", async () => {
    await using(sidecar.url, { 'cow.session': 'a"b\\c' }, async (client) => {
      await client.query(`INSERT INTO notes (body) VALUES ('x'), ('y')`);
      await client.query('SELECT 1 / 0').catch(() => {});
      const lines = (await get('/metrics')).split('\n');
      const expected = {
        connections: 1,
        statements_total: 2,
        errors_total: 1,
        operations_total: 2,
        rows_written: 2,
        statement_duration_seconds_count: 2,
      };
      for (const [name, count] of Object.entries(expected)) {
        expect(lines).toContain(`cow_session_${name}{session="a\\"b\\\\c"} ${count}`);
      }
    });
  });

  test('have series for only the latest sessions', async () => {
    for (let n = 1; n <= 6; n++) await sidecar.run(`many-${n}`, 'SELECT 1');
    const sessions = new Set((await get('/metrics')).match(/(?<=session=").*?(?=")/g));
    expect([...sessions].sort()).toEqual(['many-4', 'many-5', 'many-6']);
  });
});
