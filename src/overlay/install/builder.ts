// Creates and drops units, each in a transaction of its own. It can be interrupted anywhere and run again.

import pg from 'pg';
import type { Overlaid } from '../../contract/catalog.js';
import { OVERLAY_SCHEMA, twinSchema } from '../../contract/names.js';
import { identifier, qualified } from '../../quote.js';
import { unsafeDynamicSql } from '../catalog/dynamic-sql.js';
import type { Blueprint } from '../generate/blueprint.js';
import { roleList, type Unit } from '../generate/unit.js';
import type { StoredShape } from '../journal/shapes.js';
import { createUnit, digestOf, replayOf, type Sources } from '../journal/units.js';
import { BEGIN_ADDING, change } from './ddl.js';
import { hasEventTriggers } from './installation.js';

export interface Progress {
  readonly done: number;
  readonly total: number;
}

export interface BuildOptions {
  /** How long to keep trying for each lock. */
  readonly patienceMilliseconds: number;
  readonly onProgress?: (progress: Progress) => void;
}

/** The digest of each unit that is in the database, or null if a CASCADE has taken part of it. */
async function installedUnits(
  client: pg.ClientBase,
  keys: readonly string[] | null = null,
): Promise<Map<string, string | null>> {
  const { rows } = await client.query<{ key: string; digest: string | null }>({
    name: 'installed units',
    text: `SELECT key, CASE WHEN NOT EXISTS (
             SELECT FROM unnest(object_names) AS name
             WHERE NOT EXISTS (SELECT FROM pg_catalog.pg_class WHERE relname = name AND relnamespace = to_regnamespace(schema_name) OFFSET 0)
               AND NOT EXISTS (SELECT FROM pg_catalog.pg_proc WHERE proname = name AND pronamespace = to_regnamespace(schema_name) OFFSET 0)
           ) THEN digest END AS digest FROM cow.units WHERE $1::text[] IS NULL OR key = ANY ($1)`,
    values: [keys],
  });
  return new Map(rows.map(({ key, digest }) => [key, digest]));
}

export class Builder {
  /** The keys of the units that are known to be in the database as the blueprint has them. */
  readonly built = new Set<string>();
  /** See Catalog. */
  readonly byViewOid = new Map<number, Overlaid>();
  private readonly sources: Sources;

  constructor(
    readonly blueprint: Blueprint,
    shapes: readonly StoredShape[],
    private readonly options: BuildOptions,
  ) {
    this.sources = { model: blueprint.model, shapes };
  }

  /** Drops the units that would be different today, and then builds the wanted ones. The caller holds the build lock. */
  async renew(client: pg.ClientBase, wanted: readonly string[]): Promise<void> {
    const { blueprint } = this;
    const installed = await installedUnits(client);
    const fresh = [...installed].filter(([key, digest]) => this.isFresh(key, digest)).map(([key]) => key);
    // A changes table stays only for the sake of its rows, or of what is built on it.
    const needed = blueprint.withDependencies([...wanted, ...fresh.filter((key) => !key.startsWith('storage '))]);
    if (blueprint.isOvertaken) return;

    await this.prepareSchemas(client);
    await this.followSequences(client);
    const neededKeys = new Set(needed.map(({ key }) => key));
    const kept = new Set(fresh.filter((key) => neededKeys.has(key)));
    const stale = [...installed.keys()].filter((key) => !kept.has(key));
    for (const [done, key] of stale.entries()) {
      this.options.onProgress?.({ done, total: stale.length });
      await this.change(client, key, () => client.query('SELECT cow.drop_unit($1)', [key]));
    }
    await this.refreshReplays(client, [...kept]);
    await this.add(client, needed);
    await this.change(client, 'backups', () => client.query('SELECT cow.open_to_backups()'));
  }

  /**
   * Creates those of the units that are missing, and drops nothing. False if one is there in another form, or fails: that
   * goes into the blueprint's failures.
   */
  async add(client: pg.ClientBase, units: readonly Unit[]): Promise<boolean> {
    const keys = units.map(({ key }) => key);
    const installed = await installedUnits(client, keys);
    if ([...installed].some(([key, digest]) => !this.isFresh(key, digest))) return false;
    const failed = new Set<string>();
    for (const unit of units.filter(({ key }) => !installed.has(key))) {
      if ([...unit.dependsOn].some((key) => failed.has(key)) || !(await this.create(client, unit)))
        failed.add(unit.key);
    }
    if (failed.size > 0) return false;
    await this.noteViews(client, units);
    for (const key of keys) this.built.add(key);
    return true;
  }

