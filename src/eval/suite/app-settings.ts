import { z } from 'zod';
import { command, env, filled, named, seconds, timeout } from './fields.js';

const probe = command.describe('A command that only reads through the app, to prove that the app is on the lane');

/** An entry with several spellings. Its error is that of the spelling which was meant. */
const oneOf = <const Options extends readonly z.ZodType[]>(expected: string, options: Options) =>
  z.union(options, {
    error({ errors }) {
      const isOtherKind = ({ code, path }: z.core.$ZodIssue): boolean => code === 'invalid_type' && path.length === 0;
      const [issue] = errors.find((issues) => !issues.some(isOtherKind)) ?? [];
      return issue ? [...issue.path, issue.message].join(': ') : `expected ${expected}`;
    },
  });

const settle = z
  .strictObject({
    command: command.describe("A command that returns once the app's job queue is empty").optional(),
    quiet: seconds.describe('Seconds without a write after which the app counts as settled').default(0.5),
    limit: seconds.describe('Seconds after which an app that still writes breaks the trial').default(30),
  })
  .refine(({ quiet, limit }) => quiet <= limit, 'quiet must not be longer than limit');

const MAX_INSTANCES = 64;

const app = z.strictObject({
  command: oneOf('a command, or a list of commands', [command, z.array(command).min(1).max(10)]).describe(
    "Starts the app on $PORT. In a list the app's server is first, and each command has a $PORT of its own",
  ),
  ready: filled
    .regex(/^\//, 'expected a path, such as /health')
    .describe('A path that answers once the app is up; any answer at / unless set')
    .optional(),
  instances: z.int().min(1).max(MAX_INSTANCES).describe('How many trials run at a time').default(1),
  restart: z
    .enum(['always', 'never'])
    .describe('Whether each trial gets a fresh instance, or each lane keeps one')
    .default('always'),
  directory: filled.describe("Where the commands run; the suite's directory unless set").default('.'),
  env: env.describe('Variables, in which $NAME stands for one that cowproxy sets, such as $PGPORT').default({}),
  timeout: timeout.describe('Seconds that an instance may take to come up').default(120),
});

const database = filled
  .refine((text) => !/^postgres(ql)?:\/\//.test(text), 'expected a dump or a command. A URL goes in COW_UPSTREAM_URL')
  .describe('A dump, or a command that migrates and seeds, with which to fill a throwaway database');

/** The suite's entries that say how to reach the app. */
export const appSettings = {
  app: oneOf('a command, or entries such as "command"', [
    command.transform((text) => app.parse({ command: text })),
    app,
  ])
    .describe('How to start the app')
    .optional(),
  database: database.optional(),
  lanes: named(z.strictObject({ env: env.optional(), probe: probe.optional() }).nullable())
    .describe('One trial runs on each lane at a time; only the lane "default" unless set')
    .optional(),
  probe: probe.optional(),
  settle: oneOf('a command, or entries such as "quiet"', [
    command
      .refine((text) => !/^[\d.]+ ?s?$/.test(text), 'expected a command. For a number of seconds, write { quiet: 3 }')
      .transform((text) => settle.parse({ command: text })),
    settle,
  ]).prefault({}),
  hooks: z
    .strictObject({
      before: command.describe('Runs before each trial, such as to empty caches. Its writes are not scored'),
      after: command.describe('Runs after each trial, such as to check that the app is alive'),
    })
    .partial()
    .default({}),
};
