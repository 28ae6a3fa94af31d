import type { Queryable } from '../postgres/index.js';

/** The figures of a score, without its diff. */
export interface ScoreSummary {
  /** Why there is no verdict: the truth is stale. */
  readonly undecided?: string | undefined;
  readonly struct: number;
  readonly content: number;
  readonly overall: number;
  readonly pass: boolean;
  readonly counts: { readonly matched: number; readonly missing: number; readonly extra: number };
  /** The utilities of each operation that wrote. */
  readonly operations: readonly {
    readonly number: number;
    readonly label: string | null;
    readonly struct: number;
    readonly content: number | null;
  }[];
}

/** A session whose stored score is older than its journal or its truth's. */
export interface DueScore {
  readonly session: string;
  readonly sessionId: string;
  readonly truth: string;
  readonly marks: string;
  readonly foundAt: string;
}

/** All that are due, or only `session` if it is. */
export async function findDueScores(db: Queryable, session?: string): Promise<DueScore[]> {
  const { rows } = await db.query<DueScore>(
    `WITH agents AS (SELECT id, name, truth FROM cow.sessions WHERE truth IS NOT NULL AND ($1::text IS NULL OR name = $1)),
          truths AS MATERIALIZED (SELECT name, cow.journal_mark(id) AS mark FROM cow.sessions WHERE name IN (SELECT truth FROM agents))
     SELECT agents.name AS session, id AS "sessionId", truth, latest.marks, cow.iso_time(now()) AS "foundAt"
     FROM agents
     LEFT JOIN truths ON truths.name = truth
     LEFT JOIN cow.scores ON session_id = id
     CROSS JOIN concat_ws(' ', cow.journal_mark(id), truths.mark) AS latest (marks)
     WHERE latest.marks IS DISTINCT FROM scores.marks`,
    [session],
  );
  return rows;
}

/** The names of the sessions whose score a write in one of these sessions changes. */
export async function findAffectedSessions(db: Queryable, sessionIds: readonly string[]): Promise<string[]> {
  const { rows } = await db.query<{ name: string }>({
    name: 'find affected sessions',
    text: `SELECT name FROM cow.sessions WHERE id = ANY ($1) AND truth IS NOT NULL
     UNION
     SELECT agent.name FROM cow.sessions agent JOIN cow.sessions truth ON truth.name = agent.truth WHERE truth.id = ANY ($1)`,
    values: [sessionIds],
  });
  return rows.map((row) => row.name);
}

/** Of two workers that score one session at once, the one that started later wins. */
export async function storeScore(db: Queryable, due: DueScore, outcome: ScoreSummary | Error): Promise<void> {
  const [summary, failure] = outcome instanceof Error ? [null, outcome.message] : [JSON.stringify(outcome), null];
  await db.query(
    `INSERT INTO cow.scores (session_id, marks, scored_at, summary, failure)
     SELECT id, $2, $3, $4, $5 FROM cow.sessions WHERE id = $1 FOR KEY SHARE
     ON CONFLICT (session_id) DO UPDATE
       SET (marks, scored_at, summary, failure) = (excluded.marks, excluded.scored_at, excluded.summary, excluded.failure)
       WHERE excluded.scored_at >= scores.scored_at`,
    [due.sessionId, due.marks, due.foundAt, summary, failure],
  );
}

export interface StoredScore extends Omit<ScoreSummary, 'operations'> {
  readonly session: string;
}

/** The most recently computed scores. */
export async function listScores(db: Queryable, limit: number): Promise<StoredScore[]> {
  const { rows } = await db.query<{ score: StoredScore }>(
    `SELECT (summary - 'operations') || jsonb_build_object('session', name) AS score
     FROM (SELECT * FROM cow.scores WHERE summary IS NOT NULL ORDER BY scored_at DESC LIMIT $1) latest
     JOIN cow.sessions ON id = session_id`,
    [limit],
  );
  return rows.map((row) => row.score);
}
