import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  estimateMean,
  estimateRate,
  meanDifference,
  pairedDifference,
  passAll,
  passAny,
  rateDifference,
} from '../../src/eval/statistics.js';

const successes = (count, of) => Array.from({ length: of }, (_, index) => Number(index < count));
const near = (...values) => values.map((value) => expect.closeTo(value, 3));

test("a mean has Student's interval", () => {
  // The standard error is 0.0707, and t for four degrees of freedom is 2.776.
  expect(estimateMean([0.3, 0.4, 0.5, 0.6, 0.7]).interval).toEqual(near(0.3037, 0.6963));
});

test('an interval stays within the range of a score, and one value has none', () => {
  expect(estimateMean([0, 1]).interval).toEqual([0, 1]);
  expect(estimateMean([0.5])).toEqual({ mean: 0.5, interval: null });
});

test("a rate has Wilson's interval, which stays open when every trial passes", () => {
  expect(estimateRate(successes(81, 263)).interval).toEqual(near(0.2553, 0.3662));
  expect(estimateRate(successes(20, 20)).interval).toEqual(near(0.8389, 1));
});

test('pairing finds a steady gain that the spread between workflows hides', () => {
  const before = [0.1, 0.3, 0.5, 0.7];
  const after = [0.19, 0.41, 0.59, 0.81];
  expect(pairedDifference(before, after).interval).toEqual(near(0.0816, 0.1184));
  expect(meanDifference(before, after).interval[0]).toBeLessThan(0);
});

test("independent means differ by Welch's interval", () => {
  // With no spread on one side, the other's two degrees of freedom remain: t is 4.303.
  expect(meanDifference([0.2, 0.2], [0.4, 0.5, 0.6]).interval).toEqual(near(0.0516, 0.5484));
  expect(meanDifference([0, 0], [1, 1])).toEqual({ mean: 1, interval: [1, 1] });
  expect(meanDifference([0], [1]).interval).toBeNull();
});

test("independent rates differ by Newcombe's interval", () => {
  expect(rateDifference(successes(48, 80), successes(56, 70)).interval).toEqual(near(0.0524, 0.3339));
});

test('pass@k and pass^k agree with counting every choice of k trials', () => {
  const choices = (items, k) =>
    k === 0 ? [[]] : items.flatMap((item, index) => choices(items.slice(index + 1), k - 1).map((c) => [item, ...c]));
  const cases = fc
    .integer({ min: 1, max: 8 })
    .chain((n) => fc.tuple(fc.constant(n), fc.nat(n), fc.integer({ min: 1, max: n })));
  fc.assert(
    fc.property(cases, ([trials, passed, k]) => {
      const all = choices(successes(passed, trials), k);
      expect(passAny(trials, passed, k)).toBeCloseTo(all.filter((c) => c.includes(1)).length / all.length, 10);
      expect(passAll(trials, passed, k)).toBeCloseTo(all.filter((c) => !c.includes(0)).length / all.length, 10);
    }),
    { seed: 1 },
  );
});
