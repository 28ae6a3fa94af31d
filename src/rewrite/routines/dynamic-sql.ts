// Dynamic SQL whose tables are fixed in its text. It is rewritten beforehand, with stand-ins in its holes. At run time
// cow.rewritten_sql() matches the real text against a pattern that lets only columns and values into those holes, and
// puts them into the rewritten text. Text that matches no pattern is checked like any other dynamic SQL.

import type { Node, RangeVar } from 'libpg-query';
import { HIDDEN_PREFIX, hidden } from '../../contract/names.js';
import { Refused } from '../../contract/refusal.js';
import { identifier, literal } from '../../quote.js';
import { settingsSetBy } from '../expressions/effects.js';
import { onlyReads } from '../queries/direct-read.js';
import type { Resolver } from '../scope/resolver.js';
import { descend, findAll, partsOf, typeOf } from '../syntax/nodes.js';
import { parse } from '../syntax/parse.js';
import { Tokens } from '../syntax/tokens.js';
import { type Hole, type Template, templateOf } from './dynamic-template.js';

export interface DynamicForm {
  /** A regular expression with a group for each hole. */
  readonly pattern: string;
  /** For format(), with those groups as its arguments. */
  readonly rewritten: string;
}

/** How a write is rewritten depends on its columns, so it gets a form for each choice of them, up to this many. */
const MOST_FORMS = 400;

const QUOTED_VALUE = String.raw`'(?:[^'\\]|'')*'|E'(?:[^'\\]|''|\\\\)*'|NULL`;
const PLAIN_VALUE = String.raw`-?\d+(?:\.\d+)?|true|false|${QUOTED_VALUE}`;
const INSIDE_QUOTES = String.raw`(?:[^'\\]|'')*`;
const STAND_IN = /cow\$hole\d+\$/;

/** `rewrite` throws Refused. */
export function formsOf(expression: string, resolver: Resolver, rewrite: (sql: string) => string): DynamicForm[] {
  try {
    const template = templateOf(findAll(parse(`SELECT ${expression}`), 'ResTarget')[0]?.val);
    const statements = parse(withStandIns(template)).flatMap(({ stmt }) => stmt ?? []);
    const hasHoles = template.some(isHole);
    // The rewriter reads a setting's name and value, and much of a utility statement.
    const isOpaque = (node: Node): boolean =>
      !/^(Select|Insert|Update|Delete|Merge)Stmt$/.test(typeOf(node)) || settingsSetBy(node).length > 0;
    if (statements.length === 0 || (hasHoles && statements.some(isOpaque))) return [];

    const columns = columnsOf(statements, resolver);
    const choices = statements.every(onlyReads) ? [template] : withEachColumn(template, columns);
    return choices.flatMap((choice) => formOf(choice, columns, rewrite) ?? []);
  } catch (error) {
    if (error instanceof Refused) return [];
    throw error;
  }
}

/** A name that was chosen for a hole, which may come with or without its quotes. */
interface Chosen {
  readonly column: string;
}
type Choice = readonly (string | Hole | Chosen)[];

function isHole(part: Choice[number]): part is Hole {
  return typeof part === 'object' && 'kind' in part;
}

function standIn({ kind }: Hole, number: number): string {
  const name = `hole${number}$`;
  return { name: hidden(name), value: literal(HIDDEN_PREFIX + name), text: HIDDEN_PREFIX + name }[kind];
}

function withStandIns(choice: Choice): string {
  let holes = 0;
  return choice
    .map((part) => (typeof part === 'string' ? part : isHole(part) ? standIn(part, ++holes) : identifier(part.column)))
    .join('');
}

