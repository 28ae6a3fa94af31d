// The parts of promptfoo's types that are used are written out, since the package is optional and needs Node.js 22.

import { resolve } from 'node:path';
import { z } from 'zod';
import { CowproxyClient, type SentFile } from '../client/index.js';
import { CowproxyError } from '../errors.js';
import { rulesSchema } from '../scoring/rules.js';
import { PROFILES } from '../scoring/types.js';
import { withRemedy } from './remedy.js';
import { explainWithReport } from './reports.js';

interface ProviderResponse {
  readonly error?: string;
  readonly cached?: boolean;
  readonly metadata?: { readonly cowproxy?: Trial };
}

interface Assertion {
  readonly config?: { readonly truth?: unknown };
  /** Of an `assert-set`. */
  readonly assert?: readonly Assertion[];
}

interface CallContext {
  readonly vars?: Record<string, unknown>;
  readonly test?: { readonly assert?: readonly Assertion[] };
  readonly bustCache?: boolean;
}

interface CallOptions {
  readonly abortSignal?: AbortSignal;
}

interface Provider {
  callApi(prompt: string, context?: CallContext, options?: CallOptions): Promise<ProviderResponse>;
  cleanup?(): unknown;
}

interface Promptfoo {
  loadApiProvider(id: string, context: { options: object; basePath: string }): Promise<Provider>;
  readonly cache: { withCacheEnabled<T>(enabled: boolean, work: () => Promise<T>): Promise<T> };
}

interface AssertionContext {
  readonly prompt?: string | undefined;
  readonly vars: Record<string, unknown>;
  readonly config?: unknown;
  readonly provider?: unknown;
  readonly providerResponse?: ProviderResponse | undefined;
}

interface GradingResult {
  readonly pass: boolean;
  readonly score: number;
  readonly reason: string;
  readonly namedScores: Record<string, number>;
}

/** What the provider leaves for the assertion, which may run long after the session is gone. */
interface Trial {
  readonly lane: string;
  readonly session: SentFile;
}

const oneOrMore = <Item extends z.ZodType>(item: Item) =>
  z.union([item, z.array(item)]).transform((items) => [items].flat() as z.output<Item>[]);
const rules = oneOrMore(z.union([z.string(), rulesSchema])).default([]);

const providerConfig = z.strictObject({
  provider: z.union([z.string().transform((id) => ({ id })), z.looseObject({ id: z.string() })]),
  url: z.string().optional(),
  lanes: z.union([z.array(z.string()), z.record(z.string(), z.string().nullable())]).optional(),
  probe: z.string().optional(),
  settle: z.strictObject({ quiet: z.number(), limit: z.number() }).partial().optional(),
  wait: z.number().optional(),
  from: z.string().optional(),
  start: z.string().optional(),
  rules,
  reports: z.string().default('cow-reports'),
  // promptfoo adds the directory of its configuration.
  basePath: z.string().default(''),
});

const assertionConfig = z.strictObject({
  truth: oneOrMore(z.string()),
  rules,
  profile: z.enum(PROFILES).optional(),
  mayChange: oneOrMore(z.string()).optional(),
});

function parse<Schema extends z.ZodType>(schema: Schema, config: unknown, owner: string): z.output<Schema> {
  const { data, error } = schema.safeParse(config);
  if (!error) return data;
  const problems = error.issues.map(({ path, message }) => [...path, message].join(': ')).join('; ');
  throw new CowproxyError('invalid', `the config of ${owner}: ${problems}`, 'See docs/guides/promptfoo.md.');
}

/** Of the truths that a test's assertions may name. What was learned beside them says how long to wait for the app. */
function truthsOf({ vars, test }: CallContext): string[] {
  const named = ({ config, assert = [] }: Assertion): unknown[] => [config?.truth, ...assert.flatMap(named)];
  return [vars?.truth, ...named(test ?? {})].flat().filter((path) => typeof path === 'string');
}

function importPromptfoo(): Promise<Promptfoo> {
  const name = 'promptfoo';
  return import(name).catch((cause: unknown) => {
    const remedy = 'Install it in the same project as cowproxy: npm install promptfoo.';
    throw new CowproxyError('unavailable', 'cowproxy cannot import promptfoo', remedy, { cause });
  });
}

