// Creates a unit. A changes table is filled from the journal as it is made.

import { createHash } from 'node:crypto';
import type pg from 'pg';
import { identifiers } from '../../quote.js';
import type { Model } from '../catalog/model.js';
import { Layout } from '../generate/table/layout.js';
import { extensionSchemas } from '../generate/table/table-plan.js';
import { type Unit, unitKey } from '../generate/unit.js';
import { replayStatement, tryReplay } from './replay.js';
import type { StoredShape } from './shapes.js';

export interface Sources {
  readonly model: Model;
  readonly shapes: readonly StoredShape[];
}

const digests = new WeakMap<Unit, string>();

export function digestOf(unit: Unit): string {
  const digest =
    digests.get(unit) ??
    createHash('sha256')
      .update([...unit.statements, ...unit.extendedBy].join(';\n'))
      .digest('hex');
  digests.set(unit, digest);
  return digest;
}

/** Call it inside a transaction whose settings it may change. The caller replays the session `except` itself. */
export async function createUnit(
  client: pg.ClientBase,
  unit: Unit,
  sources: Sources,
  except: string | null = null,
): Promise<void> {
  // PostgreSQL prints IS DISTINCT FROM without its operator, which an extension may provide.
  const path = identifiers([...new Set(['pg_catalog', ...extensionSchemas(sources.model)])]);
  await client.query(
    `SET LOCAL check_function_bodies = off; SET LOCAL search_path = ${path}; ${unit.statements.join(';\n')}`,
  );
  const replay = replayOf(unit.key, sources);
  await client.query(
    'INSERT INTO cow.units (key, digest, schema_name, object_names, depends_on, shape_ids, replay) VALUES ($1, $2, $3, $4, $5, $6, $7)',
    [
      unit.key,
      digestOf(unit),
      unit.schema,
      [...unit.objectNames],
      [...unit.dependsOn, ...unit.extendedBy],
      replay?.shapeIds,
      replay?.statement,
    ],
  );
  if (!replay) return;
  const sessions = await client.query<{ id: string }>(
    `SELECT id FROM cow.sessions JOIN cow.written_tables ON session_id = id
     WHERE relation = $1::oid AND outdated IS NULL AND id IS DISTINCT FROM $2`,
    [replay.root, except],
  );
  for (const { id } of sessions.rows) {
    const misfit = await tryReplay(client, replay.statement, id);
    if (misfit) await client.query('UPDATE cow.sessions SET outdated = $2 WHERE id = $1', [id, misfit]);
  }
}

/** For the key of a changes table. */
export function replayOf(
  key: string,
  { model, shapes }: Sources,
): { root: number; shapeIds: number[]; statement: string } | undefined {
  const table = model.relations.get(Number(key.split(' ')[1]));
  if (!table || key !== unitKey('storage', table)) return undefined;
  const own = shapes.filter(({ relation }) => relation === table.root);
  const statement = replayStatement(new Layout(table, model), own);
  return { root: table.root, shapeIds: own.map(({ id }) => id), statement };
}
