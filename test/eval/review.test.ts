// What a task left open, settled by a person's answers or by a mock model's.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { resolve } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { applyAnswers } from '../../src/eval/review/answers.js';
import { openDifferences, questionsOf } from '../../src/eval/review/questions.js';
import { YamlFile } from '../../src/files/yaml-file.js';
import { score } from '../../src/scoring/index.js';
import { agent, insert, issues, truth } from '../scoring/recordings.js';
import { listen, sql, startApp } from './app.js';
import { directoryWith } from './files.js';

const app = await startApp();
afterAll(() => app.stop());

const retitle = (title, id = 1) => `UPDATE issues SET title = '${title}' WHERE id = ${id}`;
const entries = {
  workflows: { rename: { prompt: 'Say in the first title that we approve.', sql: retitle('It is approved') } },
  agents: {
    reworded: { command: sql(retitle('Approved now')) },
    reversed: { command: sql(retitle('Rejected')) },
    elsewhere: { command: sql(retitle('It is approved', 2)) },
  },
};
const outcomesOf = ({ trials }) => trials.map(({ outcome }) => outcome).join(' ');

test('each answer goes into the suite, changes its verdicts, and can be undone', async () => {
  const { run, path, options } = app.suite(entries);
  fs.appendFileSync(path('suite.yaml'), '# Kept.\n');
  const original = fs.readFileSync(path('suite.yaml'), 'utf8');
  await run('eval', 'suite.yaml', '--out', 'run');
  expect(await questionsOf(path('run'))).toMatchObject([
    { text: 'issues.title differs in 2 trials of 1 workflow. Does it matter?' },
  ]);

  const about = { about: 'issues.title', workflow: 'rename' };
  for (const [answer, outcomes, left] of [
    [{ answer: 'matters', about: 'issues.title' }, 'failed failed failed', 0],
    [{ answer: 'never', about: 'issues.title' }, 'passed passed failed', 0],
    [{ answer: 'free', ...about }, 'passed passed failed', 0],
    [{ answer: 'contains', ...about, text: 'approved' }, 'passed failed failed', 0],
    [{ answer: 'also-right', workflow: 'rename', agent: 'reworded', trial: 1 }, 'passed failed failed', 1],
  ]) {
    const { results, undo } = await applyAnswers(path('run'), [answer]);
    expect([outcomesOf(results), (await questionsOf(path('run'))).length]).toEqual([outcomes, left]);
    expect(fs.readFileSync(path('suite.yaml'), 'utf8')).toContain('# Kept.');
    expect(outcomesOf(await undo())).toBe('failed failed failed');
  }
  await expect(applyAnswers(path('run'), [{ answer: 'never', about: 'issues' }])).rejects.toThrow(
    'does nothing would pass',
  );
  expect(fs.readFileSync(path('suite.yaml'), 'utf8')).toBe(original);

  const input = 'n\nu\n';
  const screen = execFileSync(process.execPath, [resolve('dist/cli/main.js'), 'review', 'run'], {
    cwd: options.cwd,
    input,
    encoding: 'utf8',
  });
  expect(screen).toMatch(/Does it matter.*Approved now.*2 verdicts changed/s);
  fs.writeFileSync(
    path('answers.yaml'),
    'answers:\n  - { about: issues.title, answer: contains, workflow: rename, text: approved }\n',
  );
  const { changed } = JSON.parse((await run('review', 'run', '--answers', 'answers.yaml', '--json')).stdout);
  expect(changed).toMatchObject([{ agent: 'reversed', to: 'failed' }]);
});

test("a new row's link is a question if one side left it empty, and not if it leads elsewhere", () => {
  const under = (parent_id) => insert(issues, { id: 50, title: 'New', parent_id });
  const asked = (wanted, got) =>
    openDifferences(score(agent(under(got)), truth(under(wanted))), {}, {}).map(({ about }) => about);
  expect([asked(1, null), asked(null, 1), asked(1, 2)]).toEqual([['issues.parent_id'], ['issues.parent_id'], []]);
});

test('an edit reaches neither what shares its anchor nor how other values are typed', async () => {
  const path = directoryWith({
    'a.yaml': 'a: &x\r\n  pin: 01230 # Note\r\n  list: [p]\r\nb: *x\r\nc:\r\n  <<: *x\r\nd: *x\r\n',
  })('a.yaml');
  const file = await YamlFile.open(path);
  for (const name of ['c', 'b', 'a']) file.add([name, 'list'], name);
  await file.save();
  const saved = await YamlFile.open(path);
  expect(['a', 'b', 'c', 'd'].map((name) => String(saved.valueAt([name, 'list'])))).toEqual(['p,a', 'p,b', 'p,c', 'p']);
  const text = fs.readFileSync(path, 'utf8');
  expect(text).toContain('pin: 01230 # Note\r\n');
  expect(text).not.toContain(' 1230');
});

test("a model settles only what is open, its failure breaks the trial, and rescore doesn't ask again", async () => {
  const asked = [];
  let isDown = true;
  const mock = await listen((_, body) => {
    if (isDown) return [400, { error: { message: 'no such model' } }];
    const question = JSON.parse(JSON.parse(body).messages.at(-1).content);
    asked.push(question.value ?? question.rubric);
    const content = `\`\`\`json\n${JSON.stringify({ isRight: question.value !== 'Rejected', reason: 'By the mock.' })}\n\`\`\``;
    return [200, { choices: [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }] }];
  });
  const workflows = { rename: { ...entries.workflows.rename, answer: { judge: 'It is polite.' } } };
  const { run, path } = app.suite({ ...entries, workflows, judge: { name: 'mock', baseUrl: mock.url } });
  const outcomes = async (...args) => outcomesOf(JSON.parse((await run(...args, '--json')).stdout));
  expect(await outcomes('eval', 'suite.yaml', '--out', 'run')).toBe('broken broken failed');
  isDown = false;
  expect(await outcomes('eval', 'suite.yaml', '--out', 'run', '--resume')).toBe('passed failed failed');
  mock.close();
  expect(await outcomes('rescore', 'run')).toBe('passed failed failed');
  expect(asked).toEqual(['Approved now', 'It is polite.', 'Rejected']);
  expect(JSON.parse(fs.readFileSync(path('run/trials/rename/reworded/1/score.json'), 'utf8')).forgiven).toMatchObject([
    { reason: 'model', differences: [{ note: 'mock: By the mock.' }] },
  ]);
});
