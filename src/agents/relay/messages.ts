import { isObject, type Json, numberOf, objectOf, objectsOf, stringOf, textOf } from '../json.js';
import { NO_TOKENS } from '../transcript.js';
import { type Api, type Draft, errorOf, openCall, toolOf } from './api.js';

/** Anthropic's Messages. */
export const messages: Api = {
  route: /\/messages\/?$/,

  readRequest(body) {
    if (!Array.isArray(body.messages)) return undefined;
    const given = [{ role: 'system', content: body.system }, ...objectsOf(body.messages)].filter(
      ({ role }) => role !== 'assistant',
    );
    const isResult = ({ type }: Json): boolean => type === 'tool_result';
    return {
      messages: given
        .map(({ role, content }) => ({
          role: role === 'user' ? ('user' as const) : ('system' as const),
          text: textOf(Array.isArray(content) ? objectsOf(content).filter((block) => !isResult(block)) : content),
        }))
        .filter(({ text }) => text !== ''),
      results: given
        .flatMap(({ content }) => objectsOf(content).filter(isResult))
        .map((block) => ({ id: stringOf(block.tool_use_id), text: textOf(block.content), isError: !!block.is_error })),
      tools: objectsOf(body.tools)
        .filter(({ name }) => name)
        .map((tool) => toolOf(tool, tool.input_schema)),
      hasOtherTools: false,
    };
  },

  readReply(body, draft) {
    for (const [index, block] of objectsOf(body.content).entries()) {
      startBlock(block, index, draft);
      stopBlock(index, draft);
    }
    readUsage(body.usage, draft);
    draft.error = errorOf(body.error);
  },

  readEvent(event, draft) {
    const delta = objectOf(event.delta);
    const call = draft.open.get(event.index);
    switch (event.type) {
      case 'message_start':
        return messages.readReply(objectOf(event.message), draft);
      case 'content_block_start':
        return startBlock(objectOf(event.content_block), event.index, draft);
      case 'content_block_delta':
        draft.text += stringOf(delta.text);
        if (call) call.arguments += stringOf(delta.partial_json);
        return;
      case 'content_block_stop':
        return stopBlock(event.index, draft);
      case 'message_delta':
        return readUsage(event.usage, draft);
      case 'error':
        draft.error = errorOf(event.error);
    }
  },
};

function startBlock({ type, text, id, name, input, toolset_name }: Json, index: unknown, draft: Draft): void {
  if (type === 'text') draft.text += (draft.text && '\n') + stringOf(text);
  if (type !== 'tool_use') return;
  // A stream starts a call with an empty input, and then sends the real one in pieces.
  const written = JSON.stringify(input ?? {}).replace(/^\{\}$/, '');
  openCall(draft, index, { id: stringOf(id), name: stringOf(name), arguments: written, isVendors: !!toolset_name });
}

function stopBlock(index: unknown, draft: Draft): void {
  const call = draft.open.get(index);
  if (call) Object.assign(call, { arguments: call.arguments || '{}', isComplete: true });
}

/** Counts are cumulative, and a later event may leave some out. Its `input_tokens` do not include the cache's. */
function readUsage(usage: unknown, draft: Draft): void {
  if (!isObject(usage)) return;
  const earlier = draft.tokens ?? NO_TOKENS;
  const fresh = earlier.inputTokens - earlier.cacheReadTokens - earlier.cacheWriteTokens;
  const cacheReadTokens = numberOf(usage.cache_read_input_tokens) || earlier.cacheReadTokens;
  const cacheWriteTokens = numberOf(usage.cache_creation_input_tokens) || earlier.cacheWriteTokens;
  draft.tokens = {
    inputTokens: (numberOf(usage.input_tokens) || fresh) + cacheReadTokens + cacheWriteTokens,
    outputTokens: numberOf(usage.output_tokens) || earlier.outputTokens,
    cacheReadTokens,
    cacheWriteTokens,
  };
}
