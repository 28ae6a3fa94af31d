import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { freePort } from '../../src/throwaway/postgres.js';
import { connect, using } from '../support/database.js';
import { body, createStage, fresh, write } from './support/proxy.js';
import { packet, query, SSL_REQUEST, startup, typed, types, values, WireClient } from './support/wire-client.js';

const GSSENC_REQUEST = packet(80877104);
const cancelRequest = (greeting) => packet(80877102, greeting.find(({ type }) => type === 'K').body);

const stage = await createStage();
const proxy = await stage.proxy();
afterAll(() => stage.stop());

const activity = async (pattern) =>
  (
    await stage.db.query(
      'SELECT wait_event FROM pg_stat_activity WHERE datname = current_database() AND query LIKE $1',
      [pattern],
    )
  ).rows;
const refusalOf = async (url, ...bytes) => (await WireClient.dial(url)).send(bytes).fatal();

describe('start-up', () => {
  test('GSS and TLS are declined on one socket, but only once each', async () => {
    const client = await WireClient.dial(proxy.url);
    for (const request of [GSSENC_REQUEST, SSL_REQUEST]) expect(await client.send(request).answer()).toBe('N');
    expect(await client.send(SSL_REQUEST).fatal()).toMatchObject({ C: '08P01' });
  });

  test('the packet may come a byte at a time, and a query may follow it unasked', async () => {
    const session = fresh();
    const client = await WireClient.dial(proxy.url);
    const bytes = startup(proxy.url, { 'cow.session': session });
    for (const byte of bytes.subarray(0, 12)) await sleep(1, client.send(Buffer.from([byte])));
    await client.exchange(bytes.subarray(12), query(`UPDATE notes SET body = 'early'`));
    expect(types(await client.until('Z'))).toBe('CZ');
    client.end();
    expect([await proxy.peek(session), await using(stage.upstream, {}, body)]).toEqual(['early', 'base']);
  });

  test.each([0x30000, 0x30002, 0x30000 + 9999])('version %i is negotiated as the server would', async (version) => {
    for (const parameters of [{}, { '_pq_.novel': 'on' }]) {
      const [direct, proxied] = await Promise.all(
        [stage.upstream, proxy.url].map(async (url) => {
          const { greeting, socket } = await WireClient.connect(url, parameters, version);
          socket.destroy();
          return greeting.map(({ type, body }) => (type === 'K' ? body.length : type + body));
        }),
      );
      expect(proxied).toEqual(direct);
    }
  });

  test.each([
    ['another database', { database: 'postgres' }, undefined, '3D000'],
    ['replication', { replication: 'database' }, undefined, '0A000'],
    ['no user', { user: '' }, undefined, '28000'],
    ['protocol 4', {}, 0x40000, '0A000'],
  ])('%s is refused', async (_, parameters, version, code) => {
    expect(await refusalOf(proxy.url, startup(proxy.url, parameters, version))).toMatchObject({ S: 'FATAL', C: code });
  });

  test('a client that the server turns away creates no session', async () => {
    const session = fresh();
    expect(
      await refusalOf(proxy.url, startup(proxy.url, { user: 'nobody at all', 'cow.session': session })),
    ).toMatchObject({ S: 'FATAL', C: expect.stringMatching(/^28/) });
    expect((await stage.db.query('SELECT FROM cow.sessions WHERE name = $1', [session])).rowCount).toBe(0);
  });

  test('a server that is down is named, without the password', async () => {
    const port = await freePort();
    const { url } = await stage.proxy({
      upstream: Object.assign(new URL(stage.upstream), { hostname: '127.0.0.1', port, password: 'hunter2' }).href,
    });
    const fields = await refusalOf(url, startup(url));
    expect(fields).toMatchObject({ C: '08006', M: expect.stringContaining(`port ${port}`) });
    expect(JSON.stringify([fields, stage.log])).not.toContain('hunter2');
  });

  test('a port in use, a bad certificate and a bad sslmode each say what to do', async () => {
    await expect(stage.proxy({ listen: proxy.running.address })).rejects.toMatchObject({
      message: expect.stringContaining('in use'),
      remedy: expect.stringContaining('--listen'),
    });
    await expect(stage.proxy({ tls: { cert: 'no', key: 'no' } })).rejects.toMatchObject({
      remedy: expect.stringContaining('PEM'),
    });
    await expect(stage.proxy({ upstream: `${stage.upstream}?sslmode=maybe` })).rejects.toMatchObject({
      remedy: expect.stringContaining('verify-full'),
    });
  });
});

test('a cancel request, to any proxy, stops the query and spares the next', async () => {
  const other = await stage.proxy();
  // PostgreSQL 18 gives a long key for this version.
  const client = await WireClient.connect(proxy.url, {}, 0x30002);
  client.send(query('SELECT pg_sleep(30)'));
  await vi.waitFor(async () => expect(await activity('%pg_sleep(30)')).toEqual([{ wait_event: 'PgSleep' }]), 5000);
  await (await WireClient.dial(other.url)).send(cancelRequest(client.greeting)).closed();
  expect((await client.until('Z')).at(-2).fields.C).toBe('57014');
  expect(types(await client.exchange(query('SELECT pg_sleep(0.05)')))).toBe('TDCZ');
  client.end();
});

