import { afterAll, expect, test } from 'vitest';
import { formatRecording, parseRecording } from '../../src/scoring/index.js';
import { redactStart, redactTrial, redactTruth } from '../../src/scoring/privacy/redact.js';
import { forkSession, loadRecording } from '../../src/store/index.js';
import { startTestSidecar } from '../support/sidecar.js';

const sidecar = await startTestSidecar(
  `CREATE TABLE users (id int PRIMARY KEY, login text);
   CREATE TABLE issue_statuses (id int PRIMARY KEY, name text);
   CREATE TABLE time_categories (id int PRIMARY KEY, name text);
   CREATE TABLE cost_categories (id int PRIMARY KEY, name text);
   CREATE TABLE api_tokens (value text PRIMARY KEY, name text);
   CREATE TABLE labels (id serial PRIMARY KEY, name text);
   CREATE TABLE issues (id int PRIMARY KEY, subject text, status_id int, author_id int, category_id int,
                        label int REFERENCES labels, used text REFERENCES api_tokens);
   INSERT INTO users VALUES (1, 'ann'), (2, 'https://bot:hunter2@git.example');
   INSERT INTO issue_statuses VALUES (1, 'New'), (5, 'Closed');
   INSERT INTO time_categories VALUES (1, 'Design');
   INSERT INTO cost_categories VALUES (1, 'Travel');
   INSERT INTO api_tokens VALUES ('opensesame', 'Deploy');
   INSERT INTO issues VALUES (1, 'Login fails', 1, 1, NULL, NULL, NULL)`,
  { worker: false },
);
afterAll(() => sidecar.stop());

async function recorded(session, ...statements) {
  await sidecar.run(session, ...statements);
  return loadRecording(sidecar.db, session, { withTitles: true });
}
const stored = (recording) =>
  parseRecording(formatRecording(recording))
    .titles?.map(({ title }) => title)
    .sort();
const closing = await recorded('closing', 'UPDATE issues SET status_id = 5');

test("a trial keeps the row's own title, and those of the references that changed", () => {
  expect(stored(redactTrial(closing, {}))).toEqual(['Closed', 'Login fails', 'New']);
});

test('a truth and a starting state, which go into git, keep none', () => {
  expect([stored(redactTruth(closing, {})), stored(redactStart(closing, {}))]).toEqual([undefined, undefined]);
});

test('a name that fits two tables gets no title', async () => {
  expect(stored(await recorded('unsure', 'UPDATE issues SET category_id = 1'))).toEqual(['Login fails']);
});

test('a row that came with a fork is known by the title that it has there', async () => {
  await sidecar.run(
    'start',
    "INSERT INTO labels VALUES (7, 'bug')",
    "UPDATE issue_statuses SET name = 'Done' WHERE id = 5",
  );
  await forkSession(sidecar.db, 'start', { name: 'fork' });
  const titles = stored(await recorded('fork', 'UPDATE issues SET label = 7, status_id = 5'));
  expect(titles).toEqual(['Done', 'Login fails', 'New', 'bug']);
});

test('a secret is stored neither as a title nor as the key to one', async () => {
  const recording = await recorded('secrets', "UPDATE issues SET author_id = 2, used = 'opensesame'");
  expect(formatRecording(recording)).toMatch(/hunter2/);
  expect(formatRecording(redactTrial(recording, {}))).not.toMatch(/hunter2|opensesame/);
});

test.each([{ secret: ['issue_statuses.name'] }, { ignore: { columns: ['status_id'] } }])(
  '%j keeps titles out',
  (rules) => {
    expect(stored(redactTrial(closing, rules))).toEqual(['Login fails']);
  },
);
