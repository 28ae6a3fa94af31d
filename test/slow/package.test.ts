import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { copyRepository, run } from '../support/repository.js';

const MINUTES = 60_000;
const scratch = mkdtempSync(join(tmpdir(), 'package-'));
const repository = join(scratch, 'repository');

beforeAll(() => copyRepository(repository));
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
