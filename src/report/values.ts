// A value in a page. Of a long one it shows where it differs from another, and folds the rest.

import { Letters, matchingBlocks } from '../scoring/compare/text.js';
import type { Value } from '../scoring/index.js';
import { Effort } from '../scoring/limits.js';
import { isHidden } from '../scoring/privacy/digests.js';
import { counted } from '../scoring/wording.js';
import { type Content, html } from './html.js';

/** All in characters. A longer stretch is folded, down to `CONTEXT` on each side of a difference. */
const UNFOLDED = 300;
const CONTEXT = 60;
/** The most that one fold holds, and the most that is searched for differences after the first. */
const MAX_FOLDED = 5000;
const MAX_SEARCHED = 6000;

/** Below this share of common letters, marking those that differ would mark nearly all. */
const MARKED_SHARE = 0.5;

interface Stretch {
  readonly letters: Int32Array;
  readonly differs: boolean;
}

export function value(text: Value): Content {
  if (text === null) return html`<i>NULL</i>`;
  if (isHidden(text)) return html`<i>not kept</i>`;
  if (text === '') return html`<i>empty</i>`;
  return isLong(text) ? folded(new Letters(text).points, UNFOLDED - CONTEXT, 0) : text;
}

export function isLong(text: Value): boolean {
  return (text?.length ?? 0) > UNFOLDED;
}

/** Both values, with the letters that differ marked. */
export function differing(first: Value, second: Value): [Content, Content] {
  const plain = (): [Content, Content] => [value(first), value(second)];
  if (!first || !second || first === second || isHidden(first) || isHidden(second)) return plain();
  const [a, b] = [new Letters(first).points, new Letters(second).points];
  const shorter = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < shorter && a[start] === b[start]) start++;
  while (start + end < shorter && a.at(-1 - end) === b.at(-1 - end)) end++;

  const middleOf = (letters: Int32Array): Int32Array => letters.subarray(start, letters.length - end);
  const searched = { truth: middleOf(a).slice(0, MAX_SEARCHED), agent: middleOf(b).slice(0, MAX_SEARCHED) };
  const blocks = matchingBlocks(searched.truth, searched.agent, new Effort(Number.POSITIVE_INFINITY));
  const common = blocks.reduce((total, { length }) => total + length, 0);
  const isAlike = (shared: number, lengths: number): boolean => 2 * shared >= MARKED_SHARE * lengths;
  if (!isLong(first) && !isLong(second) && !isAlike(start + common + end, a.length + b.length)) return plain();
  const kept = isAlike(common, searched.truth.length + searched.agent.length) ? blocks : [];
  kept.sort((one, other) => one.truth - other.truth);

  const show = (letters: Int32Array, side: 'truth' | 'agent'): Content => {
    const same = [
      { from: 0, length: start },
      ...kept.map((block) => ({ from: start + block[side], length: block.length })),
      { from: letters.length - end, length: end },
    ];
    let done = 0;
    const stretches = same.flatMap(({ from, length }): Stretch[] => {
      const gap = letters.subarray(done, from);
      done = from + length;
      return [
        { letters: gap, differs: true },
        { letters: letters.subarray(from, done), differs: false },
      ];
    });
    return stretches.map(stretch);
  };
  return [show(a, 'truth'), show(b, 'agent')];
}

function stretch({ letters, differs }: Stretch): Content {
  if (!differs) return folded(letters, CONTEXT, CONTEXT);
  return letters.length > 0 && html`<mark>${folded(letters, UNFOLDED - CONTEXT, CONTEXT)}</mark>`;
}

/** Shows the first `head` and the last `tail` letters. */
function folded(letters: Int32Array, head: number, tail: number): Content {
  const text = (from: number, to: number): string => String.fromCodePoint(...letters.subarray(from, to));
  const { length } = letters;
  if (length <= UNFOLDED) return text(0, length);
  const inside = length - head - tail;
  const leftOut = inside > MAX_FOLDED && html`<i> and ${counted(inside - MAX_FOLDED, 'character')} left out </i>`;
  const content = [text(head, head + Math.min(inside, MAX_FOLDED)), leftOut];
  return html`${text(0, head)}<details class="fold"><summary>${counted(inside, 'character')}</summary>${content}</details>${text(length - tail, length)}`;
}
