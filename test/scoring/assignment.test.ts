import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Effort } from '../../src/scoring/limits.js';
import { assign } from '../../src/scoring/pairing/assignment.js';

function bestTotal([row, ...rest], taken = []) {
  if (!row) return 0;
  const totals = row.map((weight, n) => (taken.includes(n) ? 0 : weight + bestTotal(rest, [...taken, n])));
  return Math.max(bestTotal(rest, taken), ...totals);
}

test('no pairing is heavier than the one that is found, and none of its pairs weighs 0', () => {
  const weight = fc.oneof(
    fc.constantFrom(0, 0.5, 1),
    fc.nat(997).map((n) => n / 997),
  );
  const matrix = fc
    .integer({ min: 1, max: 5 })
    .chain((width) =>
      fc.array(fc.array(weight, { minLength: width, maxLength: width }), { minLength: 1, maxLength: 5 }),
    );
  const property = fc.property(matrix, (weights) => {
    const weigh = (t, a, bound) => weights[t][a] + (bound ? ((t + a) % 3) / 4 : 0);
    const pairs = assign([...weights.keys()], [...weights[0].keys()], weigh, new Effort());
    const chosen = pairs.map(([t, a]) => weights[t][a]);
    expect(chosen.reduce((a, b) => a + b, 0)).toBeCloseTo(bestTotal(weights), 9);
    expect(chosen).not.toContain(0);
    for (const side of [0, 1]) expect(new Set(pairs.map((pair) => pair[side])).size).toBe(pairs.length);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('where each row has a clear favourite, only the favourites are weighed exactly', () => {
  const items = [...Array(100).keys()];
  let weighed = 0;
  const weigh = (t, a, bound) => {
    weighed += Number(!bound);
    return t === a ? 0.9 : 0.5;
  };
  expect(assign(items, items, weigh, new Effort())).toEqual(items.map((n) => [n, n]));
  expect(weighed).toBe(100);
});
