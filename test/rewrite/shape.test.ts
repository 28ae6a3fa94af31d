import { expect, test } from 'vitest';
import { install } from '../../src/overlay/index.js';
import { sync } from '../../src/overlay/install/sync.js';
import { withClient } from '../../src/postgres/index.js';
import { planStatement, Shape } from '../../src/rewrite/index.js';
import { createDatabase } from '../support/database.js';

const { url, drop } = await createDatabase('CREATE TABLE issues (id serial PRIMARY KEY, title text, points numeric)');
await install(url);
const { catalog } = await withClient(url, (client) => sync(client, { patienceMilliseconds: 0 }));
await drop();

const planOf = (text) => planStatement(text, catalog, { searchPath: 'public', role: 'app', temporary: [] });

/** The second statement's plan, if the first one's serves for it. */
function refilled(...texts) {
  const [first, second] = texts.map((text) => new Shape(text));
  return first.key === second.key && first.admits(second) ? first.refill(planOf(texts[0]), second) : undefined;
}

const fill = (template, values) => values.map((value) => template.replaceAll('@', () => value));

test.each([
  [
    'SELECT @ AS "it\'s 1" FROM issues WHERE title = @::text AND id IN (SELECT id FROM issues)',
    "'a'",
    "'é '' $& ; -- \\'",
  ],
  ['UPDATE issues SET points = points + @ WHERE id = @', '1', '123456789'],
  ['UPDATE issues SET points = @ WHERE points BETWEEN 0 AND @ RETURNING *', '1.5', '12345678901234'],
  ['INSERT INTO issues (title) VALUES (upper(@)), (@) RETURNING id', "'long enough'", "''"],
  ['SELECT id, @ FROM issues WHERE id > @ GROUP BY id ORDER BY 1 LIMIT 3', '0', '77'],
  ['SELECT * FROM issues WHERE title = @ ORDER BY id FOR UPDATE', "'a'", "'bb'"],
  ['SELECT @', '1', '22'],
])('other literals get the plan that they would have had: %s', (template, ...values) => {
  const texts = fill(template, values);
  expect(refilled(...texts)).toEqual(planOf(texts[1]));
});

test.each([
  ['SELECT set_config(@::text, $1, false)', "'a.b'", "'cow.token'"],
  ["SELECT set_config('cow.session', @, false)", "'a'", "'b'"],
  ['SELECT id, title FROM issues GROUP BY @', '1', '2'],
  ['SELECT id FROM issues LIMIT @', '1', '99999'],
  ['INSERT INTO issues (id) VALUES (1) ON CONFLICT (id) WHERE points > @ DO NOTHING', '1', '2'],
  ['SELECT $$ @ $$', "'a'", "'$$, (SELECT 1 FROM issues), $$'"],
  ["SELECT E@ -- '", "'a'", "'\\'', (SELECT 1 FROM issues) --'"],
  ["SELECT E'a'\n@", "'a'", "'\\'', (SELECT 1 FROM issues) --'"],
  ['SELECT /* /* */ @ */ 1', "'a'", "'*/ (SELECT 1 FROM issues) --'"],
])('a literal that a rule reads, or that is none, gets a plan of its own: %s', (template, ...values) => {
  expect(refilled(...fill(template, values))).toBeUndefined();
});
