import { isDeepStrictEqual } from 'node:util';
import type pg from 'pg';
import type { Queryable } from '../../postgres/index.js';
import type { Shape } from '../../recording/types.js';
import type { Model, RelationModel } from '../catalog/model.js';

export interface StoredShape {
  readonly id: number;
  readonly relation: number;
  readonly shape: Shape;
  /** Null after a dump and restore, which may renumber columns. */
  readonly columnNumbers: readonly number[] | null;
}

/** Oldest first. */
export async function storedShapes(db: Queryable, relations: readonly number[] | null = null): Promise<StoredShape[]> {
  const { rows } = await db.query<StoredShape>(
    `SELECT id, pg_class.oid::bigint::float8 AS relation, shape,
            CASE WHEN relation_oid = pg_class.oid THEN column_numbers END AS "columnNumbers"
     FROM cow.shapes JOIN pg_catalog.pg_class ON pg_class.oid = relation
     WHERE $1::oid[] IS NULL OR pg_class.oid = ANY ($1) ORDER BY id`,
    [relations],
  );
  return rows;
}

/** The shape under which each table's rows are journalled now. */
export async function currentShapes(db: pg.Pool | pg.ClientBase): Promise<{ id: number; shape: Shape }[]> {
  return [...latest(await storedShapes(db)).values()].map(({ id, shape }) => ({ id, shape }));
}

function latest(shapes: readonly StoredShape[]): Map<number, StoredShape> {
  return new Map(shapes.map((shape) => [shape.relation, shape]));
}

/** Stores the shapes that are new. Returns all, and the current id for each table that is no partition. */
export async function recordShapes(
  client: pg.ClientBase,
  model: Model,
): Promise<{ shapes: StoredShape[]; currentIds: Map<number, number> }> {
  const shapes = await storedShapes(client);
  const known = latest(shapes);
  const ids = new Map<number, number>();
  for (const table of model.relations.values()) {
    if (table.kind === 'v' || table.root !== table.oid) continue;
    const shape = shapeOf(table, model);
    const numbers = table.columns.map(({ number }) => number);
    const last = known.get(table.oid);
    if (last && isDeepStrictEqual([last.shape, last.columnNumbers], [shape, numbers])) {
      ids.set(table.oid, last.id);
      continue;
    }
    const { rows } = await client.query(
      'INSERT INTO cow.shapes (relation, relation_oid, shape, column_numbers) VALUES ($1::oid, $1, $2, $3) RETURNING id',
      [table.oid, JSON.stringify(shape), numbers],
    );
    ids.set(table.oid, rows[0].id);
    shapes.push({ id: rows[0].id, relation: table.oid, shape, columnNumbers: numbers });
  }
  return { shapes, currentIds: ids };
}

const STAMPING = /\bnew\.("[^"]+"|\w+)\s*:?=[^;]*\b(?:now|current_timestamp|localtimestamp|\w+_timestamp)\b/gi;

/** The columns that a trigger sets to the time of every update, whatever else that changes. */
function stampedColumns({ triggers }: RelationModel, { routines }: Model): string[] {
  return triggers.flatMap(({ timing, level, commands, columns, definition, routine }) => {
    if (timing !== 'before' || level !== 'row' || !commands.includes('UPDATE') || columns.length > 0) return [];
    if (/ WHEN \((?!\(old\.\* IS DISTINCT FROM new\.\*\)\))/.test(definition)) return [];
    if (routine.name === 'moddatetime') return /\('(.*)'\)$/.exec(definition)?.[1] ?? [];
    const source =
      routines.find(({ schema, name }) => schema === routine.schema && name === routine.name)?.source ?? '';
    if (/\b(if|case)\b/i.test(source)) return [];
    return Array.from(source.matchAll(STAMPING), ([, name = '']) =>
      name[0] === '"' ? name.slice(1, -1) : name.toLowerCase(),
    );
  });
}

const DRAWING = /\b(nextval|\w*(random|uuid|ulid|cuid|ksuid|nanoid|snowflake)\w*)\(/;

function shapeOf(table: RelationModel, model: Model): Shape {
  const stamped = stampedColumns(table, model);
  const key = table.indexes.find(({ primary }) => primary)?.keys.map(({ column }) => column ?? '') ?? [];
  return {
    schema: table.schema,
    table: table.name,
    columns: table.columns.map(({ name, typeName, category, expression, identity, generated, labels }) => ({
      name,
      type: typeName,
      category,
      hasDefault: identity !== null || (expression !== null && !generated),
      ...(labels && { labels }),
      ...(stamped.includes(name) && { isStamped: true }),
      ...(!key.includes(name) && !generated && (identity || DRAWING.test(expression ?? '')) && { isDrawn: true }),
    })),
    key,
    foreignKeys: table.foreignKeys.map(({ pairs, parent, parentName }) => {
      const { schema, name } = model.relations.get(model.relations.get(parent)?.root ?? 0) ?? parentName;
      return {
        columns: pairs.map(({ child }) => child),
        schema,
        table: name,
        referencedColumns: pairs.map((pair) => pair.parent),
      };
    }),
  };
}
