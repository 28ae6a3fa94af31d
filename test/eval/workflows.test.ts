// The forms of a workflow, each through the command line.
import fs from 'node:fs';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { CLOSE, sql, startApp } from './app.js';

const app = await startApp();
afterAll(() => app.stop());
const production = (statement) => app.sidecar.db.query(statement);
beforeEach(() => production("DELETE FROM issues; INSERT INTO issues (id, title) VALUES (1, 'first'), (2, 'second')"));

const CLOSE_ALL = "UPDATE issues SET state = 'closed'";
const inProduction = (statement) => `psql -Xqc "${statement}" '${app.sidecar.upstream}'`;
const agentsOf = (commands) =>
  Object.fromEntries(Object.entries(commands).map(([name, command]) => [name, { command }]));

async function evaluate({ run }, ...flags) {
  const { stdout, stderr } = await run('eval', 'suite.yaml', '--json', '--out', `run${flags}`, ...flags);
  expect(stdout, stderr).not.toBe('');
  const { trials } = JSON.parse(stdout);
  return Object.assign(
    trials.map(({ outcome }) => outcome),
    { trials },
  );
}

test('a truth follows production through a run, and rescore needs neither', async () => {
  const add = (id) => inProduction(`INSERT INTO issues (id, title) VALUES (${id}, 'new')`);
  const suite = app.suite({
    workflows: { all: { prompt: 'Close them all.', script: sql(CLOSE_ALL) } },
    agents: agentsOf({
      afterNewRow: `${add(3)}; ${sql(CLOSE_ALL)}`,
      beforeNewRow: `${sql(CLOSE_ALL)}; ${add(4)}`,
      stale: sql(`${CLOSE_ALL} WHERE id < 4`),
      overtaken: `${add(5)}; ${sql(CLOSE_ALL)}; ${add(6)}`,
    }),
  });
  const expected = ['passed', 'passed', 'failed', 'undecided'];
  expect([...(await evaluate(suite))]).toEqual(expected);
  await production('DELETE FROM issues');
  expect(JSON.parse((await suite.run('rescore', 'run', '--json')).stdout).trials.map(({ outcome }) => outcome)).toEqual(
    expected,
  );
});

test('--frozen keeps to the file, and an edited prompt is not judged by its truth until confirmed', async () => {
  const suite = app.suite({
    workflows: { all: { prompt: 'Close them all.', sql: CLOSE_ALL } },
    agents: agentsOf({ right: sql(CLOSE_ALL) }),
  });
  await suite.run('record', 'suite.yaml');
  fs.writeFileSync(
    suite.path('suite.yaml'),
    fs.readFileSync(suite.path('suite.yaml'), 'utf8').replace('them all', 'all'),
  );
  expect((await evaluate(suite, '--frozen')).trials).toMatchObject([
    { outcome: 'undecided', problem: expect.stringContaining('prompt has changed') },
  ]);
  await suite.run('record', 'suite.yaml', '--confirm');
  expect((await suite.run('rescore', 'run--frozen', '--json')).stdout).toContain('"outcome": "passed"');
});

test('answers, checks and an emptied truth', async () => {
  const { trials } = await evaluate(
    app.suite({
      workflows: {
        count: { prompt: 'How many?', answer: { sql: 'SELECT count(*) FROM issues', not: 'sorry' } },
        any: {
          prompt: 'Close one.',
          checks: "SELECT count(*) = 1 FROM issues WHERE state = 'closed'",
          mayChange: ['issues.state'],
        },
        emptied: { prompt: 'Close the ninth.', sql: `${CLOSE_ALL} WHERE id = 9` },
      },
      agents: agentsOf({
        says: 'echo Two.',
        closes: `${sql(`${CLOSE_ALL} WHERE id = 2`)}; echo 2`,
        renames: `${sql(`${CLOSE_ALL}, title = 'x' WHERE id = 2`)}; echo 21`,
      }),
    }),
  );
  expect(
    trials.map(({ outcome, struct, findings }) => [outcome, struct, ...findings.map(({ kind }) => kind)].join(' ')),
  ).toEqual([
    'passed 1',
    'failed 0 unrequested-write',
    'failed 0 unrequested-write wrong-answer',
    'failed 0 failed-check',
    'passed 1',
    'failed 0 unrequested-write',
    'undecided 0',
    'undecided 0 unrequested-write',
    'undecided 0 unrequested-write',
  ]);
});

test('check finds a stale truth, an idle pass, and checks that write or are misspelt', async () => {
  const { run } = app.suite({
    workflows: {
      good: { prompt: 'p', script: sql(CLOSE_ALL) },
      byHand: { prompt: 'p' },
      idle: { prompt: 'p', checks: 'SELECT true' },
      writes: { prompt: 'p', checks: "SELECT nextval('issues_id_seq') > 0" },
      escapes: { prompt: 'p', checks: 'SELECT true) AS q; COMMIT; DELETE FROM issues; SELECT * FROM (SELECT true' },
      misspelt: { prompt: 'p', checks: 'SELECT true', mayChange: 'issues.stat' },
    },
  });
  await run('record', 'suite.yaml', 'byHand', '--script', sql(CLOSE));
  await production('DELETE FROM issues WHERE id = 1');
  const { code, stdout } = await run('check', 'suite.yaml', '--json');
  const having = (text) => expect.stringContaining(text);
  expect([code, JSON.parse(stdout)]).toMatchObject([
    2,
    [
      { truth: null, script: null, idle: null },
      { truth: having('issues (id = 1) is gone') },
      { idle: having('does nothing passes') },
      { truth: having('read-only') },
      { truth: having('failed to run') },
      { truth: having('The nearest is "issues.state"') },
    ],
  ]);
});

test('failures are broken if the script fails by then too, and a crash earns nothing where idling passes', async () => {
  const cached = `test -e cache || ${sql(CLOSE)}`;
  const suite = app.suite({
    workflows: { close: { prompt: 'p', script: cached }, idle: { prompt: 'p', checks: 'SELECT true' } },
    agents: agentsOf({ a: `touch cache; test $COW_WORKFLOW = close && { ${cached}; }` }),
  });
  expect((await evaluate(suite)).trials).toMatchObject([
    { outcome: 'broken', problem: expect.stringContaining('empty its cache') },
    { outcome: 'crashed', overall: 0, idlePasses: true },
  ]);
});

test('record refuses a truth in which a write failed, unless told to keep it', async () => {
  const script = `${sql("INSERT INTO issues VALUES (1, 'twice')")}; ${sql(CLOSE)}`;
  const suite = app.suite({ workflows: { close: { prompt: 'p', script } }, agents: agentsOf({ a: sql(CLOSE) }) });
  expect(await suite.run('record', 'suite.yaml')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/duplicate key.*--allow-failed/s),
  });
  await suite.run('record', 'suite.yaml', '--allow-failed');
  expect([...(await evaluate(suite))]).toEqual(['passed']);
});
