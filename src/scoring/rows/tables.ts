// What the recordings and the rules together say about each table.

import { groupBy } from '../../collections.js';
import { CowproxyError } from '../../errors.js';
import type { Recording, Shape, ShapeColumn } from '../../recording/types.js';
import { follows } from '../conventions.js';
import { tablesWithDrawnKeys } from '../noise/drawn.js';
import { Prompt } from '../noise/prompt.js';
import type { NoiseReason } from '../noise/reasons.js';
import type { Comparison, Rules } from '../rules.js';
import { anyFits, fits, hasWildcard, lastFitting } from './patterns.js';
import { alignShapes, tableName } from './shapes.js';

export interface ScoredColumn extends ShapeColumn {
  /** Its place in the table's images. */
  readonly index: number;
  readonly positions: ReadonlyMap<Shape, number>;
  /** Every shape has it. */
  readonly shared: boolean;
  readonly ignored: boolean;
  readonly comparison: Comparison | undefined;
  /** It is in a foreign key, or the rules declare it a reference. */
  readonly declared: boolean;
  /** The tables whose generated keys it may hold. */
  targets: readonly ScoredTable[];
  /** Why the app maintains it for itself, if it does. */
  upkeep: NoiseReason | undefined;
  /** Every new row got its value from a counter in another row. */
  isDispensed?: boolean;
  /** No difference in it is noise. */
  isLiteral: boolean;
}

export class ScoredTable {
  readonly name: string;
  readonly path: readonly [schema: string, table: string];
  readonly columns: readonly ScoredColumn[];
  /** Empty if there is none. */
  readonly key: readonly ScoredColumn[];
  readonly generatedKey: ScoredColumn | undefined;
  /** What tells one row from another: the key, or with no key every column that counts. */
  readonly identifying: readonly ScoredColumn[];
  /** The columns on which two inserts are compared. */
  readonly compared: readonly ScoredColumn[];
  readonly matchOn: readonly ScoredColumn[];
  readonly ignored: boolean;
  readonly forbidden: boolean;
  /** For each rule that ignores rows, the values that it wants in each of its columns. */
  readonly ignoredRows: readonly (readonly [ScoredColumn, readonly (string | null)[]])[][];
  /** The columns by which its rows are soft-deleted. */
  deletionMarks: readonly ScoredColumn[] = [];
  /** How its shapes differ. */
  readonly notes: readonly string[];

  constructor(
    readonly id: number,
    readonly latest: Shape,
    shapes: readonly Shape[],
    rules: Rules,
    hasDrawnKey: boolean,
  ) {
    this.name = tableName(latest);
    this.path = [latest.schema, latest.table];
    this.ignored = anyFits(rules.ignore?.tables, this.path);
    this.forbidden = anyFits(rules.forbidden, this.path);

    const { aligned, notes } = alignShapes(latest, shapes);
    this.notes = notes;
    this.columns = aligned.map(
      ({ column: { name, type, category, hasDefault, labels, isStamped, isDrawn }, positions }, index) => ({
        name,
        type,
        category,
        hasDefault,
        labels,
        isStamped,
        isDrawn,
        upkeep: undefined,
        isLiteral: lastFitting(rules.compare, [...this.path, name]) === 'exact',
        index,
        positions,
        shared: positions.size === shapes.length,
        ignored: anyFits(rules.ignore?.columns, [...this.path, name]),
        comparison: lastFitting(rules.compare, [...this.path, name]),
        declared:
          latest.foreignKeys.some(({ columns }) => columns.includes(name)) ||
          lastFitting(rules.references, [...this.path, name]) !== undefined,
        targets: [],
      }),
    );

    const key = latest.key.flatMap((name) => this.column(name) ?? []);
    this.key = key.every(({ shared }) => shared) ? key : [];
    const own = this.key.find(({ declared }) => !declared);
    const looksGenerated =
      this.key.length === 1 && (own?.type === 'uuid' || own?.hasDefault || (hasDrawnKey && !own?.isLiteral));
    this.generatedKey = looksGenerated || anyFits(rules.generatedKeys, this.path) ? own : undefined;
    const counted = this.columns.filter(({ ignored }) => !ignored);
    const uncompared = this.generatedKey ? [this.generatedKey] : this.key;
    this.identifying = this.key.length > 0 ? this.key : counted.filter(({ shared }) => shared);
    this.compared = counted.filter((column) => !uncompared.includes(column));

    this.matchOn = Object.entries(rules.matchOn ?? {})
      .flatMap(([pattern, names]) => this.columnsOfRule('matchOn', pattern, names) ?? [])
      .filter(({ shared }) => shared);
    this.ignoredRows = (rules.ignore?.rows ?? []).flatMap(({ table, where }) => {
      const columns = this.columnsOfRule('ignore.rows', table, Object.keys(where));
      const wanted = ({ name }: ScoredColumn) =>
        [where[name]].flat().map((value) => (value === null ? null : String(value)));
      return columns ? [columns.map((column) => [column, wanted(column)] as const)] : [];
    });
  }

