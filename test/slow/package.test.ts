import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';

const MINUTES = 60_000;
const scratch = mkdtempSync(join(tmpdir(), 'package-'));
const repository = join(scratch, 'repository');
const run = async (cwd, program, ...args) => (await promisify(execFile)(program, args, { cwd })).stdout;

// A repository of the files as they are now, committed or not, with nothing installed or built.
beforeAll(async () => {
  const files = (await run('.', 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard')).split('\0');
  for (const file of files.filter(existsSync)) cpSync(file, join(repository, file));
  await run(repository, 'git', 'init');
  await run(repository, 'git', 'add', '.');
  await run(repository, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.test', 'commit', '-m', 'Test');
});
afterAll(() => rmSync(scratch, { recursive: true }));

async function demoOfInstalled(name, source) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  await run(project, 'npm', 'install', '--no-audit', '--no-fund', source);
  await run(project, 'node', '--input-type=module', '--eval', `import { score } from 'cowproxy'`);
  return run(project, 'npx', '--no', 'cowproxy', 'demo');
}

test('a fresh checkout runs the demo by one command, and so does its packed tarball', {
  timeout: 10 * MINUTES,
}, async () => {
  expect(await run(repository, 'scripts/demo')).toContain('Production is unchanged');
  const tarball = (await run(repository, 'npm', 'pack', '--silent')).trim();
  expect(await demoOfInstalled('packed', join(repository, tarball))).toContain('Production is unchanged');
});

test('the package installed from a git URL runs the demo', { timeout: 10 * MINUTES }, async () => {
  expect(await demoOfInstalled('cloned', `git+file://${repository}`)).toContain('Production is unchanged');
});
