// What scores and reports are made from: a recording in which each secret is a digest.

import type { Recording, Write } from '../../recording/types.js';
import type { Rules } from '../rules.js';
import { Secrets } from './secrets.js';
import { concealStatement } from './statements.js';
import { concealTitles } from './titles.js';

export function concealSecrets(recording: Recording, secrets: Secrets): Recording {
  const operations = recording.operations.map((operation) => ({
    ...operation,
    label: operation.label && secrets.concealText(operation.label),
    statements: operation.statements.map((statement) => concealStatement(statement, secrets)),
  }));
  const titles = concealTitles(recording.titles, secrets);
  return { ...recording, titles, operations, writes: concealWrites(recording.writes, secrets) };
}

export function concealWrites(writes: readonly Write[], secrets: Secrets): Write[] {
  return writes.map((write) => ({
    ...write,
    before: write.before && secrets.concealRow(write.shape, write.before),
    after: write.after && secrets.concealRow(write.shape, write.after),
  }));
}

/** The same, where there is no other recording whose secrets it could repeat. */
export function concealed(recording: Recording, rules: Rules = {}): Recording {
  return concealSecrets(recording, Secrets.of([recording], rules));
}
