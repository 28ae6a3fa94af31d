// One suite's life in the browser, from its first recording to its trend. Each test goes on from the one before.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { afterAll, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { listLanes, listSessions } from '../../../src/store/index.js';
import { createInstalledDatabase } from '../../support/sidecar.js';
import { expectLegible, newPage, pressByKeyboard } from './browser.js';

const MINUTES = { timeout: 300_000 };
const MARKUP = '<img src=x onerror=alert(1)>';

const database = await createInstalledDatabase(`
  CREATE TABLE statuses (id int PRIMARY KEY, name text);
  CREATE TABLE issues (id serial PRIMARY KEY, subject text, status_id int REFERENCES statuses);
  CREATE TABLE comments (id serial PRIMARY KEY, issue_id int REFERENCES issues, body text CHECK (body <> ''));
  INSERT INTO statuses VALUES (1, 'New'), (5, 'Closed');
  INSERT INTO issues (subject, status_id) VALUES ('Login fails', 1), ('Export is slow', 1)`);

const folder = fs.mkdtempSync(join(tmpdir(), 'cowproxy-view-'));
const path = (name) => join(folder, name);
const close = (id, body) => `curl -sSf -d id=${id} --data-urlencode 'body=${body}' "$APP_URL"`;
const suite = {
  app: { command: `node "${resolve('test/slow/pages/tracker.mjs')}"`, restart: 'never' },
  settle: { quiet: 0 },
  workflows: { 'first-task': { prompt: 'Say here what to do.' } },
  // They are scripted. The last waits for a file, so that a run can be seen half done.
  agents: {
    exact: { command: close(1, 'Fixed in the last release') },
    reworded: { command: close(1, `Resolved ${MARKUP}`) },
    mistaken: { command: `until [ -e go ]; do sleep 0.2; done; ${close(2, 'Fixed in the last release')}` },
  },
};
fs.writeFileSync(path('suite.yaml'), `# Kept.\n${stringify(suite)}`);
const read = (name) => fs.readFileSync(path(name), 'utf8');
const suiteText = () => read('suite.yaml');

const command = [resolve('dist/cli/main.js'), 'view', '--no-open', '--upstream', database.url];
const view = spawn(process.execPath, command, { cwd: folder, stdio: ['ignore', 'pipe', 'ignore'] });
const exited = once(view, 'exit');
const [url] = /http\S+/.exec((await once(createInterface(view.stdout), 'line'))[0]);
afterAll(async () => {
  view.kill();
  await exited;
  await database.drop();
  fs.rmSync(folder, { recursive: true });
});

async function visit(place = '') {
  const page = await newPage();
  await page.goto(url + place);
  return page;
}
const button = (page, name) => page.getByRole('button', { name, exact: true });
const link = (page, name) => page.getByRole('link', { name });
const marks = (page) => page.locator('#grid .mark').allInnerTexts();

async function closeInApp(page, id, comment) {
  await link(page, 'the app at').waitFor();
  const [app] = await Promise.all([page.context().waitForEvent('page'), link(page, 'the app at').click()]);
  await app.getByLabel('Issue').fill(String(id));
  await app.getByLabel('Comment').fill(comment);
  expect(await app.evaluate('document.referrer')).toBe('');
  await button(app, 'Close').click();
  await app.getByText(/Closed|Sorry/).waitFor();
  await app.close();
}

async function visitLatestRun() {
  const page = await visit('runs');
  await page.locator('.list a').first().click();
  await page.locator('#grid').waitFor();
  return page;
}

async function expectNothingLeft() {
  expect([await listSessions(database.db), await listLanes(database.db)]).toEqual([[], []]);
  expect((await database.db.query('SELECT FROM issues WHERE status_id = 1')).rowCount).toBe(2);
}

