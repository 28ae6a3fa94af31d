import { beforeAll, describe, expect, test, vi } from 'vitest';
import { using, value } from '../support/database.js';
import { startTestSidecar } from '../support/sidecar.js';

let sidecar: Awaited<ReturnType<typeof startTestSidecar>>;
beforeAll(async () => {
  sidecar = await startTestSidecar('', { worker: false });
  return () => sidecar.stop();
});

const migrate = (text) => using(sidecar.upstream, {}, (client) => client.query(text));
const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 100 });
const rowsOf = async (session, table) =>
  (await sidecar.run(session, `SELECT t::text FROM ${table} t ORDER BY 1`)).map(({ t }) => t).join(' ');

/** For a migration that leaves the rows looking the same. A table made with it shows when the overlay has followed. */
async function migrateAndWait(name, text) {
  await migrate(`${text}; CREATE TABLE ${name}_later (id integer PRIMARY KEY)`);
  await eventually(() => sidecar.run('bystander', `INSERT INTO ${name}_later VALUES (1)`));
}

const WRITES = "UPDATE $t SET s = 'b' WHERE id = 1; DELETE FROM $t WHERE id = 2; INSERT INTO $t VALUES (4, 4, 'b')";

let serial = 0;

/** `$t` is a table of its own for each case. */
async function sessionBeforeMigration(columns, more = '', writes = WRITES) {
  const name = `t${serial++}`;
  const named = (text) => text.replaceAll('$t', name);
  await migrate(
    named(`${more}; CREATE TABLE $t (${columns}); INSERT INTO $t VALUES (1, 1, 'a'), (2, 2, 'a'), (3, 3, 'a')`),
  );
  await eventually(() => sidecar.run(name, named(writes)));
  return { name, named };
}

const PLAIN = 'id integer PRIMARY KEY, n numeric, s text';
const KEYLESS = 'id integer, n numeric, s text';

