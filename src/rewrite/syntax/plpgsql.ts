// Finds the SQL in a PL/pgSQL body. libpg-query can parse PL/pgSQL, but reports no offsets to splice at.

import type { Span, Tokens } from './tokens.js';

export type Embedded =
  | { readonly kind: 'perform' | 'dynamic' | 'type'; readonly span: Span }
  | { readonly kind: 'expression'; readonly span: Span; readonly variable?: string }
  | { readonly kind: 'query'; readonly span: Span; readonly cursor: string | undefined }
  | { readonly kind: 'statement'; readonly span: Span; readonly into: Span | undefined };

const QUERY_WORDS = ['select', 'with', 'values', 'table', 'insert', 'update', 'delete', 'merge', 'explain', '('];
const NO_SQL = ['end', 'null', 'commit', 'rollback', 'get', 'close'];

export function* embeddedSql(tokens: Tokens): Generator<Embedded> {
  const { length } = tokens.list;
  let declaring = false;
  for (let from = 0; from < length; ) {
    const word = tokens.word(from);
    const until = (ender: string): Span => ({ from: from + 1, to: tokens.find({ from: from + 1, to: length }, ender) });
    let next = from + 1;
    if (word === '<<' || word === '#') next = from + 3;
    else if (word === 'declare' || word === 'begin') declaring = word === 'declare';
    else if (declaring || !['else', 'loop', 'exception', ';'].includes(word)) {
      const header = declaring ? undefined : HEADERS.get(word);
      const span = header ? until(header) : { from, to: tokens.rest(from).to };
      if (declaring) yield* declaration(tokens, span);
      else if (word === 'for') yield* forLoop(tokens, span);
      else if (word === 'foreach') yield* expressions(tokens, after(tokens, span, 'array'));
      else if (header) yield* expressions(tokens, span);
      else yield* statement(tokens, span);
      next = word === 'case' ? span.to : span.to + 1;
    }
    from = next;
  }
}

/** The names that a body or a list of parameters declares with that type. */
export function refcursorsIn(tokens: Tokens): string[] {
  return tokens.list.flatMap((_, index) => (tokens.word(index + 1) === 'refcursor' ? tokens.word(index) : []));
}

/** The words that open a control structure, and the word that ends its header. */
const HEADERS = new Map([
  ['if', 'then'],
  ['elsif', 'then'],
  ['elseif', 'then'],
  ['when', 'then'],
  ['case', 'when'],
  ['while', 'loop'],
  ['for', 'loop'],
  ['foreach', 'loop'],
]);

function after(tokens: Tokens, span: Span, ...words: string[]): Span {
  return { from: tokens.find(span, ...words) + 1, to: span.to };
}

function* expressions(tokens: Tokens, span: Span, separator?: string): Generator<Embedded> {
  for (const part of separator ? tokens.split(span, separator) : [span]) {
    if (part.from < part.to) yield { kind: 'expression', span: part };
  }
}

function* declaration(tokens: Tokens, span: Span): Generator<Embedded> {
  const type = { from: span.from + 1, to: tokens.find(span, ':=', '=', 'default') };
  if (tokens.find(type, 'cursor') < type.to) {
    yield* query(tokens, after(tokens, span, 'for', 'is'), tokens.word(span.from));
    return;
  }
  const from = tokens.word(type.from) === 'constant' ? type.from + 1 : type.from;
  const name = { from, to: tokens.find(type, 'collate', 'not') };
  // An alias, %TYPE and %ROWTYPE name no type.
  if (tokens.find(name, 'for', '%') === name.to) yield { kind: 'type', span: name };
  yield* value(tokens, span, type.to);
}

function* forLoop(tokens: Tokens, header: Span): Generator<Embedded> {
  const span = after(tokens, header, 'in');
  if (tokens.find(span, '..') === span.to) {
    const isCursor = tokens.word(span.from) !== 'execute' && !QUERY_WORDS.includes(tokens.word(span.from));
    yield* isCursor ? expressions(tokens, span) : query(tokens, span);
    return;
  }
  const from = tokens.word(span.from) === 'reverse' ? span.from + 1 : span.from;
  for (const bound of tokens.split({ from, to: span.to }, '..')) yield* expressions(tokens, bound, 'by');
}

