// Two connections of one session. The second statement starts while the first is uncommitted.

import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, test } from 'vitest';
import { using, value } from '../support/database.js';
import { expectSame, observe, startTwinDatabases } from './twin-databases.js';

let databases: Awaited<ReturnType<typeof startTwinDatabases>>;
beforeAll(async () => {
  databases = await startTwinDatabases(`
    CREATE TABLE stock (id integer PRIMARY KEY, units integer NOT NULL, code text UNIQUE);
    CREATE TABLE orders (id integer PRIMARY KEY, stock_id integer REFERENCES stock);
    CREATE TABLE lines (id integer PRIMARY KEY, stock_id integer REFERENCES stock ON DELETE CASCADE);
    CREATE TABLE tallies (n integer);
    CREATE TABLE bins AS SELECT generate_series(1, 400) AS id;
    CREATE TABLE parts (id integer PRIMARY KEY, units integer);
    CREATE TABLE uses (part_id integer REFERENCES parts);
    INSERT INTO parts SELECT g, 0 FROM generate_series(1, 600) g;
    CREATE TABLE seats (position integer UNIQUE DEFERRABLE);
    CREATE TABLE bookings (during int4range, EXCLUDE USING gist (during WITH &&));
    CREATE TABLE logs (day integer, n integer) PARTITION BY LIST (day);
    CREATE TABLE logs_1 PARTITION OF logs FOR VALUES IN (1);
    CREATE TABLE logs_2 PARTITION OF logs FOR VALUES IN (2);
    INSERT INTO logs VALUES (1, 0);
    CREATE VIEW in_stock AS SELECT * FROM stock WHERE units > 0;
    INSERT INTO stock VALUES (1, 1, 'a'), (2, 1, 'b'), (3, 1, 'c');
    INSERT INTO orders VALUES (1, 3); INSERT INTO lines VALUES (1, 2); INSERT INTO tallies VALUES (0), (0)`);
  return () => databases.stop();
});

/** Whether the statement had to wait is part of the answer. */
function overlap(first, second, { end = 'COMMIT', prelude = '', history = '' } = {}) {
  return databases.onBoth((url, settings) =>
    using(url, settings, (a) =>
      using(url, settings, async (b) => {
        const pid = await value(b, 'SELECT pg_backend_pid()');
        await a.query(history);
        await b.query(prelude);
        await a.query(`BEGIN; ${first}`);
        let isDone = false;
        const answer = observe(b, { text: second }).finally(() => {
          isDone = true;
        });
        let waited = false;
        while (!isDone && !waited) {
          await sleep(20);
          // NOWAIT and SKIP LOCKED wait for a moment in a session, so it takes two sightings.
          const isBlocked = async () => (await value(a, `SELECT cardinality(pg_blocking_pids(${pid}))`)) !== '0';
          waited = (await isBlocked()) && (await sleep(50).then(isBlocked));
        }
        await a.query(end);
        const result = await answer;
        await b.query('COMMIT');
        return [{ waited }, result];
      }),
    ),
  );
}

const TAKE = 'UPDATE stock SET units = units - 1 WHERE id = 1 AND units > 0 RETURNING *';
const ADD = 'UPDATE stock SET units = units + 1 WHERE id = 1 RETURNING *';
/** It is not written by key, and so takes the other way through the overlay. */
const ADD_BY_SEARCH = ADD.replace('id = 1', 'id < 2');
const REMOVE = 'DELETE FROM stock WHERE id = 1';
const REKEY = 'UPDATE stock SET id = 7 WHERE id = 1';
const ORDER = 'INSERT INTO orders VALUES (2, 1)';
const NEW_CODE = (id) => `INSERT INTO stock VALUES (${id}, 1, 'new')`;
const UPSERT = (id) => `${NEW_CODE(id)} ON CONFLICT (code) DO UPDATE SET units = stock.units + 1 RETURNING *`;
const MERGE = `MERGE INTO stock USING (SELECT 1 AS key) v ON id = key WHEN MATCHED AND units = 1 THEN UPDATE SET units = 7
  WHEN MATCHED THEN UPDATE SET units = units * 10 WHEN NOT MATCHED THEN INSERT VALUES (9, 9)`;
const STRENGTHS = ['KEY SHARE', 'SHARE', 'NO KEY UPDATE', 'UPDATE'];
const lock = (strength) => `SELECT * FROM stock WHERE id = 1 FOR ${strength}`;

