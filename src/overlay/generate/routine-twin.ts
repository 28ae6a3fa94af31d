// A twin is a routine of the app's, passed through the rewriter. Only routines that the rewriter changes need one.

import type { Catalog, Overload } from '../../contract/catalog.js';
import { twinSchema } from '../../contract/names.js';
import type { Use } from '../../contract/plan.js';
import { raising } from '../../contract/refusal.js';
import { dollarQuoted, identifier, identifiers, literal, type QualifiedName, qualified } from '../../quote.js';
import {
  type Callee,
  Resolver,
  type RoutineBody,
  rewritePlpgsql,
  rewriteSqlBody,
  Source,
} from '../../rewrite/index.js';
import type { Model, RoutineModel, SchemaModel } from '../catalog/model.js';
import { DEARER_THAN_A_PROBE } from './table/merged.js';
import { twinKey, Unit } from './unit.js';

export interface Twin {
  readonly routine: RoutineModel;
  readonly body: RoutineBody;
  /** The body with what has to run before it. */
  readonly source: string;
  readonly parameters: string;
  /** The twins that the parameters' defaults call, which must exist first. */
  readonly prerequisites: readonly QualifiedName[];
  readonly uses: readonly Use[];
}

export function isRewritable({ language }: RoutineModel): boolean {
  return language === 'sql' || language === 'plpgsql';
}

export function twinOf(routine: RoutineModel, catalog: Catalog): Twin {
  const ownPath = routine.settings.find((setting) => setting.startsWith('search_path='))?.slice('search_path='.length);
  // The caller's path is unknown. This guess is checked each time that the twin runs.
  const guess = identifiers(
    [...new Set([routine.schema, 'public', ...catalog.schemas.keys()])].filter((name) => name !== 'pg_catalog'),
  );
  // A standard body is printed with its names qualified.
  const knownPath = routine.standardBody ? '' : ownPath;
  const resolver = new Resolver(catalog, {
    searchPath: knownPath ?? guess,
    isPathGuessed: knownPath === undefined,
    role: routine.owner,
    temporary: [],
  });
  resolver.declare(`${routine.argumentTypes} ${routine.result ?? ''}`);
  const isSql = routine.language === 'sql';
  const body = isSql
    ? rewriteSqlBody(sqlBodyOf(routine), resolver)
    : rewritePlpgsql(routine.source, resolver, routine.arguments);
  const calledByBody = resolver.twins.length;
  const callChecks = [...new Set(resolver.guessedCalls.map(checkOfCall))];
  body.differs ||= callChecks.length > 0;
  const parameters = body.parameters(routine.arguments);
  const prerequisites = resolver.twins.slice(calledByBody);

  const guessed = [...resolver.unqualified].filter(({ kind }) => kind !== 'shared');
  const ambiguous = guessed.filter(
    ({ name }) => [...catalog.schemas.values()].filter(({ relations }) => relations.has(name)).length > 1,
  );
  // A check would keep a SQL function from being inlined, so those get one only where there is a choice.
  const checks = (isSql ? (ownPath ? [] : ambiguous) : guessed).map(
    ({ name, oid }) => `cow.require_meaning(${literal(identifier(name))}, ${oid})`,
  );
  checks.push(...callChecks);
  if (body.setsSearchPath && ambiguous.length + callChecks.length > 0) {
    const message = `cannot call ${routine.name}(), which changes its search path as it runs, in a cowproxy session`;
    checks.push(`${raising({ code: '0A000', message, hint: 'Qualify its names with their schema.' })} IS NULL`);
  }
  const source = isSql
    ? `${checks.map((check) => `SELECT ${check}; `).join('')}${body.text}`
    : wrapPlpgsql(routine, body.text, checks);
  return { routine, body, source, parameters, prerequisites, uses: resolver.uses };
}

/** Refuses a caller whose search path could give the call another meaning than it has in the twin. */
function checkOfCall({ name, rivals }: Callee): string {
  const faults = rivals.map(({ overload, hiddenBy }) =>
    hiddenBy ? `NOT ${isVisible(hiddenBy)}` : isVisible(overload),
  );
  const refusal = raising({
    code: '0A000',
    message: `cannot call a routine in which ${name}() depends on the caller's search path in a cowproxy session`,
    hint: 'Qualify the name with its schema, or give the routine a search path of its own.',
  });
  return `CASE WHEN ${[...new Set(faults)].join(' OR ')} THEN ${refusal} END IS NULL`;
}

