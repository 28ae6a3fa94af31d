// Chromium, for the tests of pages. COW_CHROMIUM names the browser; COW_SCREENSHOTS names a directory to keep pictures in.
import { execSync } from 'node:child_process';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';

export const LAYOUTS = {
  light: { colorScheme: 'light', width: 1280 },
  dark: { colorScheme: 'dark', width: 1280 },
  narrow: { colorScheme: 'light', width: 360 },
};

const browser = await chromium.launch({
  executablePath: process.env.COW_CHROMIUM ?? execSync('command -v chromium', { encoding: 'utf8' }).trim(),
});
afterAll(() => browser.close());

/** A tab for the length of the test, which fails if a script throws, opens a dialog or breaks the page's policy. */
export async function newPage(options = {}) {
  const page = await browser.newPage({ viewport: { width: LAYOUTS.light.width, height: 800 }, ...options });
  page.setDefaultTimeout(45_000);
  const surprises = [];
  page.on('dialog', (dialog) => surprises.push(dialog.message()));
  page.on('pageerror', (error) => surprises.push(error.message));
  page.on('console', (message) => /Content.Security.Policy/.test(message.text()) && surprises.push(message.text()));
  onTestFinished(async () => {
    await page.close();
    expect(surprises).toEqual([]);
  });
  return page;
}

export async function useLayout(page, { colorScheme, width }) {
  await page.emulateMedia({ colorScheme });
  await page.setViewportSize({ width, height: 800 });
}

/** In every layout the page needs no scrolling sideways, folded or not, and its text stands out from its ground. */
export async function expectLegible(page, name) {
  for (const [layout, settings] of Object.entries(LAYOUTS)) {
    await useLayout(page, settings);
    const folder = process.env.COW_SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${name}-${layout}.png`), fullPage: true });
    const measured = await page.evaluate(measure);
    expect(measured.width, `${name}, ${layout}`).toBe(settings.width);
    expect(measured.contrast, `${name}, ${layout}`).toBeGreaterThan(4.5);
    expect(measured.unnamed, `${name}, ${layout}`).toEqual([]);
  }
  await useLayout(page, LAYOUTS.light);
}

/** Runs in the page. `contrast` is the lowest by WCAG's formula, and `unnamed` are the fields that have no label. */
function measure() {
  const closed = [...document.querySelectorAll('details:not([open])')];
  for (const details of closed) details.open = true;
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
  const measured = {
    width: document.documentElement.scrollWidth,
    contrast: Math.min(...contrasts.map((ratio) => Math.max(ratio, 1 / ratio))),
    unnamed: [...document.querySelectorAll('input:not([type=hidden]), select, textarea')]
      .filter((field) => field.labels.length === 0 && !field.ariaLabel)
      .map(({ name }) => name),
  };
  for (const details of closed) details.open = false;
  return measured;
}

/** Reaches a control with the Tab key alone, and presses it. */
export async function pressByKeyboard(page, control, key = 'Enter') {
  await control.waitFor();
  for (let presses = 0; !(await control.evaluate((element) => element === document.activeElement)); presses++) {
    expect(presses, 'presses of Tab').toBeLessThan(100);
    await page.keyboard.press('Tab');
  }
  if (key) await page.keyboard.press(key);
}
