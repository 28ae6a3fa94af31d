import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Letters, textRatio, textRatioBound } from '../../src/scoring/compare/text.js';
import { Effort } from '../../src/scoring/limits.js';

const ratio = (truth, agent, autojunk = false) =>
  textRatio(new Letters(truth), new Letters(agent), new Effort(), autojunk);

const DIFFLIB = `
import difflib, json, sys
pairs = json.load(sys.stdin.buffer)
print(json.dumps([[difflib.SequenceMatcher(None, a, b, junk).ratio() for junk in (False, True)] for a, b in pairs]))`;

const textOf = (letters, maxLength) => fc.string({ unit: fc.constantFrom(...letters), maxLength, size: 'max' });
const prose = textOf('      eeeeettttaaaooinnshrdlcumwfgypbvkjxqzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789é😀😁', 500);
const pairs = fc.sample(
  fc.oneof(
    fc.tuple(textOf('ab', 30), textOf('ab', 30)),
    fc.tuple(textOf('abc😀😁', 250), textOf('abc😀😁', 250)),
    fc.tuple(prose, prose),
    fc.tuple(prose, prose, prose).map(([a, b, c]) => [a + b + c, c + b + a]),
  ),
  { seed: 1, numRuns: 200 },
);

test.skipIf(spawnSync('python3', ['-V']).error)(
  "the ratio is that of Python's difflib, with and without autojunk",
  () => {
    const expected = JSON.parse(spawnSync('python3', ['-c', DIFFLIB], { input: JSON.stringify(pairs) }).stdout);
    expect(pairs.map(([a, b]) => [ratio(a, b), ratio(a, b, true)])).toEqual(expected);
  },
);

test('it counts code points, not UTF-16 units', () => {
  expect(ratio('😀', '😁')).toBe(0);
  expect(ratio('a😀', 'a😁')).toBe(0.5);
});

test('the truth goes first', () => {
  expect([ratio('tide', 'diet'), ratio('diet', 'tide')]).toEqual([0.25, 0.5]);
});

test('the bound is never below the ratio', () => {
  for (const [a, b] of pairs)
    expect(textRatioBound(new Letters(a), new Letters(b))).toBeGreaterThanOrEqual(ratio(a, b));
});

test('a long text with one edit takes steps in proportion to its length', () => {
  const text = Array.from({ length: 20_000 }, (_, n) => `word${n}`).join(' ');
  const effort = new Effort();
  const edited = text.replace('word9000 ', 'ward9000 ');
  expect(textRatio(new Letters(text), new Letters(edited), effort)).toBe(1 - 1 / text.length);
  expect(effort.steps).toBeLessThan(4 * text.length);
});
