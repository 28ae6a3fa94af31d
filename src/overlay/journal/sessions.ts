// A session's rows in the changes tables. All of these run inside the caller's transaction.

import type pg from 'pg';
import { OVERLAY_SCHEMA } from '../../contract/names.js';
import { ROW_OVERHEAD_BYTES } from '../../contract/settings.js';
import { CowproxyError } from '../../errors.js';
import { qualified } from '../../quote.js';
import { readModel } from '../catalog/model.js';
import { ownLimit } from '../catalog/support.js';
import { Layout, SESSION } from '../generate/table/layout.js';
import { storageUnit } from '../generate/table/storage-unit.js';
import { ownerOf } from '../generate/table/table-plan.js';
import { BEGIN_ADDING, BUILD_SETTINGS, holdOverlaySteady } from '../install/ddl.js';
import { tryReplay } from './replay.js';
import { storedShapes } from './shapes.js';
import { createUnit } from './units.js';

/** Waits for the session's open writers, and keeps new ones out until the transaction ends. */
export async function lockSession(client: pg.ClientBase, sessionId: string): Promise<void> {
  await client.query('SELECT pg_advisory_xact_lock(cow.session_lock_key($1, 0))', [sessionId]);
}

interface ChangesTable {
  readonly name: string;
  readonly replay: string;
}

const IS_IN_JOURNAL = 'shape_ids && ARRAY(SELECT DISTINCT shape_id FROM cow.journal WHERE session_id = $1)';

const IS_WRITTEN =
  'shape_ids && ARRAY(SELECT id FROM cow.shapes JOIN cow.written_tables USING (relation) WHERE session_id = $1)';

const NOTE_WRITTEN = `
  INSERT INTO cow.written_tables
  SELECT DISTINCT $1::uuid, coalesce(relid, relation) FROM cow.shapes LEFT JOIN pg_catalog.pg_partition_tree(relation) ON true
  WHERE relation IS NOT NULL AND id IN (SELECT shape_id FROM cow.journal WHERE session_id = $1) ON CONFLICT DO NOTHING`;

/** The tables that store the rows of those in the journal, and have no changes table. */
const SELECT_MISSING = `
  SELECT DISTINCT relation::oid::bigint::float8 AS root, oid::bigint::float8
  FROM cow.shapes LEFT JOIN pg_catalog.pg_partition_tree(relation) ON true JOIN pg_catalog.pg_class ON oid = coalesce(relid, relation)
  WHERE id IN (SELECT shape_id FROM cow.journal WHERE session_id = $1) AND relkind = 'r'
    AND 'storage ' || oid NOT IN (SELECT key FROM cow.units)`;

const RECOUNT = `
  WITH earlier AS (DELETE FROM cow.usage WHERE session_id = $1)
  INSERT INTO cow.usage
  SELECT session_id, sum(${ROW_OVERHEAD_BYTES} + coalesce(pg_column_size(before), 0) + 2 * coalesce(pg_column_size(after), 0))
  FROM cow.journal WHERE session_id = $1 GROUP BY session_id`;

async function changesTables(client: pg.ClientBase, condition: string, values: string[]): Promise<ChangesTable[]> {
  await holdOverlaySteady(client);
  const { rows } = await client.query<ChangesTable>(
    `SELECT object_names[1] AS name, replay FROM cow.units WHERE ${condition} ORDER BY key`,
    values,
  );
  return rows;
}

async function clear(client: pg.ClientBase, tables: readonly ChangesTable[], sessionId: string): Promise<void> {
  for (const { name } of tables) {
    await client.query(`DELETE FROM ${qualified({ schema: OVERLAY_SCHEMA, name })} WHERE ${SESSION} = $1`, [sessionId]);
  }
}

/** Call it before deleting the session's journal rows, which say where to look. */
export async function clearSession(client: pg.ClientBase, sessionId: string): Promise<void> {
  await clear(client, await changesTables(client, IS_IN_JOURNAL, [sessionId]), sessionId);
  await client.query('DELETE FROM cow.usage WHERE session_id = $1', [sessionId]);
  await client.query('DELETE FROM cow.written_tables WHERE session_id = $1', [sessionId]);
}

/** Makes the session's rows what its journal says, also in tables that it no longer mentions. */
export async function replaySession(client: pg.ClientBase, sessionId: string): Promise<void> {
  const misfit = await tryReplaySession(client, sessionId);
  if (misfit) throw new CowproxyError('conflict', misfit, 'Record it again.');
}

/** The same, but it returns why the rows do not fit: an enum may have lost a label, or a column gained a constraint. */
export async function tryReplaySession(client: pg.ClientBase, sessionId: string): Promise<string | undefined> {
  await client.query(NOTE_WRITTEN, [sessionId]);
  await addMissingTables(client, sessionId);
  await clear(client, await changesTables(client, IS_WRITTEN, [sessionId]), sessionId);
  await client.query(RECOUNT, [sessionId]);
  for (const { replay } of await changesTables(client, IS_IN_JOURNAL, [sessionId])) {
    const misfit = await tryReplay(client, replay, sessionId);
    if (misfit) return `the session's rows do not fit the schema: ${misfit}`;
  }
  return undefined;
}

/** An imported session may be the first to have written a table. The rest of its overlay comes when a statement needs it. */
async function addMissingTables(client: pg.ClientBase, sessionId: string): Promise<void> {
  const findMissing = async () => (await client.query<{ root: number; oid: number }>(SELECT_MISSING, [sessionId])).rows;
  await holdOverlaySteady(client);
  if ((await findMissing()).length === 0) return;
  await client.query(`${BEGIN_ADDING}; ${BUILD_SETTINGS}`);
  const missing = await findMissing();
  const roots = missing.map(({ root }) => root);
  const model = await readModel(client, [...roots, ...missing.map(({ oid }) => oid)]);
  const sources = { model, shapes: await storedShapes(client, roots) };
  for (const { oid } of missing) {
    const table = model.relations.get(oid);
    if (!table || (ownLimit(table, model)?.level ?? 'read-only') !== 'read-only') continue;
    await createUnit(client, storageUnit(new Layout(table, model), ownerOf(table, model)), sources, sessionId);
  }
}
