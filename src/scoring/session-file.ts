// A recording as a file for git: indented JSON with one value to a line, in which an update lists only what it changed.
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { CowproxyError } from '../errors.js';
import type { Recording, Row, Shape, Value, Write } from '../recording/types.js';

const FORMAT = 'cowproxy-session';
/** From version 2, a value may be a digest. */
const VERSION = 2;

const value = z.string().nullable();
const names = z.array(z.string());
const instant = z.iso.datetime({ offset: true });
// Not z.record, which drops a column named __proto__.
const fields = z.custom<Record<string, Value>>(
  (row) => row instanceof Object && Object.values(row).every((text) => text === null || typeof text === 'string'),
  'expected an object whose values are strings or null',
);

const shapeSchema = z
  .object({
    schema: z.string(),
    table: z.string(),
    columns: z.array(
      z.object({
        name: z.string(),
        type: z.string(),
        category: z.string(),
        hasDefault: z.boolean(),
        labels: z.record(z.string(), z.string()).optional(),
        isStamped: z.boolean().optional(),
        isDrawn: z.boolean().optional(),
      }),
    ),
    key: names,
    foreignKeys: z.array(z.object({ columns: names, schema: z.string(), table: z.string(), referencedColumns: names })),
  })
  .refine(({ key, columns }) => key.every((part) => columns.some(({ name }) => name === part)), {
    error: 'the key names a column that the table lacks',
  });

const statementSchema = z.object({
  text: z.string(),
  parameters: z.array(value).optional(),
  command: z.string().optional(),
  rows: z.number().optional(),
  error: z.object({ code: z.string(), message: z.string() }).optional(),
  milliseconds: z.number(),
});

export const momentSchema = z.object({ server: z.string(), transaction: z.string().regex(/^\d{1,20}$/) });

const circumstances = z.object({
  prompt: z.string().optional(),
  asOf: momentSchema.optional(),
  grounds: z.object({ searched: names, criteria: z.record(z.string(), names) }).optional(),
});

const fileSchema = circumstances.extend({
  session: z.string(),
  writes: z.array(
    z.object({
      table: z.string(),
      operation: z.int(),
      writtenAt: instant,
      before: fields.optional(),
      after: fields.optional(),
      origins: z.record(z.string(), names).optional(),
    }),
  ),
  operations: z.array(
    z.object({
      id: z.string(),
      label: value,
      startedAt: instant,
      statements: z.array(statementSchema),
      omittedStatements: z.int().nonnegative(),
      inherited: z.boolean().optional(),
    }),
  ),
  tables: z.record(z.string(), shapeSchema),
  titles: z
    .array(
      z.object({
        table: z.string(),
        column: z.string(),
        value: z.string(),
        title: z.string(),
        source: z.tuple([z.string(), z.string(), z.string()]),
      }),
    )
    .optional(),
});

/** The text of a session file. */
export function formatRecording({ titles, session, operations, writes, ...rest }: Recording): string {
  const tables = new Map<string, Shape>();
  const nameOf = (shape: Shape): string => {
    for (let n = 1; ; n++) {
      const name = `${shape.schema}.${shape.table}${n > 1 ? `#${n}` : ''}`;
      if (!tables.has(name)) tables.set(name, shape);
      if (isDeepStrictEqual(tables.get(name), shape)) return name;
    }
  };
  const named = (shape: Shape, row: Row, unless: Row | null): Record<string, Value> =>
    Object.fromEntries(
      shape.columns.flatMap(({ name }, n) => (row[n] === unless?.[n] ? [] : [[name, row[n] ?? null]])),
    );
  const file = {
    format: FORMAT,
    version: VERSION,
    session,
    ...circumstances.parse(rest),
    writes: writes.map(({ shape, operation, writtenAt, before, after, origins }) => ({
      table: nameOf(shape),
      operation: operation + 1,
      writtenAt,
      before: before ? named(shape, before, null) : undefined,
      after: after ? named(shape, after, before) : undefined,
      origins,
    })),
    // Through the schemas, so that the order of keys does not depend on where the recording came from.
    operations: fileSchema.shape.operations.parse(operations),
    tables: fileSchema.shape.tables.parse(Object.fromEntries(tables)),
    titles,
  };
  return `${JSON.stringify(file, null, 2)}\n`;
}

/** Reads the text of a session file. Errors name `source`. */
export function parseRecording(text: string, source = 'the session file'): Recording {
  const damaged = (problem: string): CowproxyError =>
    new CowproxyError('invalid', `cannot read ${source}: ${problem}`, 'Write it with `cowproxy session export`.');
  let json: { format?: unknown; version?: unknown } | null;
  try {
    json = JSON.parse(text.trim());
  } catch (error) {
    throw damaged(`it is not JSON (${(error as Error).message})`);
  }
  if (json?.format !== FORMAT || typeof json.version !== 'number') throw damaged('it is not a session file');
  if (json.version !== 1 && json.version !== VERSION) {
    const message = `${source} has format version ${json.version}, and this cowproxy reads up to ${VERSION}`;
    throw new CowproxyError('invalid', message, 'Upgrade cowproxy.');
  }
  const { data: file, error } = fileSchema.safeParse(json);
  if (!file) throw damaged(`${error.issues[0]?.path.join('.')}: ${error.issues[0]?.message}`);

  const tables = new Map(Object.entries(file.tables));
  const writes = file.writes.map(({ table, operation, writtenAt, before, after, origins }, n): Write => {
    const shape = tables.get(table);
    if (!shape) throw damaged(`writes.${n}: "tables" has no entry ${JSON.stringify(table)}`);
    if (!file.operations[operation - 1]) throw damaged(`writes.${n}: there is no operation ${operation}`);
    if (!before && !after) throw damaged(`writes.${n}: it has neither "before" nor "after"`);
    const row = (values: Record<string, Value>): Row => {
      const complete = shape.columns.every(({ name }) => Object.hasOwn(values, name));
      if (!complete || Object.keys(values).length !== shape.columns.length) {
        throw damaged(`writes.${n}: its columns are not those of ${table}`);
      }
      return shape.columns.map(({ name }) => values[name] ?? null);
    };
    return {
      shape,
      operation: operation - 1,
      writtenAt,
      before: before ? row(before) : null,
      after: after ? row({ ...before, ...after }) : null,
      ...(origins && { origins }),
    };
  });
  return {
    ...circumstances.parse(file),
    ...(file.titles && { titles: file.titles }),
    session: file.session,
    operations: file.operations,
    writes,
  };
}
