import { z } from 'zod';
import { parseYaml } from './yaml.js';

const table = z.string().min(1).describe('table or schema.table; * and ? are wildcards');
const column = z
  .string()
  .regex(/.\../, 'expected table.column, such as issues.title or "*.lock_version"')
  .describe('table.column or schema.table.column; * and ? are wildcards');
const value = z.union([z.string(), z.number(), z.boolean(), z.null()]);

export const phrase = z.string().regex(/\S/, 'must not be empty');

export const regularExpression = z
  .string()
  .min(1)
  .superRefine((source, context) => {
    try {
      new RegExp(source, 'u');
    } catch (error) {
      context.addIssue((error as Error).message);
    }
  })
  .describe('A JavaScript regular expression');

const comparison = z.union(
  [
    z.enum(['exact', 'text', 'unordered', 'clock', 'any']),
    z.strictObject({
      contains: z.union([phrase, z.array(phrase).min(1)]).describe('What the text must hold, in any letter case'),
    }),
    z.strictObject({ matches: regularExpression }),
    z.strictObject({ oneOf: z.array(value).min(1).describe('Values that are right too') }),
    z.strictObject({ tolerance: z.number().nonnegative().describe('Numbers this far apart, or less, are equal') }),
    z.strictObject({ function: z.string().min(1).describe('./module.mjs#name, relative to this file') }),
  ],
  'expected exact, text, unordered, clock, any, { contains: TEXT }, { matches: REGEX }, { oneOf: [VALUES] }, { tolerance: NUMBER } or { function: ./module.mjs#name }',
);

const byColumn = <Entry extends z.ZodType>(entry: Entry) =>
  z.record(column, entry, { error: (issue) => (issue.code === 'invalid_key' ? 'expected table.column' : undefined) });

const ignoredRows = z.strictObject({
  table,
  where: z
    .record(z.string(), z.union([value, z.array(value)]))
    .describe('Every column must have its value, or one of its list of values'),
});

export const rulesSchema = z
  .strictObject({
    version: z.literal(1).describe('The version of this format'),
    ignore: z
      .strictObject({ tables: z.array(table), columns: z.array(column), rows: z.array(ignoredRows) })
      .partial()
      .describe('What is left out of the score'),
    compare: byColumn(comparison).describe('How a column is compared. The last entry that fits counts'),
    matters: z.array(column).describe('What neither `review` nor a model is asked about: a difference there is wrong'),
    generatedKeys: z.array(table).describe('Tables whose one-column key the app generates, such as a cuid'),
    references: byColumn(z.string().min(1)).describe('The table that a column points at with no foreign key'),
    matchOn: z.record(table, z.array(z.string()).min(1)).describe('Columns on which two inserts must agree to match'),
    forbidden: z.array(table).describe('Tables that the agent must not write'),
    secret: z
      .array(column)
      .describe('Columns that are stored and shown only as digests, beside those that look secret'),
    notSecret: z.array(column).describe('Columns that only look secret'),
    weights: z
      .strictObject({ struct: z.number().nonnegative(), content: z.number().nonnegative() })
      .refine(({ struct, content }) => struct + content > 0, 'at least one weight must be above 0')
      .describe('The shares of struct and content in overall'),
    passingSimilarity: z.number().min(0).max(1).describe('The similarity at which text passes; 1 unless set'),
  })
  .partial();

/** The content of a rules file. docs/concepts/scoring.md describes each entry. */
export type Rules = z.output<typeof rulesSchema>;
export type Comparison = z.output<typeof comparison>;

/** Reads the YAML of a rules file. Errors name `source` and the line. */
export function parseRules(text: string, source = 'rules'): Rules {
  return parseYaml(text, rulesSchema, source, 'Correct the file. docs/concepts/scoring.md describes each rule.');
}

/** Lists add up, and elsewhere `specific` overrides `general`. */
export function mergeRules(general: Rules, specific: Rules): Rules {
  const both = <Item>(pick: (rules: Rules) => Item[] | undefined): Item[] =>
    [general, specific].flatMap((rules) => pick(rules) ?? []);
  // The last entry that fits a column counts, so an entry that is given again moves to the end.
  const overridden = <Entry>(first: Record<string, Entry> = {}, second: Record<string, Entry> = {}) => ({
    ...Object.fromEntries(Object.entries(first).filter(([pattern]) => !Object.hasOwn(second, pattern))),
    ...second,
  });
  return {
    ...general,
    ...specific,
    ignore: {
      tables: both((rules) => rules.ignore?.tables),
      columns: both((rules) => rules.ignore?.columns),
      rows: both((rules) => rules.ignore?.rows),
    },
    compare: overridden(general.compare, specific.compare),
    matters: both((rules) => rules.matters),
    generatedKeys: both((rules) => rules.generatedKeys),
    references: overridden(general.references, specific.references),
    matchOn: overridden(general.matchOn, specific.matchOn),
    forbidden: both((rules) => rules.forbidden),
    secret: both((rules) => rules.secret),
    notSecret: both((rules) => rules.notSecret),
  };
}
