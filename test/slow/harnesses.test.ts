// Each example of examples/harnesses under its real harness, with both packages installed outside the checkout.

import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startTrackers } from '../../examples/harnesses/trackers.mjs';
import { listen } from '../eval/app.js';
import { copyRepository, run } from '../support/repository.js';

const MINUTES = 60_000;
const PROMPTFOO = 'promptfoo@0.126.0';
const NODE_22 = process.env.COW_NODE22_BIN ?? dirname(process.execPath);

const scratch = mkdtempSync(join(tmpdir(), 'harnesses-'));
const project = join(scratch, 'project');
const python = (program) => join(scratch, 'venv', 'bin', program);
const closers = [];
let env = {};

/** Resolves with `{code, output}` whatever the exit code. */
function inProject(variables, program, ...args) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(VITEST|npm_)/.test(name));
  const options = { cwd: project, env: { ...Object.fromEntries(inherited), NO_COLOR: '1', ...env, ...variables } };
  return new Promise((resolve) => {
    execFile(program, args, options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, output: stdout + stderr }),
    );
  });
}

const onNode22 = { PATH: `${NODE_22}:${process.env.PATH}` };

/** Holds each write until there is one on every lane, so no case ends unless four run at once. */
async function inFours(lanes) {
  const waiting = [];
  const gated = [];
  for (const [lane, tracker] of lanes.split(' ').map((entry) => entry.split('='))) {
    const gate = await listen(async ({ method, url }, body) => {
      if (method !== 'GET') {
        await new Promise((resolve) => {
          if (waiting.push(resolve) === 4) for (const release of waiting.splice(0)) release();
        });
      }
      const response = await fetch(tracker + url, { method, body: body || undefined });
      return [response.status, await response.json()];
    });
    closers.push(gate.close);
    gated.push(`${lane}=${gate.url}`);
  }
  return gated.join(' ');
}

async function installPython() {
  await copyRepository(join(scratch, 'repository'));
  await run(scratch, 'python3', '-m', 'venv', 'venv');
  const source = `git+file://localhost${scratch}/repository#subdirectory=python`;
  await run(scratch, python('pip'), 'install', '--quiet', `cowproxy[pytest,inspect] @ ${source}`, 'pytest-xdist');
}

async function installNode() {
  const version = await run(scratch, join(NODE_22, 'node'), '--print', 'parseInt(process.versions.node)');
  if (Number(version) < 22) throw new Error('promptfoo needs Node.js 22. Set COW_NODE22_BIN to its directory.');
  const tarball = (await run('.', 'npm', 'pack', '--silent', '--ignore-scripts', '--pack-destination', scratch)).trim();
  writeFileSync(join(project, 'package.json'), '{}');
  const packages = [join(scratch, tarball), 'vitest@4', PROMPTFOO];
  const installed = await inProject(onNode22, 'npm', 'install', '--no-audit', '--no-fund', ...packages);
  expect(installed.code, installed.output).toBe(0);
}

beforeAll(async () => {
  mkdirSync(project);
  cpSync('examples/harnesses', project, { recursive: true });
  await installPython();
  await installNode();
  const trackers = await startTrackers();
  closers.push(trackers.close);
  const homes = { XDG_DATA_HOME: join(scratch, 'data'), PROMPTFOO_CONFIG_DIR: join(scratch, 'promptfoo') };
  env = { ...trackers.env, ...homes, COW_LANES: await inFours(trackers.env.COW_LANES) };
}, 20 * MINUTES);

afterAll(async () => {
  for (const close of closers) await close();
  rmSync(scratch, { recursive: true });
}, 5 * MINUTES);

const slow = { timeout: 10 * MINUTES };
const CARELESS = { CARELESS: '1' };

function expectFindings(text) {
  expect(text).toMatch(/Wrong value.*cancelled/);
  const reports = new Set(Array.from(text.matchAll(/Report: (\S+\.html)/g), ([, path]) => path));
  expect([...reports].filter(existsSync)).toHaveLength(4);
}

test.each([
  ['pytest', [python('pytest'), '-n', '4'], {}, ['--cow-record']],
  ['Vitest', [process.execPath, 'node_modules/vitest/vitest.mjs', 'run'], { COW_RECORD: '1' }, []],
])('%s passes the right agent, fails the careless one, and records truths', slow, async (_, command, record, flags) => {
  const right = await inProject({}, ...command);
  expect(right).toEqual({ code: 0, output: expect.stringContaining('4 passed') });

  rmSync(join(project, 'truths'), { recursive: true });
  expect(await inProject(record, ...command, ...flags)).toEqual({
    code: 0,
    output: expect.stringContaining('4 passed'),
  });

  const wrong = await inProject(CARELESS, ...command);
  expect(wrong).toEqual({ code: 1, output: expect.stringContaining('4 failed') });
  expectFindings(wrong.output);
  cpSync('examples/harnesses/truths', join(project, 'truths'), { recursive: true });
});

