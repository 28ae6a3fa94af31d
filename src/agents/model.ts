// A model as a suite names it, and the way to reach it.

import type { LanguageModel } from 'ai';
import { z } from 'zod';
import { CowproxyError } from '../errors.js';

/** As the vendors' SDKs have it: OpenAI's base URL ends in /v1, and Anthropic's does not. */
export const PROVIDERS = {
  openai: {
    baseUrl: 'https://api.openai.com/v1',
    urlVariables: ['OPENAI_BASE_URL', 'OPENAI_API_BASE'],
    keyVariable: 'OPENAI_API_KEY',
  },
  anthropic: {
    baseUrl: 'https://api.anthropic.com',
    urlVariables: ['ANTHROPIC_BASE_URL'],
    keyVariable: 'ANTHROPIC_API_KEY',
  },
} as const;

export type Provider = keyof typeof PROVIDERS;
export const PROVIDER_NAMES = Object.keys(PROVIDERS) as Provider[];
export type Environment = Readonly<Record<string, string | undefined>>;

export const isHttpUrl = (text: string): boolean => /^https?:\/\//i.test(text) && URL.canParse(text);

export const modelSchema = z.strictObject(
  {
    provider: z
      .enum(['openai', 'anthropic'])
      .describe('The API: openai is Chat Completions, on any server that has it, and anthropic is Messages')
      .default('openai'),
    name: z
      .string("expected the model's name")
      .regex(/\S/, 'must not be empty')
      .describe("The model's name in that API"),
    baseUrl: z
      .string()
      .regex(/^(https?:\/\/\S|\$)/, 'expected a URL that starts with http:// or https://, or a $VARIABLE')
      .describe("OPENAI_BASE_URL or ANTHROPIC_BASE_URL unless set, or else the vendor's")
      .optional(),
    keyVariable: z
      .string()
      .regex(/^[A-Z_][A-Z\d_]*$/, 'expected the name of an environment variable in capitals, not the key itself')
      .describe(
        'The variable that holds the key. Unless set, OPENAI_API_KEY or ANTHROPIC_API_KEY, or none with a baseUrl',
      )
      .optional(),
  },
  {
    error: ({ code }) =>
      code === 'invalid_type' ? 'expected entries such as { provider: openai, name: MODEL }' : undefined,
  },
);

export type ModelSettings = z.output<typeof modelSchema>;

/** Where the vendor's SDK would send its requests. */
export function baseUrlOf(provider: Provider, env: Environment): string {
  const { baseUrl, urlVariables } = PROVIDERS[provider];
  return urlVariables.map((name) => env[name]).find(Boolean) ?? baseUrl;
}

/** `$NAME` and `${NAME}` stand for variables, and `$$` for `$`. `owner` is named in the error, and `values` gets what was put in. */
export function fillVariables(text: string, env: Environment, owner: string, values?: Set<string>): string {
  return text.replace(/\$(?:\$|([A-Za-z_]\w*)|\{(\w+)\})/g, (whole, bare?: string, braced?: string) => {
    if (whole === '$$') return '$';
    const value = env[bare ?? braced ?? ''];
    if (value === undefined)
      throw new CowproxyError(
        'invalid',
        `${owner} needs ${bare ?? braced}, which is not set`,
        'Set it, or write $$ for a plain $.',
      );
    values?.add(value);
    return value;
  });
}

export function requireHttpUrl(url: string, owner: string): string {
  if (isHttpUrl(url)) return url;
  throw new CowproxyError('invalid', `${owner} has no valid URL`, 'Give one that starts with http:// or https://.');
}

export function serverOf({ provider, name, baseUrl }: ModelSettings, env: Environment): string {
  const owner = `model "${name}"`;
  return requireHttpUrl(baseUrl ? fillVariables(baseUrl, env, owner) : baseUrlOf(provider, env), owner);
}

/** A vendor's key goes to a server that the suite names only if the suite names the key too. */
export function keyOf({ provider, name, baseUrl, keyVariable }: ModelSettings, env: Environment): string | undefined {
  if (baseUrl && !keyVariable) return undefined;
  const variable = keyVariable ?? PROVIDERS[provider].keyVariable;
  if (env[variable]) return env[variable];
  if (!keyVariable && baseUrlOf(provider, env) !== PROVIDERS[provider].baseUrl) return undefined;
  const remedy = 'Set it, or name another variable with keyVariable. A server that needs no key needs a baseUrl.';
  throw new CowproxyError('invalid', `model "${name}" needs a key, and ${variable} is not set`, remedy);
}

/** `relay` stands in for the base URL. The libraries are loaded on demand, since every command reads the suite's schema. */
export async function languageModel(
  settings: ModelSettings,
  env: Environment = process.env,
  relay?: string,
): Promise<LanguageModel> {
  const { provider, name } = settings;
  // The library would print to the standard output, which may hold JSON.
  globalThis.AI_SDK_LOG_WARNINGS ??= false;
  const apiKey = keyOf(settings, env) ?? '';
  const baseURL = (relay ?? serverOf(settings, env)).replace(/\/+$/, '');
  if (provider === 'anthropic') {
    const { createAnthropic } = await import('@ai-sdk/anthropic');
    return createAnthropic({ baseURL: baseURL.replace(/(\/v1)?$/, '/v1'), apiKey })(name);
  }
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
  return createOpenAICompatible({ name: provider, baseURL, apiKey })(name);
}