function isVisible({ oid }: Overload): string {
  return `pg_catalog.pg_function_is_visible(${oid})`;
}

function sqlBodyOf({ standardBody, source }: RoutineModel): string {
  return standardBody?.replace(/^BEGIN ATOMIC(.*)END$/s, '$1').replace(/(^|;)\s*RETURN /g, '$1 SELECT ') ?? source;
}

/** A trigger function runs on a stage, but must believe that it runs on the app's table. */
const TRIGGER_VARIABLES = [
  'TG_RELID oid := cow$table.oid',
  'TG_TABLE_SCHEMA name := cow$table.schema',
  'TG_TABLE_NAME name := cow$table.name',
  'TG_RELNAME name := cow$table.name',
];

/** Adds an outer block, on the same lines, so that errors keep their line numbers. */
function wrapPlpgsql({ isTrigger }: RoutineModel, text: string, checks: readonly string[]): string {
  const declarations = [
    ...(checks.length > 0 ? [`cow$checked boolean := ${checks.join(' AND ')}`] : []),
    ...(isTrigger && /tg_(rel|table)/i.test(text)
      ? ['cow$table record := cow.original(TG_RELID)', ...TRIGGER_VARIABLES]
      : []),
  ];
  if (declarations.length === 0) return text;
  const source = new Source(text);
  const { tokens, all } = source;
  let from = 0;
  while (tokens.word(from) === '#') from += 3;
  const block = { from, to: tokens.word(all.to - 1) === ';' ? all.to - 1 : all.to };
  source.replace(block, [`DECLARE ${declarations.join('; ')}; BEGIN `, source.text(block), '; END']);
  return source.render().sql;
}

/** All overloads of one name, since a call is redirected by its name alone. */
export function twinUnit(twins: readonly Twin[], schema: SchemaModel, model: Model): Unit {
  const name = twins[0]?.routine.name ?? '';
  const unit = new Unit(twinKey({ schema: schema.name, name }), undefined, twinSchema(schema));
  const target = unit.claim(name);
  for (const { routine, source, parameters, prerequisites, uses } of twins) {
    unit.uses.push(...uses);
    for (const key of prerequisites.map(twinKey)) if (key !== unit.key) unit.dependsOn.add(key);
    const settings = routine.settings.map((setting) => {
      const [, key = '', value = ''] = /^([^=]*)=(.*)$/s.exec(setting) ?? [];
      // A search path is a list, which the catalog holds already quoted.
      return `SET ${identifier(key)} = ${key === 'search_path' && value !== '""' ? value : literal(value === '""' ? '' : value)}`;
    });
    const signature = `${target}(${parameters})`;
    unit.add([
      routine.isProcedure
        ? `CREATE PROCEDURE ${signature}`
        : `CREATE FUNCTION ${signature} RETURNS ${routine.result} ${routine.traits} COST ${costOf(routine, model)}`,
      [`LANGUAGE ${routine.language}`, routine.isDefiner && 'SECURITY DEFINER', ...settings].filter(Boolean).join(' '),
      `AS ${dollarQuoted(source)}`,
    ]);
    const owner = model.installer.isSuperuser ? routine.owner : undefined;
    unit.restrict(`${qualified({ schema: unit.schema, name })}(${routine.argumentTypes})`, routine.executors, owner);
  }
  return unit;
}

/**
 * A row's conditions are tested from the cheapest up, and one of them hides the rows that the session has replaced. A
 * function that may write has to come after that one.
 */
function costOf({ cost, isVolatile, isTrigger }: RoutineModel, { relations }: Model): number {
  if (!isVolatile || isTrigger) return cost;
  const mostProbes = [...relations.values()].reduce((most, { leaves }) => Math.max(most, leaves.length), 1);
  // Rounded up, so that a new partition seldom makes the twins stale.
  return cost + 2 ** Math.ceil(Math.log2(mostProbes)) * DEARER_THAN_A_PROBE;
}
