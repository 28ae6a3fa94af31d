import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { buffer } from 'node:stream/consumers';
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { expect, test } from 'vitest';
import { baseUrlOf, keyOf } from '../../src/agents/model.js';
import { formatEvent, serve, startModel, TOKENS } from './mock-model.js';
import { observe } from './observe.js';

const apiKey = 'a-key-for-the-mock-1';
const parameters = { type: 'object', properties: { id: { type: 'integer' } }, required: ['id'] };
const user = { role: 'user', content: 'Close issue 1.' };
const openai = (env) => new OpenAI({ apiKey, baseURL: env.OPENAI_BASE_URL, maxRetries: 0 });
const anthropic = (env) => new Anthropic({ apiKey, baseURL: env.ANTHROPIC_BASE_URL, maxRetries: 0 });

/** Each asks, and given the first reply asks again with the results `ok` and `Error: no`. */
const RESULTS = ['ok', 'Error: no'];
const SDKS = {
  chat(env, streams, earlier) {
    const said = earlier?.choices[0].message;
    const results = said?.tool_calls.map(({ id }, n) => ({ role: 'tool', tool_call_id: id, content: RESULTS[n] }));
    const messages = [{ role: 'system', content: 'Be brief.' }, user, ...(said ? [said, ...results] : [])];
    const request = { model: 'mock', messages, tools: [{ type: 'function', function: { name: 'close', parameters } }] };
    const { completions } = openai(env).chat;
    if (!streams) return completions.create(request);
    return completions.stream({ ...request, stream_options: { include_usage: true } }).finalChatCompletion();
  },
  responses(env, streams, earlier) {
    const results = earlier?.output
      .slice(1)
      .map(({ call_id }, n) => ({ type: 'function_call_output', call_id, output: RESULTS[n] }));
    const tools = [{ type: 'function', name: 'close', parameters }];
    const request = {
      model: 'mock',
      instructions: 'Be brief.',
      input: results ?? user.content,
      previous_response_id: earlier?.id,
      tools,
    };
    return streams ? openai(env).responses.stream(request).finalResponse() : openai(env).responses.create(request);
  },
  messages(env, streams, earlier) {
    const results = earlier?.content
      .slice(1)
      .map(({ id }, n) => ({ type: 'tool_result', tool_use_id: id, content: RESULTS[n] }));
    const messages = [
      user,
      ...(earlier
        ? [
            { role: 'assistant', content: earlier.content },
            { role: 'user', content: results },
          ]
        : []),
    ];
    const request = {
      model: 'mock',
      max_tokens: 9,
      system: 'Be brief.',
      messages,
      tools: [{ name: 'close', input_schema: parameters }],
    };
    return streams ? anthropic(env).messages.stream(request).finalMessage() : anthropic(env).messages.create(request);
  },
};

const SCRIPT = [
  {
    text: 'Schließe ✓',
    calls: [
      ['close', { id: 1 }],
      ['shut', { id: 2 }],
    ],
  },
  { text: 'Done.' },
];
const FORMS = Object.keys(SDKS).flatMap((api) => [
  [api, false, undefined],
  [api, false, 'br'],
  [api, true, undefined],
  [api, true, 'gzip'],
]);

test.each(FORMS)(
  '%s (streamed: %s, encoding: %s) is read, and the SDK sees no difference',
  async (api, streams, encoding) => {
    const [direct, model] = [await startModel(SCRIPT, { encoding }), await startModel(SCRIPT, { encoding })];
    const { env, labels, conversation } = await observe(model.env);
    const first = await SDKS[api](env, streams);
    expect(labels.at(-1)).toBe('close {"id":1}; shut {"id":2}');
    expect(first).toEqual(await SDKS[api](direct.env, streams));
    expect(await SDKS[api](env, streams, first)).toEqual(await SDKS[api](direct.env, streams, first));
    const sent = ({ requests }) => requests.map(({ url, body, headers }) => [url, body, { ...headers, host: '' }]);
    expect(sent(model)).toEqual(sent(direct));
    expect(conversation.transcript).toMatchObject({
      tools: [{ name: 'close', parameters }],
      messages: [
        { role: 'system', text: 'Be brief.' },
        { role: 'user', text: user.content },
        {
          model: 'mock',
          text: 'Schließe ✓',
          tokens: TOKENS,
          calls: [
            { name: 'close', arguments: '{"id":1}', fault: null, result: { text: 'ok', isError: false } },
            { name: 'shut', fault: { kind: 'unknown-tool' }, result: { isError: true } },
          ],
        },
        { text: 'Done.', calls: [], tokens: TOKENS, estimated: false },
      ],
    });
  },
);

const post = (url, body = {}, init = {}) =>
  fetch(url, { method: 'POST', body: JSON.stringify({ model: 'mock', messages: [user], ...body }), ...init });
const ask = (env, body, init) => post(`${env.OPENAI_BASE_URL}/chat/completions`, body, init);

