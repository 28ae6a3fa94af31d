import { z } from 'zod';
import { groupBy, sum } from '../collections.js';
import { type Reply, type Tokens, tokensSchema } from './transcript.js';

export const usageSchema = tokensSchema.extend({
  /** Requests to the model, those that failed included. */
  calls: z.int(),
  toolCalls: z.int(),
  /** Spent waiting for the model. */
  seconds: z.number(),
  estimated: z.boolean(),
  models: z.array(tokensSchema.extend({ model: z.string() })),
  /** Absent unless every model has a price. */
  cost: z.number().optional(),
});

export type Usage = z.output<typeof usageSchema>;

const price = z.number('expected the price of a million tokens, as a plain number').nonnegative();

export const priceSchema = z.strictObject({
  input: price,
  output: price,
  cacheRead: price.describe('The price of input unless set').optional(),
  cacheWrite: price.describe('The price of input unless set').optional(),
});

export type Prices = Readonly<Record<string, z.output<typeof priceSchema>>>;

export function totalTokens(all: readonly Tokens[]): Tokens {
  const total = (kind: keyof Tokens): number => sum(all.map((tokens) => tokens[kind]));
  return {
    inputTokens: total('inputTokens'),
    outputTokens: total('outputTokens'),
    cacheReadTokens: total('cacheReadTokens'),
    cacheWriteTokens: total('cacheWriteTokens'),
  };
}

export function usageOf(replies: readonly Reply[]): Usage {
  const tokensOf = (some: readonly Reply[]): Tokens => totalTokens(some.map(({ tokens }) => tokens));
  return {
    ...tokensOf(replies),
    calls: replies.length,
    toolCalls: sum(replies.map(({ calls }) => calls.length)),
    seconds: Math.round(1000 * sum(replies.map(({ seconds }) => seconds))) / 1000,
    estimated: replies.some(({ estimated }) => estimated),
    models: [...groupBy(replies, ({ model }) => model)].map(([model, own]) => ({ model, ...tokensOf(own) })),
  };
}

export function unpricedModels({ models }: Usage, prices: Prices): string[] {
  return models
    .filter(({ model, inputTokens }) => inputTokens > 0 && !Object.hasOwn(prices, model))
    .map(({ model }) => model);
}

/** A cost that left a model out would look like a bargain, so there is none then. */
export function withCost(usage: Usage, prices: Prices): Usage {
  if (Object.keys(prices).length === 0 || unpricedModels(usage, prices).length > 0) return usage;
  const costs = usage.models.map(({ model, inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens }) => {
    const { input = 0, output = 0, cacheRead = input, cacheWrite = input } = prices[model] ?? {};
    const fresh = inputTokens - cacheReadTokens - cacheWriteTokens;
    return fresh * input + cacheReadTokens * cacheRead + cacheWriteTokens * cacheWrite + outputTokens * output;
  });
  return { ...usage, cost: sum(costs) / 1e6 };
}
