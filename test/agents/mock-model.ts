// A mock of the three model APIs on loopback. It plays a script, one turn for each request.

import { once } from 'node:events';
import http from 'node:http';
import { text as readText } from 'node:stream/consumers';
import zlib from 'node:zlib';
import { onTestFinished } from 'vitest';

/** Every reply counts 100 tokens in, of which 40 came from a cache, and 7 out. */
export const TOKENS = { inputTokens: 100, outputTokens: 7, cacheReadTokens: 40, cacheWriteTokens: 0 };

const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

const chat = {
  usage: { prompt_tokens: 100, completion_tokens: 7, total_tokens: 107, prompt_tokens_details: { cached_tokens: 40 } },
  head: { id: 'reply', created: 1, model: 'mock' },
  whole({ text, calls }) {
    const tool_calls = calls.map(({ id, name, json }) => ({
      id,
      type: 'function',
      function: { name, arguments: json },
    }));
    const message = { role: 'assistant', content: text || null, ...(calls.length > 0 && { tool_calls }) };
    const choices = [{ index: 0, message, finish_reason: calls.length > 0 ? 'tool_calls' : 'stop' }];
    return { ...this.head, object: 'chat.completion', choices, usage: this.usage };
  },
  events({ text, calls }, request) {
    const chunk = (rest) => ({ ...this.head, object: 'chat.completion.chunk', ...rest });
    const delta = (delta, finish_reason = null) => chunk({ choices: [{ index: 0, delta, finish_reason }] });
    return [
      ...halves(text).map((content) => delta({ role: 'assistant', content })),
      ...calls.flatMap(({ id, name, json }, index) => [
        delta({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] }),
        ...halves(json).map((part) => delta({ tool_calls: [{ index, function: { arguments: part } }] })),
      ]),
      delta({}, calls.length > 0 ? 'tool_calls' : 'stop'),
      ...(request.stream_options?.include_usage ? [chunk({ choices: [], usage: this.usage })] : []),
      '[DONE]',
    ];
  },
};

const responses = {
  whole({ text, calls }) {
    const content = [{ type: 'output_text', text, annotations: [] }];
    const output = [
      { type: 'message', id: 'said', role: 'assistant', status: 'completed', content },
      ...calls.map(({ id, name, json }) => ({
        type: 'function_call',
        id: `fc_${id}`,
        call_id: id,
        name,
        arguments: json,
      })),
    ];
    const usage = { input_tokens: 100, output_tokens: 7, input_tokens_details: { cached_tokens: 40 } };
    return { id: 'reply', object: 'response', model: 'mock', status: 'completed', error: null, output, usage };
  },
  events(turn) {
    const response = this.whole(turn);
    const items = response.output.flatMap((item, output_index) => {
      const event = (type, rest) => ({
        type: `response.${type}`,
        output_index,
        item_id: item.id,
        content_index: 0,
        ...rest,
      });
      const parts = item.content
        ? [
            event('output_item.added', { item: { ...item, content: [] } }),
            event('content_part.added', { part: { ...item.content[0], text: '' } }),
            ...halves(turn.text).map((delta) => event('output_text.delta', { delta })),
          ]
        : [
            event('output_item.added', { item: { ...item, arguments: '' } }),
            ...halves(item.arguments).map((delta) => event('function_call_arguments.delta', { delta })),
            event('function_call_arguments.done', { arguments: item.arguments }),
          ];
      return [...parts, event('output_item.done', { item })];
    });
    return [
      { type: 'response.created', response: { ...response, status: 'in_progress', output: [], usage: null } },
      ...items,
      { type: 'response.completed', response },
    ].map((event, sequence_number) => ({ ...event, sequence_number }));
  },
};

const messages = {
  whole({ text, calls }) {
    const content = [
      ...(text ? [{ type: 'text', text }] : []),
      ...calls.map(({ id, name, json }) => ({ type: 'tool_use', id, name, input: JSON.parse(json) })),
    ];
    const usage = { input_tokens: 60, cache_read_input_tokens: 40, output_tokens: 7 };
    const stop_reason = calls.length > 0 ? 'tool_use' : 'end_turn';
    return { id: 'reply', type: 'message', role: 'assistant', model: 'mock', content, stop_reason, usage };
  },
  events(turn) {
    const { content, stop_reason, usage, ...message } = this.whole(turn);
    const blocks = content.flatMap((block, index) => {
      const deltas = block.input
        ? halves(JSON.stringify(block.input)).map((partial_json) => ({ type: 'input_json_delta', partial_json }))
        : halves(block.text).map((text) => ({ type: 'text_delta', text }));
      return [
        {
          type: 'content_block_start',
          index,
          content_block: { ...block, ...(block.input ? { input: {} } : { text: '' }) },
        },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ];
    });
    return [
      { type: 'message_start', message: { ...message, content: [], usage: { ...usage, output_tokens: 1 } } },
      { type: 'ping' },
      ...blocks,
      { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 7 } },
      { type: 'message_stop' },
    ];
  },
};

const ROUTES = { '/v1/chat/completions': chat, '/v1/responses': responses, '/v1/messages': messages };
const COMPRESSORS = { gzip: zlib.createGzip, br: zlib.createBrotliCompress, deflate: zlib.createDeflate };

export const formatEvent = (event) =>
  `${event.type ? `event: ${event.type}\n` : ''}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`;

export async function serve(handler) {
  const server = http.createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

/**
 * A turn has `text` and `calls` as [name, arguments], or a `status` with `headers`. The last turn is repeated.
 * `afterEvent` is awaited after each event of a stream.
 */
export async function startModel(script, { encoding, afterEvent } = {}) {
  const requests = [];
  const { url } = await serve(async (request, response) => {
    const body = JSON.parse((await readText(request)) || '{}');
    const number = requests.push({ url: request.url, headers: request.headers, body, at: Date.now() });
    const api = ROUTES[request.url];
    const { text = '', calls = [], status = api ? 200 : 404, headers } = script[number - 1] ?? script.at(-1);
    const isStream = body.stream && status === 200;
    const type = isStream ? 'text/event-stream' : 'application/json';
    response.writeHead(status, { 'content-type': type, ...headers, ...(encoding && { 'content-encoding': encoding }) });
    const out = encoding ? COMPRESSORS[encoding]() : response;
    if (encoding) out.pipe(response);
    if (status !== 200) {
      const key = request.headers.authorization?.slice('Bearer '.length) ?? request.headers['x-api-key'];
      return out.end(JSON.stringify({ error: { message: `No luck for ${key}` } }));
    }
    const turn = {
      text,
      calls: calls.map(([name, input], n) => {
        return { id: `call_${number}_${n}`, name, json: typeof input === 'string' ? input : JSON.stringify(input) };
      }),
    };
    if (!isStream) return out.end(JSON.stringify(api.whole(turn)));
    for (const event of api.events(turn, body)) {
      out.write(formatEvent(event));
      out.flush?.();
      await afterEvent?.(event);
    }
    out.end();
  });
  return { url, requests, env: { OPENAI_BASE_URL: `${url}/v1`, ANTHROPIC_BASE_URL: url } };
}
