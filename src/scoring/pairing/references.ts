// Which changes of a session point at the rows that it created.
import { entryOf, groupBy } from '../collections.js';
import type { Change } from '../rows/changes.js';
import { literalOf } from '../rows/images.js';
import type { Column } from '../rows/tables.js';

/** A value that may be the generated key of `parent`. With no foreign key, it may be that of several, or of none. */
export interface Reference {
  readonly child: Change;
  readonly column: Column;
  readonly parent: Change;
}

const NONE: readonly never[] = [];

export function generatedKeyOf({ table, image }: Change): string {
  return literalOf(table.generatedKey && image[table.generatedKey.index]);
}

export function hasGeneratedKey({ kind, table }: Change): boolean {
  return kind === 'insert' && table.generatedKey !== undefined;
}

/** The columns to which a change gave a value. */
export function writtenColumns({ kind, table, changed }: Change): readonly Column[] {
  if (kind !== 'insert') return changed;
  return table.generatedKey || table.key.length === 0 ? table.compared : [...table.key, ...table.compared];
}

export class References {
  private readonly upward = new Map<Change, Reference[]>();
  private readonly downward = new Map<Change, Reference[]>();

  /** Keys are looked up within each session. */
  constructor(...sessions: (readonly Change[])[]) {
    for (const changes of sessions) {
      const created = groupBy(changes.filter(hasGeneratedKey), generatedKeyOf);
      for (const child of changes) {
        for (const column of writtenColumns(child)) {
          if (column.targets.length === 0) continue;
          for (const parent of created.get(literalOf(child.image[column.index])) ?? NONE) {
            if (!column.targets.includes(parent.table)) continue;
            const reference = { child, column, parent };
            entryOf(this.upward, child, () => []).push(reference);
            entryOf(this.downward, parent, () => []).push(reference);
          }
        }
      }
    }
  }

  from(child: Change): readonly Reference[] {
    return this.upward.get(child) ?? NONE;
  }

  to(parent: Change): readonly Reference[] {
    return this.downward.get(parent) ?? NONE;
  }

  parents(child: Change, column: Column): readonly Change[] {
    const references = column.targets.length > 0 ? this.upward.get(child) : undefined;
    return references?.filter((reference) => reference.column === column).map(({ parent }) => parent) ?? NONE;
  }
}
