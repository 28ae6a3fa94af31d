// Brings the overlay in line with the app's schema. It can be interrupted anywhere and run again.

import type pg from 'pg';
import type { Catalog } from '../../contract/catalog.js';
import { loadParser } from '../../rewrite/index.js';
import { type Inspection, inspect } from '../catalog/inspect.js';
import { Blueprint } from '../generate/blueprint.js';
import { unitKey } from '../generate/unit.js';
import { recordShapes } from '../journal/shapes.js';
import { Builder, type BuildOptions } from './builder.js';
import { storedFailures } from './installation.js';

export interface SyncOptions extends BuildOptions {
  /** What the last sync found, so that only changes are read. */
  readonly earlier?: Inspection | undefined;
  /** The keys of units to build beside those that sessions' rows need. */
  readonly wanted?: (blueprint: Blueprint) => Iterable<string>;
}

export interface Synced {
  readonly inspection: Inspection;
  readonly builder: Builder;
  readonly catalog: Catalog;
}

/** The caller holds the build lock. */
export async function sync(client: pg.ClientBase, options: SyncOptions): Promise<Synced> {
  await loadParser();
  // What has failed is tried again, so that every proxy knows of the same limits.
  const retried = [...(await storedFailures(client)).keys()];
  const written = await writtenRoots(client);
  let inspection = await inspect(client, options.earlier);
  let failures = new Map<string, string>();
  for (;;) {
    const { model } = inspection;
    const { shapes, currentIds } = await recordShapes(client, model);
    const blueprint = new Blueprint(model, currentIds, failures);
    const builder = new Builder(blueprint, shapes, options);
    const storage = [...model.relations.values()]
      .filter(({ root }) => written.has(root))
      .map((table) => unitKey('storage', table));
    await builder.renew(client, [...storage, ...retried, ...(options.wanted?.(blueprint) ?? [])]);
    if (!blueprint.isOvertaken) {
      const reasons = JSON.stringify(Object.fromEntries(failures));
      await client.query('UPDATE cow.installation SET failures = $1 WHERE failures <> $1', [reasons]);
      return { inspection, builder, catalog: { ...blueprint.catalog, byViewOid: builder.byViewOid } };
    }
    // A unit may have failed only because production was still migrating.
    const now = await inspect(client, inspection);
    if (now !== inspection) [inspection, failures] = [now, new Map()];
  }
}

async function writtenRoots(client: pg.ClientBase): Promise<Set<number>> {
  const { rows } = await client.query<{ root: number }>(
    'SELECT DISTINCT relation::oid::bigint::float8 AS root FROM cow.written_tables JOIN cow.sessions ON id = session_id',
  );
  return new Set(rows.map(({ root }) => root));
}
