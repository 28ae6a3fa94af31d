import { isRefusal } from '../recording/refusal.js';
import type { Recording } from '../recording/types.js';
import { formatRecording } from './session-file.js';

/** Only writes and refusals are kept. They are all that a score needs, and the file is meant for review in git. */
export function formatTruth(name: string, { operations, writes, ...rest }: Recording): string {
  const wrote = new Set(writes.map(({ operation }) => operation));
  const kept = [...operations.entries()].filter(
    ([index, { statements }]) => wrote.has(index) || statements.some(isRefusal),
  );
  const indexes = new Map(kept.map(([index], position) => [index, position]));
  return formatRecording({
    ...rest,
    session: name,
    operations: kept.map(([, operation]) => ({
      ...operation,
      statements: operation.statements.filter(isRefusal),
      omittedStatements: 0,
    })),
    writes: writes.map((write) => ({ ...write, operation: indexes.get(write.operation) as number })),
  });
}
