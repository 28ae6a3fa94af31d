import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { diagnose } from '../../src/overlay/index.js';
import { connect, using, value } from '../support/database.js';
import { eventually } from '../support/eventually.js';
import { startSidecarOn, startTestSidecar } from '../support/sidecar.js';

const MIB = 2 ** 20;
const sidecar = await startTestSidecar(
  `CREATE TABLE labels (id smallserial PRIMARY KEY, name text UNIQUE);
   CREATE TABLE codes (id smallint GENERATED ALWAYS AS IDENTITY PRIMARY KEY);
   CREATE SEQUENCE wide; CREATE TABLE narrow (id smallint PRIMARY KEY DEFAULT nextval('wide'));
   CREATE SEQUENCE wheel MAXVALUE 100 CYCLE; CREATE SEQUENCE cached MAXVALUE 1000 CACHE 30;
   CREATE SEQUENCE falling INCREMENT -5 MINVALUE -5000; CREATE SEQUENCE hidden MAXVALUE 1000;
   CREATE SEQUENCE dynamic MAXVALUE 1000; CREATE SEQUENCE invoice_numbers;
   CREATE FUNCTION draw() RETURNS bigint LANGUAGE sql AS $$ SELECT nextval('hidden') $$;
   CREATE FUNCTION draw(name text) RETURNS bigint LANGUAGE plpgsql AS $$
     DECLARE n bigint; BEGIN EXECUTE format('SELECT nextval(%L)', name) INTO n; RETURN n; END $$;
   CREATE FUNCTION unlimited() RETURNS text LANGUAGE sql AS $$ SELECT set_config('statement_timeout', '0', false) $$;
   CREATE TABLE files (id bigserial PRIMARY KEY, body text)`,
  { worker: false, limits: { sessionQuotaBytes: 24 * MIB, totalQuotaBytes: 40 * MIB } },
);
afterAll(sidecar.stop);

const direct = (text) => using(sidecar.upstream, {}, (client) => value(client, text));
const discard = (session) => sidecar.call('DELETE', `/v1/sessions/${session}`);
const budgetUsed = async (budget) =>
  Number(new RegExp(`budget="${budget}"} (.*)`).exec((await sidecar.call('GET', '/metrics')).body)[1]);

describe('sequences', () => {
  test.each([
    [
      'labels_id_seq',
      "INSERT INTO labels (name) SELECT 'a' FROM generate_series(1, 4000) ON CONFLICT DO NOTHING",
      3276,
    ],
    ['codes_id_seq', 'INSERT INTO codes SELECT FROM generate_series(1, 4000)', 3276],
    ['wide', 'INSERT INTO narrow SELECT FROM generate_series(1, 4000)', 3276],
    ['wheel', "SELECT nextval('wheel') FROM generate_series(1, 150)", 10],
    ['falling', "SELECT pg_catalog.nextval('falling') FROM generate_series(1, 150)", -496],
    ['hidden', 'SELECT draw() FROM generate_series(1, 150)', 100],
    ['dynamic', "SELECT draw('dynamic') FROM generate_series(1, 150)", 100],
  ])('all sessions together draw a tenth of %s, though none commits', async (sequence, runaway, last) => {
    for (const session of ['first', 'second']) {
      await expect(sidecar.run(session, runaway)).rejects.toMatchObject({
        code: '2200H',
        hint: expect.stringContaining('--sequence-share'),
      });
    }
    expect(await direct(`SELECT last_value FROM ${sequence}`)).toBe(String(last));
    expect(await budgetUsed('sequence')).toBeCloseTo(1, 2);
  });

  test("the values that a connection's cache takes count too", async () => {
    for (let n = 0; n < 3; n++) await sidecar.run('cache', "SELECT nextval('cached')");
    await expect(sidecar.run('cache', "SELECT nextval('cached')")).rejects.toMatchObject({ code: '2200H' });
  });

  test('the remedy works', async () => {
    await direct('ALTER SEQUENCE wheel MAXVALUE 100000');
    await eventually(() => sidecar.run('first', "SELECT nextval('wheel')").catch(() => {})).toEqual([
      { nextval: '11' },
    ]);
  });

  test('a sealed session draws nothing, but a temporary sequence is its own', async () => {
    await sidecar.run('sealed', "SELECT nextval('invoice_numbers')");
    await sidecar.call('POST', '/v1/sessions/sealed/seal');
    for (const draw of ["SELECT nextval('invoice_numbers')", 'INSERT INTO files DEFAULT VALUES']) {
      await expect(sidecar.run('sealed', draw)).rejects.toThrow('sealed');
    }
    expect(await direct("SELECT concat(last_value, pg_sequence_last_value('files_id_seq')) FROM invoice_numbers")).toBe(
      '1',
    );
    expect(await sidecar.run('sealed', 'CREATE TEMP SEQUENCE own', "SELECT nextval('own')")).toEqual([
      { nextval: '1' },
    ]);
  });

  test("doctor names those that are no key's", async () => {
    const subjects = (await diagnose(sidecar.upstream)).diagnoses.map(({ subject }) => subject);
    expect(subjects).toContain('sequence public.invoice_numbers');
    expect(subjects.join()).not.toMatch(/_id_seq|wide/);
  });
});

