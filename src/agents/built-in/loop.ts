// The built-in agent: it asks the model, runs the calls one at a time, and asks again until the model only talks.

import { writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  AISDKError,
  APICallError,
  generateText,
  type JSONSchema7,
  jsonSchema,
  type ModelMessage,
  type ToolResultPart,
} from 'ai';
import { CowproxyError } from '../../errors.js';
import { counted, shorten } from '../../scoring/wording.js';
import { languageModel, serverOf } from '../model.js';
import type { Observer } from '../observer.js';
import { describeCall } from '../transcript.js';
import type { BuiltInAgent } from './settings.js';
import { type Surroundings, Toolbox } from './toolbox.js';

const FIRST_PAUSE_SECONDS = 1;
const LONGEST_PAUSE_SECONDS = 30;
const LOGGED_LENGTH = 2000;
/** A wrong key, account or model name is the suite's fault. */
const MISCONFIGURED = [401, 402, 403, 404];

/** `failure` completes "The agent ...". */
export type Conclusion = { readonly answer: string } | { readonly failure: string };

/** Throws a CowproxyError if its surroundings fail it, and anything once the signal has aborted. */
export async function runBuiltIn(
  agent: BuiltInAgent,
  prompt: string,
  observer: Observer,
  surroundings: Surroundings,
): Promise<Conclusion> {
  const toolbox = new Toolbox(surroundings, observer.conversation.keys);
  try {
    return await converse(agent, prompt, { observer, toolbox, surroundings });
  } catch (error) {
    if (!AISDKError.isInstance(error)) throw error;
    const reason = observer.conversation.lastError?.message ?? error.message;
    if (APICallError.isInstance(error) && MISCONFIGURED.includes(error.statusCode ?? 0)) {
      throw new CowproxyError(
        'invalid',
        `the model's server refused the request with ${reason}`,
        "Check the model's name, URL and key.",
      );
    }
    return { failure: observer.conversation.lastError ? 'gave up' : `got a reply that it cannot read: ${reason}` };
  } finally {
    await toolbox.close();
  }
}

interface Means {
  readonly observer: Observer;
  readonly toolbox: Toolbox;
  readonly surroundings: Surroundings;
}

async function converse(
  agent: BuiltInAgent,
  prompt: string,
  { observer, toolbox, surroundings }: Means,
): Promise<Conclusion> {
  const { env, log, signal } = surroundings;
  const relay = await observer.relay(agent.model.provider, serverOf(agent.model, env), env);
  const model = await languageModel(agent.model, env, relay);
  await toolbox.open(agent);
  const request = {
    model,
    system: [agent.system, ...toolbox.instructions].filter(Boolean).join('\n\n') || undefined,
    tools: Object.fromEntries(
      toolbox.tools.map(({ name, description, parameters }) => [
        name,
        { description, inputSchema: jsonSchema(parameters as JSONSchema7) },
      ]),
    ),
    temperature: agent.temperature,
    maxOutputTokens: agent.maxOutputTokens,
    maxRetries: 0,
    abortSignal: signal,
  };
  const messages: ModelMessage[] = [{ role: 'user', content: prompt }];
  for (let step = 0; step < agent.maxSteps; step++) {
    const {
      text,
      toolCalls,
      response,
      warnings = [],
    } = await retrying(() => generateText({ ...request, messages }), agent.retries, surroundings);
    if (step === 0) for (const warning of warnings) writeSync(log, `Warning: ${Object.values(warning).join(': ')}\n`);
    if (toolCalls.length === 0) return { answer: text };
    if (text) writeSync(log, `${text}\n`);
    const calls = observer.conversation.replies.at(-1)?.calls ?? [];
    const content: ToolResultPart[] = [];
    for (const [index, { toolCallId, toolName, input }] of toolCalls.entries()) {
      const call = calls[index];
      if (call) await observer.begin([call]);
      const started = performance.now();
      const { text, isError } = await toolbox.call(toolName, input);
      if (call) call.result = { text, isError, seconds: Math.round(performance.now() - started) / 1000 };
      writeSync(log, `${call ? describeCall(call) : toolName} -> ${shorten(text, LOGGED_LENGTH)}\n`);
      const value = isError && !/^error/i.test(text) ? `Error: ${text}` : text;
      content.push({
        type: 'tool-result',
        toolCallId,
        toolName,
        output: { type: isError ? 'error-text' : 'text', value },
      });
    }
    messages.push(...response.messages.filter(({ role }) => role === 'assistant'), { role: 'tool', content });
  }
  return { failure: `did not finish in ${counted(agent.maxSteps, 'step')}` };
}

/** The library's own retries pass over a Retry-After of more than a minute. */
async function retrying<T>(
  ask: () => Promise<T>,
  retries: number,
  { deadline, signal, log }: Surroundings,
): Promise<T> {
  for (let tried = 0; ; tried++) {
    try {
      return await ask();
    } catch (error) {
      if (!APICallError.isInstance(error) || !error.isRetryable || tried === retries) throw error;
      const backOff = Math.min(FIRST_PAUSE_SECONDS * 2 ** tried, LONGEST_PAUSE_SECONDS) * (750 + 250 * Math.random());
      const pause = retryAfter(error.responseHeaders ?? {}) ?? backOff;
      if (Date.now() + pause >= deadline) throw error;
      writeSync(
        log,
        `The model failed with status ${error.statusCode}. Trying again in ${(pause / 1000).toFixed(1)} s.\n`,
      );
      await sleep(pause, undefined, { signal });
    }
  }
}

/** In milliseconds. The header holds seconds or a date. */
function retryAfter(headers: Readonly<Record<string, string>>): number | undefined {
  const { 'retry-after-ms': milliseconds, 'retry-after': after = 'never' } = headers;
  const pause = [Number(milliseconds), 1000 * Number(after), Date.parse(after) - Date.now()].find(Number.isFinite);
  return pause === undefined ? undefined : Math.max(0, pause);
}
