import { once } from 'node:events';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { connect, using, value } from '../support/database.js';
import { body, createStage, fresh, write } from './support/proxy.js';
import {
  bind,
  execute,
  FLUSH,
  parse,
  query,
  run,
  SYNC,
  typed,
  types,
  values,
  WireClient,
} from './support/wire-client.js';

const READ = 'SELECT body FROM notes WHERE id = 1';

const stage = await createStage();
const proxy = await stage.proxy();
const passing = await stage.proxy({ unbound: 'pass' });
const refusing = await stage.proxy({ unbound: 'refuse' });
for (const session of ['left', 'right']) await using(proxy.url, { 'cow.session': session }, (c) => write(c, session));
afterAll(async () => {
  const production = await using(stage.upstream, {}, body);
  await stage.stop();
  expect(production).toBe('base');
});

describe('a pinned connection', () => {
  test.each([
    { 'cow.session': 'left' },
    { 'COW.Session': 'left' },
    { options: '--cow.session=left' },
    { options: '-c cow.session=right', 'cow.session': 'left' },
  ])('is bound by %j', async (parameters) => {
    const client = await WireClient.connect(passing.url, parameters);
    expect(values(await client.exchange(query(READ)))).toEqual(['left']);
    client.end();
  });

  test.each(['RESET ALL', 'DISCARD ALL', 'RESET cow.session', `SET cow.session = ''`, `SET cow.session = 'left'`])(
    'stays after %s',
    (text) =>
      using(passing.url, { 'cow.session': 'left' }, async (client) => {
        await client.query(text);
        expect(await body(client)).toBe('left');
      }),
  );

  test('cannot SET another session', () =>
    using(proxy.url, { 'cow.session': 'left' }, async (client) => {
      await expect(client.query(`SET cow.session = 'right'`)).rejects.toMatchObject({
        code: '0A000',
        message: expect.stringContaining('pinned'),
      });
      expect(await body(client)).toBe('left');
    }));

  test('has its next statement refused if it names another session indirectly', () =>
    using(proxy.url, { 'cow.session': 'left' }, async (client) => {
      await client.query(`SELECT set_config('cow.session', $1, false)`, ['right']);
      await expect(body(client)).rejects.toMatchObject({ code: '0A000' });
      expect([await body(client), await value(client, 'SHOW cow.session')]).toEqual(['left', 'left']);
    }));

  test.each([
    [{ 'cow.session': '' }, /empty/],
    [{ 'cow.session': ' padded' }, /space/],
    [{ 'cow.session': 'a', 'cow.lane': 'b' }, /both/],
  ])('is refused at start-up for %j', async (settings, message) => {
    await expect(connect(passing.url, settings)).rejects.toMatchObject({
      code: '22023',
      message: expect.stringMatching(message),
    });
  });

  test('may have a name that is no identifier', async () => {
    const session = `o'é "🚀" \\; --`;
    await using(proxy.url, { 'cow.session': session, 'cow.operation': session }, (client) => write(client, 'odd'));
    expect(await proxy.peek(session)).toBe('odd');
  });
});

