// A workflow's checks and expected answer, against what was stored of a trial.

import { isDeepStrictEqual } from 'node:util';
import { answerCondition, answerFaults } from '../../scoring/answers/faults.js';
import type { Condition } from '../../scoring/types.js';
import { checkCondition } from '../expect/checks.js';
import type { Workflow } from '../suite/suite.js';
import type { TrialEvidence } from './evidence.js';
import type { Opinions } from './model-judge.js';

export interface Conditions {
  readonly conditions: Condition[];
  /** Why one of them cannot be told. The others can still fail the trial. */
  readonly unknown: string | undefined;
}

const NOT_ASKED = 'was added or changed after the trial. Repeat "cowproxy eval" with --resume.';

export function conditionsOf(
  { checks, answer }: Workflow,
  evidence: TrialEvidence,
  reply: string | undefined,
  opinion: Opinions['reply'],
): Conditions {
  const results = checks.flatMap((sql) => evidence.checks?.find((result) => result.sql === sql) ?? []);
  const conditions = results.map(checkCondition);
  let unknown = results.length < checks.length ? `a check ${NOT_ASKED}` : undefined;
  if (!answer) return { conditions, unknown };
  if (reply === undefined || (answer.sql && evidence.answer?.sql !== answer.sql))
    return { conditions, unknown: `the expected answer ${NOT_ASKED}` };

  const [before = [], after = before] = (answer.sql && evidence.answer?.values) || [];
  const [early, late] = [before, after].map((values) => answerFaults(answer, values, reply)) as [string[], string[]];
  let faults = late.length === 0 && after.length > 0 ? late : early;
  if (answer.sql && before.length === 0) {
    unknown = "the answer's query gives no value on today's data. Give the workflow a setup that prepares rows for it.";
  } else if (faults.length > 0 && reply.trim() !== '' && !isDeepStrictEqual(before, after)) {
    unknown =
      'production changed the answer while the trial ran, and the reply gives neither the earlier nor the later one.';
    faults = answerFaults(answer, [], reply);
  }
  if (answer.judge && opinion?.rubric !== answer.judge) unknown ??= `the rubric ${NOT_ASKED}`;
  else if (answer.judge && opinion?.isRight === false)
    faults = [...faults, `does not meet the rubric, says ${opinion.model} (${opinion.reason})`];
  return { conditions: [...conditions, answerCondition(faults, reply)], unknown };
}
