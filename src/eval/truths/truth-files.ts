import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { CowproxyError } from '../../errors.js';
import { readRecording } from '../../files/recording.js';
import { saveFile } from '../../files/text.js';
import { isRefusal } from '../../recording/refusal.js';
import type { Statement } from '../../recording/types.js';
import { groundsOf } from '../../scoring/drift/grounds.js';
import type { Recording } from '../../scoring/index.js';
import { statementForm } from '../../scoring/refusals.js';
import { formatRecording } from '../../scoring/session-file.js';
import type { Workflow } from '../suite/suite.js';

/** A bound on the size of a file that is meant for review in git. */
const MAX_EMPTY_SEARCHES = 200;

/** Of the statements, only those are kept that a score needs: the ones that failed, and the searches that found nothing. */
export function saveTruth(path: string, truth: Recording): Promise<void> {
  const { operations, writes } = truth;
  const searches = new Map<string, Statement | undefined>();
  for (const statement of operations.flatMap(({ statements }) => statements)) {
    const form = statementForm(statement);
    if (statement.rows) searches.set(form, undefined);
    else if (statement.rows === 0 && !searches.has(form)) searches.set(form, statement);
  }
  const empty = new Set([...searches.values()].filter(Boolean).slice(0, MAX_EMPTY_SEARCHES));
  const wrote = new Set(writes.map(({ operation }) => operation));
  const kept = operations
    .map((operation, index) => {
      const statements = operation.statements.flatMap((statement): Statement | [] => {
        if (isRefusal(statement)) return statement;
        // Without values, which may be any of production's.
        const { parameters: _, ...bare } = { ...statement, text: statementForm(statement), milliseconds: 0 };
        if (statement.error) return { ...bare, error: { code: statement.error.code, message: '' } };
        return empty.has(statement) ? bare : [];
      });
      return { index, operation: { ...operation, statements, omittedStatements: 0 } };
    })
    .filter(({ index, operation }) => wrote.has(index) || operation.statements.length > 0);
  const positions = new Map(kept.map(({ index }, position) => [index, position]));
  const text = formatRecording({
    ...truth,
    session: basename(path, '.json'),
    grounds: groundsOf(truth),
    operations: kept.map(({ operation }) => operation),
    writes: writes.map((write) => ({ ...write, operation: positions.get(write.operation) as number })),
  });
  return saveFile(path, text);
}

export async function readStart(workflow: Workflow): Promise<Recording | undefined> {
  return workflow.start === undefined ? undefined : readRecorded(workflow, workflow.start);
}

export async function readRecorded({ name }: Workflow, path: string): Promise<Recording> {
  if (existsSync(path)) return readRecording(path);
  const remedy = 'Write it with "cowproxy record", or with "cowproxy session export".';
  throw new CowproxyError('not-found', `workflow "${name}" needs ${path}, which does not exist`, remedy);
}
