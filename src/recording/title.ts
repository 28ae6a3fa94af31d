/** What a person knows a row by, for pages to show in place of its key. No score depends on it. */
export interface Title {
  /** Where the key stands: a reference, or the row's own key. The table has its schema, unless that is `public`. */
  readonly table: string;
  readonly column: string;
  readonly value: string;
  readonly title: string;
  /** The column that the title was read from, so that rules on it can keep the title out. */
  readonly source: readonly [schema: string, table: string, column: string];
}
