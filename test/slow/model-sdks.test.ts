// The vendors' Python SDKs find the relay through the environment alone, and get the same replies as without it.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, test } from 'vitest';
import { startModel, TOKENS } from '../agents/mock-model.js';
import { observe } from '../agents/observe.js';

const run = promisify(execFile);
const VENV = path.resolve('node_modules/.cache/model-sdks');
const PYTHON = path.join(VENV, 'bin/python');
const SCRIPT = [{ text: 'Schließe ✓', calls: [['close', { id: 1 }]] }, { text: 'Done.' }];

beforeAll(async () => {
  if (!fs.existsSync(PYTHON)) await run('python3', ['-m', 'venv', VENV]);
  // With zstandard installed the SDKs accept an encoding that Node.js 20 cannot read.
  await run(PYTHON, ['-m', 'pip', 'install', '--quiet', 'openai', 'anthropic', 'zstandard']);
}, 600_000);

test.each(
  ['chat', 'responses', 'messages'].flatMap((api) => [
    [api, false],
    [api, true],
  ]),
)('%s (streamed: %s)', async (api, streams) => {
  const converse = async (variables) => {
    const env = { ...variables, OPENAI_API_KEY: 'mock', ANTHROPIC_API_KEY: 'mock' };
    const { stdout } = await run(
      PYTHON,
      [path.join(import.meta.dirname, 'model-sdks/converse.py'), api, String(streams)],
      { env },
    );
    return JSON.parse(stdout);
  };
  const [direct, model] = [
    await startModel(SCRIPT, { encoding: 'gzip' }),
    await startModel(SCRIPT, { encoding: 'gzip' }),
  ];
  const { env, labels, conversation } = await observe(model.env);
  expect(await converse(env)).toEqual(await converse(direct.env));
  expect(model.requests.map(({ body }) => body)).toEqual(direct.requests.map(({ body }) => body));
  expect(labels).toEqual(['close {"id":1}']);
  expect(conversation.transcript.messages).toMatchObject([
    { role: 'user', text: 'Close issue 1.' },
    { text: 'Schließe ✓', tokens: TOKENS, calls: [{ name: 'close', fault: null, result: { text: 'ok' } }] },
    { text: 'Done.', tokens: TOKENS },
  ]);
});
