// What the workbench refuses, and what its forms write. test/slow/pages has it in a browser.
import fs from 'node:fs';
import http from 'node:http';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { loadSuite } from '../../src/eval/suite/suite.js';
import { startWorkbench } from '../../src/workbench/server.js';
import { directoryWith } from '../eval/files.js';
import { CLOSE, SCHEMA, suiteWith } from '../launch/suite.js';
import { createInstalledDatabase } from '../support/sidecar.js';

const database = await createInstalledDatabase(SCHEMA);
afterAll(database.drop);

const SUITE = `# Top.
workflows:
  first: &first
    prompt: &words "Do it." # Why.
    timeout: 5
  second:
    <<: *first
  third:
    prompt: *words
`;

async function open(path = directoryWith({ 'suite.yaml': SUITE })) {
  const stage = { upstream: database.url };
  const bench = await startWorkbench({ suitePath: path('suite.yaml'), runs: path('runs'), port: 0, stage });
  onTestFinished(bench.close);
  const { url } = bench;
  const { origin } = new URL(url);
  const read = async (place) => (await fetch(new URL(place, url))).text();
  const [, token] = /name="form-token" value="(.*?)"/.exec(await read(''));
  const post = (place, fields = {}, headers = { origin }) =>
    fetch(url + place, { method: 'POST', headers, body: new URLSearchParams({ 'form-token': token, ...fields }) });
  const prompts = async () =>
    Object.fromEntries((await loadSuite(path('suite.yaml'))).workflows.map(({ name, prompt }) => [name, prompt]));
  const until = (place, words) => vi.waitFor(async () => expect(await read(place)).toContain(words), 40_000);
  return {
    ...bench,
    origin,
    path,
    read,
    post,
    prompts,
    until,
    text: () => fs.readFileSync(path('suite.yaml'), 'utf8'),
  };
}

test('nothing is served without the token, or under a name that is not loopback', async () => {
  const { url, origin } = await open();
  expect(origin).toMatch(/^http:\/\/127\.0\.0\.1:/);
  for (const place of [
    '/',
    '/guess/',
    '/runs',
    '/assets/page.js',
    '//runs',
    `${new URL(url).pathname.slice(0, -2)}/`,
  ]) {
    const response = await fetch(origin + place);
    expect([place, response.status]).toEqual([place, 403]);
    expect(await response.text()).not.toContain('form-token');
  }
  const renamed = await new Promise((resolve) => http.get(url, { headers: { host: 'rebound.example' } }, resolve));
  expect(renamed.resume().statusCode).toBe(403);
  expect((await fetch(url.slice(0, -1))).url).toBe(url);
});

test("the address for the browser's command line works once", async () => {
  const { url, ticketUrl } = await open();
  expect((await fetch(ticketUrl)).url).toBe(url);
  expect((await fetch(ticketUrl)).status).toBe(403);
});

test("an action needs the workbench's own page and its form token", async () => {
  const { post, origin, text } = await open();
  for (const [fields, headers] of [
    [{ 'form-token': 'guess' }, { origin }],
    [{}, { origin: 'http://127.0.0.1:1' }],
    [{}, { origin, 'sec-fetch-site': 'same-site' }],
    [{}, {}],
  ])
    expect((await post('workflows', { name: 'new', prompt: 'Do.', ...fields }, headers)).status).toBe(403);
  expect(text()).toBe(SUITE);
});

test('any name and prompt read back as they were typed', async () => {
  const { post, prompts, text } = await open();
  const typed = {
    '..': 'Close issue #17: now',
    '007': '01234',
    'a/b?c': '*.id',
    null: '- one\n  - two\n\n# three',
    '<b>é</b>': '"Quoted" <script>',
  };
  for (const [name, prompt] of Object.entries(typed)) {
    const response = await post('workflows', { name: ` ${name} `, prompt: `${prompt.replaceAll('\n', '\r\n')}\r\n` });
    expect([name, response.status]).toEqual([name, 200]);
    expect(await response.text()).not.toMatch(/<b>|<script>/);
  }
  expect(await prompts()).toMatchObject(typed);
  expect(text().startsWith(SUITE)).toBe(true);
});

