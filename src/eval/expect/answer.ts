import { zip } from '../../collections.js';
import { CowproxyError } from '../../errors.js';
import type { Recording } from '../../recording/types.js';
import type { ExpectedValue } from '../../scoring/answers/reply.js';
import type { Harness } from '../run/harness.js';
import type { Workflow } from '../suite/suite.js';
import type { QueryOutcome } from './session-sql.js';
import { runQueries } from './session-sql.js';

const MAX_VALUES = 200;

/** By PostgreSQL's oid of a type. */
const KINDS: Readonly<Record<number, ExpectedValue['kind']>> = {
  16: 'boolean',
  20: 'number',
  21: 'number',
  23: 'number',
  700: 'number',
  701: 'number',
  1700: 'number',
  1082: 'date',
  1114: 'date',
  1184: 'date',
};

/** The values that the workflow's query gives on today's data, in the state from which its trials start. */
export async function readExpectedValues(
  harness: Harness,
  { name }: Workflow,
  sql: string,
  start: Recording | undefined,
): Promise<ExpectedValue[]> {
  const [outcome] = await harness.offstage(start, (session) => runQueries(harness.db, session, [sql], MAX_VALUES));
  const { types, rows, error } = outcome as QueryOutcome;
  const problem =
    error ?? (rows.length * types.length > MAX_VALUES ? `it gives more than ${MAX_VALUES} values` : undefined);
  if (problem)
    throw new CowproxyError(
      'invalid',
      `the answer's query of workflow "${name}" failed: ${problem}`,
      'Correct it in the suite.',
    );
  return rows.flatMap((row) =>
    zip(types, row).flatMap(([type, text]) => (text?.trim() ? { kind: KINDS[type] ?? 'text', text } : [])),
  );
}
