// Findings from what the agent ran: statements that failed, and searches that found nothing.
import { groupBy } from '../collections.js';
import type { Recording, Statement } from '../recording.js';
import type { Finding, RowDiff } from '../types.js';
import { shorten } from '../wording.js';
import { explainSearch } from './search.js';

/** Of each kind. Apps look for rows that are not there all the time, and reading a statement is slow. */
const MAX_FINDINGS = 10;
const MAX_STATEMENTS_READ = 200;
const QUOTED_LENGTH = 200;

/** It only echoes the failure before it. */
const IN_FAILED_TRANSACTION = '25P02';

type Ran = Statement & { readonly operation: number };

export function statementFindings({ operations }: Recording, diff: readonly RowDiff[], pass: boolean): Finding[] {
  const ran = operations.flatMap(({ statements }, n) => statements.map((each) => ({ ...each, operation: n + 1 })));
  return [...failures(ran), ...(pass ? [] : emptySearches(ran, diff))];
}

function times({ length }: readonly unknown[]): string {
  return length > 1 ? `, ${length} times` : '';
}

function failures(ran: Ran[]): Finding[] {
  const failed = ran.filter(({ error }) => error && error.code !== IN_FAILED_TRANSACTION);
  const groups = [...groupBy(failed, ({ text, error }) => JSON.stringify([text, error])).values()];
  return groups.slice(0, MAX_FINDINGS).map((group) => {
    const [{ text, error, operation }] = group;
    return {
      kind: 'failed-statement',
      message: `A statement failed with SQLSTATE ${error?.code}${times(group)}: ${error?.message}`,
      operation,
      table: null,
      rows: [],
      statement: text,
    };
  });
}

/** Searches for words come first, then those in tables where a change is missing, then the latest. */
function emptySearches(ran: Ran[], diff: readonly RowDiff[]): Finding[] {
  const empty = ran.filter(({ command, rows }) => rows === 0 && /^(SELECT|UPDATE|DELETE)$/.test(command ?? ''));
  const groups = [...groupBy(empty, ({ text, parameters }) => JSON.stringify([text, parameters])).values()];
  const lacking = new Set(diff.filter(({ status }) => status === 'missing').map(({ table }) => table));
  const searches = groups.slice(-MAX_STATEMENTS_READ).flatMap((group) => {
    const [{ text, parameters, operation }] = group;
    if (/\b(pg_catalog|information_schema|pg_(class|attribute|type|index|namespace))\b/.test(text)) return [];
    const search = explainSearch(text, parameters);
    const what = search
      ? `${search.table} for ${shorten(search.predicate, QUOTED_LENGTH)}`
      : `with ${shorten(text.replace(/\s+/g, ' '), QUOTED_LENGTH)}`;
    const finding: Finding = {
      kind: 'empty-search',
      message: `Searched ${what} and found nothing${times(group)}.`,
      operation,
      table: search?.table ?? null,
      rows: [],
      statement: text,
      ...(search && { predicate: search.predicate }),
    };
    const relevance = 2 * Number(/like\b|'[^']*\p{L}[^']*'/iu.test(what)) + Number(lacking.has(search?.table ?? ''));
    return [{ finding, relevance }];
  });
  return searches
    .toReversed()
    .sort((a, b) => b.relevance - a.relevance)
    .slice(0, MAX_FINDINGS)
    .map(({ finding }) => finding);
}