test.each(['samples', 'from_suite'])(
  'Inspect passes the right agent and fails the careless one: %s',
  slow,
  async (task) => {
    async function scores(variables) {
      const logs = mkdtempSync(join(scratch, 'logs-'));
      const flags = ['--log-dir', logs, '--log-format', 'json', '--display', 'plain'];
      const { code, output } = await inProject(
        variables,
        python('inspect'),
        'eval',
        `inspect_tasks.py@${task}`,
        ...flags,
      );
      expect(code, output).toBe(0);
      const log = JSON.parse(readFileSync(join(logs, (await run(logs, 'ls')).trim()), 'utf8'));
      expect(log.status, output).toBe('success');
      return log.samples.map((sample) => sample.scores.matches);
    }
    const right = await scores({});
    expect(right.map(({ value }) => value)).toEqual(['C', 'C', 'C', 'C']);
    expect(right[0].metadata.operations).toMatchObject([{ label: 'set_state {"issue": 1, "state": "done"}' }]);
    const wrong = await scores(CARELESS);
    expect(wrong.map(({ value }) => value)).toEqual(['I', 'I', 'I', 'I']);
    expectFindings(wrong.map(({ explanation }) => explanation).join('\n'));
  },
);

test('promptfoo passes the right agent and fails the careless one', slow, async () => {
  async function results(variables, status) {
    const command = ['node_modules/.bin/promptfoo', 'eval', '--output', 'results.json'];
    const { code, output } = await inProject({ ...onNode22, ...variables }, ...command);
    expect(code, output).toBe(status);
    return JSON.parse(readFileSync(join(project, 'results.json'), 'utf8')).results.results;
  }
  const right = { success: true, namedScores: { overall: 1, struct: 1, content: 1 } };
  expect(await results({}, 0)).toMatchObject(Array(4).fill(right));
  const wrong = await results(CARELESS, 100);
  expect(wrong).toMatchObject(
    Array(4).fill({ success: false, namedScores: { struct: 1, content: expect.toSatisfy((content) => content < 1) } }),
  );
  expectFindings(wrong.map(({ gradingResult }) => gradingResult.reason).join('\n'));
});

test("promptfoo's HTTP provider reaches the lane's app, and not promptfoo's cache", slow, async () => {
  const request = { url: '{{APP_URL}}/issues/{{n}}', method: 'PATCH', body: { state: 'done' } };
  const config = {
    prompts: ['Mark issue {{n}} as done.'],
    providers: [
      { id: 'package:cowproxy/promptfoo:SessionProvider', config: { provider: { id: 'http', config: request } } },
    ],
    tests: [1, 2, 3, 4].map((n) => ({
      vars: { n },
      assert: [
        {
          type: 'javascript',
          value: 'package:cowproxy/promptfoo:matches',
          config: { truth: [`truths/finish-${n}.json`] },
        },
      ],
    })),
  };
  writeFileSync(join(project, 'http.json'), JSON.stringify(config));
  const command = ['node_modules/.bin/promptfoo', 'eval', '--config', 'http.json'];
  for (const _ of [1, 2]) {
    expect(await inProject(onNode22, ...command)).toEqual({ code: 0, output: expect.stringContaining('4 passed') });
  }
});

test('the wheel is typed, needs neither harness, and registers with both', slow, async () => {
  await run(scratch, python('pip'), 'wheel', '--quiet', '--no-deps', '--wheel-dir', 'wheels', './repository/python');
  const wheel = join(scratch, 'wheels', (await run(scratch, 'ls', 'wheels')).trim());
  await run(scratch, 'python3', '-m', 'venv', 'bare');
  await run(scratch, 'bare/bin/pip', 'install', '--quiet', wheel);
  const isTyped = "import cowproxy, importlib.resources as r; print(r.files(cowproxy).joinpath('py.typed').is_file())";
  expect(await run(scratch, 'bare/bin/python', '-c', isTyped)).toBe('True\n');

  await run(scratch, python('pip'), 'install', '--quiet', '--force-reinstall', '--no-deps', wheel);
  expect(await run(scratch, python('pytest'), '--help')).toContain('--cow-record');
  const byName = ['eval', 'cowproxy/suite', '-T', 'path=missing.yaml', '--model', 'mockllm/model'];
  expect((await inProject({}, python('inspect'), ...byName)).output).toContain('cannot read');
});
