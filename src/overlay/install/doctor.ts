// Checks a database, before or after `install`, and changes nothing.

import type pg from 'pg';
import type { Catalog } from '../../contract/catalog.js';
import { OWN_SCHEMAS } from '../../contract/names.js';
import { CowproxyError } from '../../errors.js';
import { BEGIN, readSql, withClient } from '../../postgres/index.js';
import type { QualifiedName } from '../../quote.js';
import { calleeAmong, loadParser } from '../../rewrite/index.js';
import { type Model, type RoutineModel, readModel } from '../catalog/model.js';
import { type Blueprint, wholeBlueprint } from '../generate/blueprint.js';
import { unguarded } from './guards.js';
import { hasEventTriggers, readInstallation, requireInstalled, storedFailures } from './installation.js';
import { obstaclesToInstall } from './preflight.js';

export interface Diagnosis {
  /** An error stops cowproxy or weakens its guard, a warning is something that sessions refuse, a note is good to know. */
  readonly severity: 'error' | 'warning' | 'note';
  readonly subject: string;
  readonly problem: string;
  readonly remedy: string;
}

export function diagnose(url: string): Promise<{ installed: boolean; diagnoses: Diagnosis[] }> {
  return withClient(url, async (client) => {
    const obstacles = (await obstaclesToInstall(client)).map(asDiagnosis);
    const installed = (await readInstallation(client)) !== undefined;
    if (obstacles.length > 0 && !installed) return { installed, diagnoses: obstacles };
    await loadParser();
    await client.query(BEGIN.snapshot);
    const model = await readModel(client);
    const blueprint = wholeBlueprint(model, installed ? await storedFailures(client) : new Map());
    const diagnoses = [
      ...obstacles,
      ...(installed ? await ofInstallation(client, model) : []),
      ...(await ofSurroundings(client, model, installed)),
      ...ofRelations(model, blueprint),
      ...ofRoutines(blueprint),
    ];
    return { installed, diagnoses };
  });
}

function asDiagnosis({ message, remedy }: CowproxyError): Diagnosis {
  return { severity: 'error', subject: 'database', problem: message, remedy };
}

function nameOf({ schema, name }: QualifiedName): string {
  return `${schema}.${name}`;
}

async function ofInstallation(client: pg.ClientBase, model: Model): Promise<Diagnosis[]> {
  try {
    await requireInstalled(client);
  } catch (error) {
    if (error instanceof CowproxyError) return [asDiagnosis(error)];
    throw error;
  }
  const outdated = await client.query(
    'SELECT name, outdated FROM cow.sessions WHERE outdated IS NOT NULL ORDER BY name',
  );
  return [
    ...unguarded(model).map(
      (table): Diagnosis => ({
        severity: 'error',
        subject: nameOf(table),
        problem: table.guard ? 'its guard is disabled, or no longer ENABLE ALWAYS' : 'it has no guard',
        remedy: 'Run "cowproxy install" again.',
      }),
    ),
    ...outdated.rows.map(
      ({ name, outdated: reason }): Diagnosis => ({
        severity: 'warning',
        subject: `session ${name}`,
        problem: `its rows no longer fit the schema: ${reason}`,
        remedy: 'It can still be scored. Record it again to run in it.',
      }),
    ),
  ];
}

async function ofSurroundings(client: pg.ClientBase, model: Model, installed: boolean): Promise<Diagnosis[]> {
  const sequences = await client.query<{ name: string }>(readSql('catalog/gapped-sequences.sql'), [OWN_SCHEMAS]);
  // pgoutput sends only what a publication lists.
  const slots = await client.query<{ name: string; plugin: string }>(
    "SELECT slot_name AS name, plugin FROM pg_replication_slots WHERE database = current_database() AND plugin <> 'pgoutput'",
  );
  const followsDdl = installed ? await hasEventTriggers(client) : model.installer.isSuperuser;
  const diagnoses = [
    ...sequences.rows.map(
      ({ name }): Diagnosis => ({
        severity: 'note',
        subject: `sequence ${name}`,
        problem: "it is no table's key, and sessions that draw from it leave gaps in production's numbers",
        remedy: 'If the numbers must have no gaps, keep agents from the work that draws them.',
      }),
    ),
    ...slots.rows.map(
      ({ name, plugin }): Diagnosis => ({
        severity: 'warning',
        subject: `replication slot ${name}`,
        problem: `${plugin} decodes every table, so the slot's reader would see sessions' rows`,
        remedy: 'Have the reader leave out the schemas cow and cow_*, or use pgoutput with a publication.',
      }),
    ),
  ];
  if (!followsDdl) {
    diagnoses.push({
      severity: 'warning',
      subject: 'database',
      problem:
        'there are no event triggers, so only the proxy stops DDL, new tables are guarded a second late, and the overlay can block a migration',
      remedy: 'Install as a superuser, or run migrations through "cowproxy migrate".',
    });
  }
  return diagnoses;
}

