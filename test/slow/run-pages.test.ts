// A run's own pages in Chromium, opened from disk as someone who was sent the folder would.
import fs from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startModel } from '../agents/mock-model.js';
import { CLOSE, sql, startApp } from '../eval/app.js';
import { expectLegible, LAYOUTS, newPage, pressByKeyboard, useLayout } from './pages/browser.js';

const LONG = 'an-agent-whose-name-says-its-model-its-prompt-and-its-tools';
const LONG_WORKFLOW = 'close_the_first_issue_of_the_storefront_project_and_no_other';
const MARKUP = '<img src=x onerror=alert(1)>';

let app: Awaited<ReturnType<typeof startApp>>;
beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

const opener = (page, path) => (file) => page.goto(pathToFileURL(path(file)).href);
const rightEdge = (locator) => locator.evaluate((element) => element.getBoundingClientRect().right);
const tableWith = (page, heading) =>
  page.getByRole('table').filter({ has: page.getByRole('columnheader', { name: heading, exact: true }) });

test('a run fits the screen, and leads from a failure mode to the call and its SQL', async () => {
  const model = await startModel([
    { text: MARKUP, calls: [['resolve_ticket', { id: MARKUP }]] },
    {
      calls: [
        ['close_issue', { id: 1 }],
        ['issues_delete', { id: 2 }],
      ],
    },
    { text: 'Done.' },
  ]);
  const mcp = { issues: { command: `node "${resolve('test/agents/issue-tools.mjs')}" stdio` } };
  const { run, path } = app.suite({
    trials: 2,
    prices: { mock: { input: 3, output: 15 } },
    workflows: { [LONG_WORKFLOW]: { prompt: 'Close the first issue.', sql: CLOSE } },
    agents: {
      [LONG]: { model: { name: 'mock', baseUrl: `${model.url}/v1` }, mcp },
      right: { command: sql(CLOSE) },
      broken: { command: 'exit 75' },
    },
  });
  await run('eval', 'suite.yaml', '--out', 'run');
  const page = await newPage();
  await opener(page, path)('run/index.html');
  await expectLegible(page, 'run');

  const agents = tableWith(page, 'pass^2');
  expect(await rightEdge(agents)).toBeLessThanOrEqual(await rightEdge(agents.locator('..')));
  await useLayout(page, LAYOUTS.narrow);
  expect(await rightEdge(agents.getByRole('cell').first())).toBeLessThan(LAYOUTS.narrow.width);
  expect(await rightEdge(page.locator('a.cell').first())).toBeLessThan(LAYOUTS.narrow.width);
  await useLayout(page, LAYOUTS.light);

  const mode = tableWith(page, 'trials with').getByRole('row', { name: 'unknown-tool' });
  await pressByKeyboard(page, mode.locator('summary'));
  await pressByKeyboard(page, mode.getByRole('link'));
  await page.waitForURL(/\/1\/report\.html$/);
  expect(await page.locator('.timeline').innerText()).toMatch(
    /Close the first issue\..*<img src=x.*resolve_ticket.*Unknown tool.*close_issue.*\+1\.00.*Updated issues.*issues_delete.*Deleted issues.*Done\./s,
  );
  await expectLegible(page, 'trial');

  const statement = page.locator('.timeline').locator('pre', { hasText: 'DELETE FROM issues' });
  expect(await statement.isVisible()).toBe(false);
  await page.getByRole('link', { name: 'operation 2' }).first().click();
  await statement.waitFor();
  // Whatever is scrolled to, the entry's title must be in view with it.
  const entry = page.locator('details', { has: page.locator('#operation-2') });
  expect((await entry.boundingBox()).y).toBeGreaterThanOrEqual(0);
});

test('a comparison shows a fall that crashes caused, leads to its runs and trials, and follows a rescore', async () => {
  const { run, path } = app.suite({
    trials: 2,
    workflows: { [LONG_WORKFLOW]: { prompt: 'Close the first issue.', sql: CLOSE } },
    agents: { [LONG]: { command: `${sql(CLOSE)}; test ! -e crash` } },
  });
  await run('eval', 'suite.yaml', '--out', 'first run');
  fs.writeFileSync(path('crash'), '');
  await run('eval', 'suite.yaml', '--out', 'second #2');
  await run('compare', 'first run', 'second #2');
  const page = await newPage();
  const open = () => opener(page, path)('second #2/comparison.html');
  await open();
  expect(await page.locator('.changes .bad').last().innerText()).toBe('passed 2/2 → 0/2, 2 crashed');
  await expectLegible(page, 'comparison');

  await page.getByRole('link', { name: 'first run' }).click();
  await page.getByRole('heading', { name: 'Run first run' }).waitFor();
  await open();
  const crashes = page.getByRole('row', { name: /^crashed/ });
  await crashes.locator('summary').click();
  await crashes.getByRole('link').last().click();
  await page.getByRole('heading', { name: 'Crashed' }).waitFor();

  await run('rescore', 'first run', '--profile', 'agent-cow');
  await open();
  expect(await page.locator('main').innerText()).toMatch(/One of the runs has changed.*profile agent-cow/);
  await run('rescore', 'first run');
  await open();
  expect(await page.locator('main').innerText()).toContain('2/2 → 0/2');
}, 120_000);