test.each([
  ['the last unit is sold once', TAKE, TAKE],
  ['no increment is lost', ADD, ADD],
  ['other columns are kept', "UPDATE stock SET code = 'z' WHERE id = 1", ADD],
  ['nor between a write by key and a search', ADD, ADD_BY_SEARCH],
  ['nor the other way round', ADD_BY_SEARCH, ADD],
  ['a search keeps other columns too', "UPDATE stock SET code = 'z' WHERE id = 1", ADD_BY_SEARCH],
  ['a delete returns the latest version', ADD, `${REMOVE} RETURNING *`],
  ['a row is deleted once', REMOVE, REMOVE],
  ['an update waits for FOR SHARE', lock('SHARE'), ADD],
  ['an update of a missing key holds up nobody', 'UPDATE stock SET units = 0 WHERE id = 4', NEW_CODE(4)],
  ['nor does it wait for an insert', NEW_CODE(4), 'UPDATE stock SET units = 0 WHERE id = 4'],
  ['a search passes over a deleted row', REMOVE, ADD_BY_SEARCH],
  ['a key that has changed matches no more', REKEY, ADD],
  ['nor in a search', REKEY, TAKE],
  ['nor for FOR UPDATE', REKEY, lock('UPDATE')],
  ['no child under a key that is changing', REKEY, ORDER],
  ['a deleted row stays deleted', REMOVE, ADD],
  ['a delete checks its condition again', ADD, 'DELETE FROM stock WHERE id = 1 AND units = 1'],
  ['a view checks its condition again', TAKE, 'UPDATE in_stock SET units = 5 WHERE id = 1'],
  ['rows with no key lose no update', 'UPDATE tallies SET n = n + 1', 'UPDATE tallies SET n = n + 1'],
  ['different rows do not wait', ADD, 'DELETE FROM stock WHERE id = 2'],
  ['FOR UPDATE returns the latest version', ADD, lock('UPDATE')],
  [
    'FOR UPDATE passes over a row that no longer matches',
    TAKE,
    'SELECT id FROM stock WHERE units = 1 ORDER BY id LIMIT 1 FOR UPDATE',
  ],
  [
    'FOR UPDATE joins again',
    ADD,
    'SELECT s.id FROM stock s JOIN orders o ON o.id = s.units ORDER BY 1 FOR UPDATE OF s',
  ],
  [
    'and may lose an outer row',
    ADD,
    'SELECT s.id, o FROM stock s LEFT JOIN orders o ON o.id = s.units ORDER BY 1 FOR UPDATE OF s',
  ],
  [
    'a volatile output is computed again',
    ADD,
    'SELECT units + floor(random()) AS n, id FROM stock ORDER BY n, id FOR UPDATE',
  ],
  ['SKIP LOCKED takes the next row', ADD, 'SELECT id FROM stock ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED'],
  ['a unique value is taken once', NEW_CODE(4), NEW_CODE(5)],
  ['a primary key is taken once', NEW_CODE(4), "INSERT INTO stock VALUES (4, 1, 'other')"],
  ['a unique value that is being freed', REMOVE, "INSERT INTO stock VALUES (4, 1, 'a')"],
  ['a lock does not delay a duplicate', lock('UPDATE'), "INSERT INTO stock VALUES (4, 1, 'a')"],
  ['a deferrable unique value is taken once', 'INSERT INTO seats VALUES (1)', 'INSERT INTO seats VALUES (1)'],
  ['different deferrable values do not wait', 'INSERT INTO seats VALUES (1)', 'INSERT INTO seats VALUES (2)'],
  ['ranges do not overlap', "INSERT INTO bookings VALUES ('[1,5)')", "INSERT INTO bookings VALUES ('[4,9)')"],
  ['racing upserts both count', UPSERT(4), UPSERT(5)],
  ['MERGE chooses again', ADD, MERGE],
  ['MERGE inserts for a deleted row', REMOVE, MERGE],
  ['no child under a parent that is going', REMOVE, ORDER],
  ['no parent goes under a new child', ORDER, REMOVE],
  ['children of one parent do not wait', ORDER, 'INSERT INTO orders VALUES (3, 1)'],
  ['a child does not hold up an update of its parent', ORDER, ADD],
  ['a parent waits for its last child to go', 'DELETE FROM orders', 'DELETE FROM stock WHERE id = 3'],
  ['a cascade spares a child that has moved', 'UPDATE lines SET stock_id = 1', 'DELETE FROM stock WHERE id = 2'],
  ['LOCK TABLE keeps writers out', 'LOCK stock IN EXCLUSIVE MODE', ADD],
  [
    'an advisory lock is exclusive',
    'SELECT pg_advisory_xact_lock(1, 2)',
    'SELECT pg_try_advisory_xact_lock(1, 2), pg_try_advisory_xact_lock(12)',
  ],
  ...STRENGTHS.flatMap((held) =>
    STRENGTHS.map((wanted) => [`${held} against ${wanted}`, lock(held), `${lock(wanted)} NOWAIT`]),
  ),
])('%s', async (_name, first, second) => {
  expectSame(await overlap(first, second));
  // Rows that the session has written are locked in another way than production's.
  expectSame(await overlap(first, second, { history: 'UPDATE stock SET units = units; UPDATE tallies SET n = n' }));
});

