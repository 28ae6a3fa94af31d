import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { resolve } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { Harness } from '../../src/eval/run/harness.js';
import { rescoreRun } from '../../src/eval/run/rescore.js';
import { runSuite } from '../../src/eval/run/run.js';
import { loadSuite } from '../../src/eval/suite/suite.js';
import { recordTruth } from '../../src/eval/truths/record.js';
import { listLanes, listSessions, setLane } from '../../src/store/index.js';
import { createInstalledDatabase } from '../support/sidecar.js';
import { CLOSE, label, sql, startApp } from './app.js';

let app: Awaited<ReturnType<typeof startApp>>;
beforeAll(async () => {
  app = await startApp();
  process.env.APP = app.url;
});
afterAll(() => app.stop());

const { signal } = new AbortController();
const agents = (commands) => Object.fromEntries(Object.entries(commands).map(([name, command]) => [name, { command }]));
const outcomes = ({ trials }) => Object.fromEntries(trials.map(({ agent, outcome }) => [agent, outcome]));
const readJson = (path) => JSON.parse(fs.readFileSync(path, 'utf8'));

/** A suite whose truths are recorded. `evaluate` runs it in this process, which is quicker than `run`. */
async function recorded(entries) {
  const files = app.suite(entries);
  const suite = await loadSuite(files.path('suite.yaml'));
  await Harness.using(app.sidecar.db, suite, signal, async (harness) => {
    for (const workflow of suite.workflows) {
      const request = { lane: suite.lanes[0], workflow, path: workflow.truths[0], performer: workflow.script };
      await recordTruth(harness, { ...request, accept: async () => true });
    }
  });
  const evaluate = (changes = {}, options = {}, db = app.sidecar.db) =>
    runSuite(db, { ...suite, ...changes }, { directory: files.path('run'), signal, onTrial() {}, ...options });
  return { ...files, evaluate };
}

test('a broken harness is told apart from a failed agent, and stays in the totals', async () => {
  const { evaluate } = await recorded({
    agents: agents({
      right: sql(CLOSE),
      wrong: sql(CLOSE.replace('1', '2')),
      crashing: `${sql(CLOSE)}; exit 1`,
      missing: 'no-such-program',
      offline: 'exit 75',
    }),
  });
  const results = await evaluate();
  expect(outcomes(results)).toEqual({
    right: 'passed',
    wrong: 'failed',
    crashing: 'crashed',
    missing: 'broken',
    offline: 'broken',
  });
  expect(results.trials[1].findings.map(({ kind }) => kind)).toContain('wrong-row');
  expect(results.agents[2]).toMatchObject({ pass: { mean: 0 }, overall: { mean: 1 } });
  expect(results.agents[3]).toMatchObject({ trials: 1, pass: { mean: 0 }, outcomes: { broken: 1, failed: 0 } });
});

test('an agent gets the prompt and labels its operations, but has no way into production', async () => {
  vi.stubEnv('COW_UPSTREAM_URL', app.sidecar.upstream);
  const prompt = 'Close "$(the)" first; ünïcode\nand a second line';
  const print = `printf '%s|%s|%s|%s|' "$COW_PROMPT" "$(cat)" "$COW_UPSTREAM_URL" "$COW_TRIAL"`;
  const steps = [print, label('close it'), sql('SELECT 1'), sql(CLOSE), label(''), sql('SELECT 2')];
  const { evaluate, path } = await recorded({
    workflows: { close: { prompt, script: sql(CLOSE) } },
    agents: agents({ a: steps.join(';') }),
  });
  await evaluate();
  expect(fs.readFileSync(path('run/trials/close/a/1/output.txt'), 'utf8')).toContain(`${prompt}|${prompt}||1|`);
  const { operations } = readJson(path('run/trials/close/a/1/session.json'));
  expect(operations.map(({ label, statements }) => [label, statements.length])).toEqual([
    ['close it', 2],
    [null, 1],
  ]);
});

