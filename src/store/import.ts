import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type pg from 'pg';
import { currentShapes, tryReplaySession } from '../overlay/index.js';
import { type Database, transaction } from '../postgres/index.js';
import type { Recording, Row, Shape, ShapeColumn, Write } from '../recording/types.js';
import { relabel, renamedLabels } from '../scoring/rows/labels.js';
import { insertOperations } from './activity.js';
import { refill } from './refill.js';
import { reserveKeys } from './sequences.js';
import { insertSession, type Session, showSession } from './sessions.js';

export interface ImportOptions {
  /** The recording's own name by default. */
  readonly name?: string | undefined;
  /** True by default, since what is imported is usually a truth. */
  readonly sealed?: boolean | undefined;
}

// The journal is ordered by time, so a write that is not later than the one before it moves a microsecond past it.
// A recording does not say where its transactions ended, so each operation counts as one.
const INSERT_WRITES = `
  INSERT INTO cow.journal (session_id, operation_id, written_at, transaction_id, shape_id, label, before, after)
  SELECT $1, operation_id, max(written_at - n * interval '1 us') OVER (ORDER BY n) + n * interval '1 us',
         transaction_id, shape_id, label, before, after
  FROM json_to_recordset($2) AS writes (
    n integer, operation_id uuid, written_at timestamptz, transaction_id xid8, shape_id integer, label text,
    before text[], after text[]
  )`;

/** Stores a recording as a new session. If it does not fit today's schema it is outdated: scorable, but not bindable. */
export function importSession(db: Database, given: Recording, options: ImportOptions = {}): Promise<Session> {
  const { name = given.session, sealed = true } = options;
  return transaction(db, async (client) => {
    const sessionId = await insertSession(client, { name });
    const { shapeIds, ...fitted } = await storeShapes(client, given);
    const { writes: whole, misfit } = fitted.misfit
      ? fitted
      : await refill(client, fitted.writes, { followsProduction: !sealed });
    const recording = { ...given, writes: whole };
    const operations = recording.operations.map((operation) => ({ ...operation, id: randomUUID(), sessionId }));
    await insertOperations(client, operations);
    const writes = recording.writes.map((write, n) => ({
      n,
      operation_id: operations[write.operation]?.id,
      written_at: write.writtenAt,
      transaction_id: write.operation + 1,
      shape_id: shapeIds.get(write.shape),
      label: operations[write.operation]?.label,
      before: write.before,
      after: write.after,
    }));
    await client.query(INSERT_WRITES, [sessionId, JSON.stringify(writes)]);
    const outdated = misfit ?? (await tryReplaySession(client, sessionId));
    if (!sealed && outdated === undefined) await reserveKeys(client, sessionId);
    await client.query(
      'UPDATE cow.sessions SET outdated = coalesce(outdated, $2), sealed_at = CASE WHEN $3 THEN now() END WHERE id = $1',
      [sessionId, outdated, sealed],
    );
    return showSession(client, name);
  });
}

interface StoredShapes {
  readonly shapeIds: ReadonlyMap<Shape, number>;
  /** In today's shapes and labels, where their tables are otherwise as they were. */
  readonly writes: readonly Write[];
  readonly misfit: string | undefined;
}

async function storeShapes(client: pg.ClientBase, { writes }: Recording): Promise<StoredShapes> {
  const known = [...(await currentShapes(client))];
  const shapeIds = new Map<Shape, number>();
  const successors = new Map<Shape, Shape>();
  let misfit: string | undefined;
  for (const shape of new Set(writes.map((write) => write.shape))) {
    const current = known.find((other) => isDeepStrictEqual(layoutOf(other.shape), layoutOf(shape)));
    let id = current?.id;
    successors.set(shape, current?.shape ?? shape);
    if (id === undefined) {
      const { rows } = await client.query(
        `INSERT INTO cow.shapes (shape, column_numbers) VALUES ($1, '{}') RETURNING id`,
        [JSON.stringify(shape)],
      );
      id = rows[0].id as number;
      misfit ??= `table ${shape.schema}.${shape.table} was different when it was recorded`;
    }
    shapeIds.set(current?.shape ?? shape, id);
  }
  return { shapeIds, misfit, writes: writes.map((write) => inShape(write, successors.get(write.shape) as Shape)) };
}

/** Without what differs between two databases of one app, and between versions of the file. */
function layoutOf(shape: Shape): Shape {
  return {
    ...shape,
    columns: shape.columns.map(({ labels: _labels, isStamped: _isStamped, isDrawn: _isDrawn, ...column }) => column),
  };
}

function inShape(write: Write, shape: Shape): Write {
  const relabelled = (row: Row | null): Row | null =>
    row?.map((text, n) => {
      const { labels, category } = write.shape.columns[n] as ShapeColumn;
      return text && labels ? relabel(text, renamedLabels(labels, shape.columns[n]?.labels), category === 'A') : text;
    }) ?? null;
  return { ...write, shape, before: relabelled(write.before), after: relabelled(write.after) };
}
