import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type ClientOptions, CowproxyClient, currentLease, labelOperation } from '../../src/client/index.js';
import { matches, SessionProvider } from '../../src/integrations/promptfoo.js';
import { directoryWith } from '../eval/files.js';
import { startTestSidecar } from '../support/sidecar.js';
import { SCHEMA, startSqlApp } from './app.mjs';

const TOKEN = 'a-token-that-is-only-for-this-test';
const CLOSED = "SELECT id FROM issues WHERE state = 'closed'";
const close = (id) => `UPDATE issues SET state = 'closed' WHERE id = ${id}`;
const sql = async (url, body) => (await fetch(url, { method: 'POST', body })).json();
const labelsOf = ({ operations }) => operations.map(({ label }) => label);

let sidecar: Awaited<ReturnType<typeof startTestSidecar>>;
let app: Awaited<ReturnType<typeof startSqlApp>>;
let client: CowproxyClient;
let settings: ClientOptions;
const at = (lane) => `${app.url}/${lane}`;

beforeAll(async () => {
  sidecar = await startTestSidecar(SCHEMA, { apiToken: TOKEN });
  app = await startSqlApp(sidecar.url, sidecar.upstream);
  const lanes = { a: at('a'), b: at('b') };
  settings = { url: sidecar.http, token: TOKEN, lanes, probe: 'off', settle: { quiet: 0 } };
  client = new CowproxyClient(settings);
  await client.inSession('truth', () => sql(at('default'), close(1)));
});
afterAll(() => app.close().then(sidecar.stop));

const record = (path, statement, options = {}) =>
  client.withLease(async (lease) => {
    await sql(lease.appUrl, statement);
    await lease.record(path, options);
  });

describe('named sessions', () => {
  test('work runs in a session, with labels, and is scored', async () => {
    const name = 'trial/1 ?#é';
    await client.inSession({ name, truth: 'truth' }, ({ operation }) =>
      operation('close', async () => {
        await sql(at('default'), close(1).replace('closed', 'closing'));
        await sql(at('default'), close(1));
      }),
    );
    const score = await client.score(name);
    expect([score.pass, labelsOf(score)]).toEqual([true, ['close']]);
    expect(await client.sealSession(name)).toMatchObject({ sealed: true, writes: 2 });
    await client.discardSession(name);
    expect((await client.listSessions()).map((session) => session.name)).not.toContain(name);
  });

  test('a fork starts from prepared state, and the lane goes back even if the work throws', async () => {
    const failing = client.inSession({ name: 'fork', from: 'truth' }, async () => {
      throw new Error(JSON.stringify(await sql(at('default'), CLOSED)));
    });
    await expect(failing).rejects.toThrow('[{"id":1}]');
    expect(await sql(at('default'), CLOSED)).toEqual([]);
    const score = await client.score('fork', { truth: ['truth'], profile: 'agent-cow' });
    expect(score).toMatchObject({ profile: 'agent-cow', struct: 0 });
  });

  test('failures say what to do', async () => {
    await expect(client.getSession('nobody')).rejects.toMatchObject({ kind: 'not-found', remedy: expect.any(String) });
    await expect(client.inSession('truth', () => {})).rejects.toMatchObject({ kind: 'conflict' });
    await expect(client.score('truth')).rejects.toThrow('no truth');
    await expect(new CowproxyClient({ url: sidecar.http }).listLanes()).rejects.toThrow(/token/);
    await expect(new CowproxyClient({ url: 'nowhere' }).listLanes()).rejects.toMatchObject({ kind: 'unavailable' });
  });

  test('outside a lease and a trial, labelOperation only runs the work', async () => {
    expect(await labelOperation('alone', () => 7)).toBe(7);
  });
});

