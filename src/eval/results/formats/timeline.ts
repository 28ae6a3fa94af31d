// One trial from start to end: what the model said, each call, its SQL, the rows that it changed, and its utility.

import { type Call, type Reply, repliesOf, type Transcript } from '../../../agents/transcript.js';
import { groupBy } from '../../../collections.js';
import type { Recording, Write } from '../../../recording/types.js';
import { type Content, type Html, html } from '../../../report/html.js';
import { findingBadge, operationEntries, operationHeading } from '../../../report/operation-list.js';
import { isHidden } from '../../../scoring/privacy/digests.js';
import { tableName } from '../../../scoring/rows/shapes.js';
import type { Score } from '../../../scoring/types.js';
import { counted, describeRow, listSome, quoteDifference, quoteValue, shorten } from '../../../scoring/wording.js';
import { tokenCount } from './diagnosis.js';

const MAX_MESSAGES = 300;
const MAX_ROWS = 8;
const MAX_COLUMNS = 5;
/** A longer text is folded. */
const OPEN_LENGTH = 300;
const MAX_TEXT_LENGTH = 5000;

export const TIMELINE_STYLES = `
  .timeline > li + li { border-top: 0 }
  .timeline > .turn:not(:first-child) { border-top: 1px solid var(--line) }
  .timeline > :not(.turn, .heading) { padding-top: 0 }
  .timeline .said { white-space: pre-wrap; unicode-bidi: isolate }
  .timeline .said:is(.bad, .plain) { color: var(--tone); font-size: .88rem }
  .timeline .call, .timeline .writes { margin: 0 0 0 2.5rem }
  .timeline .writes { padding: 0; list-style: none; font-size: .85rem }
  @media (max-width: 40rem) { .timeline .call, .timeline .writes { margin-left: 0 } }`;

export function timeline({ tools, messages }: Transcript, scored?: { score: Score; recording: Recording }): Html {
  const calls = repliesOf({ messages: messages.slice(0, MAX_MESSAGES) }).flatMap((reply) => reply.calls);
  const introduced = calls.flatMap(({ name, operations }) =>
    operations.filter((number) => scored?.recording.operations[number - 1]?.label?.startsWith(name)),
  );
  const { entries, leftOut } = scored
    ? operationEntries(scored.recording, scored.score, new Set(introduced))
    : { entries: [], leftOut: false as const };
  const writes = groupBy(scored?.recording.writes ?? [], ({ operation }) => operation + 1);
  const waiting = [...entries];
  /** The operations that have not been shown yet, up to and with this one. */
  const operationsTo = (last: number): Html[] => {
    const later = waiting.findIndex(({ number }) => number > last);
    return waiting
      .splice(0, later < 0 ? waiting.length : later)
      .map(({ number, content }) => html`<li>${content}${rows(writes.get(number) ?? [])}</li>`);
  };
  const firstOfCalls = Math.min(...calls.flatMap(({ operations }) => operations.slice(0, 1)));
  const items: Content[] = Number.isFinite(firstOfCalls) ? operationsTo(firstOfCalls - 1) : [];
  for (const message of messages.slice(0, MAX_MESSAGES)) {
    if (message.role !== 'assistant') {
      items.push(
        html`<li class="turn"><strong>${message.role === 'user' ? 'User' : 'System'}</strong>${said(message.text)}</li>`,
      );
      continue;
    }
    items.push(turn(message));
    for (const [index, call] of message.calls.entries()) {
      // An operation that calls share comes after the last of them.
      const shared = message.calls.slice(index + 1).flatMap(({ operations }) => operations);
      items.push(
        callItem(call),
        operationsTo(Math.max(0, ...call.operations.filter((number) => !shared.includes(number)))),
      );
    }
  }
  const more = messages.length - MAX_MESSAGES;
  return html`<h2>Timeline</h2>
    <ol class="card list timeline">
      ${entries.length > 0 && operationHeading(true)}${items}
      ${more > 0 && html`<li class="turn muted">${counted(more, 'more message')} in the transcript.</li>`}
      ${operationsTo(Number.POSITIVE_INFINITY)}${leftOut}
    </ol>
    ${tools.length > 0 && html`<details class="more"><summary>${counted(tools.length, 'tool')} on offer</summary><ul class="card list">${tools.map(({ name, description }) => html`<li><code>${name}</code> ${shorten(description, MAX_TEXT_LENGTH)}</li>`)}</ul></details>`}`;
}

function said(text: string, tone = ''): Html | false {
  const whole = html`<div class="said ${tone}">${shorten(text.trim(), MAX_TEXT_LENGTH)}</div>`;
  if (text.length <= OPEN_LENGTH) return text.trim() !== '' && whole;
  return html`<details><summary class="muted">${shorten(text.trim(), OPEN_LENGTH / 2)}</summary>${whole}</details>`;
}

function turn(reply: Reply): Html {
  const { model, seconds, tokens, text, error } = reply;
  const counts = `${tokenCount(tokens.inputTokens, reply)} tokens in, ${tokenCount(tokens.outputTokens, reply)} out`;
  return html`<li class="turn"><strong>${model || 'Model'}</strong> <small class="muted">${seconds.toFixed(1)} s, ${counts}</small>
    ${said(text)}${error && said(`The request failed: ${error.message}`, 'bad')}</li>`;
}

function callItem(call: Call): Html {
  const { fault, result } = call;
  const kind = fault?.kind ?? (result?.isError && 'tool-error');
  return html`<li><div class="call"><strong>${shorten(call.name, OPEN_LENGTH)}</strong> <code>${shorten(call.arguments, MAX_TEXT_LENGTH)}</code> ${kind && findingBadge(kind)}
    ${result && html`<small class="muted">${result.seconds.toFixed(1)} s</small>${said(`→ ${result.text}`, result.isError ? 'bad' : 'plain')}`}</div></li>`;
}

function rows(writes: readonly Write[]): Html | false {
  const more = writes.length - MAX_ROWS;
  return (
    writes.length > 0 &&
    html`<ul class="writes">${writes.slice(0, MAX_ROWS).map((write) => html`<li>${describeWrite(write)}</li>`)}
      ${more > 0 && html`<li class="muted">And ${counted(more, 'more row write')}.</li>`}</ul>`
  );
}

function describeWrite({ shape, before, after }: Write): string {
  const columns = shape.columns.map(({ name }, n) => ({ name, old: before?.[n] ?? null, now: after?.[n] ?? null }));
  const key = columns.filter(({ name }) => shape.key.includes(name));
  const table = tableName(shape);
  const row =
    key.length > 0
      ? describeRow(table, Object.fromEntries(key.map(({ name, old, now }) => [name, now ?? old])))
      : table;
  if (!after) return `Deleted ${row}`;
  const changes = columns
    .filter((column) => column.old !== column.now && !isHidden(column.now) && (before || !key.includes(column)))
    .map(({ name, old, now }) => `${name} ${before ? quoteDifference(old, now).join(' → ') : quoteValue(now)}`);
  return `${before ? 'Updated' : 'Inserted'} ${row}${changes.length > 0 ? `: ${listSome(changes, MAX_COLUMNS)}` : ''}`;
}
