// The suite must judge rightly while a second Redmine keeps adding and editing issues in production.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { interruptible } from '../../dist/cli/signals.js';
import { runSuite } from '../../dist/eval/run/run.js';
import { withStage } from '../../dist/eval/run/stage.js';
import { loadSuite, select } from '../../dist/eval/suite/suite.js';
import { startInstance } from '../../dist/launch/instance.js';
import { databaseVariables, readLogin } from '../../dist/launch/variables.js';
import { report } from '../support/checks.mjs';
import { connect, toolsFor } from './tools.mjs';

process.chdir(fileURLToPath(new URL('.', import.meta.url)));

const DIRECTORY = 'runs/moving';
/** What the writer adds belongs to each of these tasks. */
const WORKFLOWS = ['close-resolved', 'assign-billing', 'calm-support', 'count-bugs'];
const PASSES = { roundabout: true, outdated: false, overeager: false, careless: false };
const RESOLVED = 3;
const NEW_ISSUES = [{ tracker_id: 1 }, { tracker_id: 3, category_id: 3 }];
/** The writer rests for this many times as long as a change took, so that a slow machine sees as many in a trial. */
const REST = 25;
const MAX_ROUNDS = 5;

/** Adds an open bug, a support request about billing and a resolved bug, and edits an older issue in between. */
function* changes(tools) {
  for (let n = 1; ; n++) {
    const add = (fields) => tools.create_issue({ project_id: 'storefront', subject: `Report ${n}`, ...fields });
    for (const fields of NEW_ISSUES) yield () => add(fields);
    yield () => add(NEW_ISSUES[0]).then(({ issue }) => tools.update_issue({ id: issue.id, status_id: RESOLVED }));
    yield () => tools.update_issue({ id: 6 + (n % 10), description: `Seen ${n} times.` });
  }
}

/** Returns once production has rows that the suite's author never saw. `stop` says how many changes followed. */
async function startWriter(url) {
  const queue = changes(toolsFor(connect(url)));
  for (let n = 0; n < 4; n++) await queue.next().value();
  const stopping = new AbortController();
  let count = 0;
  const writing = (async () => {
    for (; !stopping.signal.aborted; count++) {
      const began = Date.now();
      await queue.next().value();
      await sleep(REST * (Date.now() - began), null, { signal: stopping.signal }).catch(() => {});
    }
  })();
  return {
    async stop() {
      stopping.abort();
      await writing;
      return count;
    },
  };
}

const whole = await loadSuite('suite.yaml');
const suite = {
  ...whole,
  workflows: select('workflow', whole.workflows, WORKFLOWS),
  agents: Object.keys(PASSES).map((name) => ({ ...whole.agents[0], name, command: `node agent.mjs ${name}` })),
};
fs.rmSync(DIRECTORY, { recursive: true, force: true });

await interruptible('Nothing was left running.', (signal) =>
  withStage(suite, {}, signal, async (db, staged, upstream) => {
    const production = await startInstance(staged.app, databaseVariables(await readLogin(upstream)), signal);
    try {
      const writer = await startWriter(production.url);
      const options = { directory: DIRECTORY, resume: true, keepSessions: false, signal, onTrial() {} };
      let undecided;
      for (let round = 1; round <= MAX_ROUNDS && undecided?.length !== 0; round++) {
        const { trials } = await runSuite(db, staged, options);
        undecided = trials.filter(({ outcome }) => outcome === 'undecided');
        const wrong = trials.filter(
          (trial) => !undecided.includes(trial) && trial.outcome !== (PASSES[trial.agent] ? 'passed' : 'failed'),
        );
        const names = wrong.map(({ workflow, agent, outcome }) => `; ${agent} on ${workflow}: ${outcome}`).join('');
        const tally = `${trials.length} trials, ${undecided.length} undecided, ${wrong.length} misjudged`;
        report(wrong.length === 0, `round ${round}: ${tally}${names}`);
      }
      const count = await writer.stop();
      report(undecided.length === 0, 'every trial has a verdict, once the undecided ones are repeated');
      report(count >= 4, `production changed ${count} times meanwhile`);
    } finally {
      await production.close();
    }
  }),
);