describe('leases', () => {
  test('cases wait for a lane, and each sees only its own writes', async () => {
    const ids = [1, 2, 3, 4, 5];
    const results = await Promise.all(
      ids.map((id) =>
        client.withLease(async (lease) => {
          await labelOperation(`close ${id}`, () => sql(currentLease().appUrl, close(id)));
          const labels = labelsOf(await client.score(lease, { truth: 'truth' }));
          return { labels, rows: await sql(lease.appUrl, CLOSED) };
        }),
      ),
    );
    expect(results).toEqual(ids.map((id) => ({ labels: [`close ${id}`], rows: [{ id }] })));
    expect((await client.listSessions()).filter(({ name }) => name.startsWith('lease-'))).toEqual([]);
    expect(await sql(at('production'), CLOSED)).toEqual([]);
  });

  test('a leased lane cannot be taken or moved, and who gives up waiting holds nothing', async () => {
    const lanes = ['a'];
    const first = await client.lease({ lanes });
    await expect(client.lease({ lanes, wait: 0 })).rejects.toThrow('no lane came free');
    await expect(client.setLane('a', { session: 'truth' })).rejects.toThrow('is leased');
    await expect(first.run(() => client.lease({ lanes }))).rejects.toThrow('wait for itself');
    await expect(client.lease({ lanes, signal: AbortSignal.timeout(100) })).rejects.toThrow(/timeout/);
    await first.end();
    await (await client.lease({ lanes, wait: 30 })).end();
    await expect(first.operation('late', () => {})).rejects.toThrow(/has ended|given its lane back/);
  });

  test('no lease starts unless the app is shown to be on the lane', async () => {
    const lease = (options) => new CowproxyClient({ ...settings, probe: undefined, ...options }).withLease(() => 'ran');
    expect(await lease({ probe: '/issues' })).toBe('ran');
    await expect(lease({ lanes: { a: at('b'), b: at('a') }, probe: '/issues' })).rejects.toThrow('did not show up');
    await expect(lease({ lanes: ['unused'] })).rejects.toThrow('no connection is open');
    await expect(lease({})).rejects.toThrow('no probe');
  });

  test('a background write is waited for, as long as was learned', async () => {
    const path = directoryWith({ 'close.learned.yaml': 'version: 1\nlate: 1' });
    const truthFile = [path('close.json')];
    await record(truthFile[0], close(1));
    const verdict = await client.withLease(async (lease) => {
      await sql(`${lease.appUrl}?after=0.3`, close(1));
      return client.judge(lease, { truthFile });
    });
    expect(verdict.outcome).toBe('passed');
  });

  test('what `before` writes is seen and not scored, also once the session is gone', async () => {
    const path = directoryWith({});
    const before = ({ appUrl }) => sql(appUrl, "INSERT INTO issues (id, title) VALUES (50, 'prepared')");
    const under = (work) => client.withLease(work, { before });
    await under((lease) => sql(lease.appUrl, close(50)).then(() => lease.record(path('close.json'))));
    const outcomeOf = async (statement) => {
      const file = await under((lease) => sql(lease.appUrl, statement).then(() => lease.export()));
      return (await client.judge(file, { truthFile: path('close.json') })).outcome;
    };
    expect([await outcomeOf(close(50)), await outcomeOf('SELECT 1')]).toEqual(['passed', 'failed']);
  });
});

describe('truths and verdicts', () => {
  test('a truth holds no secret, and is neither empty nor failed unless that is allowed', async () => {
    const path = directoryWith({})('truth.json');
    await record(path, "UPDATE users SET password = 'hunter2-secret'");
    expect(readFileSync(path, 'utf8')).not.toContain('hunter2');
    await expect(record(path, 'SELECT 1')).rejects.toThrow('changes nothing');
    await expect(record(path, 'UPDATE issues SET title = NULL', { allowEmpty: true })).rejects.toThrow(
      'a write failed',
    );
    await record(path, 'UPDATE issues SET title = NULL', { allowEmpty: true, allowFailed: true });
  });

  test('a request cannot name code to run, nor a table that is not there', async () => {
    const judge = (criteria) => client.judge('truth', { truth: 'truth', ...criteria });
    const rules = { compare: { 'issues.title': { function: './compare.mjs' } } };
    await expect(judge({ rules })).rejects.toThrow('names code');
    await expect(judge({ rules: { ignore: { tables: ['isues'] } } })).rejects.toThrow('isues');
    await expect(judge({ mayChange: ['isues'] })).rejects.toThrow('isues');
    await expect(judge({ answer: { contains: 'x' } })).rejects.toThrow('needs the reply');
  });

  test("promptfoo's assertion gives an undecided score nothing, however well the rows match", async () => {
    const path = directoryWith({});
    await record(path('close.json'), close(1), { prompt: 'Close issue 1.' });
    const session = await client.withLease((lease) => sql(lease.appUrl, close(1)).then(() => lease.export()));
    process.env.COW_API_TOKEN = TOKEN;
    const provider = new SessionProvider({ config: { provider: 'echo', url: sidecar.http, basePath: path() } });
    delete process.env.COW_API_TOKEN;
    const providerResponse = { metadata: { cowproxy: { lane: 'a', session } } };
    const grade = (task) => matches('', { provider, providerResponse, vars: { task, truth: 'close.json' } });
    expect(await grade('Close issue 1.')).toMatchObject({ pass: true, namedScores: { struct: 1, content: 1 } });
    expect(await grade('Close issue 2.')).toMatchObject({
      pass: false,
      score: 0,
      reason: expect.stringMatching(/^Undecided/),
    });
    await expect(matches('', { vars: {} })).rejects.toThrow('Wrap the provider');
  });
});
