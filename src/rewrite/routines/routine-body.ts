// Rewrites SQL that lives in the database: the bodies of routines, and the expressions of defaults, checks and policies.

import { append } from '../../collections.js';
import { hidden } from '../../contract/names.js';
import type { Refusal } from '../../contract/plan.js';
import { Refused, raising } from '../../contract/refusal.js';
import { textArray } from '../../quote.js';
import { effectsOfNode, settingsSetBy } from '../expressions/effects.js';
import { refuseCheckedType } from '../expressions/hidden-call.js';
import { Context, type Options, type Walker } from '../scope/context.js';
import type { Resolver } from '../scope/resolver.js';
import { parse } from '../syntax/parse.js';
import { type Embedded, embeddedSql, refcursorsIn } from '../syntax/plpgsql.js';
import { Source } from '../syntax/splice.js';
import { formsOf } from './dynamic-sql.js';

export class RoutineBody {
  text = '';
  /** The rewrite changed something, so the routine needs a twin. */
  differs = false;
  changesEnvironment = false;
  setsSearchPath = false;
  usesDynamicSql = false;
  /** A part that cannot run in a session raises when it is reached, and the rest of the routine still works. */
  readonly refusals: Refusal[] = [];

  constructor(
    private readonly walker: Walker,
    private readonly resolver: Resolver,
    private readonly cursorVariables: ReadonlySet<string> = new Set(),
  ) {}

  statement(text: string, refused: (raise: string) => string, cursor?: string): string {
    return this.attempt(refused, () => this.rewrite(text, cursor));
  }

  /** The expression after EXECUTE. `sources` are the expressions that its text may come from. */
  dynamic(text: string, sources: readonly string[]): string {
    this.differs = this.changesEnvironment = true;
    const forms = sources.flatMap((source) => formsOf(source, this.resolver, (sql) => this.rewrite(sql)));
    const expression = this.expression(text);
    this.usesDynamicSql ||= forms.length === 0;
    if (forms.length === 0) return `cow.checked_sql(${expression})`;
    const [patterns, texts] = [forms.map(({ pattern }) => pattern), forms.map(({ rewritten }) => rewritten)];
    return `cow.rewritten_sql(${expression}, ${textArray(patterns)}, ${textArray(texts)})`;
  }

  /** The type of a variable. One that is refused comes after another variable, whose initial value raises. */
  variableType(type: string): string {
    return this.attempt(
      (raise) => `text := ${raise}; ${hidden(`refused${this.refusals.length}`)} ${type}`,
      () => {
        this.resolver.declare(type);
        refuseCheckedType(this.resolver.catalog, type);
        return type;
      },
    );
  }

  expression(text: string): string {
    return this.statement(SELECT + text, (raise) => SELECT + raise).slice(SELECT.length);
  }

  /** A list of parameters, as PostgreSQL prints it. Their defaults run when the routine is called. */
  parameters(text: string): string {
    const source = new Source(text);
    for (const parameter of source.tokens.split(source.all)) {
      const value = { from: source.tokens.find(parameter, 'default') + 1, to: parameter.to };
      if (value.from < value.to) source.replace(value, this.expression(source.toString(source.text(value))));
    }
    return source.render().sql;
  }

  private rewrite(text: string, cursor?: string): string {
    const context = new Context(this.walker, text, this.resolver, {
      inRoutine: true,
      cursorVariables: this.cursorVariables,
    });
    for (const { stmt } of parse(text)) {
      if (!stmt) continue;
      this.walker.statement(context, stmt, cursor);
      this.changesEnvironment ||= context.changesEnvironment || effectsOfNode(stmt).changesEnvironment;
      this.setsSearchPath ||= settingsSetBy(stmt).some(({ name }) => name === 'search_path');
    }
    const { sql } = context.source.render();
    this.differs ||= sql !== text;
    return sql;
  }

  private attempt(refused: (raise: string) => string, rewrite: () => string): string {
    try {
      return rewrite();
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      this.differs = true;
      this.refusals.push(error.refusal);
      return refused(raising(error.refusal));
    }
  }
}

const SELECT = 'SELECT ';

export function rewriteSqlBody(walker: Walker, text: string, resolver: Resolver): RoutineBody {
  const body = new RoutineBody(walker, resolver);
  const source = new Source(text);
  for (const span of source.tokens.split(source.all, ';')) {
    const original = source.toString(source.text(span));
    // The original stays behind the refusal, because the last statement must have the routine's result type.
    if (original)
      source.replace(
        span,
        body.statement(original, (raise) => `SELECT ${raise}; ${original}`),
      );
  }
  body.text = source.render().sql;
  return body;
}

export function rewritePlpgsql(walker: Walker, text: string, resolver: Resolver, parameters = ''): RoutineBody {
  const source = new Source(text);
  const parts = [...embeddedSql(source.tokens)];
  const opened = parts.flatMap((part) => (part.kind === 'query' && part.cursor) || []);
  const declared = [new Source(parameters).tokens, source.tokens].flatMap(refcursorsIn);
  const body = new RoutineBody(walker, resolver, new Set([...opened, ...declared]));
  const assigned = new Map<string, string[]>();
  for (const embedded of parts) {
    const { variable } = embedded.kind === 'expression' ? embedded : {};
    if (variable) append(assigned, variable, source.toString(source.text(embedded.span)));
    source.replace(embedded.span, rewriteEmbedded(body, source, embedded, assigned));
  }
  body.text = source.render().sql;
  return body;
}

/** `assigned` has the expressions that each variable has been given so far. */
function rewriteEmbedded(
  body: RoutineBody,
  source: Source,
  embedded: Embedded,
  assigned: ReadonlyMap<string, readonly string[]>,
): string {
  const { from, to } = embedded.span;
  const textOf = (start: number, end: number): string => source.toString(source.text({ from: start, to: end }));
  switch (embedded.kind) {
    case 'expression':
      return body.expression(textOf(from, to));
    case 'type':
      return body.variableType(textOf(from, to));
    case 'perform':
      return `PERFORM ${body.expression(textOf(from + 1, to))}`;
    case 'query':
      return body.statement(textOf(from, to), (raise) => SELECT + raise, embedded.cursor);
    case 'dynamic':
      return body.dynamic(textOf(from, to), assigned.get(textOf(from, to).toLowerCase()) ?? [textOf(from, to)]);
    case 'statement': {
      const { into = { from: to, to } } = embedded;
      const original = `${textOf(from, into.from)} ${textOf(into.to, to)}`.trim();
      let target = ` ${textOf(into.from, into.to)}`;
      const rewritten = body.statement(original, (raise) => {
        target = '';
        return `PERFORM ${raise}`;
      });
      return (rewritten + target).trimEnd();
    }
  }
}

/** Throws Refused. */
export function rewriteQuery(walker: Walker, text: string, resolver: Resolver, options: Options = {}): string {
  const context = new Context(walker, text, resolver, options);
  for (const { stmt } of parse(text)) if (stmt) walker.statement(context, stmt);
  return context.source.render().sql;
}

/** Throws Refused. */
export function rewriteExpression(walker: Walker, text: string, resolver: Resolver): string {
  return rewriteQuery(walker, SELECT + text, resolver).slice(SELECT.length);
}
