// Apps look for absent rows all the time. This picks out the empty searches that could explain a fault.
import { type Group, groupBy } from '../../collections.js';
import type { Recording, Statement } from '../../recording/types.js';
import { statementForm } from '../refusals.js';
import type { Finding, RowDiff } from '../types.js';
import { shorten } from '../wording.js';
import { explainSearch } from './search.js';
import { type Ran, statementsOf, times } from './statements.js';

const MAX_FINDINGS = 5;
/** Parsing is slow. */
const MAX_STATEMENTS_READ = 100;
const QUOTED_LENGTH = 200;

const CATALOG = /\b(pg_catalog|information_schema|pg_(class|attribute|type|index|namespace))\b/;
const COUNTS = /\bcount\s*\(|^\s*SELECT EXISTS\b/i;
const WORD_SEARCH = /\bi?like\b|@@|~/i;

export interface SearchEvidence {
  readonly recording: Recording;
  readonly truth: Recording;
  readonly diff: readonly RowDiff[];
  /** The numbers of the operations whose writes count. */
  readonly writers: readonly number[];
}

const nameOf = ({ text, parameters }: Pick<Statement, 'text' | 'parameters'>): string =>
  JSON.stringify([text, parameters]);

/** `faults` are the findings about rows. */
export function emptySearches(
  { recording, truth, diff, writers }: SearchEvidence,
  faults: readonly Finding[],
): Finding[] {
  if (faults.length === 0) return [];
  const inTruth = groupBy(statementsOf(truth), nameOf);
  // A truth's file has the forms of its statements, without their values.
  const isRoutine = (name: string): boolean => inTruth.get(name)?.every(({ rows }) => rows === 0) ?? false;
  const empty = statementsOf(recording).filter(
    ({ command = '', rows, text }) => rows === 0 && /^(SELECT|UPDATE|DELETE)$/.test(command) && !CATALOG.test(text),
  );
  const faulty = new Set(faults.flatMap(({ rows }) => rows.map((row) => diff[row]?.table)));
  const succeeded = new Set([...writers, ...finders(recording, faulty)]);
  const suspects = [...groupBy(empty, nameOf)]
    // What never finds a row for the truth either is the app's routine, as are the look-ups beside a success.
    .filter(([name, [first]]) => !isRoutine(name) && !isRoutine(nameOf({ text: statementForm(first) })))
    .map(([, group]) => group)
    .filter((group) =>
      group.some((ran) => !succeeded.has(ran.operation) || ran.command !== 'SELECT' || WORD_SEARCH.test(ran.text)),
    )
    .slice(-MAX_STATEMENTS_READ)
    .map(describe);

  const nearby = suspects.filter(({ table }) => table !== null && faulty.has(table));
  const gaveUp = faults.some(({ kind }) => kind === 'did-nothing' || kind === 'missing-write');
  return (gaveUp ? (nearby.length > 0 ? nearby : suspects) : nearby.filter(isForWords))
    .toReversed()
    .sort((a, b) => Number(isForWords(b)) - Number(isForWords(a)))
    .slice(0, MAX_FINDINGS);
}

/** The operations in which a search for words found rows in one of the tables. A count always gives a row. */
function finders(recording: Recording, tables: ReadonlySet<string | undefined>): number[] {
  return statementsOf(recording)
    .filter(({ command, rows, text }) => command === 'SELECT' && rows && WORD_SEARCH.test(text) && !COUNTS.test(text))
    .filter(({ text }) => tables.has(/\bFROM "?(\w+)"?(?:\s|$)/i.exec(text)?.[1] ?? ''))
    .map(({ operation }) => operation);
}

/** Quoted words beside a subquery are more often the app's own than the agent's. */
function isForWords({ predicate, message }: Finding): boolean {
  const text = predicate ?? message;
  return WORD_SEARCH.test(text) || (/'[^']*\p{L}[^']*'/u.test(text) && !/\(SELECT\b/i.test(text));
}

function describe(group: Group<Ran>): Finding {
  const [{ text, parameters, operation }] = group;
  const search = explainSearch(text, parameters);
  const found = (what: string): string => `Searched ${what} and found nothing${times(group)}.`;
  const finding = { kind: 'empty-search', operation, rows: [], statement: text } as const;
  if (!search) {
    // An ORM's select list would fill the quotation.
    const gist = text.replace(/\s+/g, ' ').replace(/^SELECT .{60,}? FROM /i, 'SELECT … FROM ');
    const table = /\b(?:FROM|UPDATE) "?(\w+)"?(?: |$)/i.exec(gist)?.[1] ?? null;
    return { ...finding, table, message: found(`with ${shorten(gist, QUOTED_LENGTH)}`) };
  }
  const { table, conditions } = search;
  const predicate = conditions.join(' AND ') || 'any row';
  const quoted = predicate.length > QUOTED_LENGTH ? tellingFirst(conditions, table) : predicate;
  return { ...finding, table, predicate, message: found(`${table} for ${quoted}`) };
}

/** Apps put their permission checks first, and what was asked for last. */
function tellingFirst(conditions: readonly string[], table: string): string {
  const weight = (condition: string): number =>
    4 * Number(WORD_SEARCH.test(condition)) +
    2 * Number(!/\bSELECT\b/i.test(condition)) +
    Number(condition.includes(table));
  return shorten(conditions.toSorted((a, b) => weight(b) - weight(a)).join(' AND '), QUOTED_LENGTH);
}
