import type pg from 'pg';
import { CowproxyError } from '../errors.js';
import { clearSession, lockSession } from '../overlay/index.js';
import { type Database, LOCK_NOT_AVAILABLE, type Queryable, sqlstate, transaction } from '../postgres/index.js';
import { reclaimSpace } from './budgets.js';
import { awaitProxies } from './epoch.js';
import { parseSnapshotName, requireName } from './names.js';
import type { ScoreSummary } from './scores.js';

/** A session as users see it. Its id is a secret, and so is not here. */
export interface Session {
  readonly name: string;
  /** The truth against which the worker scores it. */
  readonly truth: string | null;
  readonly createdAt: string;
  readonly usedAt: string;
  readonly sealed: boolean;
  readonly kept: boolean;
  /** Why it no longer fits production's schema. */
  readonly outdated: string | null;
  /** Operations that committed a write, and their row writes. What came with a fork counts in neither. */
  readonly operations: number;
  readonly writes: number;
  /** The worker's latest score. */
  readonly score: ScoreSummary | null;
  /** Why the worker could not score it. */
  readonly scoreFailure: string | null;
}

export interface NewSession {
  readonly name: string;
  readonly truth?: string | undefined;
  readonly kept?: boolean | undefined;
}

const SELECT_SESSIONS = `
  SELECT name, truth, cow.iso_time(created_at) AS "createdAt", cow.iso_time(coalesce(used_at, created_at)) AS "usedAt",
         sealed_at IS NOT NULL AS sealed, kept, outdated, operations, writes, summary AS score, failure AS "scoreFailure"
  FROM cow.sessions
  LEFT JOIN cow.activity ON activity.session_id = id
  LEFT JOIN cow.scores ON scores.session_id = id
  CROSS JOIN LATERAL (
    SELECT count(DISTINCT operation_id)::int AS operations, count(*)::int AS writes
    FROM cow.journal WHERE journal.session_id = id AND NOT inherited
  ) totals`;

/** Newest first. */
export async function listSessions(db: Queryable, limit?: number): Promise<Session[]> {
  const { rows } = await db.query<Session>(
    `${SELECT_SESSIONS}
     WHERE id IN (SELECT id FROM cow.sessions ORDER BY created_at DESC, name LIMIT $1)
     ORDER BY created_at DESC, name`,
    [limit],
  );
  return rows;
}

export interface SessionSearch {
  /** A part of the name or of the truth's, in any letter case. */
  readonly search: string;
  /** From 1. One past the end stands for the last. */
  readonly page: number;
  readonly pageSize: number;
}

/** One page of the sessions that a search finds, newest first. `allOperations` counts those that only read too. */
export async function searchSessions(db: Queryable, { search, page, pageSize }: SessionSearch) {
  const found = "FROM cow.sessions WHERE strpos(lower(concat_ws(E'\\n', name, truth)), lower($1)) > 0";
  const counted = await db.query<{ total: number }>(`SELECT count(*)::int AS total ${found}`, [search]);
  const total = counted.rows[0]?.total ?? 0;
  const shown = Math.max(1, Math.min(page, Math.ceil(total / pageSize)));
  const { rows: sessions } = await db.query<Session & { allOperations: number }>(
    `SELECT listed.*, (SELECT count(*)::int FROM cow.numbered_operations(id) WHERE NOT inherited) AS "allOperations"
     FROM (${SELECT_SESSIONS} WHERE id IN (SELECT id ${found} ORDER BY created_at DESC, name LIMIT $2 OFFSET $3)) listed
     JOIN cow.sessions USING (name) ORDER BY created_at DESC, name`,
    [search, pageSize, (shown - 1) * pageSize],
  );
  return { sessions, search, total, page: shown, pageSize };
}

/** For each of these sessions that exists, a text that changes whenever a page of it would. */
export async function readPageMarks(db: Queryable, names: readonly string[]): Promise<Map<string, string>> {
  for (const name of names) requireName('session', name);
  const { rows } = await db.query<{ name: string; mark: string }>(
    `SELECT name, concat_ws(' ', created_at, sealed_at, cow.journal_mark(id),
                            (SELECT count(*) FROM cow.operations WHERE session_id = id)) AS mark
     FROM cow.sessions WHERE name = ANY ($1) ORDER BY name`,
    [names],
  );
  return new Map(rows.map(({ name, mark }) => [name, mark]));
}

