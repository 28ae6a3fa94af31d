// Random schemas and statements. COW_LONG=1 runs many more, and COW_SEED picks others.

import fc from 'fast-check';
import { test } from 'vitest';
import { expectSame, startTwinDatabases } from './twin-databases.js';

const isLong = Boolean(process.env.COW_LONG);
const seed = Number(process.env.COW_SEED ?? 1);
const [SCHEMAS, SCRIPTS] = isLong ? [40, 25] : [3, 8];

const pick = fc.constantFrom;
const built = (parts, build) => fc.tuple(...parts).map((values) => build(...values));
const action = pick('NO ACTION', 'RESTRICT', 'CASCADE', 'SET NULL', 'SET DEFAULT');

const table = (name, parent) =>
  built(
    [
      fc.boolean(),
      pick('PRIMARY KEY (id)', 'PRIMARY KEY (id)', 'UNIQUE (id)'),
      pick('', 'NOT NULL', 'CHECK (n < 9)'),
      pick('', 'UNIQUE', 'UNIQUE NULLS NOT DISTINCT', 'UNIQUE DEFERRABLE INITIALLY DEFERRED'),
      built(
        [action, action, pick('', 'DEFERRABLE INITIALLY DEFERRED')],
        (a, b, c) => `ON DELETE ${a} ON UPDATE ${b} ${c}`,
      ),
      pick('', 'BEFORE INSERT OR UPDATE', 'AFTER INSERT OR UPDATE OR DELETE', 'AFTER UPDATE OF n'),
    ],
    (wantsPartitions, key, check, unique, actions, trigger) => {
      // A session refuses to move a row between the partitions of a table that others refer to.
      const isPartitioned = wantsPartitions && name === 'c';
      return `
        CREATE TABLE ${name} (id integer NOT NULL, n integer DEFAULT 1 ${check}, s text ${isPartitioned ? '' : unique},
          ref integer DEFAULT 1 ${parent ? `REFERENCES ${parent} (id) ${actions}` : ''}, ${key}) ${isPartitioned ? 'PARTITION BY RANGE (id)' : ''};
        ${isPartitioned ? 'CREATE TABLE low PARTITION OF c FOR VALUES FROM (0) TO (4); CREATE TABLE high PARTITION OF c DEFAULT;' : ''}
        INSERT INTO ${name} VALUES (1, 1, 'p', 1), (2, 2, 'q', 1), (3, 2, 'r', 2), (4, 3, NULL, NULL);
        ${trigger && `CREATE TRIGGER watch ${trigger} ON ${name} FOR EACH ROW EXECUTE FUNCTION watch();`}`;
    },
  );

const schema = built(
  [table('a', ''), table('b', 'a'), pick('a', 'b').chain((parent) => table('c', parent))],
  (...tables) => `
    CREATE TABLE bag (n integer, s text);
    INSERT INTO bag VALUES (1, 'p'), (1, 'p'), (NULL, NULL);
    CREATE FUNCTION watch() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
      IF TG_WHEN = 'AFTER' THEN INSERT INTO bag VALUES (coalesce(NEW.n, OLD.n), TG_OP); RETURN NULL; END IF;
      IF NEW.n = 5 THEN RETURN NULL; END IF;
      NEW.n := abs(NEW.n);
      RETURN NEW;
    END $$;
    ${tables.join('')}`,
);

const name = pick('a', 'b', 'c');
const id = fc.integer({ min: 1, max: 7 });
const number = pick('1', '2', '3', '5', '-2', '12', 'NULL');
const text = pick("'p'", "'q'", "'x'", "'y'", 'NULL');
const row = built(
  [id, fc.oneof(number, pick('DEFAULT')), text, fc.oneof(id, pick('NULL'))],
  (...values) => `(${values})`,
);
const rows = fc.array(row, { minLength: 1, maxLength: 3 }).map(String);
const oneRow = id.map((key) => `t.id = ${key}`);
const manyRows = fc.oneof(
  pick('true', 't.n > 1', 't.s IS NULL', 't.id % 2 = 0'),
  name.map((other) => `t.id IN (SELECT ref FROM ${other})`),
  name.map((other) => `NOT EXISTS (SELECT FROM ${other} o WHERE o.ref = t.id)`),
);
const condition = fc.oneof(oneRow, manyRows);

