import { isRefusal } from '../recording/refusal.js';
import type { Recording, Statement } from '../recording/types.js';
import { groundsOf } from './drift/grounds.js';
import { statementForm } from './refusals.js';
import { formatRecording } from './session-file.js';

/** A bound on the size of a file that is meant for review in git. */
const MAX_EMPTY_SEARCHES = 200;

/** Of the statements, only those are kept that a score needs: the ones that failed, and the searches that found nothing. */
export function formatTruth(name: string, truth: Recording): string {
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
  return formatRecording({
    ...truth,
    session: name,
    grounds: groundsOf(truth),
    operations: kept.map(({ operation }) => operation),
    writes: writes.map((write) => ({ ...write, operation: positions.get(write.operation) as number })),
  });
}