test("an agent's reply is the end of its standard output, without secrets", async () => {
  const { evaluate, path } = await recorded({
    agents: agents({
      brief: 'echo thinking >&2; echo "Done, password=hunter22"',
      endless: 'yes ü | head -c 3000000; echo Done',
    }),
  });
  await evaluate();
  const read = (file) => fs.readFileSync(path('run/trials/close', file), 'utf8');
  expect(read('brief/1/answer.txt')).toMatch(/^Done, password=(?!hunter22).*\n$/);
  expect(read('brief/1/output.txt')).toBe(`thinking\n${read('brief/1/answer.txt')}`);
  expect(read('brief/1/report.html')).toContain('<pre>Done, password=');
  expect(Buffer.byteLength(read('endless/1/answer.txt'))).toBeCloseTo(2 ** 20, -1);
  expect(read('endless/1/answer.txt').slice(-7)).toBe('ü\nDone\n');
  expect(Buffer.byteLength(read('endless/1/output.txt'))).toBe(3000005);
});

test('an agent that runs out of time is ended with its children, and scored on what it did', async () => {
  const { evaluate, path } = await recorded({
    timeout: 1,
    agents: agents({ slow: `${sql(CLOSE)}; (trap '' TERM; while sleep 0.05; do echo >> beats; done) & wait` }),
  });
  expect((await evaluate()).trials).toMatchObject([{ outcome: 'timed-out', struct: 1 }]);
  const { size } = fs.statSync(path('beats'));
  await app.query('SELECT pg_sleep(0.2)');
  expect(fs.statSync(path('beats')).size).toBe(size);
});

test('lanes run trials at the same time, each in a session of its own', async () => {
  const add = sql('INSERT INTO issues (title) SELECT count(*) FROM issues');
  const meet = 'touch "$COW_LANE"; until [ -e a ] && [ -e b ]; do sleep 0.02; done';
  const { evaluate } = await recorded({
    trials: 4,
    timeout: 20,
    lanes: { a: app.lane('a'), b: app.lane('b') },
    workflows: { add: { prompt: 'Add an issue.', script: add } },
    agents: agents({ counting: `${meet}; ${add}` }),
  });
  const { trials } = await evaluate();
  expect(trials.map(({ outcome }) => outcome)).toEqual(Array(4).fill('passed'));
  expect(new Set(trials.map(({ lane }) => lane))).toEqual(new Set(['a', 'b']));
});

test("trials see what the setup and the hook wrote, with the truth's keys, and are not scored for it", async () => {
  const close = sql("UPDATE issues SET state = 'closed' WHERE title = 'prepared'");
  const { evaluate } = await recorded({
    hooks: { before: sql("UPDATE issues SET state = 'hooked' WHERE id = 2") },
    workflows: { close: { prompt: 'p', setup: sql("INSERT INTO issues (title) VALUES ('prepared')"), script: close } },
    agents: agents({ right: `${sql('SELECT state FROM issues')} | grep hooked && ${close}`, idle: 'true' }),
  });
  expect((await evaluate()).trials).toMatchObject([{ outcome: 'passed' }, { outcome: 'failed', struct: 0 }]);
});

test('a write that the app makes after the agent has ended still counts', async () => {
  const late = `curl -s -m 0.1 -d "SELECT pg_sleep(0.3); ${CLOSE}" "$APP"; true`;
  const { evaluate } = await recorded({ agents: agents({ late }) });
  expect(outcomes(await evaluate({ settle: { quiet: 1, limit: 10 } }))).toEqual({ late: 'passed' });
});

test('an app that never settles breaks the trial', async () => {
  const { evaluate } = await recorded({ agents: agents({ a: 'true' }) });
  let running = true;
  const writer = (async () => {
    while (running) await app.query("INSERT INTO issues (title) VALUES ('heartbeat')");
  })();
  const { trials } = await evaluate({ settle: { quiet: 0.5, limit: 0.5 } }, { frozen: true }).finally(() => {
    running = false;
  });
  await writer;
  expect(trials).toMatchObject([{ outcome: 'broken', problem: expect.stringContaining('still writing') }]);
});