// Which of several rows fails first, or takes a unique value first, depends on an order that SQL leaves open.
// So statements on many rows change only what is not unique, and their errors are compared by class alone.
const statement = fc.oneof(
  built([name, rows], (t, values) => `INSERT INTO ${t} VALUES ${values} RETURNING *`),
  built(
    [
      name,
      rows,
      pick('DO NOTHING', '(id) DO UPDATE SET n = t.n + excluded.n', '(id) DO UPDATE SET s = excluded.s WHERE t.n > 1'),
    ],
    (t, values, conflict) => `INSERT INTO ${t} AS t VALUES ${values} ON CONFLICT ${conflict} RETURNING *`,
  ),
  built(
    [name, pick('id', 'ref'), id, oneRow],
    (t, column, to, where) => `UPDATE ${t} t SET ${column} = ${to} WHERE ${where} RETURNING *`,
  ),
  built([name, text, oneRow], (t, to, where) => `UPDATE ${t} t SET s = ${to} WHERE ${where}`),
  built(
    [name, fc.oneof(number, pick('n + 1', 'id', 'DEFAULT')), condition],
    (t, to, where) => `UPDATE ${t} t SET n = ${to} WHERE ${where} RETURNING id, n`,
  ),
  built([name, name], (t, other) => `UPDATE ${t} t SET n = t.n + 1 FROM ${other} o WHERE o.ref = t.id`),
  built([name, condition], (t, where) => `DELETE FROM ${t} t WHERE ${where} RETURNING *`),
  built(
    [name, condition],
    (t, where) => `WITH gone AS (DELETE FROM ${t} t WHERE ${where} RETURNING n, s) INSERT INTO bag TABLE gone`,
  ),
  built(
    [name, id, number],
    (t, key, n) => `MERGE INTO ${t} t USING (SELECT ${key} AS id, ${n}::integer AS n) v ON t.id = v.id
      WHEN MATCHED AND v.n IS NULL THEN DELETE WHEN MATCHED THEN UPDATE SET n = v.n WHEN NOT MATCHED THEN INSERT (id, n) VALUES (v.id, v.n)`,
  ),
  built([number, number], (to, from) => `UPDATE bag SET n = ${to} WHERE n IS NOT DISTINCT FROM ${from}`),
  built(
    [name, condition, pick('', 'FOR UPDATE')],
    (t, where, lock) => `SELECT * FROM ${t} t WHERE ${where} ORDER BY id LIMIT 3 ${lock}`,
  ),
  built(
    [name, name],
    (t, other) => `SELECT t.id, count(o.id) FROM ${t} t LEFT JOIN ${other} o ON o.ref = t.id GROUP BY t.id`,
  ),
  pick(
    'BEGIN',
    'COMMIT',
    'ROLLBACK',
    'SAVEPOINT s',
    'ROLLBACK TO s',
    'SET CONSTRAINTS ALL IMMEDIATE',
    'DELETE FROM bag WHERE n = 1',
    'TRUNCATE bag',
  ),
);

function withErrorClasses({ steps, tables }, setup) {
  // Of two new rows that share a deferrable unique value, a session blames the first and PostgreSQL the second.
  const isBlameOpen = (text) => setup.includes('UNIQUE DEFERRABLE') && text.includes('),(');
  // A cascade may delete several rows, in any order.
  const isCascaded = (text, { message }) => {
    const [, parent] = /^update or delete on table "(\w+)"/.exec(message) ?? [];
    return parent !== undefined && !text.includes(` ${parent} t `);
  };
  const isOrderFree = ({ text, error }) =>
    !error?.code.startsWith('23') ||
    (/^(INSERT|MERGE)|WHERE t\.id = /.test(text) && !isBlameOpen(text) && !isCascaded(text, error));
  return { tables, steps: steps.map((step) => (isOrderFree(step) ? step : { ...step, error: 'class 23' })) };
}

test.each(fc.sample(schema, { seed, numRuns: SCHEMAS }).map((setup, index) => [index, setup]))(
  'a session answers as a clone does on random schema %i',
  async (index, setup) => {
    const databases = await startTwinDatabases(setup);
    try {
      await fc.assert(
        fc.asyncProperty(fc.array(statement, { minLength: 1, maxLength: 30, size: 'max' }), async (texts) => {
          const { expected, actual } = await databases.run(texts.map((text) => ({ text })));
          expectSame({ expected: withErrorClasses(expected, setup), actual: withErrorClasses(actual, setup) });
        }),
        { seed: seed + index, numRuns: SCRIPTS, endOnFailure: true, includeErrorInReport: true },
      );
    } catch (error) {
      throw new Error(`${error.message}\non this schema:${setup}`);
    } finally {
      await databases.stop();
    }
  },
  600_000,
);