const ADD_MANY = 'UPDATE parts SET units = units + 1 WHERE id <= 500';
const REMOVE_MANY = 'DELETE FROM parts WHERE id <= 500 AND units = 0';
const NEW_PARTS = 'INSERT INTO parts SELECT g, 0 FROM generate_series(701, 800) g';
const ADD_ONE = 'UPDATE parts SET units = units + 1 WHERE id = 400 RETURNING *';
const USE = 'INSERT INTO uses VALUES (400)';
const lockPart = (strength) => `SELECT * FROM parts WHERE id = 400 FOR ${strength}`;

test.each([
  ['loses no increment to another', ADD_MANY, ADD_MANY],
  ['holds up a write of one of its rows', ADD_MANY, ADD_ONE],
  ['waits for one', ADD_ONE, ADD_MANY],
  ['checks its condition again', ADD_ONE, REMOVE_MANY],
  ['holds up no other row', REMOVE_MANY, 'DELETE FROM parts WHERE id > 500'],
  ['waits for a shared lock', lockPart('KEY SHARE'), REMOVE_MANY],
  ['keeps a child from a deleted parent', REMOVE_MANY, USE],
  ['lets a child refer to an updated one', ADD_MANY, USE],
  ['is passed over', ADD_MANY, 'SELECT id FROM parts WHERE id > 497 ORDER BY id LIMIT 1 FOR SHARE SKIP LOCKED'],
  ['fails NOWAIT', REMOVE_MANY, `${lockPart('KEY SHARE')} NOWAIT`],
  ['takes a key once', 'INSERT INTO parts VALUES (790, 0)', NEW_PARTS],
])('a bulk write %s', async (_name, first, second) => {
  expectSame(await overlap(first, second));
  expectSame(await overlap(first, second, { history: 'UPDATE parts SET units = 0' }));
});

/** PostgreSQL raises 27000. */
test('a row is not stored over what a function wrote after it was locked', () =>
  using(databases.proxy, { 'cow.session': 'written-twice' }, async (client) => {
    await client.query(`CREATE FUNCTION pg_temp.renamed() RETURNS integer LANGUAGE sql
      AS $$ UPDATE stock SET code = 'inner' WHERE id = 1 RETURNING 5 $$; ${ADD}`);
    await expect(client.query('UPDATE stock SET units = pg_temp.renamed() WHERE id = 1')).rejects.toMatchObject({
      code: '23505',
    });
  }));

/** A transaction's first few rows are locked in another way than its later ones. */
const FILL = (ids) => `SELECT FROM bins WHERE id BETWEEN ${ids} FOR NO KEY UPDATE;`;
const LATE_WAITER = { prelude: `BEGIN; ${FILL('21 AND 40')}` };

test.each(STRENGTHS.flatMap((held) => STRENGTHS.map((wanted) => [held, wanted])))(
  '%s against %s, in a transaction that has locked many rows',
  async (held, wanted) => {
    const [first, second] = [lock(held), `${lock(wanted)} NOWAIT`];
    expectSame(await overlap(`${FILL('1 AND 20')} ${first}`, second));
    expectSame(await overlap(first, second, LATE_WAITER));
    expectSame(await overlap(`${FILL('1 AND 20')} ${first}`, second, LATE_WAITER));
  },
);

test.each([
  ['a late update waits for an early one', ADD, ADD, LATE_WAITER],
  ['an early update waits for a late one', `${FILL('1 AND 20')} ${ADD}`, ADD, {}],
  ['many locks hold up no other row', FILL('1 AND 20'), ADD, {}],
  ['a holder can strengthen its lock past a waiter', lock('SHARE'), ADD, { end: `${ADD}; ${REMOVE}; COMMIT` }],
  ['also as a late one', lock('NO KEY UPDATE'), ADD, { end: `${FILL('1 AND 20')} ${REMOVE}; COMMIT` }],
  ['a savepoint gives a lock back', `SAVEPOINT s; ${ADD}; ROLLBACK TO s`, ADD, {}],
  ['but not one from before it', `${lock('SHARE')}; SAVEPOINT s; ${ADD}; ROLLBACK TO s`, ADD, {}],
])('%s', async (_name, first, second, options) => expectSame(await overlap(first, second, options)));

