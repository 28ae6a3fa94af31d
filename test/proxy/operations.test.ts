import { afterAll, describe, expect, test, vi } from 'vitest';
import { using } from '../support/database.js';
import { body, createStage, fresh, write } from './support/proxy.js';
import { bind, execute, parse, query, SYNC, WireClient } from './support/wire-client.js';

const stage = await createStage();
const proxy = await stage.proxy();
afterAll(() => stage.stop());

/** Runs the statements in a new session, and returns the pieces that the observer saw. */
async function piecesAfter(through, ...statements) {
  const session = fresh();
  await using(through.url, { 'cow.session': session }, async (client) => {
    for (const statement of statements) await client.query(statement).catch(() => {});
  });
  return through.piecesOf(session);
}

/** The session's writes as `label/n`, where n numbers the operations. */
async function journalled(session) {
  const { rows } = await stage.db.query(
    `SELECT operation_id AS id, label FROM cow.journal JOIN cow.sessions ON sessions.id = session_id WHERE name = $1 ORDER BY written_at`,
    [session],
  );
  const ids = [...new Set(rows.map(({ id }) => id))];
  return { ids, writes: rows.map(({ id, label }) => `${label}/${ids.indexOf(id) + 1}`) };
}

const WRITE = `UPDATE notes SET body = body || '+'`;

describe('operations', () => {
  test(`each transaction is one, and one that wrote has the journal's id`, async () => {
    const pieces = await piecesAfter(
      proxy,
      WRITE,
      'SELECT * FROM notes',
      'BEGIN',
      WRITE,
      WRITE,
      'COMMIT',
      'BEGIN',
      'COMMIT',
    );
    expect(pieces.map(({ wrote, statements }) => [wrote, statements.length])).toEqual([
      [true, 1],
      [false, 1],
      [true, 4],
    ]);
    expect([pieces[0].operationId, pieces[2].operationId]).toEqual((await journalled(pieces[0].session)).ids);
  });

  test('a Query may hold several', async () => {
    const pieces = await piecesAfter(proxy, `BEGIN; ${WRITE}; COMMIT; ${WRITE}`);
    expect(pieces.map(({ operationId }) => operationId)).toEqual((await journalled(pieces[0].session)).ids);
    expect(pieces).toHaveLength(2);
  });

  test('each labelling starts one, and a label that comes back resumes its own', async () => {
    const pieces = await piecesAfter(
      proxy,
      ...[`SET cow.operation = 'a'`, WRITE, WRITE],
      ...[`SET cow.operation = 'a'`, WRITE],
      ...[`BEGIN; SET LOCAL cow.operation = 'b'`, WRITE, 'COMMIT', WRITE],
      ...['RESET cow.operation', WRITE],
    );
    const { ids, writes } = await journalled(pieces[0].session);
    expect(writes).toEqual(['a/1', 'a/1', 'a/2', 'b/3', 'a/2', 'null/4']);
    expect(pieces.map(({ label, operationId }) => `${label}/${ids.indexOf(operationId) + 1}`)).toEqual(writes);
  });

  test(`a lane's label spans connections, and gives way to a connection's own`, async () => {
    const [lane, session] = [fresh(), fresh()];
    await stage.point(lane, session, 'tool');
    for (const text of [WRITE, `SET cow.operation = 'own'; ${WRITE}`, WRITE]) {
      await using(proxy.url, { 'cow.lane': lane }, (client) => client.query(text));
    }
    expect((await journalled(session)).writes).toEqual(['tool/1', 'own/2', 'tool/1']);
  });

  test('the announcement of a first write never reaches the client', () =>
    using(proxy.url, { 'cow.session': fresh() }, async (client) => {
      const notices = [];
      client.on('notice', ({ message }) => notices.push(message));
      await client.query(`DO $$ BEGIN ${WRITE}; RAISE NOTICE 'mine'; END $$`);
      expect(notices).toEqual(['mine']);
    }));

  test('a client that leaves without waiting still has its write and its boundary', async () => {
    const session = fresh();
    const client = await WireClient.connect(proxy.url, { 'cow.session': session });
    client.send(query(`SELECT pg_sleep(0.1); ${WRITE}`)).socket.end();
    await vi.waitFor(() => expect(proxy.piecesOf(session)).toMatchObject([{ wrote: true }]), 5000);
    expect(await proxy.peek(session)).toBe('base+');
  });
});

