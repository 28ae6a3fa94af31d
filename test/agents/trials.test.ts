import { once } from 'node:events';
import fs from 'node:fs';
import { resolve } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { requireKeys } from '../../src/eval/run/agent.js';
import { rescoreRun } from '../../src/eval/run/rescore.js';
import { runSuite } from '../../src/eval/run/run.js';
import { loadSuite } from '../../src/eval/suite/suite.js';
import { CLOSE, sql, startApp } from '../eval/app.js';
import { directoryWith } from '../eval/files.js';
import { issueTools } from './issue-tools.mjs';
import { serve, startModel } from './mock-model.js';

const KEY = 'plain-looking-key-17';
const stdio = { issues: { command: `node "${resolve('test/agents/issue-tools.mjs')}" stdio` } };
const close = ['close_issue', { id: 1 }];

let app: Awaited<ReturnType<typeof startApp>>;
let truth: string;
beforeAll(async () => {
  app = await startApp();
  process.env.APP = app.url;
});
afterAll(() => app.stop());

async function evaluate(entries, others = {}) {
  if (!truth) {
    const { run, path } = app.suite({});
    await run('record', 'suite.yaml');
    truth = fs.readFileSync(path('truths/close.json'), 'utf8');
  }
  const { path } = app.suite({ probe: undefined, ...entries }, { 'truths/close.json': truth, ...others });
  await app.query('SELECT 1');
  const options = { directory: path('run'), signal: new AbortController().signal, onTrial() {} };
  const results = await runSuite(app.sidecar.db, await loadSuite(path('suite.yaml')), options);
  const files = fs.readdirSync(path('run'), { recursive: true }).filter((file) => /\.\w+$/.test(file));
  return {
    path,
    results,
    trials: Object.fromEntries(results.trials.map((trial) => [trial.agent, trial])),
    read: (agent, file) => fs.readFileSync(path('run/trials/close', agent, '1', file), 'utf8'),
    leaks: files.filter((file) => fs.readFileSync(path('run', file), 'utf8').includes(KEY)),
  };
}

const utilities = (score) => JSON.parse(score).operations.map(({ label, struct }) => [label, struct]);
const ask = `curl -sSf -H "authorization: Bearer ${KEY}" -d '{"model":"mock","messages":[]}' "$OPENAI_BASE_URL/chat/completions"`;

test("a command's calls are its operations, its late writes included, and its outages are not its fault", async () => {
  const agent = async (script, command, rest) => ({ command, env: (await startModel(script)).env, ...rest });
  const { trials, read, leaks } = await evaluate({
    maxTokens: 300,
    agents: {
      late: await agent([{ calls: [close] }, { text: 'Done.' }], `${ask}; ${ask}; ${sql(CLOSE)}; echo ${KEY}`),
      unseen: await agent([{ calls: [close] }], `${ask}; ${sql(CLOSE)}`, { relay: false }),
      limited: await agent([{ status: 429 }], ask),
      apologetic: await agent([{ status: 503 }], `${ask} || echo Sorry.`),
      done: await agent([{ status: 503 }], `${sql(CLOSE)}; ${ask} || echo Sorry.`),
      recovered: await agent([{ status: 503 }, {}], `${ask}; ${ask}; exit 1`),
      runaway: await agent([{ calls: [close] }], `while true; do ${ask}; done`),
    },
  });
  expect(trials).toMatchObject({
    late: { outcome: 'passed', usage: { inputTokens: 200, outputTokens: 14, calls: 2, toolCalls: 1 } },
    unseen: { outcome: 'passed', usage: null },
    limited: { outcome: 'broken', problem: expect.stringContaining('after its model failed (status 429') },
    apologetic: { outcome: 'broken', problem: expect.stringContaining('stopped after its model failed (status 503') },
    done: { outcome: 'passed' },
    recovered: { outcome: 'crashed' },
    runaway: { outcome: 'timed-out', problem: expect.stringContaining('321 tokens'), usage: { calls: 3 } },
  });
  expect(utilities(read('late', 'score.json'))).toEqual([['close_issue {"id":1}', 1]]);
  expect(utilities(read('unseen', 'score.json'))).toEqual([[null, 1]]);
  expect(leaks).toEqual([]);
});