function ofRelations(model: Model, { limits }: Blueprint): Diagnosis[] {
  const problems = {
    shared: 'sessions can read it, but not write it, and it has no guard',
    'read-only': 'sessions can read it, but not write it',
    unusable: 'sessions cannot use it',
  };
  return [...model.relations.values()].flatMap((relation) => {
    const warn = (problem: string, remedy: string): Diagnosis[] => [
      { severity: 'warning', subject: nameOf(relation), problem, remedy },
    ];
    const limit = limits.get(relation.oid);
    if (limit) return warn(problems[limit.level], limit.reason);
    if (relation.hasHeirs)
      return warn(
        'other tables inherit from it, so sessions can use it with ONLY alone',
        'Use declarative partitioning.',
      );
    if (!relation.triggers.some(({ commands }) => commands.includes('TRUNCATE'))) return [];
    return warn('it has a TRUNCATE trigger, so sessions cannot truncate it', 'Use DELETE.');
  });
}

function ofRoutines({ catalog, twins }: Blueprint): Diagnosis[] {
  const unsupported = [...catalog.schemas.values()].flatMap((schema) =>
    [...schema.routines].flatMap(([name, routine]): Diagnosis[] =>
      routine.kind === 'unsupported'
        ? [
            {
              severity: 'warning',
              subject: `${schema.name}.${name}()`,
              problem: 'sessions cannot call it',
              remedy: routine.reason,
            },
          ]
        : [],
    ),
  );
  const limited = twins.flat().flatMap(({ routine, body }) => {
    const warning = (problem: string, remedy: string): Diagnosis => ({
      severity: 'warning',
      subject: `${nameOf(routine)}()`,
      problem,
      remedy,
    });
    return [
      ...body.refusals.map(({ message, hint }) =>
        warning(`a part of it fails: ${message}`, hint ?? 'Correct the routine.'),
      ),
      ...(body.usesDynamicSql
        ? [
            warning(
              "its dynamic SQL is refused if that mentions one of the app's tables, views or routines",
              'Write such statements as static SQL.',
            ),
          ]
        : []),
      ...(body.differs && !routine.isTrigger ? [...schemasConfusedWith(routine, catalog)] : []).map((schema) =>
        warning(
          `where the search path has ${schema}.${routine.name}() too, sessions refuse a call that could mean either`,
          'Qualify such calls with the schema, or rename the routine.',
        ),
      ),
      ...(body.differs && routine.takesRows && catalog.namedLikeFields.has(routine.name)
        ? [
            warning(
              `a column has its name too, so a call written as subquery.${routine.name} reads production's rows`,
              'Call the function by its name, or rename it.',
            ),
          ]
        : []),
      ...(body.differs ? routine.calledBy : []).map(({ description, writtenAs, typed }): Diagnosis => {
        const remedy = 'Call the function by its name.';
        if (typed)
          return warning(`${description} calls it, so sessions refuse each statement that may use that`, remedy);
        if (writtenAs.length > 0)
          return warning(`${description} calls it, so sessions cannot use ${writtenAs.join(', ')}`, remedy);
        const problem = `${description} calls it where no rewriter can see, so that call reads production's rows`;
        return { ...warning(problem, remedy), severity: 'error' };
      }),
    ];
  });
  return [...unsupported, ...limited];
}

/** The other schemas that have a routine of its name which would fit the same call. */
function schemasConfusedWith({ schema, name }: RoutineModel, { schemas }: Catalog): Set<string> {
  const home = schemas.get(schema);
  const path = [home ?? [], ...schemas.values()].flat();
  const rivals = (home?.overloads.get(name) ?? []).flatMap(({ fewestArguments, mostArguments }) =>
    [fewestArguments, mostArguments ?? fewestArguments].flatMap(
      (length) => calleeAmong(path, name, { forms: Array.from({ length }) })?.rivals ?? [],
    ),
  );
  return new Set(rivals.filter(({ hiddenBy }) => !hiddenBy).map((rival) => rival.schema.name));
}