describe('disk', () => {
  const store = (rows, bytes) =>
    `INSERT INTO files (body) SELECT g || (SELECT string_agg(md5(n::text), '') FROM generate_series(1, ${bytes / 32}) n)
     FROM generate_series(1, ${rows}) g`;
  const sizeOnDisk = async () => Number(await direct('SELECT pg_database_size(current_database())'));

  test.each([
    ['many small rows', `${store(1e6, 1024)} ON CONFLICT DO NOTHING`],
    ['a few large ones', store(1000, MIB)],
  ])('a runaway insert of %s is stopped on its way, and a discard gives the space back', async (_name, runaway) => {
    const before = await sizeOnDisk();
    await expect(sidecar.run('runaway', runaway)).rejects.toMatchObject({ code: '53100', message: /quota of 24 MB/ });
    expect((await sizeOnDisk()) - before).toBeGreaterThan(12 * MIB);
    expect((await sizeOnDisk()) - before).toBeLessThan(40 * MIB);
    await discard('runaway');
    expect((await sizeOnDisk()) - before).toBeLessThan(6 * MIB);
  });

  test('a runaway insert whose rows are gathered first is stopped before they are stored', async () => {
    const before = await sizeOnDisk();
    const endless = 'INSERT INTO files (body) SELECT repeat(md5(generate_series(1, 1e12)::text), 32)';
    await expect(sidecar.run('gathered', endless)).rejects.toMatchObject({ code: '53100' });
    expect((await sizeOnDisk()) - before).toBeLessThan(6 * MIB);
  });

  test('a full session takes no write however small, and all sessions have a quota together', async () => {
    const fill = async (session) => {
      for (;;) await sidecar.run(session, store(1, 120 * 1024));
    };
    await expect(fill('full')).rejects.toThrow('this cowproxy session has used up its quota');
    await expect(sidecar.run('full', "INSERT INTO files (body) VALUES ('')")).rejects.toThrow('quota');
    expect(await budgetUsed('session_quota')).toBeCloseTo(1, 1);
    await expect(fill('next')).rejects.toThrow('sessions together have used up their quota of 40 MB');
    await discard('full');
    await sidecar.run('next', store(1, MIB));
    await discard('next');
  });
});

describe('connections', () => {
  const takeAll = async (url) => {
    const clients = [];
    onTestFinished(() => Promise.all(clients.map((client) => client.end())));
    try {
      for (;;) clients.push(await connect(url));
    } catch (error) {
      expect(error).toMatchObject({ code: '53300', hint: expect.stringContaining('--connection-share') });
    }
    return clients;
  };

  test("two proxies share half of a database's free connections", async () => {
    const own = await startTestSidecar('', { worker: false });
    const other = await startSidecarOn(own.upstream, { worker: false });
    onTestFinished(() => other.stop().then(own.stop));
    await using(own.upstream, {}, (client) => client.query(`ALTER DATABASE ${client.database} CONNECTION LIMIT 60`));
    const early = await connect(other.url);
    onTestFinished(() => early.end());

    // Of 30, each sidecar has 8 set aside for its own work.
    const clients = await takeAll(own.url);
    expect(clients.length).toBe(13);
    await expect(connect(other.url)).rejects.toMatchObject({ code: '53300' });
    await clients.pop().end();
    await eventually(() => using(other.url, {}, () => 'in').catch(() => {})).toBe('in');
  });

  test("and half of a role's", async () => {
    const role = `limited_${Date.now()}`;
    await direct(`CREATE ROLE ${role} LOGIN CONNECTION LIMIT 8`);
    expect(await takeAll(sidecar.url.replace('postgres@', `${role}@`))).toHaveLength(4);
  });
});

describe('time', () => {
  test.each([
    'RESET statement_timeout',
    'SET statement_timeout = 0',
    "SET statement_timeout = '1d'",
    'BEGIN; SET LOCAL statement_timeout = 0',
    "SELECT set_config('statement_' || 'timeout', '0', false)",
    'SELECT unlimited()',
    'RESET ALL',
  ])('%s does not lift the limit', async (attempt) => {
    expect(await sidecar.run('timed', attempt, 'SHOW statement_timeout')).toEqual([{ statement_timeout: '10min' }]);
  });

  test('a stricter limit stands', async () => {
    const rows = await sidecar.run('timed', "SET statement_timeout = '3s'", 'SHOW statement_timeout');
    expect(rows).toEqual([{ statement_timeout: '3s' }]);
  });

  const sleepers = (seconds) =>
    direct(`SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND query ~ 'pg_sleep.${seconds}'`);

  test('discarding a session stops its running read', async () => {
    const reading = sidecar.run('doomed', 'SELECT pg_sleep(301)').catch((error) => error.code);
    await eventually(() => sleepers(301)).toBe('1');
    await discard('doomed');
    expect(await reading).toBe('57014');
  });

  test.each(['SELECT pg_sleep(302)', 'SELECT pg_sleep(302), (SELECT count(*) FROM labels)'])(
    'a statement ends when its client has gone: %s',
    async (text) => {
      const client = await connect(sidecar.url, { 'cow.session': 'left' });
      client.query(text).catch(() => {});
      await eventually(() => sleepers(302)).toBe('1');
      client.connection.stream.destroy();
      await eventually(() => sleepers(302)).toBe('0');
    },
  );
});