test('the built-in agent runs calls one at a time, and its mistakes, tools and cost are in the results', async () => {
  const mistakes = [
    ['wait', { id: 1 }],
    ['close_issue', '{"id": '],
    ['close_issue', { id: '<b>' }],
    ['divide', { id: 0 }],
    ['issues_delete', { id: 9 }],
  ];
  const model = await startModel([
    { status: 429, headers: { 'retry-after': '0.2' } },
    { text: 'Trying.', calls: mistakes },
    { calls: [close, ['issues_delete', { id: 2 }]] },
    { text: 'Closed it.' },
  ]);
  const tools = { wait: { hidden: true }, close_issue: { description: 'Resolve an issue' } };
  const agent = {
    model: { name: 'mock' },
    env: { ...model.env, OPENAI_API_KEY: KEY },
    system: 'Be brief.',
    mcp: stdio,
    tools,
  };
  const { trials, results, read, leaks, path } = await evaluate({
    agents: { a: agent },
    prices: { mock: { input: 1000, output: 10_000 } },
  });

  const [refused, first, second] = model.requests;
  expect(first.at - refused.at).toBeGreaterThanOrEqual(200);
  expect(first.headers.authorization).toBe(`Bearer ${KEY}`);
  expect(first.body.messages[0]).toEqual({ role: 'system', content: 'Be brief.\n\nIssues have numbers.' });
  expect(first.body.tools.map((tool) => tool.function.description)).toEqual([
    'Resolve an issue',
    'Does issues.delete',
    'Does divide',
    'Does die',
  ]);
  expect(second.body.messages.slice(3).map(({ content }) => /^Error/.test(content))).toEqual([
    true,
    true,
    true,
    true,
    false,
  ]);

  expect(utilities(read('a', 'score.json'))).toEqual([
    ['close_issue {"id":1}', 1],
    ['issues_delete {"id":2}', -0.5],
  ]);
  expect(trials.a.findings.map(({ kind }) => kind)).toEqual([
    ...['unrequested-write', 'failed-statement', 'missed-target', 'unknown-tool'],
    ...['bad-arguments', 'bad-arguments', 'tool-error'],
  ]);
  expect(trials.a.usage).toMatchObject({ calls: 4, toolCalls: 7, inputTokens: 300, cost: expect.closeTo(0.51) });
  expect(results.agents[0].tools[0]).toEqual({
    tool: 'issues_delete',
    calls: 2,
    errors: 0,
    wrongWrites: 1,
    utility: -0.25,
  });
  expect(read('a', 'answer.txt')).toBe('Closed it.\n');
  expect(read('a', 'report.html')).toMatch(
    /Timeline.*Trying\..*close_issue<\/strong> <code>\{&#34;id&#34;:1\}.*\+1\.00.*UPDATE issues.*Updated issues \(id = 1\): state.*Closed it\./s,
  );
  expect(read('a', 'report.html')).not.toContain('<b>');
  expect(leaks).toEqual([]);
  expect((await rescoreRun(path('run'), {})).trials).toEqual(results.trials);
});

test('the built-in agent speaks Messages and HTTP, and tells its own failures from those around it', async () => {
  const handler = createMcpHandler(() => issueTools(app.url));
  const { url } = await serve(async (request, response) => {
    const { method, headers } = request;
    if (headers.authorization !== `Bearer ${KEY}`) return response.writeHead(401).end();
    const answer = await handler.fetch(
      new Request(url, { method, headers, body: method === 'POST' ? await buffer(request) : null }),
    );
    Readable.from(answer.body ?? []).pipe(response.writeHead(answer.status, Object.fromEntries(answer.headers)));
  });
  const mcp = { issues: { url: '$TOOLS/mcp', headers: { authorization: 'Bearer $TOKEN' } } };
  const agent = async (script, rest) => {
    const model = { provider: 'anthropic', name: 'mock', baseUrl: (await startModel(script)).url };
    return { model, mcp, env: { TOOLS: url, TOKEN: KEY }, ...rest };
  };
  const printed = vi.spyOn(console, 'info');
  const { trials, read, leaks } = await evaluate({
    agents: {
      right: await agent([{ calls: [close] }, { text: `Done with ${KEY}.` }]),
      endless: await agent([{ calls: [close] }], { maxSteps: 2 }),
      spendthrift: await agent([{ calls: [close] }], { maxTokens: 1 }),
      down: await agent([{ status: 529, headers: { 'retry-after-ms': '1' } }], { retries: 2 }),
      tomorrow: await agent([{ status: 429, headers: { 'retry-after': new Date(Date.now() + 864e5).toUTCString() } }]),
      unwelcome: await agent([{ status: 401 }]),
      misspelt: await agent([{}], { tools: { close: { hidden: true } } }),
      unset: await agent([{}], { env: {} }),
      twice: await agent([{}], { mcp: { ...mcp, again: mcp.issues } }),
      absent: await agent([{}], { mcp: { issues: { command: 'no-such-program' } } }),
      dying: await agent([{ calls: [['die', { id: 1 }]] }], { mcp: stdio }),
    },
  });
  const ended = (outcome, problem, rest) => ({ outcome, problem: expect.stringContaining(problem), ...rest });
  expect(trials).toMatchObject({
    right: { outcome: 'passed' },
    endless: ended('crashed', 'did not finish in 2 steps', { findings: [{ kind: 'repeated-call' }] }),
    spendthrift: ended('timed-out', 'maxTokens'),
    down: ended('broken', 'status 529', { usage: { calls: 3 } }),
    tomorrow: ended('broken', 'status 429', { usage: { calls: 1 } }),
    unwelcome: ended('broken', 'status 401'),
    misspelt: ended('broken', '"tools" names "close"'),
    unset: ended('broken', 'needs TOOLS'),
    twice: ended('broken', 'both have a tool'),
    absent: ended('broken', 'did not start'),
    dying: ended('broken', 'failed in a call of die'),
  });
  expect(read('right', 'output.txt')).toMatch(/^Warning: .*maxOutputTokens/);
  expect(printed).not.toHaveBeenCalled();
  expect(leaks).toEqual([]);
});

test('a base URL that only .env has is left to the agent', async () => {
  const command = 'echo "$OPENAI_BASE_URL,$OPENAI_API_BASE,$ANTHROPIC_BASE_URL"';
  const { url, env } = await startModel([{}]);
  const unset = { OPENAI_BASE_URL: '', OPENAI_API_BASE: '' };
  const { read } = await evaluate(
    { agents: { left: { command, env: { ...env, ...unset } }, told: { command, env } } },
    { '.env': `# ANTHROPIC_BASE_URL=${url}\r\nexport OPENAI_BASE_URL = ${url}/v1\r\n` },
  );
  expect(read('left', 'answer.txt')).toMatch(/^,,http/);
  expect(read('left', 'output.txt')).toContain('OPENAI_BASE_URL is left to .env');
  expect(read('told', 'answer.txt')).toMatch(/^http.*,http.*,http/);
});

test('nothing that an MCP server started outlives the trial, and its stray output does no harm', async () => {
  const held = [];
  const { url } = await serve((request) => held.push(once(request.socket, 'close')));
  const command = `echo starting; echo '{"level":30}'; curl -s ${url} & ${stdio.issues.command}; wait`;
  const model = { name: 'mock', baseUrl: `${(await startModel([{ calls: [close] }, {}])).url}/v1` };
  const { trials } = await evaluate({ agents: { a: { model, mcp: { issues: { command } } } } });
  expect(trials.a.outcome).toBe('passed');
  expect(await Promise.all(held)).toHaveLength(1);
});

test("a server's args and env take variables, and reach it as they are", async () => {
  const issues = {
    command: `printf '%s\\n' "$1" "$TARGET" >&2; node "${resolve('test/agents/issue-tools.mjs')}"\n`,
    args: ['$MODE', '"; exit 1; `false`'],
    env: { TARGET: '$APP/$$x' },
  };
  const model = { name: 'mock', baseUrl: `${(await startModel([{ calls: [close] }, {}])).url}/v1` };
  const { trials, read } = await evaluate({ agents: { a: { model, mcp: { issues }, env: { MODE: 'stdio' } } } });
  expect(trials.a.outcome).toBe('passed');
  expect(read('a', 'output.txt')).toContain(`stdio\n${app.url}/$x\n`);
});

test("the manual's agents are valid", async () => {
  const blocks = [...fs.readFileSync('docs/guides/agents.md', 'utf8').matchAll(/```yaml\n(agents:.*?)```/gs)];
  const files = blocks.map(([, block]) => `${block}workflows: { a: { prompt: Do it. } }\n`);
  const suites = await Promise.all(files.map((file) => loadSuite(directoryWith({ 's.yaml': file })('s.yaml'))));
  expect(suites.map(({ agents }) => agents.length)).toEqual([2, 3]);
  expect(suites[1].agents[2].builtIn).toMatchObject({ mcp: [{ name: 'tracker' }], tools: { search: {} } });
});

test('a missing key is told before a run', async () => {
  const { path } = app.suite({ agents: { a: { model: { name: 'm', keyVariable: 'NO_SUCH_KEY' } } } });
  const { agents } = await loadSuite(path('suite.yaml'));
  expect(() => requireKeys(agents)).toThrow('NO_SUCH_KEY is not set');
});

test('the built-in agent runs out of time like any other', async () => {
  const { url } = await serve(() => {});
  const { trials } = await evaluate({ timeout: 0.3, agents: { a: { model: { name: 'mock', baseUrl: url } } } });
  expect(trials.a).toMatchObject({ outcome: 'timed-out', problem: 'the agent did not finish within 0.3 s' });
});

test.each([
  [{}, 'expected either "command" or "model"'],
  [{ command: 'true', model: { name: 'm' } }, 'expected either "command" or "model"'],
  [{ command: 'true', system: 'Hello' }, 'a.system: this entry goes with "model"'],
  [{ command: 'true', relay: false, maxTokens: 1 }, 'the relay, which is off'],
  [{ model: { name: 'm' }, mcp: { s: 'node server.js' } }, 'such as { command: COMMAND }'],
  [{ model: { name: 'm' }, tools: { t: 'hidden' } }, 'such as { hidden: true }'],
  [{ model: 'm' }, 'expected entries such as'],
  [{ model: { name: 'm', keyVariable: 'sk-1' } }, 'not the key itself'],
  [{ model: { name: 'm' }, mcp: { s: { command: 'true', headers: {} } } }, 'this entry goes with "url"'],
])('the agent %j is refused', async (a, message) => {
  await expect(loadSuite(app.suite({ agents: { a } }).path('suite.yaml'))).rejects.toThrow(message);
});
