/** A table before it is laid out for a terminal, a page or Markdown. The first cell of a row names it. */
export interface FigureTable<Cell = string> {
  readonly head: readonly string[];
  readonly rows: readonly (readonly Cell[])[];
}
