// What `record` learns from two takes, and what `eval` makes of it. These wait for late writes, so they are slow.
import fs from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { CLOSE, sql, startApp } from '../eval/app.js';

const app = await startApp();
afterAll(() => app.stop());

const DRAW = sql('UPDATE issues SET title = (1e8 + random() * 8e8)::int WHERE id = 2');
/** As a job of the app's would: outside the command's process group, and after it has ended. */
const inBackground = (seconds, command) =>
  `setsid sh -c 'sleep ${seconds}; ${command}' >/dev/null 2>&1 </dev/null & sleep 0.2`;

test('a drawn value and a late write are learned, with their evidence', async () => {
  const script = `${sql(CLOSE)}; ${inBackground(1.5, DRAW)}`;
  const { run, path } = app.suite({
    settle: { quiet: 0.3 },
    workflows: { close: { prompt: 'p', script } },
    agents: { right: { command: script }, half: { command: sql(CLOSE) } },
    trials: 2,
  });
  expect((await run('record', 'suite.yaml')).stdout).toMatch(/Learned .*issues\.title.*went on writing/s);
  expect(fs.readFileSync(path('truths/close.learned.yaml'), 'utf8')).toMatch(/late: \d.*# It differs in every row/s);
  const { trials } = JSON.parse((await run('eval', 'suite.yaml', '--json')).stdout);
  expect(trials.map(({ outcome }) => outcome)).toEqual(['passed', 'passed', 'failed', 'failed']);
});

test('a write between trials breaks the one before it', async () => {
  // The check keeps the lane between two trials for long enough.
  const { run } = app.suite({
    workflows: { close: { prompt: 'p', sql: CLOSE, checks: 'SELECT pg_sleep(4) IS NOT NULL' } },
    agents: { late: { command: `${sql(CLOSE)}; ${inBackground(2.5, DRAW)}` }, next: { command: sql(CLOSE) } },
  });
  expect(JSON.parse((await run('eval', 'suite.yaml', '--json')).stdout).trials).toMatchObject([
    { outcome: 'broken', problem: expect.stringContaining('wrote to issues after the trial had ended') },
    { outcome: 'passed' },
  ]);
});