describe('limits', () => {
  test('connections: the next is told, a cancel request still passes, and a slot comes free', async () => {
    const { url, running } = await stage.proxy({ limits: { connections: 1 } });
    const first = await WireClient.connect(url);
    await expect(connect(url)).rejects.toMatchObject({ code: '53300' });
    first.send(query('SELECT pg_sleep(31)'));
    await vi.waitFor(async () => expect(await activity('%pg_sleep(31)')).toEqual([{ wait_event: 'PgSleep' }]), 5000);
    await (await WireClient.dial(url)).send(cancelRequest(first.greeting)).closed();
    expect(types(await first.until('Z'))).toBe('TEZ');
    first.end();
    await vi.waitFor(() => expect(running.connections).toBe(0), 5000);
    await using(url, {}, body);
  });

  test('message size: refused from the header alone', async () => {
    const { url } = await stage.proxy({ limits: { messageBytes: 1000 } });
    const client = await WireClient.connect(url);
    expect(values(await client.exchange(query(`SELECT repeat('x', 2000)`)))).toEqual(['x'.repeat(2000)]);
    expect(await client.send(query(' '.repeat(1000)).subarray(0, 5)).fatal()).toMatchObject({ C: '54000' });
  });

  test('SQL length: refused in a session, but not as a parameter or on its way to production', async () => {
    const { url } = await stage.proxy({ unbound: 'pass', limits: { sqlBytes: 100 } });
    const long = 'execute '.repeat(20);
    await using(url, {}, async (client) => {
      await client.query(`SELECT '${long}'`);
      await expect(client.query(`SET cow.session = 'long'; SELECT '${long}'`)).rejects.toMatchObject({ code: '54000' });
      await client.query(`SET cow.session = 'long'`);
      await expect(client.query(`SELECT '${long}'`)).rejects.toMatchObject({ code: '54000' });
      await write(client, long);
    });
  });

  test('start-up time: a client that stalls is dropped, and one that is in is not', async () => {
    const { url } = await stage.proxy({ limits: { startupMilliseconds: 1000 } });
    await using(url, { 'cow.session': fresh() }, async (admitted) => {
      expect(await refusalOf(url, startup(url).subarray(0, 10))).toMatchObject({
        M: expect.stringContaining('1000 ms'),
      });
      expect(await body(admitted)).toBe('base');
    });
  });

  test('a client that stops reading stops the server', async () => {
    const client = await WireClient.connect(proxy.url);
    client.send(query(`SELECT repeat('x', 100000), generate_series(1, 10001)`));
    await vi.waitFor(async () => expect(await activity('%10001)')).toEqual([{ wait_event: 'ClientWrite' }]), 5000);
    await sleep(300);
    expect(await activity('%10001)')).toEqual([{ wait_event: 'ClientWrite' }]);
    client.end();
    await vi.waitFor(async () => expect(await activity('%10001)')).toEqual([]), 10_000);
  });
});

describe('malformed input ends its own connection and nothing else', () => {
  const SEEDED = { seed: 20260101, numRuns: 40 };
  const noise = fc.uint8Array({ maxLength: 30 }).map((bytes) => Buffer.from(bytes));

  test('in place of a start-up packet', async () => {
    const start = fc.constantFrom(Buffer.alloc(0), SSL_REQUEST, startup(proxy.url).subarray(0, 8));
    const property = fc.asyncProperty(start, noise, async (...bytes) => {
      const client = await WireClient.dial(proxy.url);
      client.send(bytes).socket.end();
      await client.closed();
    });
    await fc.assert(property, SEEDED);
    expect(await proxy.peek(fresh())).toBe('base');
  });

  test('in place of messages', async () => {
    const bodies = fc.string({ unit: fc.constantFrom('\0', '\0', '\x01', 'S', 'P', '\xff'), maxLength: 10 });
    const messages = fc.array(fc.tuple(fc.constantFrom(...'QPBDECSHFdcfp?'), bodies), { maxLength: 6 });
    const property = fc.asyncProperty(messages, noise, async (sent, rest) => {
      const client = await WireClient.connect(proxy.url);
      client
        .send(
          sent.map(([type, body]) => typed(type, body)),
          rest,
        )
        .socket.end();
      await client.closed();
    });
    await fc.assert(property, SEEDED);
    expect(await proxy.peek(fresh())).toBe('base');
    expect(stage.log.filter(({ level }) => level >= 50)).toEqual([]);
  });
});

describe('closing the proxy', () => {
  test('ends idle connections at once, and lets a transaction commit', async () => {
    const { url, running } = await stage.proxy();
    const session = fresh();
    const [idle, busy] = [await WireClient.connect(url), await connect(url, { 'cow.session': session })];
    await busy.query('BEGIN');
    const closed = running.close();
    expect(await idle.fatal()).toMatchObject({ C: '57P01' });
    await expect(connect(url)).rejects.toMatchObject({ code: 'ECONNREFUSED' });
    await write(busy, 'drained');
    await busy.query('COMMIT');
    await closed;
    expect(await proxy.peek(session)).toBe('drained');
  });

  test('cuts a transaction that outlasts the limit', async () => {
    const { url, running } = await stage.proxy({ limits: { drainMilliseconds: 50 } });
    const session = fresh();
    const client = await WireClient.connect(url, { 'cow.session': session });
    await client.exchange(query(`BEGIN; UPDATE notes SET body = 'lost'`));
    const [fields] = await Promise.all([client.fatal(), running.close()]);
    expect([fields.C, await proxy.peek(session)]).toEqual(['57P01', 'base']);
  });
});
