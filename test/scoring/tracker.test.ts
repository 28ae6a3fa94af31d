// Pairs of sessions played through the proxy, each with its expected score under both profiles.
import { afterAll, expect, test } from 'vitest';
import { score } from '../../src/scoring/index.js';
import { loadRecording } from '../../src/store/index.js';
import { startTestSidecar } from '../support/sidecar.js';
import tracker from './tracker.json';

const sidecar = await startTestSidecar(tracker.setup.join('\n'));
afterAll(() => sidecar.stop());

function roughly(expected) {
  if (typeof expected === 'number') return expect.closeTo(expected, 5);
  if (Array.isArray(expected)) return expected.map(roughly);
  if (expected === null || typeof expected !== 'object') return expected;
  return Object.fromEntries(Object.entries(expected).map(([name, part]) => [name, roughly(part)]));
}

async function play(session, statements) {
  await sidecar.run(session, 'SELECT 1', ...statements);
  return loadRecording(sidecar.db, session);
}

test.for(tracker.cases.map((pair, n) => ({ ...pair, n })))('$name', async (pair) => {
  const truth = await play(`truth-${pair.n}`, pair.truth);
  const agent = await play(`agent-${pair.n}`, pair.agent);
  for (const [profile, expected] of Object.entries(pair.expect)) {
    expect(score(agent, truth, { profile }), profile).toMatchObject(roughly(expected));
  }
});
