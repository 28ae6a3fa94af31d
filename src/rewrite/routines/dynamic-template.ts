// Reads the expression after EXECUTE, if it is fixed text with holes: literals, ||, concat(), format() and quote_*().

import type { Node } from 'libpg-query';
import { identifier } from '../../quote.js';
import { as, names, stringConstant } from '../syntax/nodes.js';

/** What fills a hole: a quoted name, a quoted value, or any text. */
export interface Hole {
  readonly kind: 'name' | 'value' | 'text';
  /** Holes with the same source are filled alike. */
  readonly source: string;
}

export type Template = readonly (string | Hole)[];

const QUOTING: Partial<Record<string, Hole['kind']>> = {
  quote_ident: 'name',
  quote_literal: 'value',
  quote_nullable: 'value',
};
const SPECIFIERS: Partial<Record<string, Hole['kind']>> = { I: 'name', L: 'value' };

export function templateOf(node: Node | undefined): Template {
  const text = stringConstant(node);
  if (text !== undefined) return [text];
  const { name, lexpr, rexpr } = as(node, 'A_Expr') ?? {};
  if (names(name).join() === '||') return [...templateOf(lexpr), ...templateOf(rexpr)];

  const { funcname, args = [], func_variadic: isVariadic } = as(node, 'FuncCall') ?? {};
  const called = isVariadic ? '' : (names(funcname).at(-1) ?? '');
  const format = called === 'format' ? stringConstant(args[0]) : undefined;
  if (format !== undefined) return formatted(format, args);
  if (called === 'concat') return args.flatMap(templateOf);
  const kind = QUOTING[called];
  return [kind ? quoted(kind, args[0]) : holeFor('text', node)];
}

function formatted(format: string, args: readonly Node[]): Template {
  let position = 0;
  return format.split(/(%(?:\d+\$)?[sIL%])/).flatMap((part, index) => {
    if (index % 2 === 0) return part;
    if (part === '%%') return '%';
    position = Number.parseInt(part.slice(1), 10) || position + 1;
    const kind = SPECIFIERS[part.slice(-1)];
    return kind ? quoted(kind, args[position]) : templateOf(args[position]);
  });
}

/** A constant name is no hole, but PostgreSQL quotes it only if it has to. */
function quoted(kind: Hole['kind'], argument: Node | undefined): string | Hole {
  const name = kind === 'name' ? stringConstant(argument) : undefined;
  if (name === undefined) return holeFor(kind, argument);
  return /^[a-z_][a-z0-9_]*$/.test(name) ? name : identifier(name);
}

function holeFor(kind: Hole['kind'], node: Node | undefined): Hole {
  return { kind, source: JSON.stringify([kind, node], (key, value) => (key === 'location' ? undefined : value)) };
}
