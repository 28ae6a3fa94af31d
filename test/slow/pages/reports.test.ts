// Reports as files.
import { expect, test } from 'vitest';
import { scorePage } from '../../../src/report/score-page.js';
import { sessionPage } from '../../../src/report/session-page.js';
import { netChanges, score } from '../../../src/scoring/index.js';
import { faultySample, HOSTILE, hostileSample } from '../../report/samples.js';
import { agent, insert, recording, shape, truth, update } from '../../scoring/recordings.js';
import { expectLegible, newPage } from './browser.js';

const [faulty, hostile] = [faultySample(), hostileSample()];
const notes = shape('notes', { id: 'integer', title: 'text', body: 'text' });
const LONG = 'All work and no play. '.repeat(227);
const rewrite = (body) => update(notes, { id: 1, title: 'Plan', body: 'Old' }, { body });

const reportOf = (done, wanted) => scorePage(score(done, wanted), done);
const changesOf = (done) => sessionPage(done, netChanges(done));
const PAGES = {
  score: scorePage(faulty.result, faulty.agent),
  hostile: scorePage(hostile.result, hostile.agent),
  session: changesOf(faulty.agent),
  long: reportOf(agent(rewrite(`${LONG}Denied`)), truth(rewrite(`${LONG}Accept`))),
};

async function open(markup) {
  const page = await newPage();
  await page.setContent(markup);
  return page;
}

test.each(Object.keys(PAGES))('the %s page is legible, has no script and loads nothing', async (name) => {
  const page = await newPage();
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));
  await page.setContent(PAGES[name]);
  await expectLegible(page, name);
  expect([requests, await page.locator('script, form').count()]).toEqual([[], 0]);
});

test('a finding leads to its row, where the letters that differ are marked', async () => {
  const page = await open(PAGES.score);
  await page.locator('.finding', { hasText: 'Wrong value' }).getByRole('link', { name: 'diff' }).click();
  expect(await page.locator(':target mark').allTextContents()).toEqual(['Mon', 'Fri']);
});

test('a link to an operation lands on its statements, unfolded', async () => {
  const page = await open(PAGES.score);
  await page.locator('.chart circle.bad').click();
  await page.locator('details[open]').waitFor();
  expect(await page.locator('li:has(:target)').innerText()).toMatch(/set_state.*Wrong row.*UPDATE issues/s);
});

test('markup in row data is shown as it is, and control characters are spelt out', async () => {
  const page = await open(PAGES.hostile);
  const shown = HOSTILE.replace('\u001b', '\\u001b').replace('\u202e', '\\u202e');
  expect(await page.locator('h1').textContent()).toContain(shown);
  expect(await page.locator('td.bad').first().textContent()).toBe(`${shown}!`);
  expect(await page.locator('img').count()).toBe(0);
});

test('two long values show where they differ, and the rest unfolds', async () => {
  const page = await open(PAGES.long);
  const [wanted, got] = [page.locator('td.good'), page.locator('td.bad')];
  expect([await wanted.innerText(), await got.innerText()]).toEqual([
    expect.stringMatching(/^.{50,200}Accept$/s),
    expect.stringMatching(/^.{50,200}Denied$/s),
  ]);
  await got.locator('summary').click();
  expect((await got.innerText()).length).toBeGreaterThan(LONG.length);
});

test('so do a long value and what it was before, with no truth', async () => {
  const edit = update(notes, { id: 1, title: 'Plan', body: `${LONG}1${LONG}` }, { body: `${LONG}2${LONG}` });
  const page = await open(changesOf(agent(edit)));
  expect(await page.locator('mark:visible').allInnerTexts()).toEqual(['1', '2']);
});

test('a wrongly deleted row has its old values under "Before"', async () => {
  const deletion = { ...rewrite('New'), after: null };
  const page = await open(reportOf(agent(deletion), truth()));
  expect(await page.locator('.row thead th').allInnerTexts()).toEqual(['Column', 'Before', 'Truth', 'Agent', '']);
  expect(await page.locator('.row tbody tr > *').allInnerTexts()).toEqual(['title', 'Plan', 'kept', 'deleted', '']);
});

test('an inserted NULL is shown, with a truth and without', async () => {
  const done = agent(insert(notes, { id: 2, title: 'Draft', body: null }));
  for (const markup of [changesOf(done), reportOf(done, truth())]) {
    expect(await (await open(markup)).locator('.row').innerText()).toContain('NULL: body');
  }
});

test('a failed statement has a badge though there is no truth', async () => {
  const statements = [{ text: 'SELECT 1 / 0', error: { code: '22012', message: 'division by zero' } }];
  const page = await open(changesOf(recording('trial', { label: 'divide', statements, writes: [] })));
  expect(await page.locator('.badge:visible').allInnerTexts()).toEqual(['Failed statement']);
});