test.each([
  ['chat/completions', '"arguments":"\\":1}"'],
  ['responses', 'function_call_arguments.done'],
  ['messages', '"content_block_stop","index":1'],
])(
  'each event of %s arrives before the next is sent, and a call only once it has its label',
  async (route, completing) => {
    let arrived = () => {};
    const model = await startModel(SCRIPT, { afterEvent: () => new Promise((resolve) => (arrived = resolve)) });
    const { env, labels } = await observe(model.env);
    const response = await post(`${env.OPENAI_BASE_URL}/${route}`, { stream: true });
    let labelsThen: string[] | undefined;
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      if (text.includes(completing)) labelsThen ??= [...labels];
      arrived();
    }
    expect(labelsThen).toEqual(['close {"id":1}']);
  },
);

test.each(Object.keys(SDKS))('an error of %s reaches the SDK as it came', async (api) => {
  const model = await startModel([{ status: 429, headers: { 'retry-after': '7' } }]);
  const { env, conversation } = await observe(model.env);
  const failure = (env) =>
    SDKS[api](env, false).catch(({ status, error, headers }) => [status, error, headers.get('retry-after')]);
  expect(await failure(env)).toEqual(await failure(model.env));
  expect(conversation.lastError).toEqual({ message: `status 429: No luck for ${apiKey}`, isOutage: true });
  expect([...conversation.keys]).toEqual([apiKey]);
});

test('an outage is one only until the model answers again, and a bad request is none', async () => {
  const { env, conversation } = await observe(
    (await startModel([{ status: 503 }, { text: 'Back.' }, { status: 400 }])).env,
  );
  const states = [];
  for (let n = 0; n < 3; n++) states.push(await (await ask(env)).text().then(() => conversation.lastError?.isOutage));
  expect(states).toEqual([true, undefined, false]);
});

const everywhere = (url) => ({ OPENAI_BASE_URL: url, ANTHROPIC_BASE_URL: url });

test('a server that is down, breaks off or fails within a stream is an outage', async () => {
  const { url, server } = await serve((request, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    if (request.url.endsWith('messages'))
      response.end(formatEvent({ type: 'error', error: { type: 'overloaded_error', message: 'Busy' } }));
    else response.write('data: {', () => response.destroy());
  });
  const { env, conversation } = await observe(everywhere(url));
  await (await post(`${env.ANTHROPIC_BASE_URL}/v1/messages`)).text();
  expect(conversation.lastError).toEqual({ message: 'Busy', isOutage: true });
  await expect(ask(env).then((response) => response.text())).rejects.toThrow();
  expect(conversation.lastError).toEqual({ message: expect.stringMatching(/^lost/), isOutage: true });
  await once(server.close(), 'close');
  const refused = await ask(env);
  expect([refused.status, (await refused.json()).error.message]).toEqual([
    502,
    expect.stringContaining(`cannot reach ${url}`),
  ]);
});

test('other routes, and bodies that make no sense, pass byte for byte', async () => {
  const { url } = await serve(async (request, response) => {
    const headers = {
      'content-encoding': 'gzip',
      'set-cookie': ['a=1', 'b=2'],
      asked: `${request.method} ${request.url}`,
    };
    response.writeHead(207, headers).end(await buffer(request));
  });
  const { env, conversation } = await observe(everywhere(`${url}/gateway/v1/`));
  const bytes = Buffer.from(Array.from({ length: 300_000 }, (_, n) => (n * 7) % 256));
  for (const [method, route, body] of [
    ['PUT', 'files?purpose=a%20b', bytes],
    ['POST', 'chat/completions', bytes],
    ['POST', 'chat/completions', Buffer.from('{"messages": [null, 1], "tools": 3}')],
    ['GET', 'models', Buffer.alloc(0)],
  ]) {
    const [response] = await once(http.request(env.OPENAI_BASE_URL + route, { method }).end(body), 'response');
    expect(response).toMatchObject({
      statusCode: 207,
      headers: { 'set-cookie': ['a=1', 'b=2'], asked: `${method} /gateway/v1/${route}` },
    });
    expect((await buffer(response)).equals(body)).toBe(true);
  }
  expect(conversation.replies).toMatchObject([{ text: '', calls: [] }]);
});

test('an upgraded connection is passed on', async () => {
  const { url, server } = await serve();
  server.on('upgrade', (_request, socket) => {
    socket.write('HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n');
    socket.pipe(socket);
  });
  const { env } = await observe(everywhere(url));
  const headers = { connection: 'upgrade', upgrade: 'websocket' };
  const [, socket] = await once(http.get(`${env.OPENAI_BASE_URL}/realtime`, { headers }), 'upgrade');
  socket.write('echo');
  expect(String(await once(socket, 'data'))).toBe('echo');
  socket.destroy();
});

test('Messages is served with and without /v1, whichever the base URL has', async () => {
  const model = await startModel([{ text: 'Hello.' }]);
  for (const base of [model.url, `${model.url}/v1`]) {
    const { env } = await observe({ ...model.env, ANTHROPIC_BASE_URL: base });
    for (const route of ['/messages', '/v1/messages'])
      expect((await post(env.ANTHROPIC_BASE_URL + route)).status).toBe(200);
  }
});

