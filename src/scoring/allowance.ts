// A task with many right ends: what the agent may change, and what must hold afterwards.

import type { Match } from './profiles/method.js';
import type { Change } from './rows/changes.js';
import { anyFits, fits } from './rows/patterns.js';
import type { ScoredColumn, ScoredTable } from './rows/tables.js';
import type { Condition, Score } from './types.js';

const allowsColumn = (patterns: readonly string[], { path }: ScoredTable, { name }: ScoredColumn): boolean =>
  anyFits(patterns, path) || patterns.some((pattern) => pattern.includes('.') && fits(pattern, [...path, name]));

/** The agent's changes beyond the truth's that the patterns allow, as changes of the truth's. */
export function allowedChanges(
  agent: readonly Change[],
  matches: readonly Match[],
  patterns: readonly string[],
): Change[] {
  const matched = new Set(matches.map((match) => match.agent));
  const isAllowed = ({ kind, table, changed }: Change): boolean =>
    kind === 'update'
      ? changed.every((column) => allowsColumn(patterns, table, column))
      : anyFits(patterns, table.path);
  return agent.filter((change) => !matched.has(change) && isAllowed(change)).map((change) => ({ ...change }));
}

/** What the truth itself sets stays required. */
export function withAllowedColumns(match: Match, patterns: readonly string[]): Match {
  const { kind, table, changed } = match.truth;
  const isFree = (column: ScoredColumn): boolean =>
    kind === 'update' && !changed.includes(column) && allowsColumn(patterns, table, column);
  return { ...match, columns: match.columns.filter(({ column }) => !isFree(column)) };
}

/** Scales the figures by the share of the requirements that hold. The truth's rows, if it has any, count as one. */
export function withConditions(score: Score, conditions: readonly Condition[], hasRows: boolean): Score {
  const findings = conditions.flatMap(({ kind, fault }) =>
    fault === undefined ? [] : { kind, message: fault, operation: null, table: null, rows: [] },
  );
  if (findings.length === 0) return score;
  const share = 1 - findings.length / (conditions.length + Number(hasRows));
  const grave = score.findings.findLastIndex(({ kind, rows }) => kind === 'forbidden-write' || rows.length > 0) + 1;
  return {
    ...score,
    pass: false,
    overall: score.overall * share,
    struct: score.struct * share,
    content: score.content * share,
    operations: score.operations.map((operation) => ({
      ...operation,
      struct: operation.struct * share,
      content: operation.content && operation.content * share,
    })),
    findings: score.findings.toSpliced(grave, 0, ...findings),
  };
}
