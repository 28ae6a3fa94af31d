import { zip } from '../../collections.js';
import { CowproxyError } from '../../errors.js';
import type { Recording } from '../../recording/types.js';
import type { Condition } from '../../scoring/types.js';
import { listSome, quoteValue } from '../../scoring/wording.js';
import type { Harness } from '../run/harness.js';
import type { Workflow } from '../suite/suite.js';
import { listOf } from '../suite/suite.js';
import type { ExpectedAnswer } from '../suite/suite-schema.js';
import type { ExpectedValue } from './reply.js';
import { Reply } from './reply.js';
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

/** All of the expected answer but its rubric. */
export function answerFaults(
  { contains, not, matches }: ExpectedAnswer,
  values: readonly ExpectedValue[],
  reply: string,
): string[] {
  const said = new Reply(reply);
  const lacking = [
    ...values
      .filter((value) => !said.gives(value))
      .map(({ kind, text }) => (kind === 'boolean' ? (text === 't' ? 'yes' : 'no') : text)),
    ...(listOf(contains) ?? []).filter((phrase) => !said.says(phrase)),
  ];
  const unwanted = (listOf(not) ?? []).filter((phrase) => said.says(phrase));
  const quoted = (phrases: string[]): string => listSome(phrases.map(quoteValue), 5);
  return [
    ...(lacking.length > 0 ? [`does not give ${quoted(lacking)}`] : []),
    ...(unwanted.length > 0 ? [`says ${quoted(unwanted)}`] : []),
    ...(matches === undefined || new RegExp(matches, 'iu').test(reply.trim()) ? [] : [`does not match /${matches}/`]),
  ];
}

export function answerCondition(faults: readonly string[], reply: string): Condition {
  const said = reply.trim() === '' ? 'It was empty.' : `It was ${quoteValue(reply.trim())}.`;
  return { kind: 'wrong-answer', fault: faults.length > 0 ? `The reply ${faults.join(', and ')}. ${said}` : undefined };
}
