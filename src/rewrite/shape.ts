// An ORM sends one statement again and again with other literals. The plan of the first serves for the rest, which are
// then never parsed.
//
// The pattern below only proposes literals. One may differ only where PostgreSQL's own scanner and grammar have found
// the same literal in the first statement, so whatever takes its place there is read as a literal too.

import type { Node } from 'libpg-query';
import type { Plan } from '../contract/plan.js';
import { as, descend, type NodeType, names, typeOf } from './syntax/nodes.js';
import { parse } from './syntax/parse.js';
import { Tokens } from './syntax/tokens.js';

/** Names, parameters and comments are passed over. The groups are a string, an integer and any other number. */
const LEXEME =
  /"[^"]*"|[a-z_$\x80-\xff][\w$\x80-\xff]*|--.*|\/\*[\s\S]*?(?:\*\/|$)|('[^']*(?:''[^']*)*')|(\d{1,9}(?![\d.]))|(\d+\.\d+|[1-9]\d{10,})|\d+/gi;

const STATEMENTS: readonly NodeType[] = ['SelectStmt', 'InsertStmt', 'UpdateStmt', 'DeleteStmt'];

/** No rule reads the value of a constant in these. Rules do read LIMIT, positions in ORDER BY, and settings. */
const HOLDERS: readonly NodeType[] = [
  'A_Expr',
  'A_ArrayExpr',
  'CaseExpr',
  'CaseWhen',
  'CoalesceExpr',
  'FuncCall',
  'List',
  'ResTarget',
];

interface Literal {
  readonly start: number;
  readonly end: number;
  readonly bytes: string;
}

export class Shape {
  /** The statement, with only the kind of each literal. */
  readonly key: string;
  private readonly literals: Literal[] = [];
  private readonly bytes: Buffer;
  private openPlaces: ReadonlySet<number> | undefined;

  constructor(private readonly text: string) {
    this.bytes = Buffer.from(text);
    this.key = this.bytes.toString('latin1').replace(LEXEME, (bytes, string, integer, number, start: number) => {
      if (!(string ?? integer ?? number)) return bytes;
      this.literals.push({ start, end: start + bytes.length, bytes });
      return string ? '\0s' : integer ? '\0i' : '\0n';
    });
  }

  get hasLiterals(): boolean {
    return this.literals.length > 0;
  }

  /** Whether `other`, which has the same key, differs only in values that no rule reads. This one must parse. */
  admits(other: Shape): boolean {
    this.openPlaces ??= this.findOpenPlaces();
    return this.differences(other).every(({ start }) => this.openPlaces?.has(start));
  }

  /** Makes this statement's plan into that of one which it admits. Nothing if the plan does not have all of its values. */
  refill(plan: Plan, other: Shape): Plan | undefined {
    if (plan.refusal || plan.incomplete) return undefined;
    if (!plan.pieces) return { ...plan, sql: other.text };
    // A literal that is in no range was copied into text of ours.
    const ranges = plan.pieces.filter((piece) => typeof piece !== 'string');
    const isKept = ({ start, end }: Literal): boolean =>
      ranges.some((range) => range.start <= start && end <= range.end);
    if (!this.differences(other).every(isKept)) return undefined;

    const moved = (offset: number): number => {
      const before = this.literals.findLastIndex(({ end }) => end <= offset);
      return offset + (other.literals[before]?.end ?? 0) - (this.literals[before]?.end ?? 0);
    };
    const pieces = plan.pieces.map((piece) =>
      typeof piece === 'string' ? piece : { start: moved(piece.start), end: moved(piece.end) },
    );
    const texts = pieces.map((piece) =>
      typeof piece === 'string' ? piece : other.bytes.toString('utf8', piece.start, piece.end),
    );
    return { ...plan, sql: texts.join(''), pieces };
  }

  private differences(other: Shape): Literal[] {
    return this.literals.filter(({ bytes }, index) => bytes !== other.literals[index]?.bytes);
  }

  private findOpenPlaces(): Set<number> {
    const statement = parse(this.text)[0]?.stmt;
    const constants = new Set<number | undefined>();
    descend(statement && STATEMENTS.includes(typeOf(statement)) ? statement : undefined, (node, parent) => {
      const constant = as(as(node, 'TypeCast')?.arg ?? node, 'A_Const');
      if (constant && parent && isHolder(parent)) constants.add(constant.location);
      return true;
    });
    const ends = new Map(new Tokens(this.text).list.map(({ start, end }) => [start, end]));
    const open = this.literals.filter(({ start, end }) => constants.has(start) && ends.get(start) === end);
    return new Set(open.map(({ start }) => start));
  }
}

function isHolder(node: Node): boolean {
  return HOLDERS.includes(typeOf(node)) && names(as(node, 'FuncCall')?.funcname).at(-1) !== 'set_config';
}
