import { afterAll, beforeAll, expect, test } from 'vitest';
import { Harness } from '../../src/eval/run/harness.js';
import { loadSuite } from '../../src/eval/suite/suite.js';
import { listSessions } from '../../src/store/index.js';
import { CLOSE, sql, startApp } from './app.js';

const ADD = "INSERT INTO issues (id, title) VALUES (7, 'new')";
const RENAME = "UPDATE issues SET title = 'late' WHERE id = 7";

let app: Awaited<ReturnType<typeof startApp>>;
beforeAll(async () => {
  app = await startApp();
  await app.query('SELECT 1');
});
afterAll(() => app.stop());

/** Gives `work` a function that performs one take, and checks that no session is left. */
async function withTakes(entries, work) {
  const { path } = app.suite({ probe: undefined, lanes: { default: app.lane('default') }, ...entries });
  const suite = await loadSuite(path('suite.yaml'));
  let takes = 0;
  await Harness.using(app.sidecar.db, suite, new AbortController().signal, (harness) => {
    const common = { lane: suite.lanes[0], workflow: suite.workflows[0], env: {}, output: 2, keep: false };
    const perform = (act, take = {}) =>
      harness.perform({ ...common, session: harness.sessionName(++takes), ...take }, act);
    return work(perform, harness);
  });
  expect((await listSessions(app.sidecar.db)).map(({ name }) => name)).toEqual(['default']);
}

const titles = ({ writes }) => writes.map(({ after }) => after[1]);

test('what the settle command waits for belongs to the take', () =>
  withTakes({ settle: `sleep 0.1; ${sql(RENAME)}` }, async (perform) => {
    const { recording, lateness } = await perform(() => app.query(ADD));
    expect(titles(recording)).toEqual(['new', 'late']);
    expect(lateness).toBeGreaterThanOrEqual(0.1);
  }));

test.each([
  ['exit 3', /settle command exited with status 3/],
  ['sleep 30', /did not return within 0.5 s/],
])('a settle command "%s" breaks the take', (command, message) =>
  withTakes({ settle: { command, quiet: 0, limit: 0.5 } }, (perform) =>
    expect(perform(async () => {})).rejects.toThrow(message),
  ),
);

test('a take listens for as long as it is told, and a prompt app has no lateness', () =>
  withTakes({}, async (perform) => {
    const { recording } = await perform(async () => void setTimeout(() => app.query(ADD), 200), { listen: 1 });
    expect(titles(recording)).toEqual(['new']);
    expect((await perform(() => app.query(CLOSE))).lateness).toBe(0);
  }));

test("a write between takes goes to the take before it, unless it is the hook's", async () => {
  const late = [];
  const take = (name) => ({ onLateWrites: (recording) => late.push([name, ...titles(recording)]) });
  await withTakes({ hooks: { after: sql(CLOSE) } }, async (perform) => {
    await perform(() => app.query(ADD), take('first'));
    await app.query(RENAME);
    expect((await perform(async () => late.length, take('second'))).result).toBe(1);
    await perform(async () => {}, take('third'));
    await app.query(ADD);
  });
  expect(late).toEqual([
    ['first', 'late'],
    ['third', 'new'],
  ]);
});

test('a session offstage has the starting state, and the app does not see it', () =>
  withTakes({}, async (perform, harness) => {
    const { recording } = await perform(() => app.query(ADD));
    const count = 'SELECT count(*)::int FROM issues';
    const seen = await harness.offstage(recording, (session) =>
      Promise.all([app.sidecar.run(session, count), app.query(count)]),
    );
    expect(seen).toEqual([[{ count: '3' }], [{ count: 2 }]]);
  }));
