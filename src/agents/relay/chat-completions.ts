import { isObject, type Json, numberOf, objectOf, objectsOf, parseJson, stringOf, textOf } from '../json.js';
import { type Api, type Draft, errorOf, openCall, toolOf } from './api.js';

const ROLES = new Map<unknown, 'system' | 'user'>([
  ['system', 'system'],
  ['developer', 'system'],
  ['user', 'user'],
]);

/** OpenAI's Chat Completions, with the `functions` that it had before `tools`. */
export const chatCompletions: Api = {
  route: /\/chat\/completions\/?$/,

  readRequest(body) {
    if (!Array.isArray(body.messages)) return undefined;
    const messages = objectsOf(body.messages);
    const tools = objectsOf(body.tools).map((tool) => objectOf(tool.function ?? tool.custom));
    return {
      messages: messages.flatMap((message) => {
        const role = ROLES.get(message.role);
        return role ? [{ role, text: textOf(message.content) }] : [];
      }),
      results: messages
        .filter(({ role }) => role === 'tool' || role === 'function')
        .map(({ tool_call_id, content }) => ({ id: stringOf(tool_call_id), text: textOf(content), isError: false })),
      tools: [...tools, ...objectsOf(body.functions)].map((tool) => toolOf(tool, tool.parameters)),
      hasOtherTools: false,
    };
  },

  readReply(body, draft) {
    const message = objectOf(firstChoice(body).message);
    draft.text = textOf(message.content ?? message.refusal);
    for (const [index, call] of callsIn(message).entries()) extendCall(draft, index, call);
    readEnding(body, draft);
  },

  readEvent(event, draft) {
    const choice = firstChoice(event);
    const delta = objectOf(choice.delta);
    draft.text += textOf(delta.content ?? delta.refusal);
    for (const call of callsIn(delta)) extendCall(draft, call.index, call);
    if (choice.finish_reason) for (const call of draft.calls) call.isComplete = true;
    readEnding(event, draft);
  },
};

function firstChoice({ choices }: Json): Json {
  return objectsOf(choices).find(({ index }) => !index) ?? {};
}

function callsIn({ tool_calls, function_call }: Json): Json[] {
  return isObject(function_call) ? [{ function: function_call }] : objectsOf(tool_calls);
}

function extendCall(draft: Draft, index: unknown, part: Json): void {
  const id = stringOf(part.id);
  const { name, arguments: written, input } = objectOf(part.function ?? part.custom);
  let call = draft.open.get(index);
  // Some servers give every call of a reply the same index.
  if (!call || (id && name && id !== call.id)) call = openCall(draft, index, { id, name: '', arguments: '' });
  call.name ||= stringOf(name);
  const more = textOf(written ?? input);
  call.arguments += more;
  // No event ends one call, and some SDKs run it as soon as its arguments parse.
  call.isComplete ||= more.trimEnd().endsWith('}') && parseJson(call.arguments) !== undefined;
}

function readEnding({ usage, error }: Json, draft: Draft): void {
  draft.error ??= errorOf(error);
  if (!isObject(usage)) return;
  const details = objectOf(usage.prompt_tokens_details);
  draft.tokens = {
    inputTokens: numberOf(usage.prompt_tokens),
    outputTokens: numberOf(usage.completion_tokens),
    cacheReadTokens: numberOf(details.cached_tokens),
    cacheWriteTokens: numberOf(details.cache_write_tokens),
  };
}