/** Of the tables in the statements. The target of a write is a name without a node around it. */
function columnsOf(statements: readonly Node[], resolver: Resolver): string[] {
  const columns = new Set<string>();
  descend(statements, (node) => {
    const name = 'RangeVar' in node ? node.RangeVar : (Object.values(node)[0] as { relation?: RangeVar }).relation;
    const relation = name?.relname ? resolver.relation(name) : undefined;
    if (typeof relation === 'object' && 'columns' in relation)
      for (const { name } of relation.columns) columns.add(name);
    return true;
  });
  return [...columns];
}

function withEachColumn(template: Template, columns: readonly string[]): Choice[] {
  const sources = new Set(template.filter(isHole).flatMap(({ kind, source }) => (kind === 'name' ? source : [])));
  if (columns.length ** sources.size > MOST_FORMS) return [];
  let choices: Choice[] = [template];
  for (const source of sources) {
    const fill = (choice: Choice, column: string): Choice =>
      choice.map((part) => (isHole(part) && part.source === source ? { column } : part));
    choices = choices.flatMap((choice) => columns.map((column) => fill(choice, column)));
  }
  return choices;
}

function formOf(choice: Choice, columns: readonly string[], rewrite: (sql: string) => string): DynamicForm | undefined {
  const text = withStandIns(choice);
  let rewritten: string;
  try {
    rewritten = rewrite(text);
  } catch (error) {
    // Such as an assignment to a generated column. The other choices still work.
    if (error instanceof Refused) return undefined;
    throw error;
  }
  const places = new Places(text);
  // The rewriter may have copied a stand-in into a literal or a name of its own.
  if (tokensWithStandIns(rewritten).some((token) => !places.tokens.includes(token))) return undefined;

  let holes = 0;
  const patterns = choice.map((part) => {
    if (typeof part === 'string') return escaped(part);
    if (!isHole(part)) return namePattern([part.column]);
    const filling = places.fillingOf(part, ++holes, columns);
    return filling && `(${filling})`;
  });
  if (patterns.includes(undefined)) return undefined;
  const filled = choice
    .filter(isHole)
    .reduce(
      (sql, hole, index) => sql.replaceAll(standIn(hole, index + 1), () => `%${index + 1}$s`),
      rewritten.replaceAll('%', '%%'),
    );
  return { pattern: `^${patterns.join('')}$`, rewritten: filled };
}

/** Where in a statement its stand-ins are. */
class Places {
  readonly tokens: readonly string[];
  private readonly references: readonly (string | undefined)[];
  private readonly onlyReads: boolean;

  constructor(text: string) {
    const statements = parse(text).flatMap(({ stmt }) => stmt ?? []);
    this.tokens = tokensWithStandIns(text);
    this.references = findAll(statements, 'ColumnRef').map((reference) => partsOf(reference).column);
    this.onlyReads = statements.every(onlyReads);
  }

  /** The pattern of what may fill a hole. Nothing if it stands where a table's or a function's name could. */
  fillingOf(hole: Hole, number: number, columns: readonly string[]): string | undefined {
    const [own, bare] = [standIn(hole, number), standIn({ ...hole, kind: 'text' }, number)];
    const token = this.tokens.find((each) => each.includes(bare));
    if (token !== own) return hole.kind === 'text' && token?.startsWith("'") ? INSIDE_QUOTES : undefined;
    if (hole.kind === 'value') return QUOTED_VALUE;
    if (!this.references.includes(bare)) return undefined;
    if (!this.onlyReads || columns.length === 0) return hole.kind === 'text' ? PLAIN_VALUE : undefined;
    return hole.kind === 'text' ? `${namePattern(columns)}|${PLAIN_VALUE}` : namePattern(columns);
  }
}

function tokensWithStandIns(sql: string): string[] {
  return new Tokens(sql).list.map(({ text }) => text).filter((text) => STAND_IN.test(text));
}

function namePattern(columns: readonly string[]): string {
  const spellings = columns.flatMap((name) => [identifier(name), ...(/^[a-z_][a-z0-9_]*$/.test(name) ? [name] : [])]);
  return `(?:${spellings.map(escaped).join('|')})`;
}

function escaped(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}
