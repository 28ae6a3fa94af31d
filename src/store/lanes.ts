import { type Database, type Queryable, transaction } from '../postgres/index.js';
import { awaitProxies } from './epoch.js';
import { ensureSessionId } from './first-use.js';
import { requireLabel, requireName } from './names.js';

export interface Lane {
  readonly name: string;
  readonly session: string;
  /** The label of the operation in progress. With none, each transaction is an operation. */
  readonly operation: string | null;
}

export interface LaneTarget {
  readonly session: string;
  readonly operation?: string | null | undefined;
}

/** What a proxy needs to run a transaction on a lane. */
export interface LaneBinding {
  readonly session: string;
  readonly sessionId: string;
  readonly operationId: string | null;
  readonly label: string | null;
}

export async function listLanes(db: Queryable): Promise<Lane[]> {
  const { rows } = await db.query<Lane>(
    'SELECT name, session_name AS session, label AS operation FROM cow.lanes ORDER BY name',
  );
  return rows;
}

/** A lane that has never been used will point at a session of its own name. */
export async function findLaneSession(db: Queryable, name: string): Promise<string> {
  requireName('lane', name);
  const { rows } = await db.query('SELECT session_name FROM cow.lanes WHERE name = $1', [name]);
  return rows[0]?.session_name ?? name;
}

/** Creates the lane and the session if needed. Once this has returned, every new transaction on every proxy follows. */
export async function setLane(db: Database, name: string, { session, operation = null }: LaneTarget): Promise<Lane> {
  requireName('lane', name);
  if (operation !== null) requireLabel(operation);
  await ensureSessionId(db, session);
  await transaction(db, (client) =>
    client.query(
      `INSERT INTO cow.lanes (name, session_name, label, operation_id)
       VALUES ($1, $2, $3, CASE WHEN $3::text IS NOT NULL THEN gen_random_uuid() END)
       ON CONFLICT (name) DO UPDATE
         SET (session_name, label, operation_id) = (excluded.session_name, excluded.label, excluded.operation_id)`,
      [name, session, operation],
    ),
  );
  await awaitProxies(db);
  return { name, session, operation };
}

/** On first use a lane points at a session of its own name. */
export async function ensureLaneBinding(db: Database, name: string): Promise<LaneBinding> {
  requireName('lane', name);
  for (;;) {
    const { rows } = await db.query<Omit<LaneBinding, 'sessionId'>>(
      'SELECT session_name AS session, operation_id AS "operationId", label FROM cow.lanes WHERE name = $1',
      [name],
    );
    const [lane] = rows;
    if (lane) return { ...lane, sessionId: await ensureSessionId(db, lane.session) };
    await transaction(db, (client) =>
      client.query('INSERT INTO cow.lanes (name, session_name) VALUES ($1, $1) ON CONFLICT DO NOTHING', [name]),
    );
  }
}
