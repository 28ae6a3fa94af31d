// The Ratcliff/Obershelp ratio over code points, as Python's difflib.SequenceMatcher computes it.
// The JavaScript ports of difflib give the same ratio, but their time grows with the square of a text's length.
import { groupBy } from '../../collections.js';
import type { Effort } from '../limits.js';
import { Substrings } from './substrings.js';

const BUCKETS = 32;
const AUTOJUNK_LENGTH = 200;
const NO_CODE_POINT = -2;

const shortTexts = new Substrings(4096);

/** A text made ready for many comparisons. */
export class Letters {
  readonly points: Int32Array;
  /** How many code points fall in each of a few buckets. */
  readonly histogram = new Int32Array(BUCKETS);

  constructor(text: string) {
    this.points = Int32Array.from(text, (letter) => letter.codePointAt(0) as number);
    for (const point of this.points) (this.histogram[point % BUCKETS] as number)++;
  }
}

export interface Block {
  readonly truth: number;
  readonly agent: number;
  readonly length: number;
}

/** The runs that two texts share, in no order: the longest, and then the same on either side of it. */
export function matchingBlocks(truth: Int32Array, agent: Int32Array, effort: Effort, autojunk = false): Block[] {
  const substrings = agent.length <= shortTexts.capacity ? shortTexts : new Substrings(agent.length);
  const searched = autojunk && agent.length >= AUTOJUNK_LENGTH ? withoutPopular(truth, agent) : truth;
  const blocks: Block[] = [];
  const ranges: [number, number, number, number][] = [[0, truth.length, 0, agent.length]];
  for (let range = ranges.pop(); range; range = ranges.pop()) {
    const [truthStart, truthEnd, agentStart, agentEnd] = range;
    if (truthStart === truthEnd || agentStart === agentEnd) continue;
    effort.spend(truthEnd - truthStart + agentEnd - agentStart);
    substrings.index(agent, agentStart, agentEnd);
    const run = substrings.longestRun(searched, truthStart, truthEnd);
    let { here, there, length } = run ?? { here: truthStart, there: agentStart, length: 0 };
    // Popular code points cannot be found, but a run grows over them.
    for (; here > truthStart && there > agentStart && truth[here - 1] === agent[there - 1]; here--, there--) length++;
    while (here + length < truthEnd && there + length < agentEnd && truth[here + length] === agent[there + length]) {
      length++;
    }
    if (length === 0) continue;
    blocks.push({ truth: here, agent: there, length });
    ranges.push([truthStart, here, agentStart, there], [here + length, truthEnd, there + length, agentEnd]);
  }
  return blocks;
}

/** difflib's `autojunk` hides each code point that makes up more than 1% of the second text. */
function withoutPopular(truth: Int32Array, agent: Int32Array): Int32Array {
  const occurrences = groupBy(agent, (point) => point);
  const most = Math.floor(agent.length / 100) + 1;
  return truth.map((point) => ((occurrences.get(point)?.length ?? 0) > most ? NO_CODE_POINT : point));
}

export function textRatio(truth: Letters, agent: Letters, effort: Effort, autojunk = false): number {
  let shared = 0;
  for (const { length } of matchingBlocks(truth.points, agent.points, effort, autojunk)) shared += length;
  return ratio(shared, truth, agent);
}

/** No less than `textRatio`, in constant time. */
export function textRatioBound(truth: Letters, agent: Letters): number {
  let shared = 0;
  for (let n = 0; n < BUCKETS; n++) shared += Math.min(truth.histogram[n] as number, agent.histogram[n] as number);
  return ratio(shared, truth, agent);
}

function ratio(shared: number, truth: Letters, agent: Letters): number {
  const total = truth.points.length + agent.points.length;
  return total === 0 ? 1 : (2 * shared) / total;
}
