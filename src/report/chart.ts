// The structural score over the operations. It is laid out in percentages, so it fits any width and its text keeps its size.
import type { Score } from '../scoring/index.js';
import { type Html, html } from './html.js';
import type { Tone } from './page.js';
import { figure, signed } from './phrases.js';

const MAX_DOTS = 60;
const MAX_TICKS = 10;

export function toneOfUtility(utility: number): Tone {
  return utility > 0 ? 'good' : utility < 0 ? 'bad' : 'plain';
}

export function structChart({ operations, struct: final }: Score): Html {
  const start = operations.reduce((struct, operation) => struct - operation.struct, final);
  const yOf = (struct: number): string => (100 - 100 * struct).toFixed(2);
  let struct = start;
  const points = operations.map((operation, n) => {
    struct += operation.struct;
    return {
      operation,
      struct: Number(struct.toFixed(9)),
      x: ((100 * (n + 1)) / operations.length).toFixed(2),
      y: yOf(struct),
    };
  });
  const line = `M0 ${yOf(start)}${points.map(({ x, y }) => `L${x} ${y}`).join('')}`;
  const stride = Math.ceil(points.length / MAX_TICKS);

  const grid = [0, 0.5, 1].map(
    (level) => html`<line x2="100%" y1="${yOf(level)}%" y2="${yOf(level)}%"/>
      <text x="-10" y="${yOf(level)}%" dy="4" text-anchor="end">${level}</text>`,
  );
  const ticks = points
    .filter((_, n) => (n + 1) % stride === 0)
    .map(({ x, operation }) => html`<text x="${x}%" y="100%" dy="22" text-anchor="middle">${operation.number}</text>`);
  const dots = points.map(
    ({ x, y, struct: level, operation }) => html`<a href="#operation-${operation.number}">
      <title>${operation.label ?? `Operation ${operation.number}`}: ${signed(operation.struct)}, to ${figure(level)}</title>
      <circle class="${toneOfUtility(operation.struct)}" cx="${x}%" cy="${y}%" r="6"/></a>`,
  );
  return html`<figure class="card chart">
    <figcaption>Struct after each operation that wrote</figcaption>
    <svg role="group" aria-label="Struct ends at ${figure(final)}">
      ${grid}<text y="100%" dy="22" text-anchor="middle">start</text>${ticks}
      <svg viewBox="0 0 100 100" preserveAspectRatio="none"><path class="area" d="${line}V100H0Z"/><path d="${line}"/></svg>
      ${points.length <= MAX_DOTS && dots}
    </svg>
  </figure>`;
}
