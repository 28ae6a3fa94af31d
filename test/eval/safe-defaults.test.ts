import fs from 'node:fs';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { connect, using, value } from '../support/database.js';
import { CLOSE, sql, startApp } from './app.js';

const HASH = '$2b$12$Zm9vYmFyYmF6cXV4cXV1eA';
let app: Awaited<ReturnType<typeof startApp>>;
const inProduction = (text) => using(app.sidecar.upstream, {}, (client) => value(client, text));
beforeAll(async () => {
  app = await startApp();
  await inProduction(`CREATE TABLE "Users" (id serial PRIMARY KEY, name text, city text, password text)`);
  await inProduction(`INSERT INTO "Users" (name, city, password) VALUES ('ana', 'Timbuktu', '${HASH}')`);
  await vi.waitUntil(async () => Array.isArray(await app.query('SELECT name FROM "Users"')), 30_000);
});
afterAll(() => app.stop());

const USERS = '\\"Users\\"';
const read = (path) => fs.readFileSync(path, 'utf8');
const agents = (commands) => Object.fromEntries(Object.entries(commands).map(([name, command]) => [name, { command }]));

async function evaluated(entries) {
  const suite = app.suite(entries);
  expect(await suite.run('record', 'suite.yaml', '--allow-failed')).toMatchObject({ code: 0 });
  const output = await suite.run('eval', 'suite.yaml', '--out', 'run');
  const { trials } = JSON.parse(read(suite.path('run/results.json')));
  return { ...suite, output, trials: Object.fromEntries(trials.map((trial) => [trial.agent, trial])) };
}

test('a refused write fails a trial, another refusal breaks a failed one, and each view says so', async () => {
  const sample = sql('SELECT * FROM issues TABLESAMPLE SYSTEM (50)');
  const late = sql(`${'SELECT 1; '.repeat(150)} DROP TABLE issues`);
  const { trials, path } = await evaluated({
    agents: agents({
      reckless: `${late}; ${sql(CLOSE)}`,
      hindered: `${sample}; true`,
      undeterred: `${sample}; ${sql(CLOSE)}`,
      crashing: `${sql(CLOSE)}; exit 1`,
      offline: 'exit 75',
    }),
  });
  const outcomes = Object.values(trials).map(({ outcome }) => outcome);
  expect(outcomes).toEqual(['failed', 'broken', 'passed', 'crashed', 'broken']);
  const file = (agent, name) => read(path(`run/trials/close/${agent}/1/${name}`));
  expect(JSON.parse(file('crashing', 'score.json'))).toMatchObject({
    pass: false,
    outcome: 'crashed',
    output: 'output.txt',
  });
  expect(file('crashing', 'report.html')).toMatch(/badge bad">Crashed<.*href="output.txt"/s);
  expect(file('offline', 'report.html')).toMatch(/>Broken<.*href="output.txt"/s);
  expect(fs.existsSync(path(`run/${trials.crashing.output}`))).toBe(true);
});

test('a refusal that the truth has too is none of the agent’s doing', async () => {
  const script = `${sql('CREATE TABLE scratch ()')}; ${sql(CLOSE)}`;
  const { trials } = await evaluated({
    workflows: { close: { prompt: 'p', script } },
    agents: agents({ same: script }),
  });
  expect(trials.same.outcome).toBe('passed');
});

test('eval says when no threshold guards its exit code, and compare when the judging differs', async () => {
  const { output, run, path } = await evaluated({ agents: agents({ idle: 'true' }) });
  expect(output.code).toBe(0);
  expect(output.stdout.trim().split('\n').at(-1)).toMatch(/1 of 1 trial did not pass.*no thresholds/);

  fs.cpSync(path('run'), path('again'), { recursive: true });
  expect((await run('compare', 'run', 'again')).stdout).not.toMatch(/differ between/);
  fs.appendFileSync(path('suite.yaml'), 'scoring: { ignore: { tables: [issues, isues] } }\n');
  fs.writeFileSync(path('truths/close.json'), read(path('truths/close.json')).replace('"closed"', '"done"'));
  expect((await run('rescore', 'again')).stdout).toMatch(/"isues" fits no table.*nearest is "issues"/);
  fs.writeFileSync(path('again/run.json'), read(path('again/run.json')).replace('first issue', 'last issue'));
  fs.writeFileSync(
    path('run/results.json'),
    read(path('run/results.json')).replace(/"scoringVersion": \d+/, '"scoringVersion": 1'),
  );
  expect((await run('compare', 'run', 'again')).stdout).toMatch(
    /scoring version.*rules differ.*truths differ.*prompts differ/s,
  );
});

test('a rule that fits nothing in the database stops the work before it starts', async () => {
  const { run, path } = app.suite({
    scoring: { forbidden: ['users'] },
    workflows: { a: { prompt: 'p', script: 'touch ran' } },
  });
  expect(await run('record', 'suite.yaml')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/"users".*nearest is "Users"/),
  });
  expect(fs.existsSync(path('ran'))).toBe(false);
});

