// The sidecar's own pages.
import { afterAll, expect, test } from 'vitest';
import { createSession, listSessions, showSession } from '../../../src/store/index.js';
import { listen } from '../../eval/app.js';
import { eventually } from '../../support/eventually.js';
import { startSidecarOn, startTestSidecar } from '../../support/sidecar.js';
import { expectLegible, LAYOUTS, newPage, pressByKeyboard, useLayout } from './browser.js';

const sidecar = await startTestSidecar(`
  CREATE TABLE issue_statuses (id int PRIMARY KEY, name text);
  CREATE TABLE issues (id serial PRIMARY KEY, subject text, status_id int);
  INSERT INTO issue_statuses VALUES (1, 'New'), (5, 'Closed'), (6, 'Rejected');
  INSERT INTO issues (subject, status_id) VALUES ('Login fails', 1), ('<img src=x onerror=alert(1)>', 1)`);
afterAll(() => sidecar.stop());

const setStatus = (status, id = 1) => `UPDATE issues SET status_id = ${status} WHERE id = ${id}`;
await sidecar.run('goal', setStatus(5));

async function visit(path, options = {}, { http } = sidecar) {
  const page = await newPage(options);
  await page.goto(http + path);
  return page;
}
const button = (page, name) => page.getByRole('button', { name, exact: true });

