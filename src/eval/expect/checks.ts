import { z } from 'zod';
import { zip } from '../../collections.js';
import type { Database } from '../../postgres/index.js';
import type { Condition } from '../../scoring/types.js';
import { counted, shorten } from '../../scoring/wording.js';
import { runQueries } from './session-sql.js';

const BOOLEAN = 16;
const MAX_ROWS = 10_000;

export const checkResultSchema = z.object({ sql: z.string(), holds: z.boolean(), error: z.string().optional() });
export type CheckResult = z.output<typeof checkResultSchema>;

/** A check holds if it gives rows, and each is true. */
export async function runChecks(db: Database, session: string, checks: readonly string[]): Promise<CheckResult[]> {
  const outcomes = checks.length > 0 ? await runQueries(db, session, checks, MAX_ROWS) : [];
  return zip(checks, outcomes).map(([sql, { types, rows, error }]) => {
    if (error) return { sql, holds: false, error };
    if (String(types) !== String(BOOLEAN))
      return { sql, holds: false, error: 'it must give one column of type boolean' };
    if (rows.length > MAX_ROWS)
      return { sql, holds: false, error: `it gives more than ${counted(MAX_ROWS, 'row')}; use bool_and()` };
    return { sql, holds: rows.length > 0 && rows.every(([value]) => value === 't') };
  });
}

export function checkCondition({ sql, holds, error }: CheckResult): Condition {
  const text = shorten(sql.trim().replace(/\s+/g, ' '), 300);
  const fault = error ? `A check failed to run (${error}): ${text}` : `A check does not hold: ${text}`;
  return { kind: 'failed-check', fault: holds ? undefined : fault };
}