describe('recorded statements', () => {
  const statementsAfter = async (...args) => (await piecesAfter(...args)).flatMap(({ statements }) => statements);

  test(`have the client's text, the command, the rows, the error and the time`, async () => {
    const texts = [
      `INSERT INTO notes VALUES (2, 'b')`,
      'SELECT * FROM notes WHERE id = 9',
      `INSERT INTO notes VALUES (1, 'a')`,
      'DROP TABLE notes',
      'SELECT pg_sleep(0.05)',
    ];
    const statements = await statementsAfter(proxy, ...texts);
    expect(statements.map(({ text }) => text)).toEqual(texts);
    expect(statements).toMatchObject([
      { command: 'INSERT', rows: 1 },
      { command: 'SELECT', rows: 0 },
      { error: { code: '23505', message: expect.stringContaining('"notes_pkey"') } },
      { error: { code: '0A000' } },
      { rows: 1 },
    ]);
    expect(statements[4].milliseconds).toBeGreaterThanOrEqual(50);
  });

  test('count the rows of a suspended portal once', async () => {
    const session = fresh();
    const client = await WireClient.connect(proxy.url, { 'cow.session': session });
    const fetch = execute({ rows: 2 });
    await client.exchange(parse({ text: 'SELECT generate_series(1, 4)' }), bind(), fetch, fetch, fetch, SYNC);
    client.end();
    expect(proxy.piecesOf(session)).toMatchObject([{ statements: [{ command: 'SELECT', rows: 4 }] }]);
  });

  test('hold parameter values only on request', async () => {
    const secretive = [
      { text: 'SELECT $1::text, $2::bytea, $3::int', values: ['sécret', Buffer.from([1]), null] },
      { text: 'SELECT $1::int', values: ['sécret'] },
    ];
    const statements = await statementsAfter(proxy, ...secretive);
    expect(statements).toMatchObject([{ rows: 1 }, { error: { code: '22P02' } }]);
    expect(JSON.stringify([statements, stage.log])).not.toContain('sécret');
    const [kept] = await statementsAfter(await stage.proxy({ recordParameters: true }), ...secretive);
    expect(kept.parameters).toEqual(['sécret', '\\x01', null]);
  });

  test('are bounded in number and length', async () => {
    const bounded = await stage.proxy({ limits: { recordedStatements: 2, recordedCharacters: 8 } });
    const [piece] = await piecesAfter(bounded, 'SELECT 12345;SELECT 2;SELECT 3');
    expect(piece).toMatchObject({ statements: [{ text: 'SELECT 1…' }, { text: 'SELECT 2' }], omittedStatements: 1 });
  });
});

describe(`agent-cow's settings`, () => {
  const request = (url, session, operation) =>
    using(url, {}, async (client) => {
      await client.query('BEGIN');
      await client.query(`SET LOCAL app.session_id = '${session}'`);
      await client.query(`SET LOCAL app.operation_id = '${operation}'`);
      await write(client, 'wired');
      await client.query('COMMIT');
      return body(client);
    });

  test('bind and label, and one id is one operation', async () => {
    const wired = await stage.proxy({ agentCowSettings: true, unbound: 'pass' });
    const session = fresh();
    for (const operation of ['x', 'x', 'y']) expect(await request(wired.url, session, operation)).toBe('base');
    expect((await journalled(session)).writes).toEqual(['x/1', 'x/1', 'y/2']);
    expect(await using(wired.url, { 'app.session_id': session }, body)).toBe('wired');
  });

  test('mean nothing without the flag', async () => {
    const session = fresh();
    await request(proxy.url, session, 'x');
    expect((await journalled(session)).writes).toEqual([]);
  });
});

describe('trace ids', () => {
  const [A, B] = ['a'.repeat(32), 'b'.repeat(32)];
  const traced = (trace, span) => `${WRITE} /*action='edit',traceparent='00-${trace}-${span.repeat(16)}-01'*/`;

  test('group statements across spans and connections', async () => {
    const tracing = await stage.proxy({ traceOperations: true });
    const session = fresh();
    for (const texts of [[traced(A, '1'), 'BEGIN', traced(B, '2'), WRITE, 'COMMIT', WRITE], [traced(A, '3')]]) {
      await using(tracing.url, { 'cow.session': session }, async (client) => {
        for (const text of texts) await client.query({ text, queryMode: 'extended' });
      });
    }
    const [a, b] = [`trace ${A}/1`, `trace ${B}/2`];
    expect((await journalled(session)).writes).toEqual([a, b, b, 'null/3', a]);
  });

  test('mean nothing without the flag', async () => {
    const [{ session }] = await piecesAfter(proxy, traced(A, '1'), traced(A, '2'));
    expect((await journalled(session)).writes).toEqual(['null/1', 'null/2']);
  });
});
