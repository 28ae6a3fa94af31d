// Reads the table and the predicate out of a statement. It is best effort: the parser knows only part of SQL.
import { createRequire } from 'node:module';
import type { Expr, From, Statement } from 'pgsql-ast-parser';
import type { Value } from '../recording.js';
import { tableName } from '../rows/shapes.js';

/** The parser's time grows steeply with a statement's length. */
const MAX_LENGTH = 4000;

/** Loading it takes longer than most scores do, so that waits until there is a search to explain. */
const parser = (): typeof import('pgsql-ast-parser') => createRequire(import.meta.url)('pgsql-ast-parser');

export interface Search {
  readonly table: string;
  readonly predicate: string;
}

export function explainSearch(text: string, parameters: readonly Value[] = []): Search | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  try {
    const { table, where } = partsOf(parser().parseFirst(text));
    if (!table) return undefined;
    const predicate = where ? print(withParameters(where, parameters)) : 'any row';
    return { table: tableName({ schema: table.schema ?? 'public', table: table.name }), predicate };
  } catch {
    return undefined;
  }
}

interface Parts {
  readonly table?: { readonly schema?: string; readonly name: string } | undefined;
  readonly where?: Expr | null | undefined;
}

function partsOf(statement: Statement): Parts {
  switch (statement.type) {
    case 'select':
      return partsOfSelect(statement.from?.[0], statement.where);
    case 'update':
      return { table: statement.table, where: statement.where };
    case 'delete':
      return { table: statement.from, where: statement.where };
    case 'with': {
      const outer = partsOf(statement.in);
      const source = statement.bind.find(({ alias }) => alias.name === outer.table?.name);
      return source ? narrowed(partsOf(source.statement), outer.where) : outer;
    }
    default:
      return {};
  }
}

function partsOfSelect(from: From | undefined, where: Parts['where']): Parts {
  if (from?.type === 'statement') return narrowed(partsOf(from.statement), where);
  return from?.type === 'table' ? { table: from.name, where } : {};
}

function narrowed({ table, where: left }: Parts, right: Parts['where']): Parts {
  return { table, where: left && right ? { type: 'binary', op: 'AND', left, right } : (left ?? right) };
}

function withParameters(where: Expr, parameters: readonly Value[]): Expr {
  const mapper = parser().astMapper(() => ({
    parameter(parameter) {
      const value = parameters[Number(parameter.name.slice(1)) - 1];
      if (value === undefined) return parameter;
      return value === null ? { type: 'null' } : { type: 'string', value };
    },
  }));
  return mapper.expr(where) ?? where;
}

/** The library brackets every operand. People read a chain of conditions more easily without that. */
function print(expression: Expr, within?: string): string {
  if (expression.type !== 'binary') return parser().toSql.expr(expression).trim();
  const { op, left, right } = expression;
  const isConnective = op === 'AND' || op === 'OR';
  const text = `${print(left, op)} ${op} ${print(right, op)}`;
  const bare = within === undefined || (isConnective ? within === op : within === 'AND' || within === 'OR');
  return bare ? text : `(${text})`;
}
