const NONE = -1;

/**
 * A suffix automaton: it finds the longest run that two sequences share in time proportional to their lengths,
 * where difflib's table takes their product. Its arrays are reused from one text to the next.
 */
export class Substrings {
  // By state.
  private readonly longest: Int32Array;
  private readonly suffix: Int32Array;
  private readonly firstEnd: Int32Array;
  private readonly firstEdge: Int32Array;
  // By edge. The edges of a state are a linked list.
  private readonly symbol: Int32Array;
  private readonly target: Int32Array;
  private readonly nextEdge: Int32Array;
  private states = 0;
  private edges = 0;

  constructor(readonly capacity: number) {
    const perSymbol = (count: number): Int32Array => new Int32Array(count * capacity + 1);
    [this.longest, this.suffix, this.firstEnd, this.firstEdge] = [
      perSymbol(2),
      perSymbol(2),
      perSymbol(2),
      perSymbol(2),
    ];
    [this.symbol, this.target, this.nextEdge] = [perSymbol(3), perSymbol(3), perSymbol(3)];
  }

  /** Starts over with the substrings of `text` from `start` up to `end`. */
  index(text: Int32Array, start: number, end: number): void {
    const { longest, suffix, target } = this;
    this.states = 0;
    this.edges = 0;
    let last = this.addState(0, NONE, 0);
    for (let position = start; position < end; position++) {
      const symbol = text[position] as number;
      const added = this.addState(position - start + 1, 0, position + 1);
      let state = last;
      last = added;
      for (; state !== NONE && this.edge(state, symbol) === NONE; state = suffix[state] as number) {
        this.addEdge(state, symbol, added);
      }
      if (state === NONE) continue;
      const next = target[this.edge(state, symbol)] as number;
      const length = (longest[state] as number) + 1;
      suffix[added] = longest[next] === length ? next : this.split(next, length, state, symbol);
    }
  }

  /** The longest run of `text` that is indexed: the first in `text`, and then the first in the indexed text. */
  longestRun(text: Int32Array, start: number, end: number): { here: number; there: number; length: number } | null {
    const { longest, suffix, target, firstEnd } = this;
    let [state, length, bestLength, bestEnd, bestState] = [0, 0, 0, 0, 0];
    for (let position = start; position < end; position++) {
      const symbol = text[position] as number;
      let edge = this.edge(state, symbol);
      while (edge === NONE && state !== 0) {
        state = suffix[state] as number;
        length = longest[state] as number;
        edge = this.edge(state, symbol);
      }
      if (edge === NONE) continue;
      state = target[edge] as number;
      if (++length <= bestLength) continue;
      bestLength = length;
      bestEnd = position + 1;
      bestState = state;
    }
    if (bestLength === 0) return null;
    return { here: bestEnd - bestLength, there: (firstEnd[bestState] as number) - bestLength, length: bestLength };
  }

  /** Gives the substrings of `whole` up to `length` a state of their own, and leads `from` and its suffixes there. */
  private split(whole: number, length: number, from: number, symbol: number): number {
    const { suffix, target } = this;
    const part = this.addState(length, suffix[whole] as number, this.firstEnd[whole] as number);
    for (let edge = this.firstEdge[whole] as number; edge !== NONE; edge = this.nextEdge[edge] as number) {
      this.addEdge(part, this.symbol[edge] as number, target[edge] as number);
    }
    for (let state = from; state !== NONE; state = suffix[state] as number) {
      const edge = this.edge(state, symbol);
      if (target[edge] !== whole) break;
      target[edge] = part;
    }
    suffix[whole] = part;
    return part;
  }

  private addState(longest: number, suffix: number, firstEnd: number): number {
    this.longest[this.states] = longest;
    this.suffix[this.states] = suffix;
    this.firstEnd[this.states] = firstEnd;
    this.firstEdge[this.states] = NONE;
    return this.states++;
  }

  private addEdge(state: number, symbol: number, target: number): void {
    this.symbol[this.edges] = symbol;
    this.target[this.edges] = target;
    this.nextEdge[this.edges] = this.firstEdge[state] as number;
    this.firstEdge[state] = this.edges++;
  }

  private edge(state: number, symbol: number): number {
    let edge = this.firstEdge[state] as number;
    while (edge !== NONE && this.symbol[edge] !== symbol) edge = this.nextEdge[edge] as number;
    return edge;
  }
}