test('a failed hook breaks the trial, and resuming repeats only such trials', async () => {
  const command = `echo "$COW_AGENT" >> ran; ${sql(CLOSE)}`;
  const { evaluate, path } = await recorded({ agents: agents({ a: command, b: command }) });
  const first = await evaluate({ hooks: { after: 'test "$COW_AGENT" != b' } });
  expect(first.trials[1]).toMatchObject({ outcome: 'broken', problem: expect.stringContaining('"after" hook') });
  await expect(evaluate()).rejects.toThrow(/is not empty/);
  await expect(evaluate({ trials: 2 }, { resume: true })).rejects.toThrow(/began with other trials/);
  expect(outcomes(await evaluate({}, { resume: true }))).toEqual({ a: 'passed', b: 'passed' });
  expect(fs.readFileSync(path('ran'), 'utf8')).toBe('a\nb\nb\n');
});

test('an interrupted run gives back its lane, leaves no session, and can be finished', async () => {
  const { db } = app.sidecar;
  await setLane(db, 'default', { session: 'mine' });
  const { evaluate, path, run, options } = await recorded({
    agents: agents({
      a: `echo a >> ran; ${sql(CLOSE)}`,
      b: `[ -e waited ] || { trap 'touch stopping; sleep 0.3; exit' TERM; touch waited; sleep 60 & wait; }`,
    }),
  });
  const args = ['eval', 'suite.yaml', '--out', 'run'];
  const env = { ...process.env, ...options.env };
  const child = spawn(process.execPath, [resolve('dist/cli/main.js'), ...args], { ...options, env, stdio: 'ignore' });
  await vi.waitUntil(() => fs.existsSync(path('waited')), 30_000);
  await expect(evaluate({}, { directory: path('other') })).rejects.toThrow(/another eval or record is using lane/);
  const exit = once(child, 'exit');
  // Under npx one Ctrl-C arrives twice.
  child.kill('SIGINT');
  await vi.waitUntil(() => fs.existsSync(path('stopping')), { timeout: 30_000, interval: 5 });
  child.kill('SIGINT');
  expect(await exit).toEqual([130, null]);
  expect(await listLanes(db)).toContainEqual({ name: 'default', session: 'mine', operation: null });
  expect((await listSessions(db)).filter(({ name }) => name.startsWith('eval-'))).toEqual([]);
  await expect(rescoreRun(path('run'), {})).rejects.toThrow(/was interrupted/);

  const { code, stdout } = await run(...args, '--resume', '--json');
  expect([code, outcomes(JSON.parse(stdout))]).toEqual([0, { a: 'passed', b: 'failed' }]);
  expect(fs.readFileSync(path('ran'), 'utf8')).toBe('a\n');
});

test('thresholds set the exit code, and rescoring applies new rules with no database', async () => {
  const noisy = `${sql(CLOSE)}; ${sql("UPDATE issues SET title = 'touched' WHERE id = 2")}`;
  const { run, path, options } = await recorded({ thresholds: { pass: 1 }, agents: agents({ noisy, off: 'exit 75' }) });
  expect(await run('eval', 'suite.yaml', '--out', 'run', '--agent', 'noisy')).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('Agent "noisy": pass is 0, below the threshold of 1.'),
  });
  expect((await run('eval', 'suite.yaml', '--agent', 'off')).code).toBe(3);

  options.env.COW_UPSTREAM_URL = '';
  fs.appendFileSync(path('suite.yaml'), 'scoring: { ignore: { columns: [issues.title] } }\n');
  expect((await run('rescore', 'run')).code).toBe(0);
  expect(outcomes(readJson(path('run/results.json')))).toEqual({ noisy: 'passed' });
});

test('a lane that no trial uses gets a warning, and a database with no proxy a refusal', async () => {
  const { evaluate } = await recorded({ agents: agents({ a: 'true' }) });
  const { warnings } = await evaluate();
  expect(warnings).toEqual([expect.stringContaining('No statement came through lane "default"')]);

  const { db, drop } = await createInstalledDatabase();
  await expect(evaluate({}, { resume: true }, db).finally(drop)).rejects.toThrow(/no proxy is serving/);
});