function* query(tokens: Tokens, span: Span, cursor?: string): Generator<Embedded> {
  if (tokens.word(span.from) !== 'execute') {
    yield { kind: 'query', span, cursor };
    return;
  }
  const { execute, using } = tokens.clauses(span, ['execute', 'into', 'using']);
  if (execute) yield { kind: 'dynamic', span: execute };
  if (using) yield* expressions(tokens, using, ',');
}

function* statement(tokens: Tokens, span: Span): Generator<Embedded> {
  const word = tokens.word(span.from);
  const second = tokens.word(span.from + 1);
  const rest = (skipped: number): Span => ({ from: span.from + skipped, to: span.to });
  if ([':=', '=', '.', '['].includes(second)) yield* assignment(tokens, span);
  else if (word === 'fetch' || word === 'move') yield* distance(tokens, rest(1));
  else if (word === 'return' && second === 'query') yield* query(tokens, rest(2));
  else if (word === 'return') yield* expressions(tokens, rest(second === 'next' ? 2 : 1));
  else if (word === 'assert') yield* expressions(tokens, rest(1), ',');
  else if (word === 'exit' || word === 'continue') yield* expressions(tokens, after(tokens, span, 'when'));
  else if (word === 'execute') yield* query(tokens, span);
  else if (word === 'perform') yield { kind: 'perform', span };
  else if (word === 'raise') yield* raise(tokens, span);
  else if (word === 'open') {
    yield* tokens.find(span, 'for') < span.to
      ? query(tokens, after(tokens, span, 'for'), second)
      : expressions(tokens, rest(1));
  } else if (!NO_SQL.includes(word)) yield { kind: 'statement', span, into: intoClause(tokens, span) };
}

function* assignment(tokens: Tokens, span: Span): Generator<Embedded> {
  const sign = tokens.find(span, ':=', '=');
  const target = { from: span.from, to: sign };
  // A target with subscripts reads as an expression too.
  if (tokens.find(target, '[') < sign) yield* expressions(tokens, target);
  yield* value(tokens, span, sign);
}

/** What follows the sign of an assignment or a declaration. */
function* value(tokens: Tokens, { from, to }: Span, sign: number): Generator<Embedded> {
  if (sign + 1 < to) yield { kind: 'expression', span: { from: sign + 1, to }, variable: tokens.word(from) };
}

/** How far FETCH or MOVE goes. With no parenthesis it calls nothing, and may be a keyword. */
function* distance(tokens: Tokens, span: Span): Generator<Embedded> {
  const from = span.from + (/^(absolute|relative|forward|backward)$/.test(tokens.word(span.from)) ? 1 : 0);
  const count = { from, to: tokens.find(span, 'from', 'in', 'into') };
  if (tokens.find(count, '(') < count.to) yield* expressions(tokens, count);
}

function* raise(tokens: Tokens, span: Span): Generator<Embedded> {
  const using = tokens.find(span, 'using');
  yield* expressions(tokens, after(tokens, { from: span.from, to: using }, ','), ',');
  for (const option of tokens.split({ from: using + 1, to: span.to })) {
    yield* expressions(tokens, { from: option.from + 2, to: option.to });
  }
}

function intoClause(tokens: Tokens, span: Span): Span | undefined {
  const isInto = (index: number): boolean =>
    tokens.word(index) === 'into' && !['insert', 'merge'].includes(tokens.word(index - 1));
  const from = tokens.find(span, isInto);
  if (from === span.to) return undefined;
  let to = tokens.afterName(tokens.word(from + 1) === 'strict' ? from + 2 : from + 1);
  while (tokens.word(to) === ',') to = tokens.afterName(to + 1);
  return { from, to };
}
