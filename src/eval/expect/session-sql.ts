// Runs a suite's own SQL in a session, through a proxy that lives only as long as that takes. The sidecar's address is
// not known here, and need not be reachable.

import pg from 'pg';
import { pino } from 'pino';
import { CowproxyError } from '../../errors.js';
import { OverlayWatcher } from '../../overlay/index.js';
import type { Database } from '../../postgres/index.js';
import { urlOf } from '../../postgres/index.js';
import type { OperationPiece } from '../../proxy/index.js';
import { startProxy } from '../../proxy/index.js';
import type { Value } from '../../recording/types.js';
import { warmParser } from '../../rewrite/index.js';
import { quoteValue } from '../../scoring/wording.js';
import { assemble } from '../../sidecar/index.js';
import { findSessionId, WrittenTables } from '../../store/index.js';

const QUERY_SECONDS = 30;
const QUERY_CANCELED = '57014';

export interface QueryOutcome {
  readonly types: readonly number[];
  /** As text. */
  readonly rows: readonly (readonly Value[])[];
  readonly error?: string;
}

/** Returns the statements as the proxy saw them. */
export async function runStatements(
  db: Database,
  session: string,
  statements: readonly string[],
  seconds: number,
): Promise<OperationPiece[]> {
  const pieces: OperationPiece[] = [];
  await inSession(
    db,
    session,
    seconds,
    (piece) => pieces.push(piece),
    async (client) => {
      for (const statement of statements) await client.query(statement);
    },
  );
  return pieces;
}

/** Each query runs alone, read-only and under a time limit. Of its rows, at most `maxRows` and one more are read. */
export function runQueries(
  db: Database,
  session: string,
  queries: readonly string[],
  maxRows: number,
): Promise<QueryOutcome[]> {
  return inSession(
    db,
    session,
    QUERY_SECONDS,
    () => {},
    async (client) => {
      const outcomes: QueryOutcome[] = [];
      for (const query of queries) {
        await client.query("BEGIN READ ONLY; SET LOCAL DateStyle = 'ISO'");
        try {
          // With a parameter it goes as one prepared statement, which cannot end the transaction and go on.
          const text = `SELECT * FROM (${query.replace(/[\s;]+$/, '')}\n) AS query LIMIT $1`;
          const types = { getTypeParser: () => String };
          const { fields, rows } = await client.query<Value[]>({
            text,
            values: [maxRows + 1],
            rowMode: 'array',
            types,
          });
          outcomes.push({ types: fields.map(({ dataTypeID }) => dataTypeID), rows });
        } catch (error) {
          if (!(error instanceof pg.DatabaseError)) throw error;
          if (error.code === QUERY_CANCELED)
            throw new CowproxyError(
              'unavailable',
              `the query ${quoteValue(query)} took more than ${QUERY_SECONDS} s`,
              'Narrow it.',
            );
          outcomes.push({ types: [], rows: [], error: error.message });
        }
        await client.query('ROLLBACK');
      }
      return outcomes;
    },
  );
}

async function inSession<T>(
  db: Database,
  session: string,
  seconds: number,
  finished: (piece: OperationPiece) => void,
  work: (client: pg.Client) => Promise<T>,
): Promise<T> {
  const [upstream, logger, ignore] = [urlOf(db), pino({ level: 'silent' }), () => {}];
  const sessionId = await findSessionId(db, session);
  await warmParser();
  const stage = await assemble(async (defer) => {
    const watcher = await OverlayWatcher.start(upstream, logger);
    defer(() => watcher.close());
    const proxy = await startProxy({
      upstream,
      logger,
      watcher,
      listen: { host: '127.0.0.1', port: 0 },
      unbound: 'lane',
      limits: { statementMilliseconds: Math.ceil(seconds * 1000) },
      // Other proxies cannot tell this one of their writes.
      directReads: false,
      // Whatever a connection asks for, it gets this session.
      directory: {
        era: {},
        written: new WrittenTables(db),
        sessionId: () => sessionId,
        lane: () => ({ session, sessionId, operationId: null, label: null }),
      },
      observer: { bound: ignore, unbound: ignore, statement: ignore, finished },
    });
    defer(() => proxy.close());
    const { user, password, database } = new pg.Client(db.options);
    const client = new pg.Client({ ...proxy.address, user, password, database, ssl: false }).on('error', ignore);
    await client.connect();
    defer(() => client.end());
    return { client };
  });
  return work(stage.client).finally(stage.close);
}
