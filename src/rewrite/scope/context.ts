import type { Node, RangeVar } from 'libpg-query';
import type { Overlaid, Relation } from '../../contract/catalog.js';
import { hidden } from '../../contract/names.js';
import type { Writing } from '../../contract/plan.js';
import { invalid, unsupported } from '../../contract/refusal.js';
import { Source } from '../syntax/splice.js';
import type { Span, Tokens } from '../syntax/tokens.js';
import type { Range, Scope } from './range.js';
import type { Resolver } from './resolver.js';

export interface Options {
  /** Statements of a routine may name relations that exist only when it runs. */
  readonly inRoutine?: boolean;
  /** Names that are a PL/pgSQL variable's, which holds the cursor's real name. */
  readonly cursorVariables?: ReadonlySet<string>;
  /** For the twin of a view whose owner is exempt from row-level security. */
  readonly bypassRowSecurity?: boolean;
  /** For the twin of an updatable view, which passes the hidden columns of its table on. */
  readonly exposeHiddenColumns?: boolean;
}

/** The two ways into the rules. A construct gets them from here, since it nests others that nest it. */
export interface Walker {
  readonly tree: (context: Context, tree: unknown, scope: Scope) => void;
  readonly statement: (context: Context, node: Node, cursor?: string) => void;
}

/** The state of one statement's rewrite. */
export class Context {
  readonly source: Source;
  /** See Plan. */
  command: string | undefined;
  incomplete = false;
  namesUnknownColumn = false;
  changesEnvironment = false;
  /** For a query that may read unwritten tables on production: the written ones, and whether it does so with each range. */
  direct: { readonly written: ReadonlySet<number>; readonly ranges: Map<Range, boolean> } | undefined;
  writesInCte = false;
  /** It calls a twin, a temporary function, or one of our own functions in place of a built-in. */
  callsIntoSession = false;
  /** Which relation first went by each name without an alias. */
  readonly unaliased = new Map<string, Relation>();
  private serial = 0;

  constructor(
    readonly walker: Walker,
    text: string,
    readonly resolver: Resolver,
    readonly options: Options = {},
  ) {
    this.source = new Source(text);
  }

  get tokens(): Tokens {
    return this.source.tokens;
  }

  /** Rewrites every query and expression in a tree. */
  visit(tree: unknown, scope: Scope): void {
    this.walker.tree(this, tree, scope);
  }

  /** A name for an alias or output of ours. A nested query sees the names around it, so no two are ever the same. */
  freshName(purpose: string): string {
    return hidden(`${purpose}_${++this.serial}`);
  }

  /** The overlay to read in place of a name, if it needs one. */
  readable(name: RangeVar): Overlaid | undefined {
    const relation = this.lookUp(name);
    return typeof relation === 'object' && relation.kind !== 'shared' ? relation : undefined;
  }

  /** The overlay to write in place of a name, or nothing for a temporary relation. */
  writable(name: RangeVar, ...ways: readonly Writing[]): Overlaid | undefined {
    const relation = this.lookUp(name);
    if (relation === 'temporary' || (!relation && this.options.inRoutine)) return undefined;
    if (!relation) {
      // Never left to the server: the table may have appeared a moment ago, with no guard on it yet.
      const written = [name.schemaname, name.relname].filter(Boolean).join('.');
      invalid('42P01', `relation "${written}" does not exist`, { position: this.source.position(name.location) });
    }
    if (relation.kind === 'shared') {
      unsupported(`change ${relation.description} "${relation.name}"`, 'Production shares it with every session.');
    }
    if (relation.readOnly) unsupported(`write to "${relation.name}"`, relation.readOnly);
    for (const { kind, columns } of ways) {
      const stored = columns && relation.columns.filter((column) => columns.includes(column.name));
      this.resolver.writes.push({ kind, relation: relation.oid, columns: stored?.map(({ storedAs }) => storedAs) });
    }
    return relation;
  }

  /** The tokens of a table's name, with ONLY or `*`. */
  spanOf(name: RangeVar): Span {
    const { tokens } = this;
    const from = tokens.at(name.location);
    const to = tokens.afterName(from);
    if (name.inh) return { from, to: tokens.word(to) === '*' ? to + 1 : to };
    return tokens.word(from - 1) === 'only' ? { from: from - 1, to } : { from: from - 2, to: to + 1 };
  }

  private lookUp(name: RangeVar): Exclude<Relation, { kind: 'unsupported' }> | 'temporary' | undefined {
    const relation = this.resolver.relation(name);
    this.incomplete ||= !relation;
    if (typeof relation !== 'object') return relation;
    if (relation.kind === 'unsupported') unsupported(`use "${relation.name}"`, relation.reason);
    if (relation.kind === 'table' && relation.hasHeirs && name.inh) {
      unsupported(`use "${relation.name}" with the tables that inherit from it`, 'Write ONLY, or name each table.');
    }
    if (relation.kind === 'table' && relation.partitioned && !name.inh) {
      unsupported(`use ONLY on partitioned table "${relation.name}"`, 'It has no rows of its own. Remove ONLY.');
    }
    return relation;
  }
}