describe('SET cow.session', () => {
  test(`has PostgreSQL's scoping, and prepared statements follow it`, () =>
    using(passing.url, {}, async (client) => {
      await client.query(`PREPARE declared AS ${READ}`);
      const script = [
        ['SELECT', 'base'],
        [`SET cow.session = 'left'`, 'left'],
        [`BEGIN; SET LOCAL cow.session = 'right'`, 'right'],
        [`SAVEPOINT a; SET LOCAL cow.session = ''`, 'base'],
        ['ROLLBACK TO a', 'right'],
        ['COMMIT', 'left'],
        [`BEGIN; SELECT set_config('cow.session', 'right', false)`, 'right'],
        ['ROLLBACK', 'left'],
        ['RESET cow.session', 'base'],
      ];
      for (const [text, expected] of script) {
        await client.query(text);
        const parsed = (await client.query({ name: 'parsed', text: READ })).rows[0].body;
        expect([text, await body(client), parsed, await value(client, 'EXECUTE declared')]).toEqual([
          text,
          expected,
          expected,
          expected,
        ]);
      }
    }));

  test('holds for the rest of its own Query, and of its own pipeline', async () => {
    const [first, second] = [fresh(), fresh()];
    const client = await WireClient.connect(passing.url);
    await client.exchange(query(`SET LOCAL cow.session = '${first}'; UPDATE notes SET body = 'script'`));
    await client.exchange(
      run(`SELECT set_config('cow.session', $1, true)`, [second]),
      run(`UPDATE notes SET body = 'pipe'`),
      SYNC,
    );
    expect(values(await client.exchange(query(READ)))).toEqual(['base']);
    expect([await proxy.peek(first), await proxy.peek(second)]).toEqual(['script', 'pipe']);
    client.end();
  });

  test('is undone by a failure that has not been heard of yet', async () => {
    const client = await WireClient.connect(passing.url, { options: '-c cow.operation=x' });
    await client.exchange(query(`SET cow.session = 'left'`));
    await client.exchange(run('RESET cow.session'), run('SELECT 1/0'), SYNC, run(READ), SYNC);
    expect(values(await client.until('Z'))).toEqual(['left']);
    client.end();
  });

  test('refuses a portal that was opened before it', async () => {
    const client = await WireClient.connect(passing.url);
    const opened = [parse({ text: 'DELETE FROM notes' }), bind({ portal: 'p' })];
    const replies = await client.exchange(opened, run(`SET cow.session = 'left'`), execute({ portal: 'p' }), SYNC);
    expect(replies.at(-2).fields).toMatchObject({ C: '0A000', M: expect.stringContaining('portal') });
    client.end();
  });

  test('refuses a bad name, and lets the client mend it', () =>
    using(passing.url, {}, async (client) => {
      await expect(client.query(`SET cow.session = '..'`)).rejects.toMatchObject({ code: '22023' });
      await client.query(`SELECT set_config('cow.session', $1, false)`, ['..']);
      await expect(body(client)).rejects.toMatchObject({ code: '22023' });
      await client.query(`SET cow.session = 'left'`);
      expect(await body(client)).toBe('left');
    }));

  test(`may be the role's default`, async () => {
    const role = fresh();
    await stage.db.query(`CREATE ROLE "${role}" LOGIN SUPERUSER; ALTER ROLE "${role}" SET cow.session = 'left'`);
    expect(await using(Object.assign(new URL(passing.url), { username: role }).href, {}, body)).toBe('left');
    await stage.db.query(`DROP ROLE "${role}"`);
  });

  test('knows of temporary tables made and dropped in production', () =>
    using(passing.url, {}, async (client) => {
      const bound = async () => (await client.query(`SET LOCAL cow.session = 'left'; ${READ}`))[1].rows[0].body;
      await client.query(`CREATE TEMP TABLE notes AS SELECT 1 AS id, 'temp' AS body`);
      expect(await bound()).toBe('temp');
      await client.query('DROP TABLE notes');
      expect(await bound()).toBe('left');
    }));

  test('counts the connection in the session that it is in', async () => {
    const [first, second] = [fresh(), fresh()];
    await using(passing.url, {}, async (client) => {
      await client.query(`SET cow.session = '${first}'; SELECT`);
      await client.query(`SET cow.session = '${second}'; SELECT`);
      expect(passing.connections).toMatchObject({ [first]: 0, [second]: 1 });
    });
    await vi.waitFor(() => expect(passing.connections[second]).toBe(0));
  });
});

describe('a lane', () => {
  test('moves between transactions, and no reset takes it back', async () => {
    const lane = fresh();
    await stage.point(lane, 'left');
    await using(proxy.url, { 'cow.lane': lane }, async (client) => {
      await client.query('BEGIN');
      await stage.point(lane, 'right');
      expect(await body(client)).toBe('left');
      expect((await client.query(`COMMIT; ${READ}`))[1].rows).toEqual([{ body: 'right' }]);
      await client.query('DISCARD ALL');
      expect(await body(client)).toBe('right');
    });
  });

  test('moves in the middle of a pipeline only where a transaction has ended', async () => {
    const lane = fresh();
    await stage.point(lane, 'left');
    const client = await WireClient.connect(proxy.url, { 'cow.lane': lane });
    await client.exchange(query('BEGIN'));
    await stage.point(lane, 'right');
    client.send(run(READ), SYNC, run(READ), run('COMMIT AND CHAIN'), run(READ), run('COMMIT'), run(READ), SYNC);
    expect(values([...(await client.until('Z')), ...(await client.until('Z'))])).toEqual([
      'left',
      'left',
      'left',
      'right',
    ]);
    client.end();
  });

  test('moves a statement that was prepared with no Sync, and survives the failure of the first statement', async () => {
    const lane = fresh();
    await stage.point(lane, 'left');
    const client = await WireClient.connect(proxy.url, { 'cow.lane': lane });
    await client.send(parse({ name: 'a', text: READ }), FLUSH).until('1');
    await stage.point(lane, 'right');
    expect(types(await client.exchange(run('SELECT 1/0'), SYNC))).toBe('1EZ');
    expect(values(await client.exchange(bind({ statement: 'a' }), execute(), SYNC))).toEqual(['right']);
    client.end();
  });

  test('named default takes the connections that name nothing', async () => {
    await stage.point('default', 'right');
    expect(await using(proxy.url, {}, body)).toBe('right');
  });

  test('takes along a listener that sends nothing', async () => {
    const lane = fresh();
    await stage.point(lane, 'left');
    await using(proxy.url, { 'cow.lane': lane }, async (listener) => {
      await listener.query('LISTEN jobs');
      await stage.point(lane, 'right');
      const heard = once(listener, 'notification');
      for (const name of ['left', 'right'])
        await using(proxy.url, { 'cow.session': name }, (c) => c.query(`NOTIFY jobs, '${name}'`));
      expect((await heard)[0]).toMatchObject({ channel: 'jobs', payload: 'right' });
    });
  });
});

