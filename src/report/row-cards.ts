// A row's values side by side.

import { isRight } from '../scoring/diff.js';
import type { ColumnDiff, Fields, RowChange, RowDiff, Value } from '../scoring/index.js';
import { titleColumn } from '../scoring/rows/column-names.js';
import { counted, shorten } from '../scoring/wording.js';
import { type Content, type Html, html } from './html.js';
import { operationLink } from './operation-list.js';
import { badge } from './page.js';
import { figure } from './phrases.js';
import { referenceName, type Titles } from './titles.js';
import { differing, isLong, value } from './values.js';

export const MAX_ROWS = 300;

export interface DiffCardOptions {
  readonly titles: Readonly<Record<'truth' | 'agent', Titles>>;
  /** A control for a value that is wrong. */
  readonly cellAction?: ((row: RowDiff, column: ColumnDiff) => Content) | undefined;
}

/** A value, and what it points at if it is a reference. */
interface Cell {
  readonly text: Value;
  readonly reference: Html | undefined;
}

export function rowsLeftOut(total: number): Html | false {
  const left = total - MAX_ROWS;
  return (
    left > 0 &&
    html`<p class="muted more">${counted(left, 'more row')} left out. <code>cowproxy diff --json</code> lists all.</p>`
  );
}

/** What a session did to its rows. */
export function changeCards(changes: readonly RowChange[], titles: Titles, { linksOperations = true } = {}): Html {
  const cards = changes.slice(0, MAX_ROWS).map((change) => changeCard(change, titles, linksOperations));
  return html`${cards}${rowsLeftOut(changes.length)}`;
}

function changeCard(change: RowChange, titles: Titles, linksOperation: boolean): Html {
  const { table, kind, key, operation, columns, nulls } = change;
  const rows = columns.map(({ name, before, after }) => {
    const [old, current] = [cellOf(titles, table, name, before), cellOf(titles, table, name, after)];
    const [left, right] = isLong(before) || isLong(after) ? compared(old, current) : [shown(old), shown(current)];
    return html`<tr>${columnHead(name, [old, current])}
      ${kind !== 'insert' && html`<td>${left}</td>`}${kind !== 'delete' && html`<td>${right}</td>`}</tr>`;
  });
  const head = html`${kind !== 'insert' && html`<th>Before</th>`}${kind !== 'delete' && html`<th>After</th>`}`;
  const named = titleColumn(columns);
  const title = titles.ofRow(table, key) ?? named?.after ?? named?.before ?? null;
  return html`<section class="card row">
    <header>${heading({ kind, table, title }, key, titles)}${linksOperation && operationLink(operation)}</header>
    ${grid(head, rows)}${nullColumns(nulls)}</section>`;
}

export function diffCard(row: RowDiff, index: number, options: DiffCardOptions): Html {
  const { status, kind, table, truth, agent, columns } = row;
  const fault = { matched: 'Wrong value', missing: 'Missing', extra: 'Extra' }[status];
  const verdict = isRight(row) ? badge('good', 'Right') : badge('bad', fault);
  const head = html`${kind !== 'insert' && html`<th>Before</th>`}<th>Truth</th><th>Agent</th>
    <th class="number">${status === 'matched' && 'Match'}</th>`;
  const [key, titles] = agent ? [agent.key, options.titles.agent] : [truth?.key ?? {}, options.titles.truth];
  const title = row.title ?? titles.ofRow(table, key) ?? null;
  return html`<section class="card row" id="row-${index}">
    <header>${verdict}${heading({ kind, table, title }, key, titles)}${agent && operationLink(agent.operation)}</header>
    ${grid(
      head,
      columns.map((column) => diffLine(row, column, options)),
    )}${nullColumns(row.nulls)}</section>`;
}

function diffLine(row: RowDiff, column: ColumnDiff, { titles, cellAction }: DiffCardOptions): Html {
  const { status, kind, table } = row;
  const { name, similarity, pass } = column;
  const before = cellOf(status === 'missing' ? titles.truth : titles.agent, table, name, column.before);
  const [truth, agent] = [
    cellOf(titles.truth, table, name, column.truth),
    cellOf(titles.agent, table, name, column.agent),
  ];
  const written = status === 'missing' ? truth : agent;
  const [old, current] = isLong(before.text) ? compared(before, written) : [shown(before), shown(written)];

  const sides = (): Html => {
    if (status === 'matched' && pass) return html`<td>${shown(truth)}</td><td>${shown(agent)}</td>`;
    if (status === 'matched') {
      const [wanted, got] = compared(truth, agent);
      return html`<td class="good">${wanted}</td><td class="bad">${got}${cellAction?.(row, column)}</td>`;
    }
    const done = kind === 'delete' ? html`<i>deleted</i>` : current;
    const untouched = html`<i>${{ insert: 'no row', update: 'no change', delete: 'kept' }[kind]}</i>`;
    return status === 'missing'
      ? html`<td class="good">${done}</td><td>${untouched}</td>`
      : html`<td>${untouched}</td><td class="bad">${done}</td>`;
  };
  return html`<tr>${columnHead(name, [before, truth, agent])}
    ${kind !== 'insert' && html`<td class="muted">${old}</td>`}${sides()}
    <td class="number muted">${similarity !== null && figure(similarity)}</td></tr>`;
}

function cellOf(titles: Titles, table: string, column: string, text: Value): Cell {
  return { text, reference: titles.reference(table, column, text) };
}

function shown({ text, reference }: Cell): Content {
  return reference ?? value(text);
}

function compared(first: Cell, second: Cell): [Content, Content] {
  return first.reference || second.reference ? [shown(first), shown(second)] : differing(first.text, second.text);
}

function columnHead(name: string, cells: readonly Cell[]): Html {
  return html`<th scope="row">${cells.some(({ reference }) => reference) ? referenceName(name) : name}</th>`;
}

function heading({ kind, table, title }: Pick<RowDiff, 'kind' | 'table' | 'title'>, key: Fields, titles: Titles): Html {
  return html`<span>${kind} <strong>${table}</strong></span>${title && html`<q>${shorten(title, 80)}</q>`}
    <span>${titles.key(table, key)}</span>`;
}

function grid(head: Html, rows: Html[]): Html | false {
  return rows.length > 0 && html`<table><thead><tr><th>Column</th>${head}</tr></thead><tbody>${rows}</tbody></table>`;
}

/** In one line, since a wide table leaves most of its columns NULL. */
function nullColumns(names: readonly string[] | undefined): Content {
  return names && html`<p class="nulls"><i>NULL:</i> ${names.join(', ')}</p>`;
}
