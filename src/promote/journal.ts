import type pg from 'pg';
import { CowproxyError } from '../errors.js';
import { readSql } from '../postgres/index.js';
import type { Shape, Row as Values } from '../scoring/recording.js';
import { listOperations } from '../store/index.js';
import type { Conflict } from './conflicts.js';
import type { Write } from './histories.js';
import type { Row } from './rows.js';
import { type Column, readTables, source, type Table } from './tables.js';

/** The journal is worked on in memory, and the rows stay locked while it is. */
const MAX_WRITES = 200_000;

/** All that a session got from the one it was forked from counts as one operation, with this number. */
const INHERITED = 0;

export interface Operation {
  readonly number: number;
  readonly label: string | null;
  /** Its row writes. */
  readonly writes: number;
}

export interface Journal {
  readonly session: string;
  readonly sessionId: string;
  /** With those that have no writes. */
  readonly operations: readonly Operation[];
  /** The id behind each number. */
  readonly ids: ReadonlyMap<number, string>;
  readonly writes: readonly Write[];
  /** The writes that have nowhere to go, because their table or a column that they changed has been dropped. */
  readonly stranded: readonly { readonly operation: number; readonly conflict: Conflict }[];
}

interface JournalRow {
  /** Null if the write is inherited. */
  readonly operationId: string | null;
  readonly shape: number;
  readonly before: Values | null;
  readonly after: Values | null;
}

/** A journalled shape, and what has become of it. */
interface Mapping {
  readonly shape: Shape;
  readonly table: Table | undefined;
  readonly columns: readonly (Column | undefined)[];
}

/** With `lock`, no migration can alter the tables that the session wrote until the transaction ends. */
export async function readJournal(
  client: pg.ClientBase,
  session: string,
  sessionId: string,
  options: { lock: boolean },
): Promise<Journal> {
  const rows = await readRows(client, session, sessionId);
  const mappings = await readMappings(client, [...new Set(rows.map((row) => row.shape))], options);
  // Read once, because the numbers move up whenever a proxy reports an earlier operation that only read.
  const listed = await listOperations(client, session);
  const numbers = new Map<string | null, number>(listed.map(({ id, number }) => [id, number])).set(null, INHERITED);
  const writes: Write[] = [];
  const stranded: { operation: number; conflict: Conflict }[] = [];
  rows.forEach((row, order) => {
    const operation = numbers.get(row.operationId) as number;
    const mapping = mappings.get(row.shape) as Mapping;
    const conflict = strandedBy(mapping, row);
    if (conflict) stranded.push({ operation, conflict });
    const { table, columns } = mapping;
    if (table)
      writes.push({ order, operation, table, before: mapped(columns, row.before), after: mapped(columns, row.after) });
  });

  const inherited = rows.filter((row) => row.operationId === null).length;
  const own = listed.map(({ number, label, writes }) => ({ number, label, writes }));
  const operations = inherited > 0 ? [{ number: INHERITED, label: 'inherited', writes: inherited }, ...own] : own;
  return {
    session,
    sessionId,
    operations,
    ids: new Map(listed.map(({ number, id }) => [number, id])),
    writes,
    stranded,
  };
}

export async function deleteWrites(
  client: pg.ClientBase,
  { sessionId, ids }: Journal,
  operations: readonly Operation[],
): Promise<void> {
  await client.query(
    'DELETE FROM cow.journal WHERE session_id = $1 AND CASE WHEN inherited THEN $2 ELSE operation_id = ANY ($3) END',
    [
      sessionId,
      operations.some(({ number }) => number === INHERITED),
      operations.flatMap(({ number }) => ids.get(number) ?? []),
    ],
  );
}

async function readRows(client: pg.ClientBase, session: string, sessionId: string): Promise<JournalRow[]> {
  const excess = await client.query('SELECT FROM cow.journal WHERE session_id = $1 OFFSET $2 LIMIT 1', [
    sessionId,
    MAX_WRITES,
  ]);
  if (excess.rowCount) {
    throw new CowproxyError(
      'too-large',
      `session "${session}" has more than ${MAX_WRITES.toLocaleString('en')} row writes, the most that can be promoted or undone`,
      'Split the work over several sessions, and load bulk data directly.',
    );
  }
  const { rows } = await client.query<JournalRow>(
    `SELECT CASE WHEN NOT inherited THEN operation_id END AS "operationId", shape_id AS shape, before, after
     FROM cow.journal WHERE session_id = $1 ORDER BY written_at, ctid`,
    [sessionId],
  );
  return rows;
}

async function readMappings(
  client: pg.ClientBase,
  ids: readonly number[],
  { lock }: { lock: boolean },
): Promise<Map<number, Mapping>> {
  type ShapeRow = { id: number; shape: Shape; root: number | null; names: (string | null)[] };
  const { rows } = await client.query<ShapeRow>(readSql('promote/shapes.sql'), [ids]);
  const roots = rows.flatMap((row) => row.root ?? []);
  const tables = await readTables(client, roots);
  if (lock && tables.length > 0) {
    await client.query(`LOCK TABLE ${tables.map(source).join(', ')} IN ROW EXCLUSIVE MODE`);
    // The first reading only served to name the tables.
    return readMappings(client, ids, { lock: false });
  }
  return new Map(
    rows.map(({ id, shape, root, names }) => {
      const table = tables.find((candidate) => candidate.root === root);
      return [
        id,
        { shape, table, columns: names.map((name) => table?.columns.find((column) => column.name === name)) },
      ];
    }),
  );
}

function mapped(columns: Mapping['columns'], values: Values | null): Row | null {
  return values && new Map(columns.flatMap((column, n) => (column ? [[column, values[n] ?? null]] : [])));
}

/** An inserted row just loses a dropped column, as production's rows did. */
function strandedBy({ shape, table, columns }: Mapping, { before, after }: JournalRow): Conflict | undefined {
  const lost = shape.columns.find((_, n) => !columns[n] && before && after && before[n] !== after[n]);
  if (table && !lost) return undefined;
  const key = shape.columns
    .map(({ name }, n) => [name, (before ?? after)?.[n] ?? null] as const)
    .filter(([name]) => shape.key.length === 0 || shape.key.includes(name));
  return {
    kind: 'dropped',
    table: `${shape.schema}.${shape.table}`,
    key: Object.fromEntries(key),
    detail: `production has dropped ${table ? `the column ${lost?.name}, which the session changed` : 'the table'}`,
  };
}
