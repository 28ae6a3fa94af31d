// Seeded. COW_RUNS=1000 runs the long form.
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { using } from '../support/database.js';
import { createPair, hold, READ, runNamed, simple } from './support/conversation.js';
import { close, parse, query, run, SYNC } from './support/wire-client.js';

const SEEDED = { seed: 20260101, numRuns: Number(process.env.COW_RUNS ?? 20) };
const TIMEOUT = 3000 * SEEDED.numRuns;

const pair = await createPair();
afterAll(pair.stop);

const COMMON = [
  ...[READ, READ, READ, `UPDATE notes SET body = body || '+'`, `INSERT INTO notes VALUES (1, 'again')`],
  ...['SELECT 1/0', 'SELECT nosuch FROM notes', 'BEGIN', 'BEGIN', 'COMMIT', 'ROLLBACK'],
  ...[`PREPARE a AS ${READ}`, 'DEALLOCATE a', 'DEALLOCATE ALL', 'RESET ALL'],
];
const ALONE = ['SAVEPOINT s', 'ROLLBACK TO s', 'EXECUTE a', 'EXECUTE b', 'DISCARD ALL', 'COMMIT AND CHAIN'];

/** Batches, each a Query or extended messages up to a Sync, whose replies may or may not be awaited. */
function batches(...settings) {
  const statement = fc.constantFrom(...COMMON, ...settings);
  const name = fc.constantFrom('a', 'b');
  const extended = fc.oneof(
    { weight: 4, arbitrary: fc.record({ run: statement }) },
    fc.record({ parse: name, text: fc.constantFrom(READ, 'SELECT body, nosuch FROM notes') }),
    fc.record({ bind: name }),
    fc.record({ close: name }),
  );
  const script = fc.array(statement, { minLength: 1, maxLength: 4 }).map((texts) => texts.join('; '));
  const messages = fc.oneof(fc.array(extended, { maxLength: 4 }), script, fc.constantFrom(...ALONE));
  return fc.array(fc.record({ messages, pipelined: fc.boolean() }), { minLength: 1, maxLength: 16, size: 'max' });
}

function conversationOf(generated, edit = (text) => text) {
  const encode = (item) => {
    if (item.run) return run(edit(item.run));
    if (item.parse) return parse({ name: item.parse, text: item.text });
    return item.bind ? runNamed(item.bind) : close({ type: 'S', name: item.close });
  };
  let unanswered = 0;
  return generated.map(({ messages, pipelined }, i) => {
    const sent = typeof messages === 'string' ? [query(edit(messages))] : [...messages.flatMap(encode), SYNC];
    unanswered++;
    if (pipelined && i < generated.length - 1) return sent;
    sent.push('Z'.repeat(unanswered));
    unanswered = 0;
    return sent;
  });
}

const setting = (name, first, second) => [
  `SET ${name} = ${first}`,
  `SET ${name} = ${second}`,
  `RESET ${name}`,
  `SELECT set_config('${name}', '${second}', true) IS NULL`,
];

test.each([
  ['in a session', pair.expectSameInSession],
  ['passed to production', pair.expectSameInProduction],
])(
  'pipelines and scripts get the same replies %s',
  async (_, expectSame) => {
    const generated = batches(...setting('search_path', 'public', 'archive'));
    await fc.assert(
      fc.asyncProperty(generated, (drawn) => expectSame(conversationOf(drawn))),
      SEEDED,
    );
  },
  TIMEOUT,
);

test(
  'cow.session picks a session just when search_path would pick a copy of the table',
  async () => {
    let runs = 0;
    const property = fc.asyncProperty(
      batches(...setting('cow.session', 'left', 'right'), ...setting('cow.session', 'right', 'left')),
      async (drawn) => {
        const suffix = runs++;
        const numbered = (text) => text.replace(/left|right/g, `$&_${suffix}`);
        await pair.restore();
        for (const copy of ['left', 'right'].map(numbered)) {
          // A session sees production's rows until it has written them, which a copy does not.
          const own = `INSERT INTO notes VALUES (1, '${copy}') ON CONFLICT (id) DO UPDATE SET body = excluded.body`;
          const table = `CREATE SCHEMA ${copy}; CREATE TABLE ${copy}.notes (LIKE public.notes INCLUDING ALL)`;
          await using(pair.url, { 'cow.session': copy }, (client) => client.query(own));
          await using(pair.plainUrl, { search_path: copy }, (client) => client.query(`${table}; ${own}`));
        }
        const contents = [
          'ROLLBACK',
          'SET cow.session = left',
          READ,
          'SET cow.session = right',
          READ,
          'RESET ALL',
          READ,
        ];
        const heard = (url, edit) => hold(url, {}, [conversationOf(drawn, edit), simple(...contents.map(edit))]);
        expect(await heard(pair.url, numbered)).toEqual(
          await heard(pair.plainUrl, (text) => numbered(text).replaceAll('cow.session', 'search_path')),
        );
      },
    );
    await fc.assert(property, SEEDED);
  },
  TIMEOUT,
);
