import type { Catalog, Relation, Schema } from '../../contract/catalog.js';
import { OWN_SCHEMAS } from '../../contract/names.js';
import type { Environment, Use, Writing } from '../../contract/plan.js';
import { invalid, unsupported } from '../../contract/refusal.js';
import type { QualifiedName } from '../../quote.js';
import { type Arguments, type Callee, calleeAmong } from './callee.js';

export interface WrittenName {
  readonly schemaname?: string;
  readonly relname?: string;
}

const OWN_SCHEMA = new RegExp(OWN_SCHEMAS);
const TEMPORARY_SCHEMA = /^pg_temp(_\d+)?$/;

/** Finds what a name means, as PostgreSQL would. */
export class Resolver {
  /** A routine's body can add to these as it is read. */
  readonly temporary: Set<string>;
  /** The relations that were found. */
  readonly relations = new Set<Relation>();
  /** Those of them that were found through the search path. */
  readonly unqualified = new Set<Relation>();
  /** The words in the declarations of a routine's parameters and variables, which name their types. */
  readonly variableWords = new Set<string>();
  /** The routines that were found and have twins. */
  readonly twins: QualifiedName[] = [];
  /** How the relations among them are written to. */
  readonly writes: (Writing & { readonly relation: number })[] = [];
  /** Calls that would mean something else under another search path than the one that was guessed. */
  readonly guessedCalls: Callee[] = [];
  private readonly path: readonly string[];

  constructor(
    readonly catalog: Catalog,
    private readonly environment: Environment & { readonly isPathGuessed?: boolean },
  ) {
    this.temporary = new Set(environment.temporary);
    const listed = parseSearchPath(environment.searchPath)
      .map((name) => (name === '$user' ? environment.role : name))
      .filter((name) => !catalog.schemas.get(name)?.barredRoles.includes(environment.role));
    this.path = [...['pg_temp', 'pg_catalog'].filter((name) => !listed.includes(name)), ...listed];
  }

  /** What the SQL that was resolved asks of the overlay. */
  get uses(): Use[] {
    const overlaid = [...this.relations].filter(({ kind }) => kind === 'table' || kind === 'view');
    return [
      ...overlaid.map(({ oid }): Use => ({ kind: 'read', relation: oid })),
      ...this.writes,
      ...this.twins.map((routine): Use => ({ kind: 'call', routine })),
    ];
  }

  relation({ schemaname, relname = '' }: WrittenName): Relation | 'temporary' | undefined {
    if (TEMPORARY_SCHEMA.test(schemaname ?? '')) return 'temporary';
    if (this.catalog.schemas.get(schemaname ?? '')?.barredRoles.includes(this.environment.role)) {
      invalid('42501', `permission denied for schema ${schemaname}`);
    }
    for (const name of this.candidates(schemaname)) {
      if (name === 'pg_temp' && this.temporary.has(relname)) return 'temporary';
      const relation = this.catalog.schemas.get(name)?.relations.get(relname);
      if (!relation) continue;
      this.relations.add(relation);
      if (!schemaname) this.unqualified.add(relation);
      return relation;
    }
    return undefined;
  }

  routine(schemaname: string | undefined, name: string, args: Arguments): Callee | undefined {
    const callee = calleeAmong(this.schemas(schemaname), name, args);
    if (!callee) return undefined;
    const rival = callee.rivals.find(({ hiddenBy }) => !hiddenBy);
    if (this.environment.isPathGuessed && callee.rivals.length > 0) this.guessedCalls.push(callee);
    else if (rival) {
      unsupported(
        `tell ${callee.schema.name}.${name}() from ${rival.schema.name}.${name}()`,
        'One of them uses tables. Qualify the call with its schema, or rename the routine.',
      );
    }
    if (callee.routine.kind === 'twinned') this.twins.push({ schema: callee.schema.name, name });
    return callee;
  }

  declare(declarations: string): void {
    for (const [bare, quoted] of declarations.matchAll(/"([^"]*)"|[\p{L}\w$]+/gu))
      this.variableWords.add(quoted ?? bare.toLowerCase());
  }

  /** The schemas to search, in order. */
  schemas(schemaname: string | undefined): Schema[] {
    return this.candidates(schemaname).flatMap((name) => this.catalog.schemas.get(name) ?? []);
  }

  /** Where CREATE puts an object. */
  creationSchema(schemaname: string | undefined): Schema | undefined {
    return this.schemas(schemaname).find(({ name }) => name !== 'pg_catalog');
  }

  private candidates(schemaname: string | undefined): readonly string[] {
    const candidates = schemaname ? [schemaname] : this.path;
    const own = candidates.find((name) => OWN_SCHEMA.test(name));
    if (own) unsupported(`use schema "${own}"`, 'It belongs to cowproxy and holds the rows of other sessions.');
    return candidates;
  }
}

function parseSearchPath(setting: string): string[] {
  return [...setting.matchAll(/"((?:[^"]|"")*)"|[^\s,]+/g)].map(
    ([bare, quoted]) => quoted?.replaceAll('""', '"') ?? bare.replace(/[A-Z]/g, (letter) => letter.toLowerCase()),
  );
}
