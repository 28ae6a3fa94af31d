import fc from 'fast-check';
import { expect, test } from 'vitest';
import { html } from '../../src/report/html.js';
import { differing } from '../../src/report/values.js';

const markupOf = (first, second) => differing(first, second).map((content) => String(html`${content}`));
const visible = (markup) => markup.replace(/<details.*?<\/details>/gs, '…').replace(/<.*?>/g, '');
const whole = (markup) => markup.replace(/<summary>.*?<\/summary>|<.*?>/g, '');

test('two values that differ never look the same, and unfolding gives each back', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', ' ', '😀', 'c'.repeat(150)), maxLength: 10 });
  const property = fc.property(text, text, text, text, (start, one, other, end) => {
    const values = [`x${start}${one}${end}`, `x${start}${other}${end}`];
    fc.pre(one !== other);
    const [first, second] = markupOf(...values);
    expect([whole(first), whole(second)]).toEqual(values);
    expect(first.replace(/<\/summary>.*?<\/details>/gs, '')).not.toBe(
      second.replace(/<\/summary>.*?<\/details>/gs, ''),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a difference shows however deep in a value it is, and the page stays small', () => {
  const filler = 'word '.repeat(200_000);
  const [first, second] = markupOf(`${filler}yes${filler}`, `${filler}no${filler}`);
  expect([visible(first), visible(second)]).toEqual([expect.stringContaining('yes'), expect.stringContaining('no')]);
  expect(first.length).toBeLessThan(12_000);
});
