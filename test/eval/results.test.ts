import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { NO_TOKENS } from '../../src/agents/transcript.js';
import { usageOf } from '../../src/agents/usage.js';
import { compareRuns } from '../../src/eval/results/comparison.js';
import { publishResults } from '../../src/eval/results/publish.js';
import { saveComparison } from '../../src/eval/results/saved-comparisons.js';
import { saveJson } from '../../src/files/text.js';
import { cowproxy } from '../support/cli.js';
import { directoryWith } from './files.js';

const HOSTILE = '=1+1,"<b>&\u001b[31m';

/** Stores a run from the overall scores of each agent's trials by workflow. 1 passes, null is a broken harness, 0.99 is undecided and 0.98 a crash. */
async function storeRun(scores, suite = {}, path = directoryWith({})) {
  const trials = Object.entries(scores).flatMap(([agent, workflows]) =>
    Object.entries(workflows).flatMap(([workflow, values]) =>
      values.map((value, index) => ({
        ...{ agent, workflow, trial: index + 1, session: 's', lane: 'default', seconds: 1, operations: 1, truth: 't' },
        ...{ overall: value ?? 0, struct: value ?? 0, content: value ?? 0, warnings: [], problem: null },
        outcome: { 1: 'passed', null: 'broken', 0.99: 'undecided', 0.98: 'crashed' }[value] ?? 'failed',
        idlePasses: workflow === 'idle',
        tools: [
          {
            tool: value === 0 ? HOSTILE : 'good',
            calls: 2,
            errors: Number(value === 0),
            wrongWrites: Number(value === 0),
            utility: value === 0 ? -1 : 1,
          },
        ],
        usage: usageOf([
          { model: 'm', calls: [], seconds: 1, tokens: { ...NO_TOKENS, inputTokens: value === 0 ? 2000 : 500 } },
        ]),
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

test('the diagnosis counts failure modes and tools, and each figure leads to its trials', async () => {
  const { path, results } = await storeRun({ a: { x: [1, 0], y: [0.98, null] } });
  expect(results.agents[0].tools).toEqual([
    { tool: HOSTILE, calls: 2, errors: 1, wrongWrites: 1, utility: -0.5 },
    { tool: 'good', calls: 4, errors: 0, wrongWrites: 0, utility: 0.5 },
  ]);
  const page = fs.readFileSync(path('index.html'), 'utf8');
  const linksAfter = (name) =>
    page.match(new RegExp(`>${name}</th><td><details>.*?</details>`))[0].match(/trials\/[^"]*/g);
  expect(['wrong-value', 'crashed', 'good'].map(linksAfter)).toEqual(
    [['x/a/2'], ['y/a/1'], ['x/a/1', 'y/a/1']].map((trials) => trials.map((trial) => `trials/${trial}/report.html`)),
  );
  expect(fs.readFileSync(path('summary.md'), 'utf8')).toContain(
    '| trials of | wrong-value | crashed |\n| --- | --- | --- |\n| x | 1 | 0 |\n| y | 0 | 1 |',
  );
});

test('names in the Markdown summary stand in code, and cannot leave their cell', async () => {
  const { path } = await storeRun({ '@team | `x` <img>': { 'www.example.org': [0] } });
  const summary = fs.readFileSync(path('summary.md'), 'utf8');
  expect(summary).toContain('| `` @team \\| `x` <img> `` | 0/1 |');
  expect(summary).toContain('- `www.example.org`, `` @team | `x` <img> ``, trial 1: failed.');
});

test('a model with no price is named', async () => {
  const { results } = await storeRun(
    { a: { x: [1] } },
    { agents: [{ name: 'a', thresholds: {}, prices: { other: { input: 1, output: 1 } } }] },
  );
  expect([results.trials[0].usage.cost, results.warnings]).toEqual([
    undefined,
    [expect.stringContaining('lacks the model "m"')],
  ]);
});

test('two agents of one run are compared, with their failure modes and cost', async () => {
  const agents = ['old', 'new'].map((name) => ({ name, thresholds: {}, prices: { m: { input: 10, output: 0 } } }));
  const { path } = await storeRun({ old: { x: [0, 0] }, new: { x: [1, 0.98] } }, { agents });
  const { stdout } = await cowproxy('compare', path(), '--agent', 'old', '--agent', 'new');
  expect(stdout).toMatch(/wrong-value +2\/2 +0\/2 +removed\ncrashed +0\/2 +1\/2 +new/);
  expect(stdout).toMatch(/tokens in +2,000 +500 +-75%.*cost +0\.02 +0\.005 +-75%/s);
  await expect(compareRuns(path(), path(), ['old', 'newer'])).rejects.toThrow('has no agent "newer"');
});

test('a comparison shows a fall that crashes caused, leads to its trials, and follows either run', async () => {
  const [before, after] = [await storeRun({ a: { x: [1, 1] } }), await storeRun({ a: { x: [0.98, 0.98] } })];
  const file = after.path('comparison.html');
  await saveComparison({ before: before.path(), after: after.path(), page: file });
  const page = () => fs.readFileSync(file, 'utf8');
  expect(page()).toContain('class="bad">passed 2/2 → 0/2, 2 crashed');
  const targets = [...page().matchAll(/href="(.*?)"/g)].map(([, href]) => after.path(href));
  expect(targets).toEqual(
    expect.arrayContaining([
      before.path('index.html'),
      after.path('index.html'),
      before.path('trials/x/a/2/report.html'),
    ]),
  );

  await storeRun({ a: { x: [1, 0] } }, {}, before.path);
  expect(page()).toContain('passed 1/2 → 0/2');
  await storeRun({ a: { x: [1, 1] } }, { profile: 'agent-cow' }, after.path);
  expect(page()).toMatch(/One of the runs has changed.*profile/);
  fs.writeFileSync(file, 'my own notes');
  await storeRun({ a: { x: [1, 1] } }, {}, after.path);
  expect(page()).toBe('my own notes');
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
