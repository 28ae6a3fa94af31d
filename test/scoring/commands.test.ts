// The commands on session files, with no database.
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { loadComparators } from '../../src/files/rules.js';
import { formatRecording, parseRules } from '../../src/scoring/index.js';
import { cowproxy } from '../support/cli.js';
import { agent, close, issue, issues, recording, truth, update } from './recordings.js';

const cwd = await mkdtemp(join(tmpdir(), 'cowproxy-'));
const run = (line) => cowproxy(...line.split(' '), { cwd, env: { COW_UPSTREAM_URL: '', COW_RULES: '' } });

beforeAll(async () => {
  const files = {
    'agent.json': formatRecording(agent(update(issues, issue(1), { state: 'CLOSED' }))),
    'truth.json': formatRecording(truth(close(1))),
    'other.json': formatRecording(recording('other', close(2))),
    'rules.yaml': 'compare:\n  issues.state: { function: ./compare.mjs#anyCase }\n',
    'compare.mjs': 'export const anyCase = (truth, agent) => truth.toLowerCase() === agent.toLowerCase();',
  };
  for (const [name, text] of Object.entries(files)) await writeFile(join(cwd, name), text);
});
afterAll(() => rm(cwd, { recursive: true }));

test('score prints the verdict and the findings', async () => {
  const { code, stdout } = await run('score agent.json --truth truth.json');
  expect(code).toBe(0);
  expect(stdout).toMatch(/^FAIL {2}agent against truth.*Wrong value \(operation 1\)/s);
});

test('score takes several truths, and rules with a function from a module', async () => {
  const { stdout } = await run('score agent.json --truth other.json --truth truth.json --rules rules.yaml --json');
  expect(JSON.parse(stdout)).toMatchObject({ pass: true, truth: 'truth' });
});

test('diff shows what a session changed, or how it differs from a truth', async () => {
  expect((await run('diff agent.json')).stdout).toBe(
    'update issues (id = 1), operation 1\n    state: "open" -> "CLOSED"\n',
  );
  expect((await run('diff agent.json --truth truth.json')).stdout).toContain('state: "CLOSED", should be "closed"');
});

test('report writes HTML, or Markdown to a file that is named so', async () => {
  expect((await run('report agent.json --truth truth.json')).stdout).toMatch(/^<!doctype html>/);
  await run('report agent.json --truth truth.json -o report.md');
  expect(await readFile(join(cwd, 'report.md'), 'utf8')).toMatch(/^# Fail/);
});

test('calibrate prints a rules file, which hides no real difference', async () => {
  const { stdout } = await run('calibrate agent.json truth.json');
  expect(parseRules(stdout)).toEqual({ version: 1 });
  expect(stdout).toContain('WARNING: the recordings still disagree');
});

test.each([
  ['score absent.json --truth truth.json', 'cannot read absent.json'],
  ['score live --truth truth.json', 'no database was given'],
  ['report agent.json --truth truth.json -o absent/report.html', 'cannot write absent/report.html'],
])('%s fails with a message', async (line, message) => {
  const { code, stderr } = await run(line);
  expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test.each([
  ['./absent.mjs', 'cannot load the comparator ./absent.mjs'],
  ['./compare.mjs#other', 'exports no function "other"'],
])('the comparator %s is refused', async (name, message) => {
  await expect(loadComparators({ compare: { 'a.b': { function: name } } }, cwd)).rejects.toThrow(message);
});
