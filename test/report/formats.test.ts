import { expect, test } from 'vitest';
import { html } from '../../src/report/html.js';
import { scoreMarkdown } from '../../src/report/markdown.js';
import { figure } from '../../src/report/phrases.js';
import { scorePage } from '../../src/report/score-page.js';
import { sessionPage } from '../../src/report/session-page.js';
import { changesText, diffText, scoreText } from '../../src/report/text.js';
import { netChanges, score } from '../../src/scoring/index.js';
import { agent, close, truth } from '../scoring/recordings.js';
import { faultySample, hostileSample, listOf } from './samples.js';

const hostile = hostileSample();

test('the template escapes text, but not what it made itself', () => {
  const page = html`<p title="${'"'}">${['<', html`<br>`, false, null, 0]}</p>`;
  expect(String(page)).toBe('<p title="&#34;">&#60;<br>0</p>');
});

test('a figure is never rounded to perfect or to nothing', () => {
  expect([1, 0.9999, 0.5, 0.0001, 0].map(figure)).toEqual(['1.00', '0.99', '0.50', '0.01', '0.00']);
});

test('the Markdown tells an agent what to mend', async () => {
  await expect(scoreMarkdown(faultySample().result)).toMatchFileSnapshot('faulty.md.snap');
});

test('a stale truth makes the verdict Undecided in every format', () => {
  const { agent: done, result } = faultySample();
  const stale = { ...result, undecided: 'Issue 31 has appeared since.' };
  for (const text of [scoreText(stale), scoreMarkdown(stale), scorePage(stale, done)]) {
    expect(text).toMatch(/undecided.*Issue 31 has appeared since/is);
    expect(text).not.toMatch(/\b(Fail|FAIL)\b/);
  }
  expect(listOf({ result: stale })).toContain('>Undecided<');
});

test('findings that have no rows are shown, and so is the rule that would settle one', () => {
  const finding = (kind, message, rule) => ({ kind, message, rule, operation: null, table: null, rows: [] });
  const findings = [finding('wrong-answer', 'It said 4.'), finding('failed-check', 'No owner.', 'tags: unordered')];
  const page = scorePage({ ...score(agent(), truth()), pass: false, findings }, agent());
  expect(page).toMatch(/1 check failed, the answer is wrong.*Wrong answer.*It said 4.*Failed check.*tags: unordered/s);
  expect(page).not.toContain('#row-');
});

test('row data stays text in every page', () => {
  const pages = [
    scorePage(hostile.result, hostile.agent),
    sessionPage(hostile.agent, netChanges(hostile.agent)),
    listOf(hostile),
  ];
  for (const page of pages) {
    expect(page).toContain('&#60;img');
    expect(page).not.toContain('<img');
  }
});

test('row data stays inside code in Markdown', () => {
  const markdown = scoreMarkdown(hostile.result);
  const prose = markdown.replace(/^(`{3,})text\n[\s\S]*?\n\1$/gm, '').replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, '');
  expect(markdown).toContain('<img');
  expect(prose).not.toMatch(/<img|\[a\]|`/);
});

test('row data cannot drive a terminal', () => {
  for (const text of [scoreText(hostile.result), diffText(hostile.result), changesText(netChanges(hostile.agent))]) {
    expect(text).toContain('\\u001b[2J');
    expect(text.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
  }
});

test('the page of a large session stays small, and says what it leaves out', () => {
  const done = agent(...Array.from({ length: 3000 }, (_, n) => close(n)));
  const page = scorePage(score(done, truth()), done);
  expect(page.length).toBeLessThan(600_000);
  expect(page).toContain('2,700 more rows left out');
  expect(page).toContain('2,500 more operations left out');
});
