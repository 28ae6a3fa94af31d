import { z } from 'zod';
import { command, env, named, seconds, type Variables } from './fields.js';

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

/** The suite's entries that say how to reach the app. */
export const appSettings = {
  lanes: named(z.strictObject({ env: env.optional(), probe: probe.optional() }).nullable())
    .describe('One trial runs on each lane at a time; only the lane "default" unless set')
    .optional(),
  probe: probe.optional(),
  settle: oneOf('a command, or entries such as "quiet"', [
    command.transform((text) => settle.parse({ command: text })),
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

type AppFile = z.output<z.ZodObject<typeof appSettings>>;

export interface SuiteLane {
  readonly name: string;
  readonly env: Variables;
  readonly probe: string | undefined;
  /** The suite has other lanes, with which this one could be mixed up. */
  readonly isOneOfSeveral: boolean;
}

export interface AppSetup extends Pick<AppFile, 'settle' | 'hooks'> {
  readonly lanes: readonly SuiteLane[];
}

export function appSetupOf({ lanes, probe, settle, hooks }: AppFile): AppSetup {
  return {
    settle,
    hooks,
    lanes: Object.entries(lanes ?? { default: null }).map(([name, lane], _, all) => ({
      name,
      env: lane?.env ?? {},
      probe: lane?.probe ?? probe,
      isOneOfSeveral: all.length > 1,
    })),
  };
}
