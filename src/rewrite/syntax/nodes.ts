// Helpers for libpg-query's syntax trees, in which a node is an object with one key: its type.

import type { ColumnRef, Node, ResTarget } from 'libpg-query';

export type NodeType = Node extends infer Member ? (Member extends unknown ? keyof Member : never) : never;
export type NodeOf<Type extends NodeType> = Extract<Node, Record<Type, unknown>>[Type];

export function as<Type extends NodeType>(node: Node | undefined, type: Type): NodeOf<Type> | undefined {
  return (node as Partial<Record<Type, NodeOf<Type>>> | undefined)?.[type];
}

export function each<Type extends NodeType>(nodes: readonly Node[] | undefined, type: Type): NodeOf<Type>[] {
  return (nodes ?? []).flatMap((node) => as(node, type) ?? []) as NodeOf<Type>[];
}

export function typeOf(node: Node): NodeType {
  return Object.keys(node)[0] as NodeType;
}

/** Calls `enter` on each node from the top down. Returning false skips what is below that node. */
export function descend(tree: unknown, enter: (node: Node, parent?: Node) => boolean, parent?: Node): void {
  if (typeof tree !== 'object' || tree === null) return;
  if (Array.isArray(tree)) {
    for (const item of tree) descend(item, enter, parent);
    return;
  }
  for (const key in tree) {
    // Only a node's type is capitalised.
    const isNode = key < 'a';
    if (isNode && !enter(tree as Node, parent)) return;
    descend((tree as Record<string, unknown>)[key], enter, isNode ? (tree as Node) : parent);
  }
}

export function findAll<Type extends NodeType>(tree: unknown, type: Type): NodeOf<Type>[] {
  const found: NodeOf<Type>[] = [];
  descend(tree, (node) => {
    const match = as(node, type);
    if (match) found.push(match);
    return true;
  });
  return found;
}

export function names(nodes: readonly Node[] | undefined): string[] {
  return each(nodes, 'String').map(({ sval }) => sval ?? '');
}

/** `a.b.*` has the qualifiers `a` and `b`, and no column. */
export function partsOf(reference: ColumnRef): { qualifiers: string[]; column: string | undefined } {
  const parts = names(reference.fields);
  const isStar = parts.length < (reference.fields?.length ?? 0);
  return isStar ? { qualifiers: parts, column: undefined } : { qualifiers: parts.slice(0, -1), column: parts.at(-1) };
}

export function stringConstant(node: Node | undefined): string | undefined {
  const constant = as(as(node, 'TypeCast')?.arg ?? node, 'A_Const')?.sval;
  return constant && (constant.sval ?? '');
}

/** The byte offset of the first thing in `tree` that the parser located. */
export function firstLocation(tree: unknown): number {
  if (typeof tree !== 'object' || tree === null) return Number.POSITIVE_INFINITY;
  let first = Number.POSITIVE_INFINITY;
  for (const [key, child] of Object.entries(tree)) {
    first = Math.min(first, key === 'location' && child >= 0 ? child : firstLocation(child));
  }
  return first;
}

/** The name that PostgreSQL gives an output, where that is one of the statement's own words. */
export function outputName({ name, val }: ResTarget): string | undefined {
  if (name || !val) return name;
  if ('ColumnRef' in val) return partsOf(val.ColumnRef).column;
  if ('FuncCall' in val) return names(val.FuncCall.funcname).at(-1);
  const [inner] = each(as(as(val, 'SubLink')?.subselect, 'SelectStmt')?.targetList, 'ResTarget');
  const operand = as(val, 'TypeCast')?.arg ?? as(val, 'CollateClause')?.arg ?? as(val, 'CaseExpr')?.defresult;
  return outputName(inner ?? { val: operand });
}
