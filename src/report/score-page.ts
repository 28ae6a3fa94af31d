import { sum } from '../collections.js';
import { isRight } from '../scoring/diff.js';
import type { Detour, Finding, Recording, Score } from '../scoring/index.js';
import { concealed } from '../scoring/privacy/conceal.js';
import type { Forgiven, RowDiff } from '../scoring/types.js';
import { counted, describeKey, quoteDifference, quoteValue } from '../scoring/wording.js';
import { structChart } from './chart.js';
import { type Content, type Html, html } from './html.js';
import { findingBadge, operationLink, operationList } from './operation-list.js';
import { badge, meter, notice, page, verdictBadge } from './page.js';
import { APPROXIMATE_UTILITIES, figure, summary } from './phrases.js';
import type { DiffCardOptions } from './row-cards.js';
import { diffCard, MAX_ROWS, rowsLeftOut } from './row-cards.js';
import { sessionControls } from './session-controls.js';
import type { SessionPageOptions } from './session-page.js';
import { SESSION_STYLES } from './styles.js';
import { undecidedLines } from './text.js';
import { referenceName, Titles } from './titles.js';

type BothTitles = DiffCardOptions['titles'];

const MAX_LISTED = 100;
const MAX_WARNINGS = 5;
const MAX_EXAMPLES = 3;

const DETOURS: Record<Detour['kind'], string> = {
  'created-and-deleted': 'created and deleted',
  'changed-back': 'changed and changed back',
  rewritten: 'written with no change',
};

export interface ScorePageOptions extends SessionPageOptions, Pick<DiffCardOptions, 'cellAction'> {
  /** In place of the session's name. */
  readonly heading?: string | undefined;
  /** What the agent was asked. */
  readonly prompt?: string | undefined;
  /** What can be done about the verdict. */
  readonly controls?: Content;
  /** A section in place of the list of operations. */
  readonly operations?: Html | undefined;
  readonly styles?: string | undefined;
  /** Of a trial, whose verdict is more than its score. */
  readonly verdict?: { readonly badge: Html; readonly note: Html } | undefined;
}

/** One self-contained page that shows why a session scored as it did. */
export function scorePage(score: Score, agent: Recording, options: ScorePageOptions = {}): string {
  const { back, served, rules, verdict, cellAction, styles = '', heading = score.session } = options;
  const titles = { truth: new Titles(score.titles?.truth), agent: new Titles(score.titles?.agent) };
  const ran = agent.operations.filter(({ inherited }) => !inherited).length;
  const body = html`
    <h1>${heading} ${verdict?.badge ?? verdictBadge(score)}</h1>
    <p class="muted">${counted(ran, 'operation')}. Against the truth <strong>${score.truth}</strong>: ${summary(score)}</p>
    ${options.prompt && html`<p class="prompt"><span class="muted">Prompt:</span> ${options.prompt}</p>`}
    ${verdict?.note ?? undecidedLines(score).map((reason) => notice('warn', 'The truth is too stale to judge by.', reason))}
    ${sessionControls(score.session, options)}${options.controls}
    ${tiles(score)}
    ${warnings(score)}
    ${score.findings.length > 0 && html`<h2>Findings</h2>${list(score.findings, (each) => finding(each, score, titles))}`}
    ${score.operations.length > 0 && structChart(score)}
    <h2>Rows</h2>
    ${rows(score, { titles, cellAction })}
    ${forgivenList(score)}
    ${score.detours.length > 0 && folded(`${counted(score.detours.length, 'row')} that came to nothing`, list(score.detours, detour))}
    ${options.operations ?? html`<h2>Operations</h2>${operationList(concealed(agent, rules), score)}`}
    ${!score.exactUtilities && html`<p class="muted">${APPROXIMATE_UTILITIES}</p>`}
    <footer>Precision ${figure(score.precision)}, recall ${figure(score.recall)}, F1 ${figure(score.f1)}.
      Scored by cowproxy with profile ${score.profile}, version ${score.version}.</footer>`;
  return page({
    title: `${heading} against ${score.truth}`,
    body,
    back,
    served,
    styles: SESSION_STYLES + styles,
  });
}

function tiles({ overall, struct, content, efficiency, counts, operations }: Score): Html {
  const tile = (name: string, share: number, note: string): Html =>
    html`<div class="card tile"><span class="muted">${name}</span><strong>${figure(share)}</strong>${meter(share)}<small>${note}</small></div>`;
  const wasted = operations.filter((operation) => operation.wasted).length;
  return html`<div class="tiles">
    ${tile('Overall', overall, 'Struct and content together')}
    ${tile('Struct', struct, `${counts.matched} matched, ${counts.missing} missing, ${counts.extra} extra`)}
    ${tile('Content', content, 'How alike the matched rows are')}
    ${tile('Efficiency', efficiency, `${counted(operations.length, 'operation')} wrote, ${wasted} wasted`)}
  </div>`;
}

