// The pages in Chromium. COW_CHROMIUM names the browser; COW_SCREENSHOTS names a directory to keep pictures in.
import { execSync } from 'node:child_process';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, describe, expect, test } from 'vitest';
import { scorePage } from '../../src/report/score-page.js';
import { sessionPage } from '../../src/report/session-page.js';
import { sessionsPage } from '../../src/report/sessions-page.js';
import { netChanges } from '../../src/scoring/index.js';
import { faultySample, HOSTILE, hostileSample, listed } from '../report/samples.js';

const [faulty, hostile] = [faultySample(), hostileSample()];
const PAGES = {
  score: scorePage(faulty.result, faulty.agent),
  hostile: scorePage(hostile.result, hostile.agent),
  session: sessionPage(faulty.agent, netChanges(faulty.agent)),
  sessions: sessionsPage([listed(faulty), { ...listed(faulty), name: 'goal', sealed: true, truth: null, score: null }]),
};
const LAYOUTS = {
  light: { colorScheme: 'light', viewport: { width: 1040, height: 800 } },
  dark: { colorScheme: 'dark', viewport: { width: 1040, height: 800 } },
  narrow: { colorScheme: 'light', viewport: { width: 360, height: 700 } },
};

const browser = await chromium.launch({
  executablePath: process.env.COW_CHROMIUM ?? execSync('command -v chromium', { encoding: 'utf8' }).trim(),
});
afterAll(() => browser.close());

async function open(markup, layout = LAYOUTS.light) {
  const page = await browser.newPage(layout);
  const surprises = [];
  for (const event of ['request', 'dialog', 'console', 'pageerror']) page.on(event, () => surprises.push(event));
  await page.setContent(markup);
  return { page, surprises };
}

/** The lowest WCAG contrast between any text and what is behind it. Runs in the page. */
function lowestContrast() {
  const luminance = (colour) => {
    const channels = colour.match(/[\d.]+/g).map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * channels[0] + 0.7152 * channels[1] + 0.0722 * channels[2] + 0.05;
  };
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour.startsWith('rgb(') ? colour : behind(element.parentElement);
  };
  const contrasts = [...document.querySelectorAll('main *')]
    .filter(({ childNodes }) => [...childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim()))
    .map((element) => luminance(getComputedStyle(element).color) / luminance(behind(element)));
  return Math.min(...contrasts.map((ratio) => Math.max(ratio, 1 / ratio)));
}

describe.each(Object.keys(LAYOUTS))('in the %s layout', (layout) => {
  test.each(Object.keys(PAGES))('the %s page fits, is legible and loads nothing', async (name) => {
    const { page, surprises } = await open(PAGES[name], LAYOUTS[layout]);
    const folder = process.env.COW_SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${name}-${layout}.png`), fullPage: true });
    await page.locator('details').evaluateAll((all) => all.map((details) => details.setAttribute('open', '')));
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(LAYOUTS[layout].viewport.width);
    expect(await page.evaluate(lowestContrast)).toBeGreaterThan(4.5);
    expect(surprises).toEqual([]);
    await page.close();
  });
});

test('a finding leads to its row, where the letters that differ are marked', async () => {
  const { page } = await open(PAGES.score);
  await page.locator('.finding', { hasText: 'Wrong value' }).getByRole('link', { name: 'diff' }).click();
  expect(await page.locator(':target mark').allTextContents()).toEqual(['Mon', 'Fri']);
});

test('a dot of the chart leads to its operation, whose statements unfold', async () => {
  const { page } = await open(PAGES.score);
  await page.locator('.chart circle.bad').click();
  await page.locator(':target summary').click();
  expect(await page.locator(':target').innerText()).toMatch(/set_state.*Wrong row.*UPDATE issues/s);
});

test('markup in row data is shown as it is, and control characters are spelt out', async () => {
  const { page } = await open(PAGES.hostile);
  const shown = HOSTILE.replace('\u001b', '\\u001b').replace('\u202e', '\\u202e');
  expect(await page.locator('h1').textContent()).toContain(shown);
  expect(await page.locator('td.bad').first().textContent()).toBe(`${shown}!`);
  expect(await page.locator('img').count()).toBe(0);
});
