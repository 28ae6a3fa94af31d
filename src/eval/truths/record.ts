import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { CowproxyError } from '../../errors.js';
import { saveFile } from '../../files/text.js';
import { isRefusal } from '../../recording/refusal.js';
import { formatRecording, type Recording } from '../../scoring/index.js';
import { redactStart, redactTruth } from '../../scoring/privacy/redact.js';
import type { Harness } from '../run/harness.js';
import { runLabelling } from '../run/label-server.js';
import type { Exit, ShellOptions } from '../run/shell.js';
import type { SuiteLane } from '../suite/app.js';
import type { Workflow } from '../suite/suite.js';
import { readStart } from './truth-files.js';

const STANDARD_ERROR = 2;

export interface RecordRequest {
  readonly lane: SuiteLane;
  readonly workflow: Workflow;
  /** One of the workflow's truths. */
  readonly path: string;
  /** A command, or a function that returns once a person has done the workflow. */
  readonly performer: string | (() => Promise<void>);
  /** Runs the workflow's setup even if its starting state is saved already. */
  readonly renewStart: boolean;
  /** Shown the recording, it says whether to save it. */
  accept(truth: Recording): Promise<boolean>;
}

/** Records one truth, after the workflow's starting state if that is due. Says whether it was saved. */
export async function recordTruth(harness: Harness, request: RecordRequest): Promise<boolean> {
  const { lane, workflow, path, performer } = request;
  const capture = async (role: string, start: Recording | undefined, by: RecordRequest['performer']) => {
    const session = harness.sessionName(workflow.name, role);
    const act = (shell: ShellOptions, label: (operation: string | null) => Promise<unknown>): Promise<void> =>
      typeof by === 'string'
        ? runScript(`the ${role} of workflow "${workflow.name}"`, runLabelling(by, shell, label))
        : by();
    const take = { lane, workflow, session, start, env: {}, output: STANDARD_ERROR, keep: false };
    return (await harness.perform(take, act)).recording;
  };

  const { setup, start } = workflow;
  const isDue = setup && start && (request.renewStart || !existsSync(start));
  const prepared = isDue ? await capture('setup', undefined, setup) : undefined;
  const truth = await capture('script', prepared ?? (await readStart(workflow)), performer);
  if (!(await request.accept(truth))) return false;
  // Only now, since an earlier truth would not fit the keys that this setup generated.
  if (start && prepared) await save(start, redactStart(prepared, workflow.scoring.rules));
  await save(path, redactTruth(truth, workflow.scoring.rules));
  return true;
}

async function runScript(what: string, exit: Promise<Exit>): Promise<void> {
  const { status, description } = await exit;
  if (status === 0) return;
  throw new CowproxyError('invalid', `${what} ${description}`, 'Its output says why. The truth was not saved.');
}

/** Only writes and refusals are kept. They are all that a score needs, and the file is meant for review in git. */
function save(path: string, { operations, writes }: Recording): Promise<void> {
  const wrote = new Set(writes.map(({ operation }) => operation));
  const kept = [...operations.entries()].filter(
    ([index, { statements }]) => wrote.has(index) || statements.some(isRefusal),
  );
  const indexes = new Map(kept.map(([index], position) => [index, position]));
  const text = formatRecording({
    session: basename(path, '.json'),
    operations: kept.map(([, operation]) => ({
      ...operation,
      statements: operation.statements.filter(isRefusal),
      omittedStatements: 0,
    })),
    writes: writes.map((write) => ({ ...write, operation: indexes.get(write.operation) as number })),
  });
  return saveFile(path, text);
}
