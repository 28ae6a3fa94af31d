import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, vi } from 'vitest';
import { stringify } from 'yaml';
import { Harness } from '../../src/eval/run/harness.js';
import { withStage } from '../../src/eval/run/stage.js';
import { loadSuite } from '../../src/eval/suite/suite.js';
import { listLanes, listSessions } from '../../src/store/index.js';
import { directoryWith } from '../eval/files.js';

export const APP = `node "${fileURLToPath(new URL('app.mjs', import.meta.url))}"`;
export const SCHEMA = `
  CREATE TABLE issues (id serial PRIMARY KEY, title text NOT NULL, state text NOT NULL DEFAULT 'open');
  INSERT INTO issues (title) VALUES ('first'), ('second');`;
export const CLOSE = "UPDATE issues SET state = 'closed' WHERE id = 1";

/** A shell command that has the app run a statement. */
export const sql = (statement) => `curl -sSf -d "${statement}" "$APP_URL"`;

/** A directory with a suite that starts the app. */
export function suiteWith({ app = {}, ...entries }, files = {}) {
  const suite = {
    app: app === null ? undefined : { command: APP, ...app, env: { PIDS: 'pids', ...app.env } },
    settle: { quiet: 0 },
    workflows: { close: { prompt: 'Close the first issue.', script: sql(CLOSE) } },
    ...entries,
  };
  return directoryWith({ 'suite.yaml': stringify(suite), pids: '', ...files });
}

export const startedPids = (path) => fs.readFileSync(path('pids'), 'utf8').match(/\d+/g)?.map(Number) ?? [];

function isRunning(pid) {
  try {
    // A container's first process may never collect an orphan.
    return process.kill(pid, 0) && !(process.platform === 'linux' && / Z /.test(fs.readFileSync(`/proc/${pid}/stat`)));
  } catch {
    return false;
  }
}

export async function expectNothingLeft(path, db) {
  await vi.waitFor(() => expect(startedPids(path).filter(isRunning)).toEqual([]), 5000);
  expect([await listSessions(db), await listLanes(db)]).toEqual([[], []]);
}

/** Gives `work` a function that performs one take, whose `act` gets the app and the shell. */
export async function withTakes(database, path, work) {
  const { signal } = new AbortController();
  let takes = 0;
  try {
    await withStage(await loadSuite(path('suite.yaml')), { upstream: database.url }, signal, (db, suite) =>
      Harness.using(db, suite, signal, (harness) => {
        const common = { lane: suite.lanes[0], workflow: suite.workflows[0], env: {}, output: 2, keep: false };
        return work((act, take = {}) =>
          harness.perform({ ...common, session: harness.sessionName(++takes), ...take }, (shell) =>
            act(clientOf(shell.env.APP_URL), shell),
          ),
        );
      }),
    );
  } finally {
    await expectNothingLeft(path, database.db);
  }
}

const clientOf = (url) => ({
  query: async (body) => (await fetch(url, { method: 'POST', body })).json(),
  get: async (route) => (await fetch(url + route)).json(),
});
