// Reads the model, and after a migration only the relations that it changed.

import { isDeepStrictEqual } from 'node:util';
import type pg from 'pg';
import { OWN_SCHEMAS } from '../../contract/names.js';
import { BEGIN, inTransaction, readSql } from '../../postgres/index.js';
import { type Model, readModel } from './model.js';

export interface Fingerprint {
  /** Of all that belongs to no one relation: schemas, types, routines and roles. */
  readonly shared: string;
  /** Hashes, by the oids of relations. */
  readonly versions: Readonly<Record<string, number>>;
  readonly names: Readonly<Record<string, number>>;
}

export interface Inspection {
  readonly model: Model;
  readonly fingerprint: Fingerprint;
}

async function fingerprintOf(client: pg.ClientBase): Promise<Fingerprint> {
  const query = { name: 'fingerprint', text: readSql('catalog/fingerprint.sql'), values: [OWN_SCHEMAS] };
  return (await client.query(query)).rows[0];
}

/** Returns `earlier` itself if nothing has changed since. */
export function inspect(client: pg.ClientBase, earlier?: Inspection): Promise<Inspection> {
  return inTransaction(client, `${BEGIN.snapshot}; SET LOCAL jit = off`, async () => {
    const fingerprint = await fingerprintOf(client);
    if (earlier && isDeepStrictEqual(fingerprint, earlier.fingerprint)) return earlier;
    const changed = earlier && changedRelations(earlier.fingerprint, fingerprint);
    if (!changed) return { fingerprint, model: await readModel(client) };

    const { rows } = await client.query<{ oid: number }>(readSql('catalog/affected.sql'), [changed]);
    const affected = new Set(rows.map(({ oid }) => oid));
    const model = await readModel(client, [...affected]);
    const kept = [...earlier.model.relations].filter(([oid]) => !affected.has(oid));
    const relations = new Map([...kept, ...model.relations].sort(([a], [b]) => a - b));
    return { fingerprint, model: { ...model, relations } };
  });
}

/** Nothing if any relation may read differently, as it does when its expressions have a name that has changed. */
function changedRelations(then: Fingerprint, now: Fingerprint): string[] | undefined {
  const isRenamed = Object.entries(now.names).some(([oid, name]) => name !== (then.names[oid] ?? name));
  if (isRenamed || then.shared !== now.shared) return undefined;
  return Object.keys({ ...then.versions, ...now.versions }).filter((oid) => then.versions[oid] !== now.versions[oid]);
}