describe('a session follows', () => {
  test.each([
    ['a dropped column', 'ALTER TABLE $t DROP n', '(1,b) (3,a) (4,b)'],
    [
      'an added column and its backfill',
      'ALTER TABLE $t ADD x integer NOT NULL DEFAULT 0; UPDATE $t SET x = id',
      '(1,1,b,1) (3,3,a,3) (4,4,b,0)',
    ],
    [
      'an added generated column',
      'ALTER TABLE $t ADD x text GENERATED ALWAYS AS (upper(s)) STORED',
      '(1,1,b,B) (3,3,a,A) (4,4,b,B)',
    ],
    [
      'two columns that swap names',
      'ALTER TABLE $t RENAME n TO x; ALTER TABLE $t RENAME s TO n; ALTER TABLE $t RENAME x TO s',
      '(1,1,b) (3,3,a) (4,4,b)',
    ],
    [
      'a column dropped and added under its old name',
      "ALTER TABLE $t DROP s; ALTER TABLE $t ADD s text DEFAULT 'z'",
      '(1,1,z) (3,3,z) (4,4,z)',
    ],
    [
      'a retyped column and key',
      'ALTER TABLE $t ALTER n TYPE numeric(4,1), ALTER id TYPE bigint',
      '(1,1.0,b) (3,3.0,a) (4,4.0,b)',
    ],
    ['a dropped primary key', 'ALTER TABLE $t DROP CONSTRAINT $t_pkey', '(1,1,b) (3,3,a) (4,4,b)'],
    [
      'a table that is dropped and made anew',
      `DROP TABLE $t; CREATE TABLE $t (${PLAIN}); INSERT INTO $t VALUES (2, 0, 'new')`,
      '(2,0,new)',
    ],
  ])('%s', async (_name, migration, rows) => {
    const { name, named } = await sessionBeforeMigration(PLAIN);
    await migrate(named(migration));
    await eventually(async () => expect(await rowsOf(name, name)).toBe(rows));
  });

  test.each([
    ['a column with a scale', 'ALTER n TYPE numeric(4,1)', '(1,1.0,b) (3,3.0,a) (4,4.0,b)'],
    ['a padded column', 'ALTER s TYPE char(2)', '(1,1,"b ") (3,3,"a ") (4,4,"b ")'],
    ['a column with a constant default', 'ADD x integer DEFAULT 7', '(1,1,b,7) (3,3,a,7) (4,4,b,7)'],
    ['a key on its columns', 'ADD PRIMARY KEY (id)', '(1,1,b) (3,3,a) (4,4,b)'],
    ['a key with a constant part', 'ADD x integer DEFAULT 7, ADD PRIMARY KEY (x, id)', '(1,1,b,7) (3,3,a,7) (4,4,b,7)'],
  ])('a table with no key that gets %s', async (_name, change, rows) => {
    const { name } = await sessionBeforeMigration(KEYLESS);
    await migrateAndWait(name, `ALTER TABLE ${name} ${change}`);
    expect(await rowsOf(name, name)).toBe(rows);
  });

  test('a new serial key, if it only inserted', async () => {
    const { name } = await sessionBeforeMigration(KEYLESS, '', "INSERT INTO $t VALUES (4, 4, 'b')");
    await migrateAndWait(name, `ALTER TABLE ${name} ADD x serial PRIMARY KEY`);
    expect(await sidecar.run(name, `SELECT id FROM ${name} ORDER BY x`)).toEqual([...'1234'].map((id) => ({ id })));
  });

  test('a new key on a partitioned table', async () => {
    const name = `t${serial++}`;
    await migrate(`CREATE TABLE ${name} (id integer, s text) PARTITION BY LIST (id);
      CREATE TABLE ${name}_one PARTITION OF ${name} FOR VALUES IN (1); CREATE TABLE ${name}_rest PARTITION OF ${name} DEFAULT;
      INSERT INTO ${name} VALUES (1, 'a'), (2, 'a')`);
    await eventually(() => sidecar.run(name, `UPDATE ${name} SET s = 'b'`));
    await migrateAndWait(name, `ALTER TABLE ${name} ADD PRIMARY KEY (id)`);
    expect(await rowsOf(name, name)).toBe('(1,b) (2,b)');
  });

  test('a renamed table', async () => {
    const { name } = await sessionBeforeMigration(PLAIN);
    await migrate(`ALTER TABLE ${name} RENAME TO renamed`);
    await eventually(async () => expect(await rowsOf(name, 'renamed')).toBe('(1,1,b) (3,3,a) (4,4,b)'));
  });

  test('a replaced enum', async () => {
    const { name, named } = await sessionBeforeMigration(
      'id integer PRIMARY KEY, n numeric, s $t_kind',
      "CREATE TYPE $t_kind AS ENUM ('a', 'b')",
    );
    await migrate(
      named(`ALTER TYPE $t_kind RENAME TO $t_old; CREATE TYPE $t_kind AS ENUM ('b', 'a', 'c');
      ALTER TABLE $t ALTER s TYPE $t_kind USING s::text::$t_kind; DROP TYPE $t_old`),
    );
    await eventually(() => sidecar.run(name, named("UPDATE $t SET s = 'c' WHERE id = 3")));
    expect(await rowsOf(name, name)).toBe('(1,1,b) (3,3,c) (4,4,b)');
  });

  test('a renamed enum label', async () => {
    const { name, named } = await sessionBeforeMigration(
      'id integer PRIMARY KEY, n numeric, s $t_kind',
      "CREATE TYPE $t_kind AS ENUM ('a', 'b')",
    );
    await migrate(named("ALTER TYPE $t_kind RENAME VALUE 'b' TO 'c'; ALTER TABLE $t DROP n"));
    await eventually(async () => expect(await rowsOf(name, name)).toBe('(1,c) (3,a) (4,c)'));
  });

  test('a rewritten table that has no key', async () => {
    const { name } = await sessionBeforeMigration(KEYLESS);
    await migrate(
      `DELETE FROM ${name} WHERE id = 3; CREATE INDEX ${name}_order ON ${name} (id DESC); CLUSTER ${name} USING ${name}_order`,
    );
    await eventually(async () => expect(await rowsOf(name, name)).toBe('(1,1,b) (4,4,b)'));
  });

  test('a new check on a table with a foreign key', async () => {
    const { name, named } = await sessionBeforeMigration(`${PLAIN}, parent integer REFERENCES $t`);
    await migrateAndWait(name, named('ALTER TABLE $t ADD CHECK (n > 0)'));
    await expect(sidecar.run(name, named('UPDATE $t SET n = 0'))).rejects.toMatchObject({ code: '23514' });
    expect(await sidecar.run(name, named('UPDATE $t SET n = 9 WHERE id = 4 RETURNING n'))).toEqual([{ n: '9' }]);
  });

  test('a changed trigger function', async () => {
    const body = (text) =>
      `CREATE OR REPLACE FUNCTION $t_stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.s := ${text}; RETURN NEW; END'`;
    const { name, named } = await sessionBeforeMigration(PLAIN, body('1'));
    await migrate(
      named(`CREATE TRIGGER stamp BEFORE UPDATE ON $t FOR EACH ROW EXECUTE FUNCTION $t_stamp(); ${body('2')}`),
    );
    await eventually(async () =>
      expect(await sidecar.run(name, named('UPDATE $t SET n = 0 WHERE id = 1 RETURNING s'))).toEqual([{ s: '2' }]),
    );
  });
});

