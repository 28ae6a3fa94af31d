// The rows behind a score.

import type { ValueComparer } from './compare/values.js';
import { isPointer } from './noise/pointers.js';
import { isOneSided } from './pairing/pairs.js';
import { isDigest } from './privacy/digests.js';
import type { Match } from './profiles/method.js';
import { type Change, describeChange, keyOf } from './rows/changes.js';
import { titleColumn } from './rows/column-names.js';
import type { RowDiff, RowSide, Score } from './types.js';
import { similarityOf } from './utilities.js';

/** The truth's changes in their order, each matched or missing, and then the agent's extra ones. */
export function diffOf(truth: Change[], agent: Change[], matches: Match[], values: ValueComparer): RowDiff[] {
  const byChange = new Map<Change, Match>();
  for (const match of matches) byChange.set(match.truth, match).set(match.agent, match);
  return [
    ...truth.map((change) => {
      const match = byChange.get(change);
      return match ? matchedRow(match, values) : unmatchedRow(change, 'missing');
    }),
    ...agent.filter((change) => !byChange.has(change)).map((change) => unmatchedRow(change, 'extra')),
  ];
}

export function isRight({ status, columns }: RowDiff): boolean {
  return status === 'matched' && columns.every(({ pass }) => pass);
}

export function wrongRows({ diff }: Score): RowDiff[] {
  return diff.filter((row) => !isRight(row));
}

function sideOf(change: Change): RowSide {
  return { key: keyOf(change), operation: change.operation };
}

function titleOf({ table, image }: Change): string | null {
  const column = titleColumn(table.columns);
  const title = column && !column.ignored ? image[column.index]?.text : null;
  return title && !isDigest(title) ? title : null;
}

function matchedRow(match: Match, values: ValueComparer): RowDiff {
  const { truth, agent } = match;
  const columns = match.columns.map(({ column, similarity }) => {
    const [before = null, wanted = null, got = null] = [agent.before, truth.image, agent.image].map(
      (image) => image?.[column.index]?.text,
    );
    const pass = values.passes(column, similarity);
    const isChoice = !pass && !isOneSided(column, truth, agent) && values.isOpen(truth.table, column, wanted, got);
    const isOpen = isChoice && !isPointer(truth.table, column);
    const isLooseLink = isChoice && !isOpen && truth.kind === 'insert' && (wanted === null || got === null);
    const flags = { ...(isOpen && { isOpen }), ...(isLooseLink && { isLooseLink }) };
    return { name: column.name, before, truth: wanted, agent: got, similarity, pass, ...flags };
  });
  return {
    status: 'matched',
    table: truth.table.name,
    kind: truth.kind,
    title: titleOf(agent) ?? titleOf(truth),
    truth: sideOf(truth),
    agent: sideOf(agent),
    similarity: similarityOf(match),
    columns,
  };
}

function unmatchedRow(change: Change, status: 'missing' | 'extra'): RowDiff {
  const { table, kind, columns, nulls } = describeChange(change);
  const inTruth = status === 'missing';
  // Of a deleted row, enough to recognise it.
  const title = titleColumn(change.table.columns)?.name;
  const shown = columns.filter(
    ({ name }) => kind !== 'delete' || name === title || change.table.column(name)?.declared,
  );
  return {
    status,
    table,
    kind,
    title: titleOf(change),
    truth: inTruth ? sideOf(change) : null,
    agent: inTruth ? null : sideOf(change),
    similarity: null,
    ...(nulls && { nulls }),
    columns: shown.map(({ name, before, after }) => ({
      name,
      before,
      truth: inTruth ? after : before,
      agent: inTruth ? before : after,
      similarity: null,
      pass: false,
    })),
  };
}