test('a workflow is added by keyboard, and another is removed', MINUTES, async () => {
  const page = await visit();
  await pressByKeyboard(page, page.getByText('Add a workflow…'));
  await page.keyboard.press('Tab');
  await page.keyboard.type('Close login');
  await page.keyboard.press('Tab');
  await page.keyboard.type('Close the issue about logins, #1.\nSay why.');
  await pressByKeyboard(page, button(page, 'Add'));
  await page.getByRole('heading', { name: 'Close login Not recorded' }).waitFor();

  await page.goto(`${url}workflows/first-task`);
  await page.getByText('Remove…').click();
  await button(page, 'Remove the workflow').click();
  await page.getByText('1 workflow in').waitFor();
  expect(suiteText()).toMatch(/^# Kept.*Close login:.*logins, #1\.\s+Say why/s);
});

test(
  'a recording in which a write failed is saved only on request, and discarding it leaves nothing',
  MINUTES,
  async () => {
    const page = await visit();
    await button(page, 'Record').click();
    await closeInApp(page, 2, '');
    await button(page, 'Save').click();
    await page.getByText('A write failed').waitFor();
    await button(page, 'Discard').click();
    await page.getByText('Nothing was saved').waitFor();
    expect(fs.existsSync(path('truths'))).toBe(false);
    await expectNothingLeft();
  },
);

test(
  'the changes appear while the task is done, and are saved without those that came before it',
  MINUTES,
  async () => {
    const page = await visit();
    await pressByKeyboard(page, button(page, 'Record'));
    await closeInApp(page, 2, 'Only to get going');
    for (const [label, shown] of [
      ['The task starts here', '0 rows changed'],
      ['Include everything', '2 rows changed'],
      ['The task starts here', '0 rows changed'],
    ]) {
      await Promise.all([page.waitForEvent('load'), button(page, label).click()]);
      await page.getByText(shown).waitFor();
    }
    await page.evaluate(() => Object.assign(window, { isSameLoad: true }));
    await closeInApp(page, 1, 'Fixed in the last release');
    await page.getByText('2 rows changed').waitFor();
    expect(await page.locator('main').innerText()).toMatch(/Login fails.*status\s+New #1\s+Closed #5/s);
    expect(await page.evaluate('window.isSameLoad')).toBe(true);
    await expectLegible(page, 'workbench-recording');

    await pressByKeyboard(page, button(page, 'Save'));
    await pressByKeyboard(page, button(page, 'Record a second take'));
    await closeInApp(page, 1, 'Fixed in the last release');
    await button(page, 'Save').click();
    await link(page, 'This workflow').click();
    await page.getByRole('heading', { name: 'Close login Recorded' }).waitFor();
    expect(await page.locator('main').innerText()).toMatch(/Closed #5.*Fixed in the last release/s);
    await expectLegible(page, 'workbench-workflow');
    await expectNothingLeft();
  },
);

test('a run fills its grid, and can be stopped and resumed', MINUTES, async () => {
  const page = await visit();
  await expectLegible(page, 'workbench-front');
  await pressByKeyboard(page, button(page, 'Start the run'));
  await page.getByText('2 of 3 trials are done').waitFor();
  expect(await marks(page)).toEqual(['✓', '✗', '·']);
  await expectLegible(page, 'workbench-running');

  const other = await visit();
  await button(other, 'Start the run').click();
  await other.getByRole('alert').getByText('The workbench is still making run').waitFor();

  await button(page, 'Stop').click();
  await page.getByText('Stopped.').waitFor();
  await expectNothingLeft();
  fs.writeFileSync(path('go'), '');
  await button(page, 'Resume').click();
  await page.getByText('1 of 3 trials passed').waitFor();
  expect(await marks(page)).toEqual(['✓', '✗', '✗']);
  expect(await button(page, 'Score again').count()).toBe(0);
  await expectLegible(page, 'workbench-run');
});

test('the grid is filtered, and leads to a trial and its output', MINUTES, async () => {
  const page = await visitLatestRun();
  await page.getByLabel('Failure mode').selectOption('wrong-row');
  await button(page, 'Filter').click();
  await link(page, 'Show all').waitFor();
  expect(await marks(page)).toEqual(['✗']);
  await expectLegible(page, 'workbench-filtered');
  await link(page, 'mistaken #1: failed').click();
  await page.getByRole('heading', { name: 'Close login, mistaken #1 Fail' }).waitFor();
  // The truth's file has no titles, so the run has looked them up.
  await page.getByText('issue: Export is slow #2, should be Login fails #1').waitFor();
  expect(fs.readdirSync(path('truths')).filter((name) => read(`truths/${name}`).includes('Login fails'))).toEqual([]);
  await link(page, "The agent's output").click();
  await page.waitForURL(/output.txt/);
  expect(await page.locator('body').innerText()).toContain('Closed');
});

test(
  'a cell that does not matter, and a trial that is also right, change a verdict until undone',
  MINUTES,
  async () => {
    const [page, original] = [await visitLatestRun(), suiteText()];
    await link(page, 'reworded #1: failed').click();
    await button(page, 'Also right').waitFor();
    await expectLegible(page, 'workbench-trial');
    for (const [label, written] of [
      ['This does not matter', /comments.body: any/],
      ['Also right', /\.2\.json/],
    ]) {
      await pressByKeyboard(page, button(page, label));
      await page.getByText('1 verdict changed').waitFor();
      await page.getByRole('heading', { name: 'reworded #1 Pass' }).waitFor();
      expect(suiteText()).toMatch(written);
      await pressByKeyboard(page, button(page, 'Undo'));
      await page.getByRole('heading', { name: 'reworded #1 Fail' }).waitFor();
      expect(suiteText()).toBe(original);
    }
    expect(fs.readdirSync(path('truths')).filter((name) => name.endsWith('.json'))).toHaveLength(1);
  },
);

test('a second run is compared with the first', MINUTES, async () => {
  fs.writeFileSync(path('suite.yaml'), suiteText().replace('id=2', 'id=1'));
  const page = await visit();
  await button(page, 'Start the run').click();
  await page.getByText('2 of 3 trials passed').waitFor();
  await link(page, 'Runs').click();
  await button(page, 'Compare').waitFor();
  await expectLegible(page, 'workbench-runs');
  await button(page, 'Compare').click();
  await page.getByText('passed 0/1 → 1/1').first().waitFor();
  await expectLegible(page, 'workbench-comparison');
  await page.locator('main > p a').first().click();
  await page.getByText('1 of 3 trials passed').waitFor();
});

test("the review's question is answered, after which the earlier run offers to be scored again", MINUTES, async () => {
  const page = await visitLatestRun();
  await link(page, 'Review the differences').click();
  await page.getByText('comments.body differs in 1 trial').waitFor();
  expect(await page.locator('td.bad').innerText()).toBe(`Resolved ${MARKUP}`);
  await expectLegible(page, 'workbench-review');
  await page.getByLabel('Text that it must contain').fill('release');
  await page.keyboard.press('Enter');
  await page.getByText('0 verdicts changed').waitFor();
  await button(page, 'Undo').click();
  await button(page, 'It never matters').click();
  await page.getByText('1 verdict changed').waitFor();
  await page.getByText('No question is left').waitFor();
  await expectLegible(page, 'workbench-answered');

  await page.goto(`${url}trend?agent=reworded`);
  await page.getByRole('cell', { name: 'rules or truths' }).waitFor();
  await expectLegible(page, 'workbench-trend');
  await page.locator('tbody th a').last().click();
  await button(page, 'Score again').click();
  await page.getByText('2 of 3 trials passed').waitFor();
});

test("an agent's trend has every run, and says what changed", MINUTES, async () => {
  const page = await visit('trend');
  await page.getByLabel('Agent').selectOption('mistaken');
  await button(page, 'Show').click();
  await page.getByRole('heading', { name: 'Trend of mistaken' }).waitFor();
  expect(await page.locator('tbody tr').allInnerTexts()).toEqual([
    expect.stringMatching(/^2\..*1\/1.*\tthe agent's settings\t/s),
    expect.stringMatching(/^1\..*0\/1/s),
  ]);
});

test('a reworded prompt keeps its truth on request', MINUTES, async () => {
  const page = await visit();
  await link(page, 'Close login').click();
  await page.getByText('Edit the prompt…').click();
  await page.getByLabel('Prompt').fill('Close the login issue, with a reason.');
  await button(page, 'Save the prompt').click();
  await button(page, 'Keep the recording').click();
  await page.getByRole('heading', { name: 'Close login Recorded' }).waitFor();
});

test('Ctrl-C during a recording leaves no app, lane or session behind', MINUTES, async () => {
  const page = await visit();
  await link(page, 'Close login').click();
  await button(page, 'Record again').click();
  const app = await link(page, 'the app at').getAttribute('href');
  view.kill('SIGINT');
  expect(await exited).toEqual([0, null]);
  await expect(fetch(app)).rejects.toThrow();
  await expectNothingLeft();
  await page.getByText('The server does not answer').waitFor();
});