test.each([
  ['a function in a default', 'ALTER TABLE $t ALTER n DROP DEFAULT; DROP FUNCTION $t_one'],
  ['a column that a view of ours reads', 'ALTER TABLE $t ALTER s TYPE varchar(9), DROP n'],
  ['a table inside a routine', "DO $$ BEGIN EXECUTE 'DROP TABLE ' || '$t'; END $$"],
])('the overlay does not block dropping %s', async (_name, migration) => {
  const { name, named } = await sessionBeforeMigration(
    'id integer PRIMARY KEY, n numeric DEFAULT $t_one(), s text',
    "CREATE FUNCTION $t_one() RETURNS integer LANGUAGE sql AS 'SELECT 1'",
  );
  await migrate(named('ALTER TABLE $t ENABLE ROW LEVEL SECURITY'));
  await eventually(async () => {
    await sidecar.run(name, named('UPDATE $t SET n = DEFAULT'));
    await migrate(`SELECT 1 / count(*) FROM pg_views WHERE viewname ~ '^${name}[$]\\d+_all$'`);
  });
  await expect(migrate(named(migration))).resolves.toBeDefined();
});

test('the overlay does not block dropping the function of a replaced default', async () => {
  const { named } = await sessionBeforeMigration(
    'id integer PRIMARY KEY, n numeric DEFAULT $t_one(), s text',
    "CREATE FUNCTION $t_one() RETURNS integer LANGUAGE sql AS 'SELECT 1'",
  );
  await using(sidecar.upstream, {}, async (client) => {
    await client.query(named('BEGIN; ALTER TABLE $t ALTER n SET DEFAULT 2'));
    await expect(client.query(named('DROP FUNCTION $t_one; COMMIT'))).resolves.toBeDefined();
  });
});

test.each([
  ['column', '$t_part', 'DROP part', '(1,1,b) (3,3,a) (4,4,b)'],
  ['array', '$t_part[]', 'ALTER part TYPE text', '(1,1,b,) (3,3,a,) (4,4,b,)'],
  ['domain', '$t_domain', 'DROP part', '(1,1,b) (3,3,a) (4,4,b)'],
  ['composite', '$t_pair', 'DROP part', '(1,1,b) (3,3,a) (4,4,b)'],
])('the overlay does not block rewriting a table whose rows a removed %s held', async (_name, type, removal, rows) => {
  const { name, named } = await sessionBeforeMigration(
    `${PLAIN}, part ${type}`,
    'CREATE TABLE $t_part (id integer); CREATE DOMAIN $t_domain AS $t_part; CREATE TYPE $t_pair AS (n integer, part $t_part)',
  );
  await using(sidecar.upstream, {}, async (client) => {
    await client.query(named(`BEGIN; ALTER TABLE $t ${removal}`));
    await client.query(named('ALTER TABLE $t_part ADD x float DEFAULT random(); COMMIT'));
  });
  await eventually(async () => expect(await rowsOf(name, name)).toBe(rows));
});