test('under refuse, a connection can do nothing but bind itself', () =>
  using(refusing.url, {}, async (client) => {
    await client.query(`SET application_name = 'app'`);
    await expect(body(client)).rejects.toMatchObject({
      code: '0A000',
      hint: expect.stringContaining('SET cow.session'),
    });
    await client.query('BEGIN');
    await client.query(`SELECT set_config('cow.session', $1, true)`, ['left']);
    expect(await body(client)).toBe('left');
    await client.query('COMMIT');
    await expect(write(client, 'loose')).rejects.toMatchObject({ code: '0A000' });
  }));

test(`a client's own cow.token binds nothing`, async () => {
  const { rows } = await stage.db.query(`SELECT id FROM cow.sessions WHERE name = 'left'`);
  await using(passing.url, { 'cow.token': rows[0].id }, async (client) => {
    await client.query(`SET cow.token = '${rows[0].id}'`);
    expect(await value(client, 'SHOW cow.token')).toBe('');
  });
});

describe('while bound', () => {
  const show = (client) =>
    value(
      client,
      `SELECT concat_ws(' ', current_setting('jit'), current_setting('statement_timeout'), current_setting('idle_in_transaction_session_timeout'))`,
    );

  test('JIT is off and time-outs apply, unless stricter ones do', () =>
    using(passing.url, { jit: 'on', statement_timeout: '20s' }, async (client) => {
      const script = [
        [`SET cow.session = 'left'`, 'off 20s 5min'],
        ['RESET cow.session', 'on 20s 0'],
        [`BEGIN; SET LOCAL cow.session = 'left'`, 'off 20s 5min'],
        ['COMMIT', 'on 20s 0'],
        [`SET statement_timeout = '1h'; SET cow.session = 'left'`, 'off 10min 5min'],
        [`SET statement_timeout = '30s'; RESET cow.session`, 'on 30s 0'],
      ];
      for (const [text, expected] of script) {
        await client.query(text);
        expect([text, await show(client)]).toEqual([text, expected]);
      }
    }));

  test('a fast-path function call is refused', async () => {
    const backendPid = typed('F', '\0\0\x07\xea\0\0\0\0\0\0');
    const client = await WireClient.connect(passing.url);
    expect(types(await client.exchange(backendPid))).toBe('VZ');
    await client.exchange(query(`SET cow.session = 'left'`));
    expect((await client.exchange(backendPid))[0].fields.C).toBe('0A000');
    client.end();
  });

  test('a backslash is refused if standard_conforming_strings is off', () =>
    using(proxy.url, { 'cow.session': 'left', standard_conforming_strings: 'off' }, async (client) => {
      expect(await body(client)).toBe('left');
      await expect(client.query(String.raw`SELECT '\'', body FROM notes --'`)).rejects.toMatchObject({ code: '0A000' });
    }));

  test('nothing runs while session_replication_role would drop the writes', () =>
    using(passing.url, {}, async (client) => {
      await client.query('SET session_replication_role = replica');
      await client.query(`SET cow.session = '${fresh()}'`);
      await expect(write(client, 'dropped')).rejects.toMatchObject({ code: '0A000' });
      await client.query(`RESET ALL; SET cow.session = 'left'`);
      expect(await body(client)).toBe('left');
    }));

  test('a statement that a function prepared is refused', () =>
    using(passing.url, {}, async (client) => {
      await client.query(`DO $$ BEGIN EXECUTE 'PREPARE hidden AS ${READ}'; END $$`);
      await client.query(`SET cow.session = 'left'`);
      await expect(client.query('EXECUTE hidden')).rejects.toMatchObject({ code: '26000' });
      // The driver binds without parsing a statement that it believes to be prepared.
      client.connection.parsedStatements.hidden = READ;
      await expect(client.query({ name: 'hidden', text: READ })).rejects.toMatchObject({ code: '26000' });
    }));

  test('result columns name the real table', async () => {
    const origin = async (client) =>
      (await client.query(READ)).fields.map(({ tableID, columnID }) => [tableID, columnID]);
    expect(await using(proxy.url, { 'cow.session': 'left' }, origin)).toEqual(await using(stage.upstream, {}, origin));
  });

  test('statements wait for a rebuild, but a transaction that may be holding it up gives way', async () => {
    let rebuilt = () => {};
    const watcher = {
      catalog: stage.watcher.catalog,
      rebuilding: undefined,
      writtenBy: (uses) => stage.watcher.writtenBy(uses),
      provide: (uses) => stage.watcher.provide(uses),
    };
    const { url } = await stage.proxy({ watcher });
    const [inside, outside] = [
      await connect(url, { 'cow.session': 'left' }),
      await connect(url, { 'cow.session': 'left' }),
    ];
    await inside.query('BEGIN');
    watcher.rebuilding = new Promise((resolve) => {
      rebuilt = resolve;
    });
    const answered = vi.fn();
    const waiting = body(outside).then(answered);
    await expect(body(inside)).rejects.toMatchObject({ code: '40001' });
    await inside.query('ROLLBACK');
    expect(answered).not.toHaveBeenCalled();
    watcher.rebuilding = undefined;
    rebuilt();
    await waiting;
    expect(answered).toHaveBeenCalledWith('left');
    await Promise.all([inside.end(), outside.end()]);
  });
});