test('locking more rows takes no more of the lock table that production shares', () =>
  using(databases.proxy, { 'cow.session': 'many-locks' }, async (client) => {
    const slots = () => value(client, 'SELECT count(DISTINCT objid) FROM pg_locks WHERE pid = pg_backend_pid()');
    await client.query(`BEGIN; ${FILL('1 AND 20')}`);
    const before = Number(await slots());
    await client.query(FILL('1 AND 400'));
    expect(Number(await slots())).toBe(before);
    expect(before).toBeLessThan(16);
    await client.query('ROLLBACK');
    expect(await slots()).toBe('0');
  }));

test.each([
  ['an update', ADD, ADD],
  ['an insert', NEW_CODE(4), NEW_CODE(5)],
])('a rollback frees %s', async (_name, first, second) =>
  expectSame(await overlap(first, second, { end: 'ROLLBACK' })),
);

test.each([
  ['an update', REKEY, "UPDATE stock SET units = 5 WHERE code = 'a'"],
  ['a delete', REKEY, "DELETE FROM stock WHERE code = 'a'"],
  ['FOR UPDATE', REKEY, "SELECT * FROM stock WHERE code = 'a' FOR UPDATE"],
  ['MERGE', REKEY, MERGE],
  ['a cascade', 'UPDATE lines SET id = 7', 'DELETE FROM stock WHERE id = 2'],
  ['an update of a partitioned table', 'UPDATE logs SET day = 2', 'UPDATE logs SET n = 1'],
])('%s that waited for a row whose key changed fails, and does not pass it over', async (_name, first, second) => {
  for (const history of ['', 'UPDATE stock SET units = units; UPDATE lines SET id = id; UPDATE logs SET n = n']) {
    const { actual } = await overlap(first, second, { history });
    expect(actual.steps[1].error?.code).toBe('40001');
  }
});

test('a deleted row is not taken for the one that had its key before', async () => {
  const history = `${REKEY}; INSERT INTO stock VALUES (1, 1, 'again')`;
  expectSame(await overlap(REMOVE, ADD_BY_SEARCH, { history }));
});

const REPEATABLE = { prelude: 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM stock' };

test.each([
  ['a concurrent update', ADD, ADD],
  ['a concurrent update to a search', ADD, ADD_BY_SEARCH],
  ['a concurrent update under FOR SHARE', ADD, lock('SHARE')],
  ['a deleted parent', REMOVE, ORDER],
  ['a taken value', NEW_CODE(4), NEW_CODE(5)],
  ['nothing for an updated parent', ADD, ORDER],
])('REPEATABLE READ reports %s', async (_name, first, second) => expectSame(await overlap(first, second, REPEATABLE)));

test('REPEATABLE READ leaves no orphan that its snapshot could not see', async () => {
  const { expected, actual } = await overlap(ORDER, REMOVE, REPEATABLE);
  expect(actual.tables).toEqual(expected.tables);
  expect(actual.steps[1].error.code).toBe('40001');
});

test('RETURNING OLD fails if the row has changed during the wait', async ({ skip }) => {
  const version = await using(databases.production, {}, (client) => value(client, 'SHOW server_version_num'));
  skip(version < 180000);
  const { actual } = await overlap(ADD, ADD.replace('*', 'old.units'));
  expect(actual.steps[1].error.code).toBe('40001');
});

test('the holder of a table lock can write the row that a waiting writer wants', async () => {
  expectSame(await overlap('LOCK stock IN EXCLUSIVE MODE', ADD, { end: `${ADD}; COMMIT` }));
});

test('sessions never wait for one another', () =>
  using(databases.proxy, { 'cow.session': 'holder' }, async (holder) => {
    const work = `${ADD}; ${NEW_CODE(4)}; INSERT INTO bookings VALUES ('[1,5)'); INSERT INTO seats VALUES (1);
      LOCK orders IN EXCLUSIVE MODE; DELETE FROM tallies; SELECT pg_advisory_xact_lock(1)`;
    await holder.query(`BEGIN; ${work}; TRUNCATE tallies`);
    for (const [url, settings] of [
      [databases.proxy, { 'cow.session': 'other' }],
      [databases.production, {}],
    ]) {
      const results = await using(url, { ...settings, lock_timeout: '1s' }, (other) =>
        other.query(`BEGIN; ${work}; ROLLBACK`),
      );
      expect(results[1].rows).toEqual([{ id: '1', units: '2', code: 'a' }]);
    }
  }));