  /** The rule `exact` on its key says that none of its rows is noise. */
  get countsEveryRow(): boolean {
    return this.identifying[0]?.comparison === 'exact';
  }

  column(name: string): ScoredColumn | undefined {
    return this.columns.find((column) => column.name === name);
  }

  /** The columns that a rule names, if it applies. A wildcard may fit tables that lack them; a plain name may not. */
  private columnsOfRule(rule: string, pattern: string, names: readonly string[]): ScoredColumn[] | undefined {
    if (!fits(pattern, this.path)) return undefined;
    const unknown = names.find((name) => !this.column(name));
    if (unknown === undefined) return names.flatMap((name) => this.column(name) ?? []);
    if (hasWildcard(pattern)) return undefined;
    throw new CowproxyError(
      'invalid',
      `the rule ${rule} names a column "${unknown}" that ${this.name} does not have`,
      `Its columns are ${this.columns.map(({ name }) => name).join(', ')}.`,
    );
  }
}

/** The table of each shape that the recordings use. */
export function describeTables(
  recordings: readonly Recording[],
  rules: Rules,
  prompt = new Prompt(),
): Map<Shape, ScoredTable> {
  const withDrawnKeys = tablesWithDrawnKeys(recordings, prompt);
  const writes = recordings.flatMap((recording) => recording.writes);
  const lastUse = new Map(writes.map(({ shape, writtenAt }) => [shape, writtenAt]));
  const oldestFirst = [...lastUse].sort(([, a], [, b]) => Date.parse(a) - Date.parse(b)).map(([shape]) => shape);
  const byShape = new Map<Shape, ScoredTable>();
  for (const shapes of groupBy(oldestFirst, ({ schema, table }) => JSON.stringify([schema, table])).values()) {
    const latest = shapes.at(-1) as Shape;
    const table = new ScoredTable(byShape.size, latest, shapes, rules, withDrawnKeys.has(tableName(latest)));
    for (const shape of shapes) byShape.set(shape, table);
  }
  const tables = [...new Set(byShape.values())];
  for (const table of tables) {
    for (const column of table.columns) {
      if (column !== table.generatedKey && !column.ignored) column.targets = targetsOf(table, column, tables, rules);
    }
  }
  return byShape;
}

/** Follows foreign keys through tables whose key is itself a reference, down to the generated keys. */
function targetsOf(
  table: ScoredTable,
  column: ScoredColumn,
  tables: ScoredTable[],
  rules: Rules,
  seen: ScoredColumn[] = [],
): ScoredTable[] {
  if (column === table.generatedKey) return [table];
  if (seen.includes(column)) return [];
  if (!column.declared) {
    const looksLikeReference = follows('reference', column.name) && column.comparison !== 'exact';
    return looksLikeReference ? tables.filter(({ generatedKey }) => generatedKey) : [];
  }
  const ruled = lastFitting(rules.references, [...table.path, column.name]);
  return tables.flatMap((parent) => {
    const referenced = table.latest.foreignKeys
      .filter((key) => key.schema === parent.path[0] && key.table === parent.path[1])
      .map((key) => parent.column(key.referencedColumns[key.columns.indexOf(column.name)] ?? ''));
    if (ruled !== undefined && fits(ruled, parent.path)) referenced.push(parent.generatedKey ?? parent.key[0]);
    return referenced.flatMap((next) => (next ? targetsOf(parent, next, tables, rules, [...seen, column]) : []));
  });
}
