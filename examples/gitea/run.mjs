// Ten workflows on an unmodified Gitea, with no scoring rules: each right run must pass, and each near miss fail.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { COWPROXY, report, withStack } from '../support/stack.mjs';
import { prepareGitea } from './app.mjs';

process.chdir(fileURLToPath(new URL('.', import.meta.url)));

await withStack(prepareGitea, async ({ app, production, startCowproxy }) => {
  await app.start((await startCowproxy()).databaseUrl);
  const env = { ...process.env, COW_UPSTREAM_URL: production, APP_URL: app.url, GITEA_KEY: app.key };
  const cowproxy = (...args) => once(spawn(process.execPath, [COWPROXY, ...args], { env, stdio: 'inherit' }), 'exit');

  fs.rmSync('runs', { recursive: true, force: true });
  await cowproxy('record', 'suite.yaml', '--overwrite', '--script', 'node agent.mjs reference');
  await cowproxy('eval', 'suite.yaml', '--out', 'runs/scripted');
  const { trials } = JSON.parse(fs.readFileSync('runs/scripted/results.json', 'utf8'));
  for (const [agent, expected] of [
    ['scripted-roundabout', 'passed'],
    ['scripted-near-miss', 'failed'],
  ]) {
    const { length } = trials.filter((trial) => trial.agent === agent && trial.outcome === expected);
    report(length === 10, `${agent}: ${length} of 10 ${expected}`);
  }
});
