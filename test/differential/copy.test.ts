// A long COPY, whose rows are stored in batches.

import { once } from 'node:events';
import pg from 'pg';
import { beforeAll, expect, test } from 'vitest';
import { using } from '../support/database.js';
import { expectSame, startTwinDatabases } from './twin-databases.js';

let databases: Awaited<ReturnType<typeof startTwinDatabases>>;
beforeAll(async () => {
  databases = await startTwinDatabases(`
    CREATE TABLE teams AS SELECT generate_series(1, 9) AS id;
    ALTER TABLE teams ADD PRIMARY KEY (id);
    CREATE TABLE tasks (id integer PRIMARY KEY, team_id integer NOT NULL REFERENCES teams, size float8 CHECK (size > 0),
      body text, due timestamptz DEFAULT '2020-01-01 00:00+00');
    INSERT INTO tasks VALUES (1000, 1)`);
  return () => databases.stop();
});

/** 300 rows, the last hundred of them long enough to fill a batch. */
function copy(line250 = '250,1,1,') {
  const lineOf = (n) => (n === 250 ? line250 : `${n},${1 + (n % 9)},${n / 7},${n > 200 ? 'x'.repeat(50_000) : ''}`);
  const stdin = Array.from({ length: 300 }, (_, index) => lineOf(index + 1)).join('\n');
  return { text: 'COPY tasks (id, team_id, size, body) FROM STDIN (FORMAT csv)', stdin };
}

test('stores its values whatever the settings, and fails as on a table', async () => {
  const bad = ['1000,1,1,', '249,1,1,', '250,,1,', '250,1,0,', '250,10,1,'];
  const outcome = await databases.run([{ text: 'SET extra_float_digits = -9' }, ...bad.map(copy), copy()]);
  expect(outcome.expected.steps.map(({ error }) => error?.code).join(' ')).toBe(' 23505 23505 23502 23514 23503 ');
  expectSame(outcome);
});

test('never blames the wrong line', async () => {
  const contextOf = ({ text, stdin }) =>
    using(databases.proxy, { 'cow.session': 'lines' }, async (client) => {
      client.connection.on('copyInResponse', () => client.connection.sendCopyFromChunk(Buffer.from(stdin)));
      const query = new pg.Query(text);
      query.handleCopyInResponse = (connection) => setImmediate(() => connection.endCopyFrom());
      const [error] = await once(client.query(query), 'end').catch((failure) => [failure]);
      return error.where;
    });
  expect(await contextOf(copy('250,1,0,'))).toBe('COPY tasks, line 250: "250,1,0,"');
  expect(await contextOf(copy('1000,1,1,'))).toBe('COPY tasks');
});