test.each([
  ['first', 'Again.', 'already'],
  [' ', 'Do.', '1 to 60 characters'],
  ['blank', ' \r\n', 'A prompt is text of 1 to'],
  ['long', 'x'.repeat(40_001), '40,000 characters'],
  ['__proto__', 'Do.', 'cannot hold'],
])('a workflow "%s" is refused with its reason', async (name, prompt, reason) => {
  const { post, text } = await open();
  expect(await (await post('workflows', { name, prompt })).text()).toContain(reason);
  expect(text()).toBe(SUITE);
});

test('workflows that are added at the same time are all kept', async () => {
  const { post, prompts } = await open();
  await Promise.all(['a', 'b', 'c'].map((name) => post('workflows', { name, prompt: name })));
  expect(await prompts()).toMatchObject({ a: 'a', b: 'b', c: 'c' });
});

test('rewording or removing a workflow leaves those that share its anchors as they were', async () => {
  const [reworded, removed] = [await open(), await open()];
  await reworded.post('workflows/first/prompt', { prompt: 'New.' });
  expect(await reworded.prompts()).toEqual({ first: 'New.', second: 'Do it.', third: 'Do it.' });
  expect(reworded.text()).toContain('prompt: New. # Why.\n    timeout: 5');
  for (const name of ['first', 'second']) await removed.post(`workflows/${name}/remove`);
  expect((await removed.post('workflows/third/remove')).status).toBe(409);
  expect(await removed.prompts()).toEqual({ third: 'Do it.' });
});

test('a suite that was broken meanwhile is an error with its line', async () => {
  const { read, path } = await open();
  fs.appendFileSync(path('suite.yaml'), 'trials: many\n');
  expect(await read('')).toContain('suite.yaml:10: trials');
});

test("an app that does not come up shows its log on the recording's page", async () => {
  const app = { command: 'echo no such gem; exit 1' };
  const { post, until } = await open(suiteWith({ app }));
  await post('workflows/close/record', { truth: 0 });
  await until('recording', 'no such gem');
});

test('a take that changed nothing is saved only on request, and a stale page cannot make that request', async () => {
  const { post, read, until, path } = await open(suiteWith({ workflows: { refuse: { prompt: 'Delete it all.' } } }));
  const request = async () => /name="request" value="(\d+)"/.exec(await read('recording'))[1];
  await post('workflows/refuse/record', { truth: 0 });
  await until('recording', 'Do the task');
  const first = await request();
  await post('recording/proceed', { request: first });
  await until('recording', 'Nothing changed.');
  expect((await post('recording/proceed', { request: first })).status).toBe(409);
  expect(fs.existsSync(path('truths'))).toBe(false);
  await post('recording/proceed', { request: await request() });
  await until('recording', 'Record a second take');
  expect(fs.existsSync(path('truths/refuse.json'))).toBe(true);
});

test("only a run's own files are served, as plain text, and other suites' runs are not listed", async () => {
  const entries = {
    workflows: { close: { prompt: 'Close.', sql: CLOSE } },
    agents: { loud: { command: 'echo "<b>"' } },
  };
  const { post, read, until, path, url } = await open(suiteWith(entries, { 'other.yaml': '' }));
  const { url: run } = await post('runs', { workflow: 'close', agent: 'loud', trials: 1 });
  await until(run, '0 of 1 trial passed');
  expect(await read(run)).not.toContain('Score again');
  const output = await fetch(new URL('trials/close/loud/1/output.txt', run));
  expect([output.headers.get('content-type'), await output.text()]).toEqual(['text/plain; charset=utf-8', '<b>\n']);
  for (const place of ['run.json', '..%2F..%2Fsuite.yaml', 'trials/..%2F../loud/1/output.txt', '../..%2F/results.json'])
    expect((await fetch(new URL(place, run))).ok).toBe(false);

  const [name] = fs.readdirSync(path('runs'));
  const answer = encodeURIComponent(JSON.stringify({ answer: 'matters', about: 'issues.state' }));
  expect((await post(`runs/${name}/answers`, { answer, back: '../../../elsewhere' })).status).toBe(400);
  expect(await read('runs')).toContain(name);
  const plan = path('runs', name, 'run.json');
  fs.writeFileSync(plan, fs.readFileSync(plan, 'utf8').replace('suite.yaml', 'other.yaml'));
  expect(await read(`${url}runs`)).not.toContain(name);
});
