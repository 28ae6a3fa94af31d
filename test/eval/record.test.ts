import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { resolve } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { CLOSE, sql, startApp } from './app.js';

let app: Awaited<ReturnType<typeof startApp>>;
beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

test('a script records the truths that are missing, and no others', async () => {
  const { run, path } = app.suite({ agents: { a: { command: 'true' } } });
  expect((await run('eval', 'suite.yaml', '--frozen')).stderr).toMatch(/needs .*close\.json.*\n.*cowproxy record/);
  expect(await run('record', 'suite.yaml')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/issues.*closed/s),
  });
  const saved = fs.readFileSync(path('truths/close.json'), 'utf8');
  expect(JSON.parse(saved).writes).toMatchObject([{ table: 'public.issues', after: { state: 'closed' } }]);
  expect((await run('record', 'suite.yaml')).stdout).toContain('Every truth is recorded');
  expect(fs.readFileSync(path('truths/close.json'), 'utf8')).toBe(saved);
});

test.each([
  ['fails', `${sql(CLOSE)}; exit 4`, 'the script of workflow "close" exited with status 4'],
  ['changes nothing', sql('SELECT 1'), '--allow-empty'],
])('a script that %s leaves the earlier truth and its start alone', async (_, script, message) => {
  const workflows = { close: { prompt: 'p', setup: sql('DELETE FROM issues WHERE id = 2'), script } };
  const files = { 'truths/close.json': 'earlier', 'truths/close.start.json': 'earlier' };
  const { run, path } = app.suite({ workflows }, files);
  expect(await run('record', 'suite.yaml', '--overwrite')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(message),
  });
  for (const file of Object.keys(files)) expect(fs.readFileSync(path(file), 'utf8')).toBe('earlier');
});

test('a person does each workflow in the app, sees what changed, and decides', async () => {
  const { path, options } = app.suite({ workflows: { first: { prompt: 'One.' }, second: { prompt: 'Two.' } } });
  const env = { ...process.env, ...options.env };
  const child = spawn(process.execPath, [resolve('dist/cli/main.js'), 'record', 'suite.yaml'], { ...options, env });
  let screen = '';
  child.stdout.on('data', (chunk) => {
    screen += chunk;
  });
  for (const answer of ['n', '']) {
    await vi.waitUntil(() => screen.endsWith('press Enter. '), 30_000);
    await app.query(CLOSE);
    child.stdin.write('\n');
    await vi.waitUntil(() => screen.endsWith('[Y/n] '), 30_000);
    child.stdin.write(`${answer}\n`);
  }
  await vi.waitUntil(() => screen.endsWith('[y/N] '), 30_000);
  child.stdin.write('y\n');
  await vi.waitUntil(() => screen.endsWith('press Enter. '), 30_000);
  await app.query(CLOSE.replace('1', '2'));
  child.stdin.write('\n');
  expect(await once(child, 'exit')).toEqual([0, null]);
  expect(screen).toMatch(/One\..*closed.*Not saved.*Two\..*closed.*still disagree.*Saved/s);
  expect(fs.readdirSync(path('truths'))).toEqual(['second.json', 'second.learned.yaml']);
});
