// The pairing with the greatest total weight.
import { munkres } from 'munkres';
import { entryOf, groupBy } from '../../collections.js';
import type { Effort } from '../limits.js';

/** From 0, for no match, upwards. With `bound`, the answer is quick but may be too high. */
export type Weigh<Item> = (truth: Item, agent: Item, bound: boolean) => number;

/** Differences below this come from the order of additions. */
const ROUNDING = 1e-12;

/** A cell of the solver's matrix takes memory, and is visited many times. */
const STEPS_PER_CELL = 20;

/** The position of the heaviest candidate, the earliest on a tie. Only those whose bound leaves them a chance are weighed. */
export function heaviest<Item>(candidates: readonly Item[], weigh: (item: Item, bound: boolean) => number) {
  const bounds = candidates.map((item) => weigh(item, true));
  const likeliest = bounds.reduce((best, bound, n) => (bound > (bounds[best] as number) ? n : best), 0);
  let best = { position: likeliest, weight: weigh(candidates[likeliest] as Item, false) };
  const beats = (position: number, weight: number): boolean =>
    weight > best.weight + (position < best.position ? -ROUNDING : ROUNDING);
  bounds.forEach((bound, position) => {
    if (position === likeliest || !beats(position, bound)) return;
    const weight = weigh(candidates[position] as Item, false);
    if (beats(position, weight)) best = { position, weight };
  });
  return best;
}

export function assign<Item>(truth: Item[], agent: Item[], weigh: Weigh<Item>, effort: Effort): [Item, Item][] {
  if (truth.length <= agent.length) return assignFewer(truth, agent, weigh, effort);
  return assignFewer(agent, truth, (a, t, bound) => weigh(t, a, bound), effort).map(([a, t]) => [t, a]);
}

/**
 * No pairing beats the one in which everyone gets a first choice. So only those who want the same partner go to the
 * solver, joined by any whose choice it takes away. Where rows mostly agree, that is few or none.
 */
function assignFewer<Item>(few: Item[], many: Item[], weigh: Weigh<Item>, effort: Effort): [Item, Item][] {
  effort.spend(few.length * many.length);
  const weighed = new Map<Item, Map<Item, number>>();
  const weighOnce = (item: Item, other: Item): number =>
    entryOf(
      entryOf(weighed, item, () => new Map()),
      other,
      () => weigh(item, other, false),
    );
  const firstChoice = (item: Item) =>
    heaviest(many, (other, bound) => (bound ? weigh(item, other, true) : weighOnce(item, other)));
  const choices = new Map(few.map((item) => [item, firstChoice(item)]));
  const contenders = new Map<Item, Float64Array>();
  for (;;) {
    const wanting = [...choices].filter(([, { weight }]) => weight > 0);
    const rivals = [...groupBy(wanting, ([, { position }]) => position).values()].filter(({ length }) => length > 1);
    if (rivals.length === 0) return wanting.map(([item, { position }]) => [item, many[position] as Item]);

    // Once many contend, the rest would only trickle in, at the price of a solution each time.
    const crowded = contenders.size * 4 > few.length;
    const joining = crowded ? few : rivals.flat().map(([item]) => item);
    effort.spend(new Set([...contenders.keys(), ...joining]).size * many.length * STEPS_PER_CELL);
    for (const item of joining) {
      entryOf(contenders, item, () =>
        Float64Array.from(many, (other) => costOf(weighed.get(item)?.get(other) ?? weigh(item, other, false))),
      );
    }
    const [items, costs] = [[...contenders.keys()], [...contenders.values()]];
    for (const [row, position] of munkres(costs)) {
      choices.set(items[row] as Item, { position, weight: -(costs[row]?.[position] as number) * ROUNDING });
    }
  }
}

/** Whole numbers, so that the solver's sums are exact. */
function costOf(weight: number): number {
  return -Math.round(weight / ROUNDING);
}
