import { isObject, type Json, numberOf, objectOf, objectsOf, stringOf, textOf } from '../json.js';
import { type Api, type Draft, errorOf, openCall, toolOf } from './api.js';

/** The items that the agent has to run. The vendor runs the others, such as a web search, before it replies. */
const OWN_CALL = /^(function|custom_tool)_call$/;
const VENDORS_CALL = /^(computer|local_shell|shell|apply_patch)_call$/;

/** OpenAI's Responses. */
export const responses: Api = {
  route: /\/responses\/?$/,

  readRequest({ input, instructions, tools, prompt }) {
    const items = typeof input === 'string' ? [{ role: 'user', content: input }] : objectsOf(input);
    const offered = [tools, ...items.map((item) => item.tools)]
      .flatMap(objectsOf)
      .flatMap((tool) => (tool.type === 'namespace' ? objectsOf(tool.tools) : [tool]));
    return {
      messages: [...(instructions ? [{ role: 'system', content: instructions }] : []), ...items]
        .filter(({ role, content }) => content && role && role !== 'assistant')
        .map(({ role, content }) => ({ role: role === 'user' ? 'user' : 'system', text: textOf(content) })),
      results: items
        .filter(({ type }) => stringOf(type).endsWith('_call_output'))
        .map(({ call_id, id, output }) => ({ id: stringOf(call_id ?? id), text: textOf(output), isError: false })),
      tools: offered.filter(({ name }) => name).map((tool) => toolOf(tool, tool.parameters)),
      hasOtherTools: Boolean(prompt) || offered.some(({ type }) => type === 'tool_search'),
    };
  },

  readReply({ output, usage, error }, draft) {
    const items = objectsOf(output);
    const said = items.filter(({ type }) => type === 'message').map(({ content }) => textOf(content));
    if (said.length > 0) draft.text = said.join('\n');
    for (const [index, item] of items.entries()) readItem(item, index, draft, true);
    draft.error = errorOf(error);
    if (!isObject(usage)) return;
    const details = objectOf(usage.input_tokens_details);
    draft.tokens = {
      inputTokens: numberOf(usage.input_tokens),
      outputTokens: numberOf(usage.output_tokens),
      cacheReadTokens: numberOf(details.cached_tokens),
      cacheWriteTokens: numberOf(details.cache_write_tokens),
    };
  },

  readEvent(event, draft) {
    const call = draft.open.get(event.output_index);
    switch (event.type) {
      case 'response.output_text.delta':
        draft.text += stringOf(event.delta);
        break;
      case 'response.output_item.added':
      case 'response.output_item.done':
        readItem(objectOf(event.item), event.output_index, draft, event.type === 'response.output_item.done');
        break;
      case 'response.function_call_arguments.done':
      case 'response.custom_tool_call_input.done':
        if (call) Object.assign(call, { arguments: stringOf(event.arguments ?? event.input), isComplete: true });
        break;
      case 'response.completed':
      case 'response.incomplete':
      case 'response.failed':
        responses.readReply(objectOf(event.response), draft);
        break;
      case 'error':
        draft.error = errorOf(event.error ?? event);
    }
  },
};

function readItem(item: Json, index: unknown, draft: Draft, isComplete: boolean): void {
  const type = stringOf(item.type);
  const [, vendorsTool] = VENDORS_CALL.exec(type) ?? [];
  if (!vendorsTool && !OWN_CALL.test(type)) return;
  const id = stringOf(item.call_id);
  const call =
    (id ? draft.calls.find((known) => known.id === id) : draft.open.get(index)) ??
    openCall(draft, index, { id, name: vendorsTool ?? stringOf(item.name), arguments: '', isVendors: !!vendorsTool });
  const written = item.arguments ?? item.input ?? item.action ?? item.actions ?? item.operation ?? '';
  call.arguments = typeof written === 'string' ? written : JSON.stringify(written);
  call.isComplete = isComplete;
}