export async function showSession(db: Queryable, name: string): Promise<Session> {
  requireName('session', name);
  const { rows } = await db.query<Session>(`${SELECT_SESSIONS} WHERE name = $1`, [name]);
  return rows[0] ?? unknownSession(name);
}

/** The secret id of a session that exists. */
export async function findSessionId(db: Queryable, name: string): Promise<string> {
  requireName('session', name);
  const { rows } = await db.query<{ id: string }>('SELECT id FROM cow.sessions WHERE name = $1', [name]);
  return rows[0]?.id ?? unknownSession(name);
}

function unknownSession(name: string): never {
  throw new CowproxyError('not-found', `there is no session "${name}"`, 'See "cowproxy session list" for the names.');
}

export function outdatedSession(name: string, reason: string): CowproxyError {
  return new CowproxyError(
    'conflict',
    `session "${name}" no longer fits the database's schema: ${reason}`,
    'It can still be scored and exported. Use a new session for further work.',
  );
}

/** Adds the session's row, and returns its secret id. */
export async function insertSession(client: pg.ClientBase, { name, truth, kept }: NewSession): Promise<string> {
  requireName('session', name);
  if (parseSnapshotName(name)) {
    throw new CowproxyError(
      'invalid',
      `the session name "${name}" ends in @ and a number, which stands for a session as of an operation`,
      'Choose another name.',
    );
  }
  if (truth !== undefined) await keepSession(client, truth);
  const { rows } = await client.query<{ id: string }>(
    'INSERT INTO cow.sessions (name, truth, kept) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING id',
    [name, truth, kept ?? false],
  );
  if (rows[0]) return rows[0].id;
  throw new CowproxyError('conflict', `session "${name}" already exists`, 'Choose another name, or discard it first.');
}

export function createSession(db: Database, session: NewSession): Promise<Session> {
  return transaction(db, async (client) => {
    await insertSession(client, session);
    return showSession(client, session.name);
  });
}

/** Exempts a session from the time to live, or subjects it again. */
export async function keepSession(db: Queryable, name: string, kept = true): Promise<void> {
  const id = await findSessionId(db, name);
  await db.query('UPDATE cow.sessions SET kept = $2 WHERE id = $1 AND kept <> $2', [id, kept]);
}

/** Runs `work` in one transaction, after the session's writers have finished and before any new one starts. */
export async function withLockedSession<T>(
  db: Database,
  name: string,
  work: (client: pg.PoolClient, sessionId: string) => Promise<T>,
): Promise<T> {
  try {
    return await transaction(db, async (client) => {
      const id = await findSessionId(client, name);
      await lockSession(client, id);
      return work(client, id);
    });
  } catch (cause) {
    if (sqlstate(cause) !== LOCK_NOT_AVAILABLE) throw cause;
    throw new CowproxyError(
      'conflict',
      `session "${name}" is held by a transaction that is still open`,
      'Let the app finish it, or close its connections, then try again.',
      { cause },
    );
  }
}

export function sealSession(db: Database, name: string): Promise<Session> {
  return withLockedSession(db, name, async (client, id) => {
    await client.query('UPDATE cow.sessions SET sealed_at = now() WHERE id = $1 AND sealed_at IS NULL', [id]);
    return showSession(client, name);
  });
}

/** The caller holds the session's lock. */
export async function deleteSession(client: pg.ClientBase, sessionId: string): Promise<void> {
  await deleteSnapshots(client, sessionId);
  await clearSession(client, sessionId);
  await client.query('DELETE FROM cow.journal WHERE session_id = $1', [sessionId]);
  await client.query('DELETE FROM cow.sessions WHERE id = $1', [sessionId]);
}

export async function deleteSnapshots(client: pg.ClientBase, sessionId: string): Promise<void> {
  const { rows } = await client.query<{ id: string }>('SELECT id FROM cow.sessions WHERE snapshot_of = $1', [
    sessionId,
  ]);
  for (const { id } of rows) await deleteSession(client, id);
}

/** Once this has returned, the name means a new and empty session on every proxy. */
export async function discardSession(db: Database, name: string): Promise<void> {
  await withLockedSession(db, name, deleteSession);
  await awaitProxies(db);
  await reclaimSpace(db);
}
