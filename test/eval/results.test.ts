import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { compareRuns } from '../../src/eval/results/comparison.js';
import { publishResults } from '../../src/eval/results/publish.js';
import { saveJson } from '../../src/files/text.js';
import { cowproxy } from '../support/cli.js';
import { directoryWith } from './files.js';

const HOSTILE = '=1+1,"<b>&\u001b[31m';

/** Stores a run from the overall scores of each agent's trials by workflow. 1 passes, null is a broken harness, and 0.99 is undecided. */
async function storeRun(scores, suite = {}) {
  const trials = Object.entries(scores).flatMap(([agent, workflows]) =>
    Object.entries(workflows).flatMap(([workflow, values]) =>
      values.map((value, index) => ({
        ...{ agent, workflow, trial: index + 1, session: 's', lane: 'default', seconds: 1, operations: 1, truth: 't' },
        ...{ overall: value ?? 0, struct: value ?? 0, content: value ?? 0, warnings: [], problem: null },
        outcome: { 1: 'passed', null: 'broken', 0.99: 'undecided' }[value] ?? 'failed',
        idlePasses: workflow === 'idle',
        findings: value === 0 ? [{ kind: 'wrong-value', message: HOSTILE }] : [],
      })),
    ),
  );
  const entries = (key) =>
    [...new Set(trials.map((trial) => trial[key]))].map((name) => ({ name, prompt: name, digest: '' }));
  const plan = {
    version: 1,
    suite: '',
    startedAt: '',
    trials: 1,
    agents: entries('agent'),
    workflows: entries('workflow'),
  };
  const path = directoryWith({});
  await saveJson(path('run.json'), plan);
  const results = await publishResults(
    path(),
    plan,
    { profile: 'default', agents: [], thresholds: {}, ...suite },
    { trials, criteria: [{ workflow: 'x', rules: '', truths: '' }], warnings: [] },
  );
  return { path, results };
}

test('an agent is summed up over its workflows, broken trials included', async () => {
  const { results } = await storeRun({ a: { x: [1, 1, 1, 1], y: [1, 1, 0, null] } });
  expect(results.agents[0]).toMatchObject({
    trials: 8,
    outcomes: { passed: 6, failed: 1, broken: 1 },
    pass: { mean: 0.75 },
    passAtK: [0.75, expect.closeTo((1 + 5 / 6) / 2), 1, 1],
    passHatK: [0.75, expect.closeTo((1 + 1 / 6) / 2), 0.5, 0.5],
    findings: { 'wrong-value': 1 },
  });
});

test('an undecided trial counts as 0, apart from failures, and has a ceiling', async () => {
  const scores = { a: { x: [1, 0.99] } };
  const { results, path } = await storeRun(scores);
  expect(results.agents[0]).toMatchObject({ outcomes: { undecided: 1, failed: 0 }, overall: { mean: 0.5 } });
  expect(results.missedThresholds).toEqual([{ agent: 'a', metric: 'undecided', value: 0.5, threshold: 0 }]);
  expect(fs.readFileSync(path('junit.xml'), 'utf8')).toMatch(/failures="0" errors="1".*<error type="undecided"/s);
  expect(fs.readFileSync(path('index.html'), 'utf8')).toContain('1/2, 0.50, 1 undecided');
  expect((await storeRun(scores, { thresholds: { undecided: 0.5 } })).results.missedThresholds).toEqual([]);
});

test('a workflow that an idle agent passes is marked', async () => {
  const { results, path } = await storeRun({ a: { idle: [1], x: [1] } });
  expect(results.agents[0].workflows.map(({ idlePasses }) => idlePasses)).toEqual([true, false]);
  expect(fs.readFileSync(path('index.html'), 'utf8')).toContain('An agent that does nothing passes idle.');
});

test('repeating identical trials does not narrow the interval over workflows', async () => {
  const once = await storeRun({ a: { x: [0.4], y: [0.5], z: [0.6] } });
  const thrice = await storeRun({ a: { x: [0.4, 0.4, 0.4], y: [0.5, 0.5, 0.5], z: [0.6, 0.6, 0.6] } });
  for (const { results } of [once, thrice]) {
    expect(results.agents[0].overall.interval).toEqual([expect.closeTo(0.0226, 3), expect.closeTo(0.9774, 3)]);
  }
});