test('a session is created, followed, sealed and discarded, by keyboard', async () => {
  const page = await visit('/');
  await pressByKeyboard(page, page.getByText('New session…'));
  await page.keyboard.press('Tab');
  await page.keyboard.type('trial/1');
  await page.keyboard.press('Tab');
  await page.keyboard.type('goal\n');
  await page.getByRole('heading', { name: 'trial/1 Fail' }).waitFor();

  await page.evaluate(() => Object.assign(window, { isSameLoad: true }));
  await sidecar.run('trial/1', setStatus(6));
  await page.getByText('status: Rejected #6, should be Closed #5').waitFor();
  expect(await page.locator('.row').innerText()).toMatch(/Login fails.*status\s+New #1\s+Closed #5\s+Rejected #6/s);
  await expectLegible(page, 'live-score');
  await page.locator('summary.step').click();
  await sidecar.run('trial/1', setStatus(5));
  await page.getByRole('heading', { name: 'trial/1 Pass' }).waitFor();
  expect(await page.locator('details[open] > summary.step').count()).toBe(1);
  expect(await page.evaluate('window.isSameLoad')).toBe(true);

  await pressByKeyboard(page, button(page, 'Seal'));
  await page.getByText('Sealed').waitFor();
  expect((await showSession(sidecar.db, 'trial/1')).sealed).toBe(true);
  await pressByKeyboard(page, page.getByText('Discard…'));
  await pressByKeyboard(page, button(page, 'Discard for good'));
  await page.getByRole('heading', { name: 'Sessions' }).waitFor();
  await expect(showSession(sidecar.db, 'trial/1')).rejects.toThrow('there is no session');
});

test('a refused form says why, and keeps what was typed while the list moves on', async () => {
  const page = await visit('/');
  await page.getByText('New session…').click();
  await page.getByLabel('Name', { exact: true }).fill('goal');
  await button(page, 'Create').click();
  await page.getByRole('alert').getByText('already exists').waitFor();
  await createSession(sidecar.db, { name: 'newcomer' });
  await page.getByRole('link', { name: 'newcomer' }).waitFor();
  expect(await page.getByLabel('Name', { exact: true }).inputValue()).toBe('goal');
  expect(await page.getByRole('alert').innerText()).toContain('Choose another name');
});

test('the forms work without the script, and behind the API token', async () => {
  const guarded = await startSidecarOn(sidecar.upstream, { worker: false, apiToken: 's3cret' });
  const httpCredentials = { username: 'anyone', password: 's3cret' };
  for (const javaScriptEnabled of [true, false]) {
    const name = `script-${javaScriptEnabled}`;
    await createSession(sidecar.db, { name });
    const page = await visit(`/sessions/${name}`, { javaScriptEnabled, httpCredentials }, guarded);
    await button(page, 'Seal').click();
    await page.getByText('Sealed').waitFor();
  }
  await guarded.stop();
});

test("another site's form does nothing, even with the form token", async () => {
  const token = await (await visit('/')).locator('[name=form-token]').inputValue();
  const other = await listen(() => [200, 'Another site']);
  const page = await visit('/', {}, { http: other.url });
  await page.setContent(`<form method="post" action="${sidecar.http}/sessions/goal/discard">
    <input name="form-token" value="${token}"><button>Win</button></form>`);
  await button(page, 'Win').click();
  await page.getByText('another web page started').waitFor();
  other.close();
  expect((await showSession(sidecar.db, 'goal')).writes).toBe(1);
});

test('an error is a page with a way back', async () => {
  for (const path of ['/sessions/nobody', '/no/such/page', '/?page=0']) {
    const page = await visit(path);
    await page.getByRole('heading', { name: 'That did not work' }).waitFor();
    await expectLegible(page, 'error');
    await page.getByRole('link', { name: 'Sessions' }).click();
    await page.getByRole('heading', { name: 'Sessions' }).waitFor();
  }
});

test('a session whose truth is discarded shows its rows, and says so if it goes itself', async () => {
  await sidecar.run('fleeting', setStatus(5, 2));
  await createSession(sidecar.db, { name: 'orphan', truth: 'fleeting' });
  await sidecar.run('orphan', setStatus(6, 2));
  await sidecar.call('DELETE', '/v1/sessions/fleeting');
  const page = await visit('/sessions/orphan');
  expect(await page.locator('main').innerText()).toMatch(/no truth "fleeting".*<img src=x.*New #1\s+Rejected #6/s);
  await expectLegible(page, 'lost-truth');
  await sidecar.call('DELETE', '/v1/sessions/orphan');
  await page.getByRole('status').getByText('There is no session "orphan"').waitFor();
});

test('the list and the page count the same operations', async () => {
  await sidecar.run('reader', 'SELECT * FROM issues', 'SELECT * FROM issue_statuses', setStatus(5));
  const page = await visit('/sessions/reader');
  await page.getByText('3 operations.').waitFor();
  await page.goto(`${sidecar.http}/?search=reader`);
  expect((await page.locator('tbody td').allInnerTexts()).slice(5, 7)).toEqual(['3', '1']);
});

test("a long name leaves the verdict on a phone's screen", async () => {
  await createSession(sidecar.db, { name: 'w'.repeat(200), truth: 'goal' });
  await eventually(async () => (await showSession(sidecar.db, 'w'.repeat(200))).score).not.toBeNull();
  const page = await visit('/');
  await expectLegible(page, 'sessions');
  await useLayout(page, LAYOUTS.narrow);
  const { x, width } = await page.getByText('Fail').first().boundingBox();
  expect(x + width).toBeLessThan(LAYOUTS.narrow.width);
});

test('516 sessions are counted, paged and searched', async () => {
  const missing = 516 - (await listSessions(sidecar.db)).length;
  await sidecar.db.query("INSERT INTO cow.sessions (name) SELECT 'bulk_' || n FROM generate_series(1, $1) n", [
    missing,
  ]);
  const page = await visit('/?page=10');
  await page.getByText('516 sessions.').waitFor();
  await page.getByRole('link', { name: 'Older' }).click();
  await page.getByText('Page 11 of 11').waitFor();
  expect(await page.locator('tbody tr').count()).toBe(16);
  await page.getByRole('searchbox').fill('K_50');
  await page.keyboard.press('Enter');
  await page.getByText('with "K_50"').waitFor();
  expect(await page.locator('tbody a').allInnerTexts()).toContain('bulk_50');
  expect(await page.locator('tbody a').filter({ hasNotText: 'bulk_50' }).count()).toBe(0);
});
