import type pg from 'pg';
import { CowproxyError } from '../errors.js';
import { readJournal } from '../overlay/index.js';
import { type Database, transaction } from '../postgres/index.js';
import type { Operation, Recording, Statement, Write } from '../recording/types.js';
import { MAX_WRITES, requireScorableSize } from '../scoring/limits.js';
import { lookupOn } from './lookup.js';
import { readFirstWrite } from './moments.js';
import { listOperations } from './operations.js';
import { withOrigins } from './origins.js';
import { findSessionId, keepSession } from './sessions.js';
import { listTables } from './tables.js';
import { readTitles } from './titles.js';

const MAX_MEBIBYTES = 256;

interface LoadOptions {
  /** Also what came with a fork. */
  readonly withInherited?: boolean;
  /** Also the titles of the rows that it refers to, for a page. */
  readonly withTitles?: boolean;
  /** The most that one write may hold. */
  readonly rowMebibytes?: number;
}

/** All that is committed in a session now. */
export function loadRecording(db: Database, session: string, options: LoadOptions = {}): Promise<Recording> {
  const { withInherited = false } = options;
  return transaction(
    db,
    async (client) => {
      const id = await findSessionId(client, session);
      await requireLoadable(client, id, session, options);
      const operations = await readOperations(client, id, session);
      const indexes = new Map(operations.map((operation, index) => [operation.id, index]));
      const readWrites = async (withInherited: boolean): Promise<Write[]> =>
        (await readJournal(client, id, { withInherited })).entries.map(
          ({ shape: { shape }, operationId, writtenAt, before, after }) => ({
            shape,
            operation: indexes.get(operationId) as number,
            writtenAt,
            before,
            after,
          }),
        );
      const isInherited = ({ operation }: Write): boolean => Boolean(operations[operation]?.inherited);
      const hasUnread = !withInherited && operations.some(({ inherited }) => inherited);
      let inherited: Write[] | undefined;
      const readInherited = async (): Promise<Write[]> => {
        inherited ??= hasUnread ? (await readWrites(true)).filter(isInherited) : [];
        return inherited;
      };
      const writes = await withOrigins(client, await readWrites(withInherited), readInherited);
      const recording = { session, operations, writes, asOf: await readFirstWrite(client, id) };
      if (!options.withTitles) return recording;
      const titles = await readTitles(lookupOn(client), await listTables(client), writes, await readInherited());
      return { ...recording, titles };
    },
    'snapshot',
  );
}

/** As `loadRecording`. A session that has served as a truth is kept, so that it does not expire. */
export async function loadTruth(db: Database, session: string, options?: LoadOptions): Promise<Recording> {
  await keepSession(db, session);
  return loadRecording(db, session, options);
}

async function requireLoadable(
  client: pg.ClientBase,
  id: string,
  session: string,
  { withInherited = false, rowMebibytes = MAX_MEBIBYTES }: LoadOptions,
): Promise<void> {
  const bytes = (row: string): string =>
    `CASE WHEN pg_column_compression(${row}) IS NULL THEN coalesce(pg_column_size(${row}), 0)
          ELSE (SELECT sum(octet_length(field)) FROM unnest(${row}) AS field) END`;
  const { rows } = await client.query(
    `SELECT count(*)::int AS writes, coalesce(sum(bytes), 0) / 2 ^ 20 AS mebibytes, max(bytes) / 2 ^ 20 AS largest
     FROM (SELECT ${bytes('before')} + ${bytes('after')} AS bytes
           FROM cow.journal WHERE session_id = $1 AND ($3 OR NOT inherited) LIMIT $2) writes`,
    [id, MAX_WRITES + 1, withInherited],
  );
  requireScorableSize(session, rows[0].writes);
  if (rows[0].mebibytes <= MAX_MEBIBYTES) {
    if (rows[0].largest <= rowMebibytes) return;
    const message = `session "${session}" has written a row of more than ${rowMebibytes} MiB, the most that the sidecar loads`;
    throw new CowproxyError('too-large', message, 'Use the command line, which has no such limit.');
  }
  throw new CowproxyError(
    'too-large',
    `session "${session}" has written more than ${MAX_MEBIBYTES} MiB of rows, the most that can be scored`,
    'Prepare bulk data in a session of its own and fork it: what comes with a fork does not count.',
  );
}

async function readOperations(client: pg.ClientBase, sessionId: string, session: string): Promise<Operation[]> {
  const { rows } = await client.query<{ id: string; parts: string[]; omitted: number }>(
    `SELECT operation_id AS id, json_agg(statements ORDER BY started_at) AS parts, sum(omitted_statements)::int AS omitted
     FROM cow.operations WHERE session_id = $1 GROUP BY operation_id`,
    [sessionId],
  );
  const recorded = new Map(rows.map((row) => [row.id, row]));
  return (await listOperations(client, session)).map(({ id, label, startedAt, inherited }) => ({
    id,
    label,
    startedAt,
    statements: recorded.get(id)?.parts.flatMap((part): Statement[] => JSON.parse(part)) ?? [],
    omittedStatements: recorded.get(id)?.omitted ?? 0,
    ...(inherited && { inherited }),
  }));
}
