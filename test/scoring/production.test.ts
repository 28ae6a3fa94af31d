// What a score learns by asking production: where a value came from, and whether a truth is stale.
import { afterAll, expect, test } from 'vitest';
import { formatRecording, parseRecording, score } from '../../src/scoring/index.js';
import { redactTruth } from '../../src/scoring/privacy/redact.js';
import { readDrifts } from '../../src/store/drift.js';
import { confirmActivity, loadRecording } from '../../src/store/index.js';
import { startTestSidecar } from '../support/sidecar.js';

const { run, db, call, stop } = await startTestSidecar(
  `
  CREATE TABLE issues (id serial PRIMARY KEY, title text, kind text, state text DEFAULT 'open', votes int DEFAULT 0, position int);
  CREATE TABLE posts (id int PRIMARY KEY, is_pinned boolean, created_at timestamptz);
  CREATE TABLE comments (id serial PRIMARY KEY, issue_id int REFERENCES issues, body text)`,
  { worker: false },
);
afterAll(stop);

const BUGS = "kind = 'bug' AND state = 'open'";
const close = (condition) => `UPDATE issues SET state = 'closed' WHERE ${condition}`;
const ping = (condition) => `INSERT INTO comments (issue_id, body) SELECT id, 'Ping' FROM issues WHERE ${condition}`;
const add = (kind) => `INSERT INTO issues (id, title, kind) VALUES (5, 'New', '${kind}')`;
const VOTE = 'UPDATE issues SET votes = votes + 1 WHERE id = 1';
let sessions = 0;

async function record(statement) {
  const name = `session-${++sessions}`;
  await run(name, statement);
  await confirmActivity(db);
  return loadRecording(db, name);
}

/** Records a truth, lets production move, and scores each agent against the truth's file. */
async function scores(byHand, then, agents, prompt = undefined) {
  await db.query(`DELETE FROM comments; DELETE FROM issues;
    INSERT INTO issues (id, title, kind, position) VALUES (1, 'A', 'bug', 1), (2, 'B', 'bug', 2), (3, 'C', 'feature', 3), (4, 'D', 'feature', 4)`);
  const truth = parseRecording(formatRecording(redactTruth(await record(byHand), {})));
  await db.query(then);
  const results = [];
  for (const statement of agents) {
    const agent = await record(statement);
    const drifts = await readDrifts(db, [truth], agent, { prompt, withNewcomers: true });
    results.push(score(agent, truth, { drifts, prompt }));
  }
  return results;
}

const outcomeOf = ({ pass, undecided }) => (pass ? 'passed' : undecided ? 'undecided' : 'failed');

test.each([
  [
    'a row that fits appears',
    close(BUGS),
    add('bug'),
    { undecided: close(BUGS), failed: [close('true'), `${close('id < 3')}; DELETE FROM issues WHERE id = 5`] },
  ],
  [
    'a row that does not fit appears',
    close(BUGS),
    add('feature'),
    { passed: close(BUGS), failed: close('id NOT IN (3, 4)') },
  ],
  [
    'a row comes to fit',
    close(BUGS),
    "UPDATE issues SET kind = 'bug' WHERE id = 3",
    { undecided: close(BUGS), failed: close('id <> 3') },
  ],
  [
    'a row ceases to fit',
    close(BUGS),
    "UPDATE issues SET kind = 'chore' WHERE id = 1",
    { undecided: close(BUGS), failed: 'SELECT 1' },
  ],
  [
    'a row goes',
    close(BUGS),
    'DELETE FROM issues WHERE id = 2',
    { undecided: close(BUGS), failed: close('id IN (1, 3)') },
  ],
  [
    'a title and a counter change',
    close(BUGS),
    "UPDATE issues SET title = 'X', votes = 9",
    { passed: close(BUGS), failed: [close('id = 2'), close('id < 4')] },
  ],
  ['a parent appears', ping(BUGS), add('bug'), { undecided: ping(BUGS), failed: ping('true') }],
  ['a parent goes', ping(BUGS), 'DELETE FROM issues WHERE id = 2', { undecided: ping(BUGS), failed: 'SELECT 1' }],
  ['production makes the same row', ping('id = 1'), ping('id = 1'), { undecided: 'SELECT 1' }],
  [
    'a counter moves',
    VOTE,
    'UPDATE issues SET votes = 7',
    { undecided: VOTE, failed: [`${VOTE}; ${VOTE}`, 'SELECT 1'] },
  ],
  [
    'a number that the task multiplies moves',
    'UPDATE issues SET position = position * 3 WHERE id = 2',
    'UPDATE issues SET position = 10 WHERE id = 2',
    {
      undecided: 'UPDATE issues SET position = position * 3 WHERE id = 2',
      failed: 'UPDATE issues SET position = position * 2 WHERE id = 2',
    },
  ],
])('%s', async (_, byHand, then, agents) => {
  const cases = Object.entries(agents).flatMap(([outcome, statements]) =>
    [statements].flat().map((statement) => [outcome, statement]),
  );
  const results = await scores(
    byHand,
    then,
    cases.map(([, statement]) => statement),
  );
  expect(results.map(outcomeOf)).toEqual(cases.map(([outcome]) => outcome));
});

test('a stale truth names the rows, also through the API, and warns of a pass that missed one', async () => {
  const [right, stale] = await scores(close(BUGS), add('bug'), [close(BUGS), close('id < 3')]);
  expect(right.undecided).toMatch(/issues \(id = 5\).*Record the truth again/);
  expect(stale.warnings).toMatchObject([{ kind: 'drift', message: expect.stringContaining('id = 5') }]);
  const { body } = await call('GET', `/v1/sessions/${right.session}/score?truth=${right.truth}`);
  expect(body).toMatchObject({ pass: false, undecided: right.undecided });
});

test('only a task that ranks rows moves from one to another', async () => {
  const newest = close('id = (SELECT max(id) FROM issues)');
  expect((await scores(newest, add('bug'), [newest], 'Close the newest issue.')).map(outcomeOf)).toEqual(['undecided']);
  expect((await scores(newest, add('bug'), [newest], 'Close issue 4.')).map(outcomeOf)).toEqual(['failed']);
});

test('the next position is noise, and another is not', async () => {
  const place = (position) => `INSERT INTO issues (id, title, position) SELECT 9, 'Z', ${position} FROM issues`;
  const results = await scores(place('max(position) + 1'), 'INSERT INTO issues (id, position) VALUES (5, 5)', [
    place('max(position) + 1'),
    place('min(position) + 1'),
  ]);
  expect(results.map(outcomeOf)).toEqual(['passed', 'failed']);
});

test("on another server a row's times show that it is new, unless the whole table was seeded anew", async () => {
  const outcome = async (statement = 'UPDATE posts SET is_pinned = true WHERE id <> 2') => {
    const agent = await record(statement);
    const drifts = await readDrifts(db, [truth], agent, { withNewcomers: true });
    return outcomeOf(score(agent, truth, { drifts }));
  };
  const LATER = "now() + interval '1 hour'";
  await db.query("INSERT INTO posts VALUES (1, false, '2020-01-01'), (2, false, '2020-01-01')");
  const truth = { ...(await record('UPDATE posts SET is_pinned = true WHERE id <> 2')), asOf: undefined };
  await db.query(`INSERT INTO posts VALUES (3, false, ${LATER})`);
  expect(await outcome()).toBe('undecided');
  await db.query(`UPDATE posts SET created_at = ${LATER}`);
  expect([await outcome(), await outcome('SELECT 1')]).toEqual(['failed', 'failed']);
});
