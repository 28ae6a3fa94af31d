// What passed between an agent and its model in one trial, whichever API they spoke.

import { z } from 'zod';
import { shorten } from '../scoring/wording.js';

export const TRANSCRIPT_VERSION = 1;

/** For each text in the stored file. */
const MAX_TEXT_LENGTH = 50_000;

const toolSchema = z.object({ name: z.string(), description: z.string(), parameters: z.unknown() });

const callSchema = z.object({
  id: z.string(),
  name: z.string(),
  /** As the model wrote them, which need not be JSON. */
  arguments: z.string(),
  /** How the call fails to fit the tools that the model was offered. */
  fault: z.object({ kind: z.enum(['unknown-tool', 'bad-arguments']), reason: z.string() }).nullable(),
  /** Null if the agent never told the model. */
  result: z.object({ text: z.string(), isError: z.boolean(), seconds: z.number() }).nullable(),
  /** The numbers of the session's operations that came of it. */
  operations: z.array(z.int()),
});

/** The input includes what was read from a cache or written to one. */
export const tokensSchema = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
});

const replySchema = z.object({
  role: z.literal('assistant'),
  /** As the request named it. */
  model: z.string(),
  startedAt: z.string(),
  seconds: z.number(),
  text: z.string(),
  calls: z.array(callSchema),
  tokens: tokensSchema,
  /** The server gave no counts, so they were estimated from the length of the text. */
  estimated: z.boolean(),
  /** An outage is the server's fault, and may pass. */
  error: z.object({ message: z.string(), isOutage: z.boolean() }).nullable(),
});

export const transcriptSchema = z.object({
  version: z.literal(TRANSCRIPT_VERSION),
  tools: z.array(toolSchema),
  messages: z.array(z.union([z.object({ role: z.enum(['system', 'user']), text: z.string() }), replySchema])),
});

export type Transcript = z.output<typeof transcriptSchema>;
export type OfferedTool = z.output<typeof toolSchema>;
export type Reply = z.output<typeof replySchema>;
export type Call = z.output<typeof callSchema>;
export type Tokens = z.output<typeof tokensSchema>;

export const NO_TOKENS: Tokens = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };

export function repliesOf({ messages }: Pick<Transcript, 'messages'>): Reply[] {
  return messages.filter((message) => message.role === 'assistant');
}

/** A secret that was cut in two would not be recognised, so texts are concealed first. */
export function formatTranscript(transcript: Transcript, conceal: (text: string) => string): string {
  const stored = (_name: string, value: unknown): unknown => {
    if (typeof value !== 'string') return value;
    const text = conceal(value);
    return text.length > MAX_TEXT_LENGTH ? shorten(text, MAX_TEXT_LENGTH) : text;
  };
  return `${JSON.stringify(transcript, stored, 2)}\n`;
}

export function describeCall(call: Pick<Call, 'name' | 'arguments'>): string {
  return `${call.name} ${call.arguments}`.trim();
}
