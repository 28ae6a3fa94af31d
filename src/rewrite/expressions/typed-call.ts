// An implicit cast, or an operator that has a built-in's name, is chosen by its operands' types. The rewriter knows only
// some of those, so it refuses a statement unless it can tell that no value has the type.

import type { Node } from 'libpg-query';
import { zip } from '../../collections.js';
import type { OperandType, Overlaid, TypedCaller } from '../../contract/catalog.js';
import { unsupported } from '../../contract/refusal.js';
import type { Context } from '../scope/context.js';
import { as, descend, each, findAll, names, partsOf } from '../syntax/nodes.js';

const COMPARISONS = ['<', '<=', '>', '>='];

/** Call it after the rewrite, when the statement's relations are known. */
export function refuseTypedCalls(context: Context, statement: Node): void {
  const { typedCalls } = context.resolver.catalog;
  if (typedCalls.size === 0) return;
  const values = new Values(context, statement);
  for (const [caller, routine] of typedCalls) {
    if (caller.operator === null ? mayCast(caller, values) : mayApply(caller, values, statement)) {
      unsupported(
        `run a statement that may use the ${caller.description}`,
        `It calls ${routine}(), which uses tables. Drop it, and call the function by its name.`,
      );
    }
  }
}

function mayCast({ types: [source, target] }: TypedCaller, values: Values): boolean {
  if (!source || !target) return false;
  return values.mayHold(source) && (target.isBuiltIn || values.mayHold(target) || values.mayStore(target));
}

function mayApply({ operator, types }: TypedCaller, values: Values, statement: Node): boolean {
  const own = types.filter(({ isBuiltIn }) => !isBuiltIn);
  if (own.length > 0 && !own.some((type) => values.mayHold(type))) return false;
  let applies = false;
  descend(statement, (node) => {
    const use = operatorsIn(node);
    if (use?.operators.includes(operator ?? '')) {
      applies ||=
        !use.operands ||
        (use.operands.length === types.length && zip(use.operands, types).every((pair) => values.mayBe(...pair)));
    }
    return !applies;
  });
  return applies;
}

/** The operators that a node applies, and its operands if they are plain to see. */
function operatorsIn(node: Node): { operators: string[]; operands?: Node[] } | undefined {
  if ('A_Expr' in node) {
    const { kind = '', name, lexpr, rexpr } = node.A_Expr;
    const operands = [lexpr, rexpr].filter((operand) => operand !== undefined);
    return { operators: kind.includes('BETWEEN') ? COMPARISONS : names(name).slice(-1), operands };
  }
  if ('SubLink' in node) return node.SubLink.testexpr && { operators: [names(node.SubLink.operName).at(-1) ?? '='] };
  const join = as(node, 'JoinExpr');
  return join?.usingClause || join?.isNatural || as(node, 'CaseExpr')?.arg ? { operators: ['='] } : undefined;
}

/** The values that a statement computes with. One that it only hands to the client meets no cast and no operator. */
class Values {
  private readonly used: Node[] = [];
  private readonly relations: Overlaid[];

  constructor(
    private readonly context: Context,
    private readonly statement: Node,
  ) {
    const { resolver, options } = context;
    // A trigger's NEW and OLD may be rows of any table.
    const usesTriggerRow = findAll(statement, 'ColumnRef').some((use) =>
      /^(new|old)$/.test(partsOf(use).qualifiers[0] ?? ''),
    );
    const schemas = options.inRoutine && usesTriggerRow ? [...resolver.catalog.schemas.values()] : [];
    const all = [...resolver.relations, ...schemas.flatMap(({ relations }) => [...relations.values()])];
    this.relations = all.filter((relation) => relation.kind === 'table' || relation.kind === 'view');
    const select = as(statement, 'SelectStmt');
    const { returningClause } = Object.values(statement)[0] as { returningClause?: { exprs?: Node[] } };
    const outputs = options.inRoutine ? [] : each(select?.targetList ?? returningClause?.exprs, 'ResTarget');
    const handedOut = new Set(outputs.map(({ val }) => val));
    descend(statement, (node) => {
      const isValue = ['ColumnRef', 'TypeName', 'TypeCast', 'FuncCall', 'ParamRef', 'A_Const', 'ColumnDef'].some(
        (type) => type in node,
      );
      if (isValue && !('ColumnRef' in node && handedOut.has(node))) this.used.push(node);
      return true;
    });
  }

  /** A value of the app's own type has to come from somewhere that names it. One of a built-in type need not. */
  mayHold(type: OperandType): boolean {
    if (type.isBuiltIn) return this.used.some((node) => this.mayBe(node, type));
    const isIt = (name: string): boolean => type.names?.includes(name) ?? true;
    const { resolver } = this.context;
    const usesTemporary = findAll(this.statement, 'RangeVar').some(({ relname = '' }) =>
      resolver.temporary.has(relname),
    );
    return (
      usesTemporary ||
      [...resolver.variableWords].some(isIt) ||
      this.used.some((node) => this.typesOf(node).some(isIt) || this.calls(node, type))
    );
  }

  /** Whether it writes to a column of the type. */
  mayStore(type: OperandType): boolean {
    return this.relations.some(
      ({ oid, columns }) =>
        this.context.resolver.writes.some(({ relation }) => relation === oid) &&
        columns.some(({ bareTypeName }) => type.names?.includes(bareTypeName)),
    );
  }

  mayBe(node: Node, type: OperandType): boolean {
    const known = 'ColumnRef' in node && this.mayCoinNames ? [] : this.typesOf(node);
    return known.length === 0 || known.some((name) => type.names?.includes(name) ?? true);
  }

  /** A variable, or a column of a subquery or a function, may have the name of a table's column and another type. */
  private get mayCoinNames(): boolean {
    const sources = ['RangeSubselect', 'RangeFunction', 'CommonTableExpr'] as const;
    return Boolean(this.context.options.inRoutine) || sources.some((type) => findAll(this.statement, type).length > 0);
  }

  /** Empty if it is not known. */
  private typesOf(node: Node): string[] {
    const typeName = as(node, 'TypeName') ?? (as(node, 'TypeCast') ?? as(node, 'ColumnDef'))?.typeName;
    if (typeName) return names(typeName.names).slice(-1);
    if (as(node, 'A_Const')?.ival) return ['int4'];
    const reference = as(node, 'ColumnRef');
    if (!reference) return [];
    const { column } = partsOf(reference);
    const columns = this.relations.flatMap((relation) => relation.columns);
    const named = columns.filter(({ name }) => name === column);
    // A variable's type is in its declaration.
    if (named.length === 0 && this.context.options.inRoutine && column !== undefined) return [];
    // A star, a whole row or a renamed column may be anything that its table holds.
    return (named.length > 0 ? named : [...columns, ...this.relations.map(({ name }) => ({ bareTypeName: name }))]).map(
      ({ bareTypeName }) => bareTypeName,
    );
  }

  private calls(node: Node, { routines, names: typeNames }: OperandType): boolean {
    const name = names(as(node, 'FuncCall')?.funcname).at(-1) ?? '';
    return routines.includes(name) || Boolean(typeNames?.includes(name));
  }
}