test("a mean of exactly the threshold meets it, and an agent's thresholds override the suite's", async () => {
  const scores = { x: [0.7, 0.7, 0.7], y: [0.7, 0.7, 0.7] };
  const { results } = await storeRun(
    { a: scores, b: scores },
    { thresholds: { overall: 0.7 }, agents: [{ name: 'b', thresholds: { overall: 0.71 } }] },
  );
  expect(results.missedThresholds).toMatchObject([{ agent: 'b', metric: 'overall', threshold: 0.71 }]);
});

test("users' text stays text in CSV, JUnit and HTML", async () => {
  const { path } = await storeRun({ [HOSTILE]: { [HOSTILE]: [1, 0, null] } });
  const read = `
import csv, json, xml.etree.ElementTree as xml
suite = xml.parse("junit.xml").getroot()[0]
print(json.dumps([list(csv.DictReader(open("results.csv"))), suite.attrib, [[c.tag for c in case] for case in suite]]))`;
  const [rows, suite, cases] = JSON.parse(execFileSync('python3', ['-c', read], { cwd: path(), encoding: 'utf8' }));
  expect(rows[1]).toMatchObject({ agent: `'${HOSTILE}`, outcome: 'failed', overall: '0', findings: 'wrong-value' });
  expect(suite).toMatchObject({ name: HOSTILE.replace('\u001b', '\uFFFD'), tests: '3', failures: '1', errors: '1' });
  expect(cases).toEqual([['system-out'], ['failure', 'system-out'], ['error', 'system-out']]);
  expect(fs.readFileSync(path('index.html'), 'utf8')).not.toContain('<b>');
});

test('each cell of the grid leads to its trials, and each trial to its diff', async () => {
  const { path } = await storeRun({ a: { x: [1], y: [0] }, b: { x: [0], y: [1] } });
  const page = fs.readFileSync(path('index.html'), 'utf8');
  const targets = [...page.matchAll(/href="#([\w-]+)"/g)].map(
    ([, id]) => page.slice(page.indexOf(`id="${id}"`)).match(/href="(.*?)"/)[1],
  );
  expect(targets).toEqual(['x/a', 'x/b', 'y/a', 'y/b'].map((cell) => `./trials/${cell}/1/report.html`));
});

test('a comparison pairs what the runs share by name, and says what it left out', async () => {
  const before = await storeRun({
    a: { x: [0.1], y: [0.3], z: [0.5], old: [0] },
    gone: { x: [1], y: [1], z: [1], old: [1] },
  });
  const after = await storeRun({ a: { z: [0.8], y: [0.5], x: [0.2] } });
  const { agents, warnings } = await compareRuns(before.path(), after.path());
  expect(agents).toHaveLength(1);
  expect(agents[0].overall).toEqual({
    before: expect.closeTo(0.3),
    after: expect.closeTo(0.5),
    difference: { mean: expect.closeTo(0.2), interval: [expect.closeTo(-0.7915, 3), 1] },
  });
  expect(agents[0].workflows[2]).toMatchObject({ workflow: 'z', overall: { before: 0.5, after: 0.8 } });
  expect(warnings).toEqual([expect.stringContaining('agents gone'), expect.stringContaining('workflows old')]);
});

test('compare prints its tables and writes the chart', async () => {
  const before = await storeRun({ [HOSTILE]: { x: [0, 0] } });
  const after = await storeRun({ [HOSTILE]: { x: [1, 1] } });
  const { stdout } = await cowproxy('compare', before.path(), after.path());
  expect(stdout).toMatch(/overall +0\.00 +1\.00 +\+1\.00 \[-0\.\d\d, \+1\.00\]/);
  expect(stdout).not.toContain('\u001b');
  const page = fs.readFileSync(after.path('comparison.html'), 'utf8');
  expect(page).toContain('class="move" x1="0.0%" x2="100.0%"');
  expect(page).not.toContain('<b>');
});

test('runs that cannot be compared are refused', async () => {
  const { path } = await storeRun({ a: { x: [1] } });
  const compareWith = async (...run) => compareRuns(path(), (await storeRun(...run)).path());
  await expect(compareWith({ b: { x: [1] } })).rejects.toThrow(/no agent tried the same workflow/);
  await expect(compareWith({ a: { x: [1] } }, { profile: 'agent-cow' })).rejects.toThrow(/profile/);
  await expect(compareRuns(path(), path('nothing'))).rejects.toThrow(/holds no run/);
  fs.writeFileSync(path('results.json'), '{"version": 3}');
  await expect(compareRuns(path(), path())).rejects.toThrow(/damaged, or was written by a later/);
});
