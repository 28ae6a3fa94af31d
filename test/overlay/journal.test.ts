import { afterAll, expect, test, vi } from 'vitest';
import { using } from '../support/database.js';
import { startTestSidecar } from '../support/sidecar.js';

const CANONICAL = {
  date: '2020-02-03',
  timestamp: '2020-02-03 04:05:06',
  timestamptz: '2020-02-03 04:05:06+00',
  'timestamptz[]': '{"2020-02-03 04:05:06+00"}',
  interval: '1 day 02:00:00',
  float8: '0.30000000000000004',
  bytea: '\\x00ff',
  tstzrange: '["2020-02-03 04:05:06+00",)',
};
const types = Object.keys(CANONICAL);

const sidecar = await startTestSidecar(types.map((type, n) => `CREATE TABLE t${n} (value ${type})`).join(';'), {
  worker: false,
});
afterAll(sidecar.stop);

test.each([
  "DateStyle = 'SQL, DMY'",
  "TimeZone = 'Asia/Tokyo'",
  'IntervalStyle = sql_standard',
  'extra_float_digits = -3',
  'bytea_output = escape',
])('the journal has the same text under %s', async (setting) => {
  const session = setting.split(' ')[0];
  const inserts = types.map((type, n) => `INSERT INTO t${n} VALUES ('${CANONICAL[type]}')`);
  await sidecar.run(session, 'SET TimeZone = UTC', `SET ${setting}`, ...inserts);
  const { body } = await sidecar.call('GET', `/v1/sessions/${session}/recording`);
  expect(body.writes.map(({ after }) => after.value)).toEqual(Object.values(CANONICAL));
});

test('is replayed exactly in a database that prints floats with fewer digits', async () => {
  const terse = await startTestSidecar(
    `DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET extra_float_digits = 0', current_database()); END $$;
     CREATE TABLE samples (x real); INSERT INTO samples VALUES (1.0000001)`,
    { worker: false },
  );
  try {
    await terse.run('nudged', 'UPDATE samples SET x = 1.0000002');
    expect(await terse.run('nudged@1', 'SELECT x = 1.0000002::real AS nudged FROM samples')).toEqual([{ nudged: 't' }]);
  } finally {
    await terse.stop();
  }
});

test('is replayed in the time zone of the database, after a migration and in a fork', async () => {
  const eastern = await startTestSidecar(
    `DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET TimeZone = ''Asia/Tokyo''', current_database()); END $$;
     CREATE TABLE visits (id integer PRIMARY KEY, at timestamp)`,
    { worker: false },
  );
  const read = (session) => eastern.run(session, 'SELECT at::text FROM visits');
  try {
    await eastern.run('visited', "INSERT INTO visits VALUES (1, '2020-01-01 12:00')");
    await using(eastern.upstream, {}, (client) => client.query('ALTER TABLE visits ALTER at TYPE timestamptz'));
    const noon = [{ at: '2020-01-01 12:00:00+09' }];
    await vi.waitFor(async () => expect(await read('visited')).toEqual(noon), { timeout: 20_000 });
    expect(await read('visited@1')).toEqual(noon);
  } finally {
    await eastern.stop();
  }
});
