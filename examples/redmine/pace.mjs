// Measures trials a minute on Redmine: with one instance and with four, kept or restarted.
import fs from 'node:fs';
import os from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { interruptible } from '../../dist/cli/signals.js';
import { runSuite } from '../../dist/eval/run/run.js';
import { withStage } from '../../dist/eval/run/stage.js';
import { loadSuite, select } from '../../dist/eval/suite/suite.js';
import { report } from '../support/checks.mjs';

/** A script is done at once, where a model would keep its trial waiting. */
const WAITS = [0, 10];

const whole = await loadSuite(fileURLToPath(new URL('suite.yaml', import.meta.url)));

async function measure(db, staged, { instances, restart, wait }, signal) {
  const suite = {
    ...staged,
    app: { ...staged.app, restart },
    lanes: Array.from({ length: instances }, (_, index) => ({ ...staged.lanes[0], name: `app-${index + 1}` })),
    workflows: select('workflow', staged.workflows, ['close-resolved']),
    agents: [{ ...staged.agents[0], command: `sleep ${wait} && node agent.mjs reference` }],
    trials: 4 + 4 * instances,
  };
  const directory = fs.mkdtempSync(join(os.tmpdir(), 'cowproxy-pace-'));
  let began;
  let ended;
  const { trials } = await runSuite(db, suite, {
    directory,
    signal,
    onTrialsBegin: () => (began = performance.now()),
    onTrial: () => (ended = performance.now()),
  }).finally(() => fs.rmSync(directory, { recursive: true }));
  const pace = ((trials.length * 60_000) / (ended - began)).toFixed(1);
  const load = os.loadavg()[0].toFixed(1);
  report(
    trials.every(({ outcome }) => outcome === 'passed'),
    `instances: ${instances}, restart: ${restart}, wait: ${wait} s: ${pace} trials a minute (load ${load})`,
  );
}

await interruptible('Nothing was left running.', (signal) =>
  withStage(whole, {}, signal, async (db, staged) => {
    for (const restart of ['never', 'always']) {
      for (const wait of WAITS) {
        for (const instances of [1, 4]) await measure(db, staged, { instances, restart, wait }, signal);
      }
    }
  }),
);
