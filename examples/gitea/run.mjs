// Ten workflows on an unmodified Gitea, with no scoring rules: each right run must pass, and each near miss fail.
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { cowproxy, report } from '../support/checks.mjs';

process.chdir(fileURLToPath(new URL('.', import.meta.url)));

fs.rmSync('runs/scripted', { recursive: true, force: true });
cowproxy('record suite.yaml --overwrite');
cowproxy('eval suite.yaml --out runs/scripted');

const { trials } = JSON.parse(fs.readFileSync('runs/scripted/results.json', 'utf8'));
for (const [agent, expected] of [
  ['scripted-roundabout', 'passed'],
  ['scripted-near-miss', 'failed'],
]) {
  const { length } = trials.filter((trial) => trial.agent === agent && trial.outcome === expected);
  report(length === 10, `${agent}: ${length} of 10 ${expected}`);
}
