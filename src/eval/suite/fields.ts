import { z } from 'zod';

const MAX_SECONDS = 7 * 24 * 3600;
// Linux takes at most 128 KiB in one environment variable, and a UTF-16 unit is at most three bytes.
const MAX_TEXT_LENGTH = 40_000;

export const text = z
  .string({ error: ({ input }) => (input === undefined ? 'this entry is required' : 'expected text') })
  .max(MAX_TEXT_LENGTH)
  .regex(/^[^\0]*$/, 'must not hold a NUL');
export const filled = text.regex(/\S/, 'must not be empty');
export const command = filled.describe("A shell command, run in the suite's directory");
export const seconds = z.number('expected a number of seconds').nonnegative().max(MAX_SECONDS);
export const timeout = seconds.positive().describe('Seconds after which a command is killed');
export const share = z.number().min(0).max(1, 'expected a share from 0 to 1, such as 0.9');

export const keyed = <Entry extends z.ZodType>(key: z.ZodString, keyError: string, entry: Entry) =>
  z.record(key, entry, { error: ({ code }) => (code === 'invalid_key' ? keyError : 'expected entries by name') });

export const named = <Entry extends z.ZodType>(entry: Entry) =>
  keyed(z.string().regex(/^\S(.{0,58}\S)?$/), 'a name has 1 to 60 characters, on one line', entry).refine(
    (entries) => Object.keys(entries).length > 0,
    'expected at least one entry',
  );

export const env = keyed(
  z.string().regex(/^[A-Za-z_]\w*$/),
  'expected the name of an environment variable',
  z.union([text, z.number(), z.boolean()], 'expected text').transform(String),
).describe('Environment variables');

export const thresholds = z
  .strictObject({
    pass: share.describe('The lowest share of trials that must pass'),
    overall: share.describe('The lowest mean overall score'),
    struct: share.describe('The lowest mean structural score'),
    content: share.describe('The lowest mean content score'),
    undecided: share.describe('The highest share of trials that may be undecided; 0 unless set'),
    broken: share.describe('The highest share of trials whose harness may break; 0 unless set'),
  })
  .partial();

export type Thresholds = z.output<typeof thresholds>;
export type Variables = Readonly<Record<string, string>>;
