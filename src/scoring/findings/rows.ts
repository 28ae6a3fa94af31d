// Findings from the diff. Rows that went wrong in the same way, in one table and operation, make one finding.

import { type Group, groupBy, zip } from '../../collections.js';
import type { ColumnDiff, Finding, FindingKind, RowDiff } from '../types.js';
import { counted, describeKey, listSome, quoteDifference, quoteValue } from '../wording.js';
import { holdsSameItems, ruleForRow, ruleForValues } from './settling-rules.js';

type Row = RowDiff & { readonly index: number };

const PAST = { insert: 'Inserted', update: 'Updated', delete: 'Deleted' } as const;

export function rowFindings(diff: readonly RowDiff[]): Finding[] {
  const rows = diff.map((row, index) => ({ ...row, index }));
  const having = (status: RowDiff['status']): Row[] => rows.filter((row) => row.status === status);
  const [matched, missing, extra] = [having('matched'), having('missing'), having('extra')];
  if (missing.length > 0 && missing.length === rows.length) return [didNothing(missing)];

  const swaps = findSwaps(missing, extra);
  const explained = new Set(swaps.flat());
  const unexplained = (candidates: Row[]) => alike(candidates.filter((row) => !explained.has(row)));
  const swapGroups = groupBy(swaps, ([, got]) => likenessOf(got));
  const asked = matched.length > 0 ? [...matched, ...swaps.map(([wanted]) => wanted)] : missing;
  const ofTask = new Set(asked.flatMap((row) => [row.table, ...placesOf(row)]));
  // A rule that would leave out the task itself settles nothing.
  const stray = (kind: FindingKind, group: Group<Row>, message: string): Finding => ({
    ...finding(kind, group, message),
    ...(!placesOf(group[0]).some((place) => ofTask.has(place)) && { rule: ruleForRow(group[0]) }),
  });
  return [
    ...[...swapGroups.values()].map(wrongRow),
    ...alike(matched.filter((row) => failing(row).length > 0)).map(wrongValue),
    ...unexplained(missing).map((group) =>
      stray('missing-write', group, `Did not ${group[0].kind} ${describeRows(group)}.`),
    ),
    ...unexplained(extra).map((group) =>
      stray('unrequested-write', group, `${PAST[group[0].kind]} ${describeRows(group)}, which was not asked for.`),
    ),
  ];
}

function finding(kind: FindingKind, rows: Group<Row>, message: string): Finding {
  const [{ agent, table }] = rows;
  return { kind, message, operation: agent?.operation ?? null, table, rows: rows.map(({ index }) => index) };
}

/** What a rule must ignore for the row's change to be none: the columns of an update, or else the table. */
function placesOf({ table, kind, columns }: Row): string[] {
  return kind === 'update' ? columns.map(({ name }) => `${table}\0${name}`) : [table];
}

function failing({ columns }: Row): ColumnDiff[] {
  return columns.filter(({ pass }) => !pass);
}

function likenessOf(row: Row): string {
  const columns = row.kind === 'update' || row.status === 'matched' ? failing(row).map(({ name }) => name) : [];
  return JSON.stringify([row.table, row.kind, row.agent?.operation, columns]);
}

function alike(rows: Row[]): Group<Row>[] {
  return [...groupBy(rows, likenessOf).values()];
}

function didNothing(missing: Row[]): Finding {
  const tables = listSome([...new Set(missing.map(({ table }) => table))]);
  const message = `Changed nothing, where the truth changes ${counted(missing.length, 'row')} of ${tables}.`;
  return { kind: 'did-nothing', message, operation: null, table: null, rows: missing.map(({ index }) => index) };
}

/** Pairs a missing and an extra change that do the same kind of thing, in the same table, to different keys. */
function findSwaps(missing: Row[], extra: Row[]): [wanted: Row, got: Row][] {
  const swaps: [Row, Row][] = [];
  const taken = new Set<Row>();
  const valuesOf = (row: Row) =>
    row.kind === 'delete' ? [] : row.columns.map((c) => [c.name, row.truth ? c.truth : c.agent]);
  const exactly = (row: Row) => [row.table, row.kind, valuesOf(row)];
  const roughly = (row: Row) => (row.kind === 'update' ? [row.table, row.columns.map(({ name }) => name)] : row.index);
  for (const describe of [exactly, roughly]) {
    const group = (rows: Row[]) =>
      groupBy(
        rows.filter((row) => !taken.has(row)),
        (row) => JSON.stringify(describe(row)),
      );
    const got = group(extra);
    for (const [description, wanted] of group(missing)) {
      for (const swap of zip(wanted, got.get(description) ?? [])) {
        swaps.push(swap);
        taken.add(swap[0]).add(swap[1]);
      }
    }
  }
  return swaps;
}

function wrongRow(swaps: Group<[wanted: Row, got: Row]>): Finding {
  const [wanted, got] = [swaps.map(([row]) => row), swaps.map(([, row]) => row) as Group<Row>];
  const [{ kind, table }] = got;
  const message = `${PAST[kind]} ${table} (${describeKeys(got)}) instead of (${describeKeys(wanted)}).`;
  return finding('wrong-row', [...got, ...wanted], message);
}

function wrongValue(rows: Group<Row>): Finding {
  const [first] = rows;
  const mistakes = failing(first).map(({ name, before, truth, agent }) => {
    const [wanted, got] = quoteDifference(truth, agent);
    if (truth === agent) return `${name} points at the wrong new row`;
    if (first.kind === 'update' && agent === before) return `${name} was left at ${got} but should be ${wanted}`;
    if (first.kind === 'update' && truth === before) return `${name} was set to ${got} but should stay ${wanted}`;
    return `${name} is ${got} but should be ${wanted}`;
  });
  const others = rows.length > 1 ? ` The same columns are wrong in ${counted(rows.length - 1, 'more row')}.` : '';
  const isReordered = failing(first).some(holdsSameItems);
  const hint = isReordered ? ' If the order of the items does not matter, compare them as `unordered`.' : '';
  const message = `In ${first.table} (${describeKeys([first])}), ${listSome(mistakes, 3, '; ')}.${others}${hint}`;
  return { ...finding('wrong-value', rows, message), rule: ruleForValues(first) };
}

function describeKeys(rows: Row[]): string {
  return listSome(
    rows.map(({ agent, truth }) => describeKey((agent ?? truth)?.key ?? {})),
    3,
    '; ',
  );
}

/** With the values of the first row, since the key of an insert seldom says what the row is. */
function describeRows(rows: Group<Row>): string {
  const [first] = rows;
  const key = (first.agent ?? first.truth)?.key ?? {};
  const values = first.columns
    .filter(({ name }) => first.kind !== 'delete' && !Object.hasOwn(key, name))
    .map(({ name, truth, agent }) => `${name} = ${quoteValue(first.truth ? truth : agent)}`);
  const example = values.length > 0 ? `${rows.length > 1 ? ', the first' : ''} with ${listSome(values, 4)}` : '';
  const title =
    first.kind === 'delete' && first.title ? `${rows.length > 1 ? ', the first' : ','} ${quoteValue(first.title)}` : '';
  return `${counted(rows.length, 'row')} of ${first.table} (${describeKeys(rows)})${title}${example}`;
}