function warnings({ warnings: all }: Score): Html | false {
  const more = all.length - MAX_WARNINGS;
  const hasMoved = all.some(({ kind }) => kind !== 'rule');
  return (
    all.length > 0 &&
    html`<div class="notice warn">${hasMoved && html`<p><strong>The database moved, so the truth may be out of date.</strong></p>`}
      ${all.slice(0, MAX_WARNINGS).map(({ message }) => html`<p>${message}</p>`)}
      ${more > 0 && html`<p>And ${counted(more, 'more warning')}.</p>`}</div>`
  );
}

function list<Item>(items: readonly Item[], render: (item: Item) => Html): Html {
  const more = items.length - MAX_LISTED;
  return html`<ul class="card list">${items.slice(0, MAX_LISTED).map(render)}
    ${more > 0 && html`<li class="muted">And ${more} more.</li>`}</ul>`;
}

function folded(title: string, content: Content): Html {
  return html`<details class="more"><summary>${title}</summary>${content}</details>`;
}

function forgivenList({ forgiven }: Score): Html | false {
  const item = ({ message, reason, rule, differences }: Forgiven): Html =>
    html`<li>${reason === 'model' && badge('warn', "A model's answer")} ${message}
      ${differences.slice(0, MAX_EXAMPLES).map(({ key, truth, agent, note }) => {
        const [wanted, got] = quoteDifference(truth, agent);
        return html`<p class="muted"><code>${describeKey(key)}</code>: truth ${wanted}, agent ${got}. ${note}</p>`;
      })}
      ${reason !== 'rule' && html`<p class="muted">To count it, compare <code>${rule}</code> as <code>exact</code>.</p>`}</li>`;
  const total = sum(forgiven.map(({ differences }) => differences.length));
  return total > 0 && folded(`${counted(total, 'difference')} forgiven`, list(forgiven, item));
}

function finding({ kind, message, operation, rule, rows: [row] }: Finding, { diff }: Score, titles: BothTitles): Html {
  const first = row === undefined ? undefined : diff[row];
  return html`<li class="finding">${findingBadge(kind)}<span>${message}
    ${operation !== null && operationLink(operation)} ${row !== undefined && html`<a href="#row-${row}">diff</a>`}
    ${first && wrongReferences(first, titles)}
    ${rule && html`<small class="muted">If that is right, add the rule <code>${rule}</code></small>`}</span></li>`;
}

/** A finding's sentence has keys, so this says what they stand for. */
function wrongReferences({ status, table, columns }: RowDiff, titles: BothTitles): Content {
  return columns.map(({ name, truth, agent, pass }) => {
    if (status !== 'matched' || pass) return undefined;
    const [wanted, got] = [titles.truth.reference(table, name, truth), titles.agent.reference(table, name, agent)];
    if (!wanted && !got) return undefined;
    return html`<span>${referenceName(name)}: ${got ?? quoteValue(agent)}, should be ${wanted ?? quoteValue(truth)}</span>`;
  });
}

function detour({ table, key, kind, operations }: Detour): Html {
  return html`<li><strong>${table}</strong> <code class="muted">${describeKey(key)}</code> ${DETOURS[kind]}
    in ${operations.length > 1 ? 'operations' : 'operation'} ${operations.join(', ')}</li>`;
}

/** What went wrong is open, and what is right is folded away unless that is all there is. */
function rows({ diff, findings }: Score, options: DiffCardOptions): Html {
  if (diff.length === 0) return html`<p class="muted">There is no row to compare.</p>`;
  const all = diff.map((row, index) => ({ row, index }));
  const linked = new Set(findings.slice(0, MAX_LISTED).map(({ rows: [first] }) => first));
  const cards = (some: typeof all): Html => {
    const first = some.length > MAX_ROWS ? some.toSorted((a, b) => +linked.has(b.index) - +linked.has(a.index)) : some;
    return html`${first.slice(0, MAX_ROWS).map(({ row, index }) => diffCard(row, index, options))}${rowsLeftOut(some.length)}`;
  };
  const right = all.filter(({ row }) => isRight(row));
  const wrong = all.filter(({ row }) => !isRight(row));
  if (wrong.length === 0) return cards(right);
  return html`${cards(wrong)}${right.length > 0 && folded(`${counted(right.length, 'row')} right`, cards(right))}`;
}
