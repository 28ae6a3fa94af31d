import { expect, test } from 'vitest';
import { z } from 'zod';
import { fileName } from '../../src/eval/suite/file-names.js';
import { loadSuite, select } from '../../src/eval/suite/suite.js';
import { suiteSchema } from '../../src/eval/suite/suite-schema.js';
import { directoryWith } from './files.js';

const MINIMAL = 'workflows:\n  close:\n    prompt: Close it.\n';
const load = (text, others = {}) => loadSuite(directoryWith({ 'suite.yaml': text, ...others })('suite.yaml'));

test('a workflow needs only a prompt', async () => {
  expect(await load(MINIMAL)).toMatchObject({
    trials: 1,
    lanes: [{ name: 'default' }],
    agents: [],
    workflows: [{ name: 'close', truths: [expect.stringMatching(/^\/.*\/truths\/close\.json$/)], timeout: 600 }],
  });
});

test('a file with a byte order mark, CRLF and blank lines reads like a clean one', async () => {
  const clean = 'workflows:\n  close:\n    prompt: |\n      Close it.\n      Now.\n';
  const { workflows } = await load(`\uFEFF\r\n${clean.replaceAll('\n', '\r\n')}\r\n`);
  expect(workflows[0].prompt).toBe('Close it.\nNow.\n');
});

test.each(['Close issue #17 and comment', 'Close issue # 17', 'Post to #general', '#17 is a duplicate'])(
  'the prompt %j is refused without quotes, and whole with them',
  async (prompt) => {
    await expect(load(MINIMAL.replace('Close it.', prompt))).rejects.toThrow(/suite\.yaml:3: prompt: .*quotes/);
    expect((await load(MINIMAL.replace('Close it.', `"${prompt}" # why`))).workflows[0].prompt).toBe(prompt);
  },
);

test('a comment after a prompt is only a comment', async () => {
  expect((await load(MINIMAL.replace('it.', 'it.  # the easy one'))).workflows[0].prompt).toBe('Close it.');
});

test('variables, names and the values of rules arrive as typed, also through merge keys', async () => {
  const { agents, workflows } = await load(`${MINIMAL}
scoring: { ignore: { rows: [{ table: users, where: { zip: 01234, id: [1234567890123456789], admin: true, note: null } }] } }
agents:
  1.10: &base
    command: true
    env: &env { ZIP: 01234, RELEASE: 1.10, BIG: 1234567890123456789, HEX: 0x1F, FLAG: True, MODE: null }
  other:
    <<: *base
    env: { <<: *env, ZIP: 007 }
`);
  const env = { ZIP: '01234', RELEASE: '1.10', BIG: '1234567890123456789', HEX: '0x1F', FLAG: 'True', MODE: 'null' };
  expect(agents).toMatchObject([
    { name: '1.10', command: 'true', env },
    { name: 'other', command: 'true', env: { ...env, ZIP: '007' } },
  ]);
  const where = { zip: '01234', id: ['1234567890123456789'], admin: true, note: null };
  expect(workflows[0].scoring.rules.ignore.rows).toEqual([{ table: 'users', where }]);
});

test("a workflow's rules add to the suite's, from a file or inline", async () => {
  const { workflows } = await load(
    `rules: rules/all.yaml
workflows:
  plain: { prompt: a }
  strict: { prompt: b, scoring: { ignore: { tables: [likes] }, forbidden: [users] } }`,
    {
      'rules/all.yaml': 'ignore: { tables: [audit] }\ncompare: { t.c: { function: ./same.mjs } }',
      'rules/same.mjs': 'export default () => 1',
    },
  );
  expect(workflows.map(({ scoring }) => scoring.rules)).toMatchObject([
    { ignore: { tables: ['audit'] }, forbidden: [] },
    { ignore: { tables: ['audit', 'likes'] }, forbidden: ['users'] },
  ]);
  expect(workflows[1].scoring.comparators['./same.mjs']()).toBe(1);
});

test.each([
  [`${MINIMAL}    promt: x`, /suite\.yaml:4: .*promt/],
  [`${MINIMAL}  open:\n    script: x`, /:4: workflows\.open\.prompt: this entry is required/],
  [`${MINIMAL}timeout: 5m`, /:4: timeout: expected a number of seconds/],
  [`${MINIMAL}trials: 1001`, /:4: trials/],
  [`${MINIMAL}thresholds:\n  pass: 90`, /:5: thresholds\.pass: expected a share from 0 to 1/],
  [`${MINIMAL}agents:\n  a:\n    command: x\n    env: { A-B: c }`, /:7: .*name of an environment variable/],
  [`${MINIMAL}    scoring:\n      weights: 3`, /:5: workflows\.close\.scoring\.weights/],
  [`${MINIMAL}  close:\n    prompt: again`, /:4: .*unique/],
  [`version: 2\n${MINIMAL}`, /:1: version/],
  ['', /:1: workflows/],
])('an error names its line: %j', async (text, message) => {
  await expect(load(text)).rejects.toThrow(message);
});

test('an unknown name is refused with the choices', () => {
  expect(() => select('agent', [{ name: 'a' }, { name: 'b' }], ['c'])).toThrow(
    expect.objectContaining({ message: 'the suite has no agent "c"', remedy: 'Choose from: a, b.' }),
  );
});

test('names become distinct file names that stay in their directory', () => {
  const names = ['gpt', 'GPT', 'a/b', 'a_b', '..', '../x', '日本', '中国'].map(fileName);
  expect(new Set(names.map((name) => name.toLowerCase())).size).toBe(names.length);
  for (const name of names) expect(name).toMatch(/^\w[\w.-]*$/);
});

test('the JSON Schema for editors is that of the code', async () => {
  const schema = z.toJSONSchema(suiteSchema, { io: 'input', target: 'draft-7', reused: 'ref' });
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot('../../schemas/suite.schema.json');
});

test('the Redmine suite has a script for each of its workflows', async () => {
  const suite = await loadSuite('examples/redmine/suite.yaml');
  const { workflows } = await import('../../examples/redmine/workflows.mjs');
  expect(suite.workflows.length).toBeGreaterThanOrEqual(20);
  expect(workflows).toMatchObject(
    Object.fromEntries(suite.workflows.map(({ name, setup }) => [name, setup ? { setup: expect.anything() } : {}])),
  );
});
