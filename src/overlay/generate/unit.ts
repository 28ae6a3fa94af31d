import { OVERLAY_SCHEMA } from '../../contract/names.js';
import type { Use } from '../../contract/plan.js';
import { dollarQuoted, identifier, literal, qualified } from '../../quote.js';
import type { Resolver } from '../../rewrite/index.js';
import type { Role } from '../catalog/model.js';

export interface FunctionSpec {
  readonly name: string;
  /** The comment that opens it. */
  readonly purpose: string;
  readonly parameters?: readonly string[];
  /** Absent if there are OUT parameters. */
  readonly returns?: string;
  readonly language?: 'sql' | 'plpgsql';
  readonly traits?: string;
  readonly declare?: readonly string[];
  readonly body: Lines;
  /** Everyone, unless given. */
  readonly executors?: readonly Role[];
  readonly owner?: string;
}

/** Lines of SQL. A nested list is indented, and whatever is false is left out. */
export type Lines = readonly (string | false | null | undefined | Lines)[];

export function indent(lines: Lines, margin = ''): string {
  return lines
    .map((line) => (typeof line === 'string' ? margin + line : line && indent(line, `${margin}  `)))
    .filter(Boolean)
    .join('\n');
}

/** An IF statement, or nothing if it would be empty. */
export function when(condition: string, ...body: Lines): Lines {
  return indent(body) ? [`IF ${condition} THEN`, body, 'END IF;'] : [];
}

/** A condition that is known to hold while the SQL is generated. */
export const ALWAYS = 'true';

export function whenAny(conditions: readonly string[], ...body: Lines): Lines {
  if (conditions.includes(ALWAYS)) return body;
  return conditions.length > 0 ? when(conditions.join(' OR '), ...body) : [];
}

/** Like PERFORM, which starts an executor even for a plain call. */
export function evaluate(call: string): string {
  return `IF ${call} IS NULL THEN END IF;`;
}

export function roleList(roles: Iterable<Role>): string {
  return [...new Set(roles)].map((role) => (role === null ? 'PUBLIC' : identifier(role))).join(', ');
}

/** Generated objects that are created and dropped together. Their SQL is all there is to know about them. */
export class Unit {
  readonly statements: string[] = [];
  readonly objectNames = new Set<string>();
  readonly dependsOn = new Set<string>();
  /** What its code asks of the overlay once it runs. */
  readonly uses: Use[] = [];
  /** Later units that add to its objects. Dropping one of them would leave that behind, so this unit goes too. */
  readonly extendedBy = new Set<string>();

  /** With no owner, objects stay with the installing role. */
  constructor(
    readonly key: string,
    private readonly owner: string | undefined,
    readonly schema = OVERLAY_SCHEMA,
  ) {}

  add(...statements: Lines): void {
    for (const statement of statements) {
      if (statement) this.statements.push(typeof statement === 'string' ? statement : indent(statement));
    }
  }

  /** `definition` follows the name. `keepsInstaller` is for a view that must escape forced row-level security. */
  relation(kind: 'VIEW' | 'TABLE' | 'UNLOGGED TABLE', name: string, definition: Lines, keepsInstaller = false): void {
    const target = this.claim(name);
    this.add(`CREATE ${kind} ${target} ${indent(definition)}`, `SELECT cow.revoke_all(${literal(target)})`);
    if (kind !== 'VIEW') this.add(`SELECT cow.share_with_backups(${literal(target)})`);
    if (this.owner && !keepsInstaller) this.add(`ALTER TABLE ${target} OWNER TO ${identifier(this.owner)}`);
  }

  function(spec: FunctionSpec): void {
    const { parameters = [], returns, language = 'plpgsql', traits, declare = [], executors = [null] } = spec;
    const target = this.claim(spec.name);
    const body =
      language === 'sql'
        ? [spec.body]
        : [
            '#variable_conflict use_column',
            declare.length > 0 && 'DECLARE',
            declare.map((line) => `${line};`),
            'BEGIN',
            spec.body,
            'END',
          ];
    const header = [`CREATE FUNCTION ${target}(${parameters.join(', ')})`, returns && `RETURNS ${returns}`];
    const options = [`LANGUAGE ${language}`, traits, 'AS', dollarQuoted(`\n-- ${spec.purpose}\n${indent(body)}\n`)];
    this.add([header, options].map((words) => words.filter(Boolean).join(' ')));
    this.restrict(target, executors, spec.owner ?? this.owner);
  }

  trigger(name: string, event: string, relation: string, each: 'ROW' | 'STATEMENT', call: string): void {
    this.add(`CREATE TRIGGER ${name} ${event} ON ${relation} FOR EACH ${each} EXECUTE FUNCTION ${call}`);
  }

  restrict(routine: string, executors: readonly Role[], owner: string | undefined): void {
    if (owner) this.add(`ALTER ROUTINE ${routine} OWNER TO ${identifier(owner)}`);
    if (!executors.includes(null)) this.add(`REVOKE ALL ON ROUTINE ${routine} FROM PUBLIC`);
    this.grant('EXECUTE', `ROUTINE ${routine}`, executors);
  }

  grant(privileges: string, target: string, roles: readonly Role[]): void {
    if (roles.length > 0) this.add(`GRANT ${privileges} ON ${target} TO ${roleList(roles)}`);
  }

  claim(name: string): string {
    this.objectNames.add(name);
    return qualified({ schema: this.schema, name });
  }
}

export function unitKey(kind: 'storage' | 'reads' | 'writes', { oid }: { readonly oid: number }): string {
  return `${kind} ${oid}`;
}

export function twinKey(routine: { readonly schema: string; readonly name: string }): string {
  return `twin ${qualified(routine)}`;
}

/** For SQL that PostgreSQL binds when it is created, such as a view or a default. A function's body binds late. */
export function dependOnResolved(unit: Unit, { relations, twins, uses }: Resolver): void {
  unit.uses.push(...uses);
  for (const relation of relations) if (relation.kind !== 'shared') unit.dependsOn.add(unitKey('reads', relation));
  for (const twin of twins) unit.dependsOn.add(twinKey(twin));
}