/** Runs each call of another provider in a session of its own. That provider gets the variables APP_URL and COW_LANE. */
export class SessionProvider implements Provider {
  readonly #config: z.output<typeof providerConfig>;
  readonly #client: CowproxyClient;
  #wrapped: Promise<Provider> | undefined;

  constructor({ config }: { readonly config?: unknown }) {
    try {
      this.#config = parse(providerConfig, config, 'SessionProvider');
    } catch (error) {
      throw withRemedy(error);
    }
    this.#client = new CowproxyClient(this.#config);
  }

  id(): string {
    return `cowproxy:${this.#config.provider.id}`;
  }

  async callApi(prompt: string, context: CallContext = {}, options: CallOptions = {}): Promise<ProviderResponse> {
    try {
      return await this.#call(prompt, context, options);
    } catch (error) {
      if (!(error instanceof CowproxyError)) throw error;
      return { error: withRemedy(error).message };
    }
  }

  async cleanup(): Promise<void> {
    await this.#wrapped?.then(
      (wrapped) => wrapped.cleanup?.(),
      () => {},
    );
  }

  /** For `matches`. */
  async grade(trial: Trial, { config, vars, prompt }: AssertionContext): Promise<GradingResult> {
    const { truth, rules, ...criteria } = parse(
      assertionConfig,
      { truth: vars.truth, ...(config as object) },
      'matches',
    );
    const verdict = await this.#client.judge(trial.session, {
      truthFile: truth.map((path) => this.#resolve(path)),
      rules: [...this.#config.rules, ...rules].map((each) => this.#resolve(each)),
      // One task is often tried in several templates, and a truth judges no other prompt than its own.
      prompt: typeof vars.task === 'string' ? vars.task : prompt,
      ...criteria,
      report: 'html',
    });
    const pass = verdict.outcome === 'passed';
    // A threshold on the score must not pass what could not be judged.
    const isJudged = pass || verdict.outcome === 'failed';
    const { overall, struct, content } = isJudged ? verdict.score : { overall: 0, struct: 0, content: 0 };
    const reason = pass
      ? verdict.explanation
      : await explainWithReport(verdict, this.#resolve(this.#config.reports), trial.session.name);
    return { pass, score: overall, reason, namedScores: { overall, struct, content } };
  }

  async #call(prompt: string, context: CallContext, options: CallOptions): Promise<ProviderResponse> {
    const { provider, basePath, from, start, rules } = this.#config;
    const { loadApiProvider, cache } = await importPromptfoo();
    this.#wrapped ??= loadApiProvider(provider.id, { options: provider, basePath });
    const wrapped = await this.#wrapped;
    return this.#client.withLease(
      async (lease) => {
        const vars = { ...context.vars, APP_URL: lease.appUrl, COW_LANE: lease.lane };
        // An answer from the cache would leave the session empty.
        const response = await cache.withCacheEnabled(false, () =>
          wrapped.callApi(prompt, { ...context, vars, bustCache: true }, options),
        );
        if (response.cached) {
          const message = `${provider.id} answered from a cache, so its agent did not run`;
          throw new CowproxyError('invalid', message, 'Turn that cache off.');
        }
        await lease.finish({ truthFile: truthsOf(context).map((path) => this.#resolve(path)) });
        const session = await lease.export({ rules: rules.map((each) => this.#resolve(each)) });
        return { ...response, metadata: { ...response.metadata, cowproxy: { lane: lease.lane, session } } };
      },
      { from, start: start && this.#resolve(start), signal: options.abortSignal },
    );
  }

  #resolve<Entry>(entry: Entry | string): Entry | string {
    return typeof entry === 'string' ? resolve(this.#config.basePath, entry) : entry;
  }
}

/** A `javascript` assertion: the session matches `config.truth`, or else the test's variable `truth`. */
export async function matches(_output: unknown, context: AssertionContext): Promise<GradingResult> {
  const trial = context.providerResponse?.metadata?.cowproxy;
  const provider = context.provider as Partial<SessionProvider> | undefined;
  try {
    if (trial && provider?.grade) return await provider.grade(trial, context);
    const remedy = 'Wrap the provider in package:cowproxy/promptfoo:SessionProvider.';
    throw new CowproxyError('invalid', 'the output did not come from a session', remedy);
  } catch (error) {
    throw withRemedy(error);
  }
}