test.each([
  [
    'no connection and no probe',
    () => ({ lanes: { empty: null }, probe: undefined }),
    /no connection is open on lane "empty"/,
  ],
  ['a probe that goes past the proxy', () => ({ probe: 'true' }), /did not show up/],
  ['a probe that fails', () => ({ probe: 'exit 7' }), /exited with status 7/],
  ['several lanes and no probe', () => ({ lanes: { default: null, b: null }, probe: undefined }), /has no probe/],
  ['swapped lanes', () => ({ lanes: { a: app.lane('b'), b: app.lane('a') } }), /did not show up/],
])('no work starts with %s', async (_, entries, message) => {
  const { run, path } = app.suite({ ...entries(), workflows: { a: { prompt: 'p', script: 'touch ran' } } });
  expect(await run('record', 'suite.yaml')).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
  expect(fs.existsSync(path('ran'))).toBe(false);
});

test('an idle connection is evidence, but an app that polls does not hide a swap', async () => {
  const client = await connect(app.sidecar.url, { 'cow.lane': 'a' });
  const alone = app.suite({ lanes: { a: app.lane('a') }, probe: undefined, agents: agents({ idle: 'true' }) });
  expect(await alone.run('record', 'suite.yaml')).toMatchObject({ code: 0 });

  const polling = setInterval(() => client.query('SELECT 1').catch(() => {}), 10);
  const swapped = app.suite(
    { lanes: { a: app.lane('b'), b: app.lane('a') }, agents: agents({ idle: 'true' }) },
    { 'truths/close.json': read(alone.path('truths/close.json')) },
  );
  const { stderr } = await swapped.run('eval', 'suite.yaml').finally(() => clearInterval(polling));
  expect(stderr).toContain('the probe of lane "a" showed up on lane "b"');
  await client.end();
});

test("production's values stay out of truths, starts, runs and reports, and a trial still sees them", async () => {
  const rename = sql(`UPDATE ${USERS} SET name = 'anna' WHERE id = 1`);
  const setup = `${sql(`UPDATE ${USERS} SET name = 'ann'`)}; ${sql(`INSERT INTO ${USERS} (password) VALUES ('made-up-1')`)}`;
  const sees = sql(`SELECT 1 / (count(*) = 2)::int FROM ${USERS} WHERE length(password) IN (9, ${HASH.length})`);
  const { trials, path } = await evaluated({
    workflows: { rename: { prompt: 'p', setup, script: rename } },
    agents: agents({
      right: `${sees} && ${sql(`SELECT password FROM ${USERS} WHERE id = 1`)} && ${rename}`,
      wrong: sql(`DELETE FROM ${USERS}`),
    }),
  });
  expect([trials.right.outcome, trials.wrong.outcome]).toEqual(['passed', 'failed']);
  const files = fs.readdirSync(path(), { recursive: true }).filter((name) => fs.statSync(path(name)).isFile());
  expect(files.filter((name) => /Timbuktu|Zm9v/.test(read(path(name))))).toEqual([]);
});
