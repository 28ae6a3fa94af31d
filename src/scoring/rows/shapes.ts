// A table has several shapes if production was migrated during or between the recordings.
import type { Shape, ShapeColumn } from '../../recording/types.js';

export interface AlignedColumn {
  /** As the latest shape that has the column describes it. */
  readonly column: ShapeColumn;
  /** Its position in each shape that has it. */
  readonly positions: Map<Shape, number>;
}

export function tableName({ schema, table }: Pick<Shape, 'schema' | 'table'>): string {
  return schema === 'public' ? table : `${schema}.${table}`;
}

/** Lines up the columns of a table's shapes, and says in words what differs. */
export function alignShapes(latest: Shape, shapes: readonly Shape[]): { aligned: AlignedColumn[]; notes: string[] } {
  const byName = new Map<string, AlignedColumn>();
  const notes = new Set<string>();
  for (const shape of [latest, ...shapes]) {
    for (const [position, column] of shape.columns.entries()) {
      const name = renamedTo(shape, position, latest) ?? column.name;
      const aligned = byName.get(name) ?? { column, positions: new Map() };
      byName.set(name, aligned);
      aligned.positions.set(shape, position);
      if (name !== column.name) notes.add(`${column.name} is taken to be ${name}, renamed`);
      if (column.type !== aligned.column.type) notes.add(`${name} is both ${column.type} and ${aligned.column.type}`);
    }
  }
  for (const [name, { positions }] of byName) {
    if (positions.size < shapes.length) notes.add(`${name} is not in every row, and is compared only where it is`);
  }
  return { aligned: [...byName.values()], notes: [...notes] };
}

/** PostgreSQL adds columns at the end, so a new name that stands before a surviving column is a rename. */
function renamedTo(shape: Shape, position: number, latest: Shape): string | undefined {
  const has = ({ columns }: Shape, { name }: ShapeColumn): boolean => columns.some((column) => column.name === name);
  const [old, current] = [shape.columns[position], latest.columns[position]];
  if (!old || !current || old.type !== current.type || has(latest, old) || has(shape, current)) return undefined;
  return latest.columns.slice(position + 1).some((later) => has(shape, later)) ? current.name : undefined;
}

/** The parts of a `tableName`: its schema, if it has one, and the table. */
export function splitTableName(name: string): string[] {
  return name.split(/(?<=^[^.]*)\./);
}
