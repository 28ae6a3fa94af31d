// Reads of production's tables on behalf of a score. They are few and short, and a score does without one that fails.

import type pg from 'pg';

const MAX_LOOKUPS = 100;
const LOOKUP_MILLISECONDS = 500;

export type Lookup = <Row extends pg.QueryResultRow>(text: string, values?: unknown[]) => Promise<Row[] | undefined>;

/** A lookup fails if its table is locked, slow to search, gone, or not ours to read. The client is in a transaction. */
export function lookupOn(client: pg.ClientBase): Lookup {
  let left = MAX_LOOKUPS;
  return async (text, values) => {
    if (left-- <= 0) return undefined;
    await client.query(`SAVEPOINT lookup; SET LOCAL statement_timeout = ${LOOKUP_MILLISECONDS}`);
    const result = await client.query(text, values).catch(() => undefined);
    if (!result) left -= MAX_LOOKUPS / 4;
    await client.query('ROLLBACK TO lookup; RELEASE lookup');
    return result?.rows;
  };
}