  /** Whether all that it has built is still there. */
  async isIntact(client: pg.ClientBase): Promise<boolean> {
    const { rows } = await client.query<{ key: string; digest: string }>('SELECT key, digest FROM cow.units');
    return (
      rows.filter(({ key, digest }) => this.built.has(key) && this.isFresh(key, digest)).length === this.built.size
    );
  }

  private isFresh(key: string, digest: string | null): boolean {
    const unit = this.blueprint.unit(key);
    return unit !== undefined && digest === digestOf(unit);
  }

  private async create(client: pg.ClientBase, unit: Unit): Promise<boolean> {
    const create = async (): Promise<void> => {
      // Another proxy may have been quicker.
      const { rowCount } = await client.query('SELECT FROM cow.units WHERE key = $1', [unit.key]);
      if (!rowCount) await createUnit(client, unit, this.sources);
    };
    try {
      await this.change(client, unit.key, create, BEGIN_ADDING);
      return true;
    } catch (error) {
      // Classes 08, 53, 57 and 58 are about the connection or the server, not about this unit.
      if (!(error instanceof pg.DatabaseError) || /^(08|53|57|58)/.test(error.code ?? '')) throw error;
      this.blueprint.failures.set(unit.key, `Its overlay could not be built: ${error.message}.`);
      return false;
    }
  }

  private change(client: pg.ClientBase, key: string, work: () => Promise<unknown>, prelude?: string): Promise<void> {
    const relation = this.blueprint.model.relations.get(Number(key.split(' ')[1]));
    const subject = `the overlay of ${relation ? qualified(relation) : key}`;
    return change(client, subject, this.options.patienceMilliseconds, work, prelude);
  }

  private prepareSchemas(client: pg.ClientBase): Promise<void> {
    const { twins, catalog, model } = this.blueprint;
    const withTwins = model.schemas.filter(({ name }) => twins.some(([twin]) => twin?.routine.schema === name));
    return this.change(client, 'routines', async () => {
      for (const schema of withTwins) {
        const name = identifier(twinSchema(schema));
        await client.query(
          `CREATE SCHEMA IF NOT EXISTS ${name}; GRANT USAGE ON SCHEMA ${name} TO ${roleList([model.installer.name, ...schema.users])}`,
        );
      }
      await client.query('UPDATE cow.installation SET unsafe_dynamic_sql = $1 WHERE unsafe_dynamic_sql <> $1', [
        unsafeDynamicSql(catalog, await hasEventTriggers(client)),
      ]);
    });
  }

  private async followSequences(client: pg.ClientBase): Promise<void> {
    for (let hasMore = true; hasMore; ) {
      await this.change(client, 'sequences', async () => {
        hasMore = (await client.query('SELECT cow.follow_sequences() AS more')).rows[0].more;
      });
    }
  }

  /** A table gets a new shape, for a new foreign key say, without its changes table being built again. */
  private async refreshReplays(client: pg.ClientBase, keys: readonly string[]): Promise<void> {
    const replays = keys.flatMap((key) => {
      const replay = replayOf(key, this.sources);
      return replay ? { key, ...replay } : [];
    });
    await client.query(
      `UPDATE cow.units SET shape_ids = fresh."shapeIds", replay = fresh.statement
       FROM json_to_recordset($1) AS fresh (key text, "shapeIds" integer[], statement text)
       WHERE units.key = fresh.key AND replay <> fresh.statement`,
      [JSON.stringify(replays)],
    );
  }

  private async noteViews(client: pg.ClientBase, units: readonly Unit[]): Promise<void> {
    const { rows } = await client.query<{ oid: number; name: string }>(
      `SELECT oid, relname AS name FROM pg_catalog.pg_class
       WHERE relnamespace = $1::regnamespace AND relname = ANY ($2) AND relkind = 'v'`,
      [OVERLAY_SCHEMA, units.flatMap(({ objectNames }) => [...objectNames])],
    );
    for (const { oid, name } of rows) {
      const relation = this.blueprint.catalog.byOid.get(Number(/\$(\d+)[a-z_]*$/.exec(name)?.[1]));
      if (relation?.kind === 'table' || relation?.kind === 'view') this.byViewOid.set(Number(oid), relation);
    }
  }
}