test('each variable leads where it did, or where its sibling did', async () => {
  const [first, second] = [await startModel([{}]), await startModel([{}])];
  const both = await observe({ ...first.env, OPENAI_API_BASE: second.env.OPENAI_BASE_URL });
  await post(`${both.env.OPENAI_API_BASE}/chat/completions`);
  await ask((await observe({ ANTHROPIC_BASE_URL: first.url, OPENAI_API_BASE: second.env.OPENAI_BASE_URL })).env);
  expect([first.requests.length, second.requests.length]).toEqual([0, 2]);
  expect([baseUrlOf('openai', {}), baseUrlOf('anthropic', {})]).toEqual([
    'https://api.openai.com/v1',
    'https://api.anthropic.com',
  ]);
});

test("the relay uses the agent's HTTP proxy, and keeps the agent's way to itself clear of it", async () => {
  const model = await startModel([{ text: 'Hello.' }]);
  const proxy = await serve();
  const asked = [];
  proxy.server.on('connect', ({ url }, socket) => {
    asked.push(url);
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(net.connect(Number(new URL(model.url).port), '127.0.0.1')).pipe(socket);
  });
  // The mock's own address, spelled so that it is not exempt from the proxy.
  const named = model.url.replace('127.0.0.1', '[::ffff:7f00:1]');
  const { env } = await observe({ ...everywhere(`${named}/v1`), HTTP_PROXY: proxy.url, NO_PROXY: 'intranet' });
  expect([(await ask(env)).status, asked]).toEqual([200, [new URL(named).host]]);
  expect(env.no_proxy).toMatch(/^intranet,127\.0\.0\.1/);
});

test('an encoding that the relay cannot read is not asked for', async () => {
  const model = await startModel([{}]);
  await ask((await observe(model.env)).env, {}, { headers: { 'accept-encoding': 'gzip, zstd, br;q=0.5' } });
  expect(model.requests[0].headers['accept-encoding']).toBe('gzip, br;q=0.5');
});

test('calls that share an index, or whose ids repeat, keep their own results', async () => {
  const call = (id, name) => ({
    choices: [{ delta: { tool_calls: [{ index: 0, id, function: { name, arguments: '' } }] } }],
  });
  const { url } = await serve((_request, response) => {
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end([call('a', 'one'), call('b', 'two')].map(formatEvent).join(''));
  });
  const { env, conversation } = await observe(everywhere(url));
  const messages = [user];
  for (const round of [1, 2, 3]) {
    await (await ask(env, { messages })).text();
    messages.push(...['a', 'b'].map((id) => ({ role: 'tool', tool_call_id: id, content: id + round })));
  }
  const results = conversation.replies.map(({ calls }) =>
    calls.map(({ name, result }) => `${name} ${result?.text}`).join(),
  );
  expect(results).toEqual(['one a1,two b1', 'one a2,two b2', 'one undefined,two undefined']);
});

test('maxTokens stops the next request, by estimates if a stream gives no counts', async () => {
  const model = await startModel([{ text: 'Ten tokens, by an estimate of its length' }]);
  const { env, observer, conversation } = await observe(model.env, { maxTokens: 20 });
  await (await ask(env, { stream: true })).text();
  expect(conversation.replies).toMatchObject([{ estimated: true, tokens: { outputTokens: 10 } }]);
  expect(observer.overspent.aborted).toBe(false);
  expect([(await ask(env)).status, observer.overspent.aborted, model.requests.length]).toEqual([400, true, 1]);
});

test("an agent's own label is not replaced, and lasts until the next call", async () => {
  const { env, observer, labels } = await observe((await startModel([{ calls: [['close', { id: 1 }]] }])).env);
  await observer.operations.beginOwn('mine');
  await (await ask(env)).text();
  await observer.operations.beginOwn(null);
  expect(labels).toEqual(['mine']);
  await (await ask(env)).text();
  expect(labels).toEqual(['mine', 'close {"id":1}']);
});

test('a label that cannot be applied costs the agent nothing, and fails the trial', async () => {
  const model = await startModel([{ calls: [['close', { id: 1 }]] }]);
  const { env, observer } = await observe(model.env, { label: () => Promise.reject(new Error('no database')) });
  expect((await (await ask(env)).json()).choices).toHaveLength(1);
  await expect(observer.close()).rejects.toThrow('no database');
});

test("a vendor's key goes to a server that the suite names only if the suite names the key", () => {
  const [model, env] = [
    { provider: 'openai', name: 'm' },
    { OPENAI_API_KEY: 'vendor', OTHER: 'other' },
  ];
  const elsewhere = { ...model, baseUrl: 'http://127.0.0.1:1/v1' };
  expect([model, elsewhere, { ...elsewhere, keyVariable: 'OTHER' }].map((each) => keyOf(each, env))).toEqual([
    'vendor',
    undefined,
    'other',
  ]);
  expect(() => keyOf(model, {})).toThrow('OPENAI_API_KEY is not set');
});
