// One right go at a workflow, by its script, its statements or a person.

import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { groupBy } from '../../collections.js';
import { CowproxyError } from '../../errors.js';
import type { Recording } from '../../recording/types.js';
import { score } from '../../scoring/score.js';
import { loadRecording } from '../../store/index.js';
import { readMoment } from '../../store/moments.js';
import { runStatements } from '../expect/session-sql.js';
import type { Harness, SessionRun } from '../run/harness.js';
import { runLabelling } from '../run/label-server.js';
import type { ShellOptions } from '../run/shell.js';
import type { Workflow } from '../suite/suite.js';

const STANDARD_ERROR = 2;

/** A command, statements, or a function that returns once a person has done the workflow. */
export type Performer = string | readonly string[] | ((shell: ShellOptions) => Promise<void>);

export interface TakeRequest extends Pick<SessionRun, 'lane' | 'workflow' | 'start' | 'listen' | 'examine'> {
  readonly performer: Performer;
  readonly role?: 'script' | 'setup';
}

export interface Take {
  readonly recording: Recording;
  readonly lateness: number;
}

export function recipeOf({ script, sql }: Workflow): Performer | undefined {
  return script ?? sql;
}

export async function takeOnce(harness: Harness, request: TakeRequest): Promise<Take> {
  const { performer, workflow, role = 'script' } = request;
  // From before the take, since a row that comes while it reads may have been missed.
  const circumstances = { prompt: workflow.prompt, asOf: await readMoment(harness.db) };
  if (typeof performer === 'object')
    return { recording: { ...(await takeStatements(harness, request, performer)), ...circumstances }, lateness: 0 };
  const session = harness.sessionName(workflow.name, role, randomBytes(3).toString('hex'));
  const run = { ...request, session, env: {}, output: STANDARD_ERROR, keep: false };
  const { recording, lateness } = await harness.perform(run, async (shell, label) => {
    if (typeof performer !== 'string') return performer(shell);
    const { status, description } = await runLabelling(performer, shell, label);
    if (status !== 0)
      throw new CowproxyError(
        'invalid',
        `the ${role} of workflow "${workflow.name}" ${description}`,
        'Its output says why.',
      );
  });
  return { recording: { ...recording, ...circumstances }, lateness };
}

function takeStatements(
  harness: Harness,
  { workflow, start, examine }: TakeRequest,
  statements: readonly string[],
): Promise<Recording> {
  return harness.offstage(start, async (session) => {
    const pieces = await runStatements(harness.db, session, statements, workflow.timeout).catch((error: unknown) => {
      if (!(error instanceof pg.DatabaseError)) throw error;
      throw new CowproxyError(
        'invalid',
        `the sql of workflow "${workflow.name}" failed: ${error.message}`,
        'Correct it in the suite.',
      );
    });
    const recording = await loadRecording(harness.db, session);
    await examine?.(session);
    const ran = groupBy(pieces, ({ operationId }) => operationId);
    const operations = recording.operations.map((operation) => ({
      ...operation,
      statements: ran.get(operation.id)?.flatMap((piece) => piece.statements) ?? [],
    }));
    return { ...recording, operations };
  });
}

/** Whether a score has nothing to ask of an agent. */
export function changesNothing(truth: Recording, { scoring }: Workflow): boolean {
  return score(IDLE, truth, { ...scoring, rulesChecked: true }).counts.missing === 0;
}

export const IDLE: Recording = { session: 'idle', operations: [], writes: [] };

/** A workflow, with the state from which its takes start. */
export interface Task {
  readonly workflow: Workflow;
  readonly start: Recording | undefined;
}