test('an operator that a migration adds is refused if its function uses tables', async () => {
  const { name, named } = await sessionBeforeMigration(PLAIN);
  await migrateAndWait(
    name,
    named("CREATE FUNCTION $t_has(integer) RETURNS boolean LANGUAGE sql AS 'SELECT $1 IN (SELECT id FROM $t)'"),
  );
  await migrate(named('CREATE OPERATOR ?!? (FUNCTION = $t_has, RIGHTARG = integer)'));
  await eventually(() => expect(sidecar.run(name, 'SELECT ?!? 2')).rejects.toMatchObject({ code: '0A000' }));
});

test('a statement that waited for a migration does not answer from the old view', async () => {
  const { name } = await sessionBeforeMigration('id integer PRIMARY KEY, n integer, s text');
  await using(sidecar.upstream, {}, async (production) => {
    await production.query(`BEGIN; ALTER TABLE ${name} ALTER n TYPE numeric USING 1.6`);
    const answer = sidecar.run(name, 'BEGIN', `SELECT n FROM ${name} WHERE id = 3`).catch((error) => error.code);
    await eventually(async () =>
      expect(
        await value(production, 'SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = $1::regclass', [name]),
      ).not.toBe('0'),
    );
    await production.query('COMMIT');
    expect(await answer).toBe('40001');
  });
  await eventually(async () => expect(await rowsOf(name, name)).toBe('(1,1,b) (3,1.6,a) (4,4,b)'));
});

test('a session whose rows no longer fit is refused, and the others go on', async () => {
  const { name } = await sessionBeforeMigration(PLAIN);
  await using(sidecar.url, { 'cow.session': name }, async (open) => {
    await open.query('SELECT');
    await migrate(`ALTER TABLE ${name} ALTER s TYPE integer USING 0`);
    await eventually(async () => expect(await rowsOf('bystander', name)).toBe('(1,1,0) (2,2,0) (3,3,0)'));
    await eventually(() => expect(open.query(`TABLE ${name}`)).rejects.toThrow(/no longer fit/));
  });
});

test.each([
  ['a new serial key', 'ADD x serial PRIMARY KEY', WRITES],
  ['a column with a different value in each row', 'ADD x uuid DEFAULT gen_random_uuid()', WRITES],
  [
    'the same, in a row that it inserted and deleted',
    'ADD x serial',
    'INSERT INTO $t VALUES (4); DELETE FROM $t WHERE id = 4',
  ],
  ['a key that two of its rows share', 'ADD PRIMARY KEY (id)', 'INSERT INTO $t VALUES (4, 1), (4, 2)'],
  [
    'a key that they shared for a while',
    'ADD PRIMARY KEY (id)',
    'INSERT INTO $t VALUES (4, 1), (4, 2); DELETE FROM $t WHERE id = 4 AND n = 1',
  ],
  ['a column too narrow for its value', 'ALTER s TYPE varchar(1)', "UPDATE $t SET s = 'ab' WHERE id = 1"],
])('a session that wrote a table with no key is refused after %s', async (_name, change, writes) => {
  const { name } = await sessionBeforeMigration(KEYLESS, '', writes);
  await migrateAndWait(name, `ALTER TABLE ${name} ${change}`);
  await expect(rowsOf(name, name)).rejects.toThrow(/no longer fit/);
});

test('a session is refused if a new type makes one key of two', async () => {
  const { name } = await sessionBeforeMigration(
    'id numeric PRIMARY KEY, n numeric, s text',
    '',
    'INSERT INTO $t VALUES (4.1), (4.2)',
  );
  await migrateAndWait(name, `ALTER TABLE ${name} ALTER id TYPE integer`);
  await expect(rowsOf(name, name)).rejects.toThrow(/no longer fit/);
});
