// Which changes of a session point at the rows that it created.

import { groupBy } from '../../collections.js';
import { OWN_TABLE_WORD, TABLES_BY_WORD } from '../conventions.js';
import type { Change } from '../rows/changes.js';
import { namesTable, stemOf, typeColumnOf } from '../rows/column-names.js';
import { literalOf } from '../rows/images.js';
import type { ScoredColumn } from '../rows/tables.js';

/** A value that may be the generated key of `parent`. With no foreign key, it may be that of several, or of none. */
export interface RowReference {
  readonly child: Change;
  readonly column: ScoredColumn;
  readonly parent: Change;
}

const NONE: readonly never[] = [];

export function generatedKeyOf({ table, image }: Change): string {
  return literalOf(table.generatedKey && image[table.generatedKey.index]);
}

function hasGeneratedKey({ kind, table }: Change): boolean {
  return kind === 'insert' && table.generatedKey !== undefined;
}

/** A key this long is no other row's by chance. */
export const UNMISTAKABLE_KEY_LENGTH = 12;

/** The columns to which a change gave a value. */
export function writtenColumns({ kind, table, changed }: Change): readonly ScoredColumn[] {
  if (kind !== 'insert') return changed;
  return table.generatedKey || table.key.length === 0 ? table.compared : [...table.key, ...table.compared];
}

export class References {
  private readonly possible: Map<Change, RowReference[]>;
  private readonly upward: Map<Change, RowReference[]>;
  private readonly downward: Map<Change, RowReference[]>;

  constructor(truth: readonly Change[], agent: readonly Change[]) {
    const [inTruth, inAgent] = [possibleReferences(truth), possibleReferences(agent)];
    const likelihood = likelihoodFrom(inTruth, inAgent);
    this.possible = groupBy([...inTruth, ...inAgent], ({ child }) => child);
    const likely = [...this.possible.values()].flatMap((ofRow) =>
      ofRow.filter((reference) => {
        const own = likelihood(reference);
        return own > 0 && ofRow.every((other) => other.column !== reference.column || likelihood(other) <= own);
      }),
    );
    this.upward = groupBy(likely, ({ child }) => child);
    this.downward = groupBy(likely, ({ parent }) => parent);
  }

  from(child: Change): readonly RowReference[] {
    return this.upward.get(child) ?? NONE;
  }

  to(parent: Change): readonly RowReference[] {
    return this.downward.get(parent) ?? NONE;
  }

  /** The rows that a value most likely points at. They guide the pairing. */
  parents(child: Change, column: ScoredColumn): readonly Change[] {
    return parentsIn(this.upward, child, column);
  }

  /** Every new row whose key it equals. Any of them can make two values the same. */
  possibleParents(child: Change, column: ScoredColumn): readonly Change[] {
    return parentsIn(this.possible, child, column);
  }
}

function parentsIn(references: Map<Change, RowReference[]>, child: Change, column: ScoredColumn): readonly Change[] {
  const ofRow = column.targets.length > 0 ? references.get(child) : undefined;
  return ofRow?.filter((reference) => reference.column === column).map(({ parent }) => parent) ?? NONE;
}

function possibleReferences(changes: readonly Change[]): RowReference[] {
  const created = groupBy(changes.filter(hasGeneratedKey), generatedKeyOf);
  const references: RowReference[] = [];
  for (const child of changes) {
    for (const column of writtenColumns(child)) {
      if (column.targets.length === 0) continue;
      for (const parent of created.get(literalOf(child.image[column.index])) ?? NONE) {
        const reference = { child, column, parent };
        if (column.targets.includes(parent.table) && (column.declared || isPlausible(reference)))
          references.push(reference);
      }
    }
  }
  return references;
}

/** Serial keys overlap, so with no foreign key a name must say that the value is this table's and no other's. */
function isPlausible({ child, column, parent }: RowReference): boolean {
  if (generatedKeyOf(parent).length >= UNMISTAKABLE_KEY_LENGTH) return true;
  const { path, columns } = parent.table;
  const typeColumn = typeColumnOf(column.name, child.table.columns);
  const type = typeColumn && child.image[typeColumn.index]?.text;
  const stem = stemOf(column.name);
  if (type) return namesTable(type, path[1], columns) || (isNamedOutright(stem) && namesTable(stem, path[1], columns));
  return OWN_TABLE_WORD.test(stem) ? parent.table === child.table : namesTable(stem, path[1], columns);
}

/** An `owner_type` says which table is meant, but a `project_type` only what kind of project it is. */
function isNamedOutright(stem: string): boolean {
  return !TABLES_BY_WORD.some(([word]) => word.test(stem));
}

/**
 * Serial keys overlap, so a value with no foreign key often equals some new key by chance. A real reference shows in
 * both sessions and in more rows than a chance one. Between equals, the table that the column is named for wins,
 * and then any table but its own.
 */
function likelihoodFrom(truth: RowReference[], agent: RowReference[]): (reference: RowReference) => number {
  const routeOf = ({ child, column, parent }: RowReference): string =>
    `${child.table.id}.${column.index}>${parent.table.id}`;
  const [inTruth, inAgent] = [groupBy(truth, routeOf), groupBy(agent, routeOf)];
  const likelihoods = new Map(
    [...inTruth].map(([route, references]) => {
      const [{ child, column, parent }] = references;
      const stem = column.name.replace(/_id$|Id$/, '').toLowerCase();
      const own = parent.table === child.table;
      const named = /^(parent|root)/.test(stem) ? own : parent.table.path[1].toLowerCase().startsWith(stem);
      const rows = Math.min(references.length, inAgent.get(route)?.length ?? 0);
      return [route, rows && rows + (named ? 0.5 : 0) + (own ? 0 : 0.25)];
    }),
  );
  return (reference) => (reference.column.declared ? 1 : (likelihoods.get(routeOf(reference)) ?? 0));
}
