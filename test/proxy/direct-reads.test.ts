import { afterAll, expect, test } from 'vitest';
import { createDatabase, using, value } from '../support/database.js';
import { eventually } from '../support/eventually.js';
import { createStage, fresh } from './support/proxy.js';
import { bind, describe, execute, parse, query, SYNC, types, values, WireClient } from './support/wire-client.js';

const stage = await createStage(
  await createDatabase(`
    CREATE TABLE teams (id int PRIMARY KEY, name text);
    CREATE TABLE people (id int PRIMARY KEY, team int REFERENCES teams ON DELETE CASCADE);
    CREATE TABLE events (day int) PARTITION BY LIST (day);
    CREATE TABLE early PARTITION OF events FOR VALUES IN (1);
    CREATE TABLE counter (n int);
    CREATE SEQUENCE tickets;
    CREATE VIEW staff AS SELECT * FROM people;
    CREATE FUNCTION headcount() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM people';
    INSERT INTO teams VALUES (1, 'red'); INSERT INTO people VALUES (1, 1); INSERT INTO counter VALUES (0)`),
);
const [proxy, other] = [await stage.proxy(), await stage.proxy()];
afterAll(stage.stop);

const THROUGH_OVERLAY = /cow_overlay\S* AS/;
const inSession = (url, session, work) => using(url, { 'cow.session': session }, work);

/** The server tells which text it ran. A first statement also binds the connection, and is never direct. */
async function isDirect(client, from, parameters = []) {
  await client.query('SELECT');
  return !THROUGH_OVERLAY.test(await value(client, `SELECT current_query() FROM ${from}`, parameters));
}

test('only tables that the session has not written are read directly', () =>
  inSession(proxy.url, fresh(), async (client) => {
    expect(await isDirect(client, 'teams JOIN people ON team = teams.id')).toBe(true);
    expect(await isDirect(client, 'teams WHERE id = $1', [1])).toBe(true);
    await client.query('INSERT INTO people VALUES (2, 1)');
    expect(await isDirect(client, 'teams')).toBe(true);
    expect(await isDirect(client, 'teams JOIN people ON team = teams.id')).toBe(false);
  }));

test.each([
  ['in a transaction', 'BEGIN', 'teams'],
  ['with a lock', '', 'teams FOR SHARE'],
  ['beside a view', '', 'teams, staff'],
  ['beside a routine that reads tables', '', 'teams, headcount()'],
  ['beside an advisory lock', '', 'teams, pg_advisory_xact_lock(1)'],
  [
    'beside a temporary function',
    "CREATE FUNCTION pg_temp.one() RETURNS int LANGUAGE sql AS 'SELECT 1'",
    'teams, pg_temp.one()',
  ],
  ['on a connection with temporary objects', 'CREATE TEMP VIEW mine AS TABLE people', 'teams'],
])('a read %s goes through the overlay', (_name, prelude, from) =>
  inSession(proxy.url, fresh(), async (client) => {
    await client.query(prelude);
    expect(await isDirect(client, from)).toBe(false);
  }),
);

test('direct reads can be turned off', async () => {
  const { url } = await stage.proxy({ directReads: false });
  expect(await inSession(url, fresh(), (client) => isDirect(client, 'teams'))).toBe(false);
});

const PROTOCOLS = [
  ['a Query', (text) => query(text), 'TDCZ'],
  ['a Parse', (text) => [parse({ text }), bind(), describe({ type: 'P' }), execute(), SYNC], '12TDCZ'],
];

test.each(
  PROTOCOLS.flatMap((protocol) => [
    [...protocol, 'through another proxy', 'DELETE FROM people', 'people', '0'],
    [...protocol, 'by a cascade', 'DELETE FROM teams', 'people', '0'],
    [...protocol, 'to a partition', 'INSERT INTO early VALUES (1)', 'events', '1'],
  ]),
)(
  '%s sees, with no trace of the first attempt, a write that it was not told of (%#)',
  async (_name, encode, replies, _how, write, table, count) => {
    const session = fresh();
    const client = await WireClient.connect(proxy.url, { 'cow.session': session });
    await client.exchange(query('SELECT'));
    await inSession(other.url, session, (writer) => writer.query(write));
    const drawn = async () => Number(values(await client.exchange(query("SELECT nextval('tickets')")))[0]);
    const before = await drawn();
    const text = `SELECT count(*), nextval('tickets') FROM ${table}`;
    const answer = await client.exchange(encode(text));
    expect([types(answer), values(answer)]).toEqual([replies, [count]]);
    expect(await drawn()).toBe(before + 2);
    const recorded = proxy.piecesOf(session).flatMap(({ statements }) => statements.filter((one) => one.text === text));
    expect(recorded).toMatchObject([{ command: 'SELECT', rows: 1 }]);
    client.end();
  },
);

test.each(PROTOCOLS)('an error in %s keeps its position', async (_name, encode) => {
  const client = await WireClient.connect(proxy.url, { 'cow.session': fresh() });
  await client.exchange(query('SELECT'));
  const [error] = await client.exchange(encode('SELECT nosuch FROM teams'));
  expect(error.fields).toMatchObject({ C: '42703', P: '8' });
  client.end();
});

test.each(PROTOCOLS)('%s with another behind it goes through the overlay', async (_name, encode) => {
  const client = await WireClient.connect(proxy.url, { 'cow.session': fresh() });
  await client.exchange(query('SELECT'));
  const [text] = values(await client.exchange(encode('SELECT current_query() FROM teams'), query('SELECT')));
  expect(text).toMatch(THROUGH_OVERLAY);
  client.end();
});

test('an unnamed statement that is bound again sees what was written since', async () => {
  const session = fresh();
  const client = await WireClient.connect(proxy.url, { 'cow.session': session });
  await client.exchange(query('SELECT'));
  expect(values(await client.exchange(parse({ text: 'SELECT n FROM counter' }), bind(), execute(), SYNC))).toEqual([
    '0',
  ]);
  await inSession(other.url, session, (writer) => writer.query('UPDATE counter SET n = 1'));
  expect(values(await client.exchange(bind(), execute(), SYNC))).toEqual(['1']);
  client.end();
});

test('a cancel request that meets the check cancels the statement', () =>
  using(stage.upstream, {}, (admin) =>
    inSession(proxy.url, fresh(), async (client) => {
      const pid = await value(client, 'SELECT pg_backend_pid()');
      const changes = await value(admin, `SELECT format('cow_overlay."counter$%s_changes"', 'counter'::regclass::oid)`);
      await admin.query(`BEGIN; LOCK ${changes}`);
      const answer = client.query('TABLE counter').catch(({ code }) => code);
      await eventually(() => value(admin, `SELECT cardinality(pg_blocking_pids(${pid}))`)).toBe('1');
      await admin.query(`SELECT pg_cancel_backend(${pid})`);
      expect(await answer).toBe('57014');
    }),
  ));
