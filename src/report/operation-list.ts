// Every operation of a session, reads included, with what it ran.
import { groupBy } from '../collections.js';
import type { FindingKind, Operation, OperationScore, Recording, Score, Statement } from '../scoring/index.js';
import { counted, quoteValue, shorten } from '../scoring/wording.js';
import { toneOfUtility } from './chart.js';
import { type Html, html } from './html.js';
import { badge } from './page.js';
import { FINDING_NAMES, figure, signed } from './phrases.js';

const MAX_OPERATIONS = 500;
const HINTS: readonly FindingKind[] = [
  'undone-detour',
  'failed-statement',
  'missed-target',
  'unknown-tool',
  'bad-arguments',
  'tool-error',
  'repeated-call',
  'empty-search',
];

/** A hint may explain a failure, but is not one. */
export function findingBadge(kind: FindingKind): Html {
  return badge(HINTS.includes(kind) ? 'warn' : 'bad', FINDING_NAMES[kind]);
}

export function operationLink(number: number): Html {
  return html`<a href="#operation-${number}">operation ${number}</a>`;
}

export function operationList(recording: Recording, score?: Score): Html {
  if (recording.operations.length === 0) return html`<p class="muted">The session ran nothing.</p>`;
  const { entries, leftOut } = operationEntries(recording, score);
  return html`<ol class="card list">
    ${operationHeading(score !== undefined)}${entries.map(({ content }) => html`<li>${content}</li>`)}${leftOut}
  </ol>`;
}

export function operationHeading(hasUtilities: boolean): Html {
  return html`<li class="step heading"><span>#</span><span>Operation</span>
    ${hasUtilities && html`<span class="number">Struct</span><span class="number">Content</span>`}</li>`;
}

/**
 * The operations that a page has room for, in order, and a list item that tells of the rest. Those whose numbers are in
 * `introduced` stand below what their labels say.
 */
export function operationEntries(
  { operations, writes }: Recording,
  score?: Score,
  introduced: ReadonlySet<number> = new Set(),
): { entries: { number: number; content: Html }[]; leftOut: Html | false } {
  const scores = new Map(score?.operations.map((operation) => [operation.number, operation]));
  const findings = groupBy(score?.findings ?? [], ({ operation }) => operation);
  const written = groupBy(writes, ({ operation }) => operation + 1);
  const importance = (number: number): number => 2 * Number(findings.has(number)) + Number(written.has(number));
  const shown = operations
    .map((operation, n) => ({ operation, number: n + 1 }))
    .filter(({ operation, number }) => !operation.inherited || written.has(number))
    .sort((a, b) => importance(b.number) - importance(a.number))
    .slice(0, MAX_OPERATIONS)
    .sort((a, b) => a.number - b.number);
  const entries = shown.map(({ operation, number }) => {
    const rows = written.get(number)?.length ?? 0;
    const kinds = new Set(findings.get(number)?.map(({ kind }) => kind));
    if (!score && operation.statements.some(({ error }) => error)) kinds.add('failed-statement');
    const step = html`<span class="muted">${number}</span>
      <span>${title(introduced.has(number) ? { ...operation, label: null } : operation, rows)} ${badges(kinds, scores.get(number))} ${size(operation, rows)}</span>
      ${utilities(scores.get(number))}`;
    // A browser opens the entry for a link that leads into it.
    const id = `operation-${number}`;
    const content =
      operation.statements.length > 0
        ? html`<details><summary class="step">${step}</summary><div id="${id}">${statements(operation)}</div></details>`
        : html`<div class="step" id="${id}">${step}</div>`;
    return { number, content };
  });
  const left = operations.filter(({ inherited }) => !inherited).length - shown.length;
  const leftOut =
    left > 0 && html`<li class="muted">${counted(left, 'more operation')} left out, those that only read first.</li>`;
  return { entries, leftOut };
}

function title({ label, statements }: Operation, rows: number): Html {
  if (label !== null) return rows > 0 ? html`<strong>${label}</strong>` : html`${label}`;
  const telling =
    statements.find(({ command = '' }) => /^(INSERT|UPDATE|DELETE|MERGE)$/.test(command)) ??
    statements.find(({ command }) => command !== 'BEGIN');
  return telling ? html`<code>${shorten(telling.text, 80)}</code>` : html`<span class="muted">No label</span>`;
}

function badges(kinds: ReadonlySet<FindingKind>, score: OperationScore | undefined): Html {
  return html`${[...kinds].map((kind) => html`${findingBadge(kind)} `)}${score?.wasted && badge('plain', 'Wasted')}`;
}

function utilities(score: OperationScore | undefined): Html | undefined {
  if (!score) return undefined;
  const { struct, content } = score;
  return html`<span class="number ${toneOfUtility(struct)}">${signed(struct)}</span>
    <span class="number ${content === null ? 'plain' : content < 1 && 'bad'}">${figure(content)}</span>`;
}

function size({ statements, omittedStatements }: Operation, rows: number): Html {
  const ran = statements.length + omittedStatements;
  const parts = [ran > 0 && counted(ran, 'statement'), rows > 0 && counted(rows, 'row write')];
  return html`<small>${parts.filter(Boolean).join(', ')}</small>`;
}

function statements({ statements: kept, omittedStatements: omitted }: Operation): Html {
  return html`${kept.map(statement)}
    ${omitted > 0 && html`<p class="statement muted">${counted(omitted, 'more statement')} not kept.</p>`}`;
}

function statement({ text, parameters = [], rows, error, milliseconds }: Statement): Html {
  const facts = [
    error && `${error.code}: ${error.message}`,
    rows !== undefined && counted(rows, 'row'),
    `${milliseconds.toFixed(1)} ms`,
    ...parameters.map((value, n) => `$${n + 1} = ${quoteValue(value)}`),
  ];
  const tone = error ? 'bad' : rows === 0 ? 'warn' : 'plain';
  return html`<div class="statement ${tone}"><pre>${text}</pre><small>${facts.filter(Boolean).join(' · ')}</small></div>`;
}
