import { randomUUID } from 'node:crypto';
import { pino } from 'pino';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { createSession, findSessionId, installJobQueue, loadRecording, sealSession } from '../../src/store/index.js';
import {
  BoundaryRecorder,
  STATEMENTS_PER_BURST,
  STATEMENTS_PER_OPERATION,
  STATEMENTS_PER_SECOND,
  STATEMENTS_PER_SESSION,
} from '../../src/worker/boundaries.js';
import { value } from '../support/database.js';
import { createInstalledDatabase } from '../support/sidecar.js';

const database = await createInstalledDatabase();
const { db } = database;
await installJobQueue(database.url);
afterAll(() => database.drop());

const READ = { text: 'SELECT 1', command: 'SELECT', rows: 1, milliseconds: 1 };
const newRecorder = () => new BoundaryRecorder(db, pino({ level: 'warn' }));
const operationsOf = async (session) => (await loadRecording(db, session)).operations;

async function piecesOf(name, truth = undefined) {
  await createSession(db, { name, truth });
  const fixed = {
    session: name,
    sessionId: await findSessionId(db, name),
    label: null,
    wrote: false,
    omittedStatements: 0,
  };
  return (fields = {}) => ({
    ...fixed,
    operationId: randomUUID(),
    startedAt: Date.now(),
    statements: [READ],
    ...fields,
  });
}

test('a flood of reads stops being recorded, also after a restart, but a write still is', async () => {
  const piece = await piecesOf('flood');
  const statements = Array(10).fill(READ);
  const recorder = newRecorder();
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const burst = (secondsLater = STATEMENTS_PER_BURST / STATEMENTS_PER_SECOND) => {
    vi.setSystemTime(Date.now() + secondsLater * 1000);
    for (let n = 0; n < STATEMENTS_PER_BURST; n++) recorder.add(piece({ statements }));
    return recorder.flush();
  };
  await burst();
  expect(await operationsOf('flood')).toHaveLength(STATEMENTS_PER_BURST / 10);
  await burst(1);
  expect(await operationsOf('flood')).toHaveLength((STATEMENTS_PER_BURST + STATEMENTS_PER_SECOND) / 10);
  for (let n = 0; n < STATEMENTS_PER_SESSION / STATEMENTS_PER_BURST; n++) await burst();
  expect(await operationsOf('flood')).toHaveLength(STATEMENTS_PER_SESSION / 10);

  // A new proxy learns of the session's total from its first batch.
  const restarted = newRecorder();
  for (const fields of [{}, {}, {}, { wrote: true, label: 'write' }]) {
    vi.setSystemTime(Date.now() + 1);
    restarted.add(piece(fields));
    await restarted.flush();
  }
  const later = (await operationsOf('flood')).slice(STATEMENTS_PER_SESSION / 10);
  expect(later.map(({ label }) => label)).toEqual([null, 'write']);
});

test('the pieces of a labelled operation join across batches, up to a limit', async () => {
  const piece = await piecesOf('long');
  const labelling = { operationId: randomUUID(), label: 'sync', statements: Array(600).fill(READ) };
  const recorder = newRecorder();
  for (const _ of [1, 2, 3]) {
    recorder.add(piece({ ...labelling, wrote: true }));
    await recorder.flush();
  }
  const [operation, ...others] = await operationsOf('long');
  expect([operation.statements.length, operation.omittedStatements, others]).toEqual([
    STATEMENTS_PER_OPERATION,
    800,
    [],
  ]);
});

test('only a write that changes a score queues a job', async () => {
  const [goal, alone] = [await piecesOf('goal'), await piecesOf('alone')];
  const follower = await piecesOf('follower', 'goal');
  const recorder = newRecorder();
  const queuedBy = async (piece) => {
    recorder.add(piece);
    await recorder.flush();
    return value(db, 'SELECT array_agg(key) FROM cow_jobs.jobs');
  };
  expect(await queuedBy(alone({ wrote: true }))).toBeNull();
  expect(await queuedBy(follower())).toBeNull();
  expect(await queuedBy(goal({ wrote: true }))).toEqual(['follower']);
});

test('a sealed or discarded session records nothing, and spoils no batch', async () => {
  const [sealed, open] = [await piecesOf('sealed'), await piecesOf('open')];
  await sealSession(db, 'sealed');
  const recorder = newRecorder();
  const statements = [{ ...READ, parameters: ['a\0b'] }];
  recorder.add(sealed({ startedAt: Date.now() + 1000 }));
  recorder.add(open({ sessionId: randomUUID() }));
  recorder.add(open({ statements }));
  await recorder.flush();
  expect(await operationsOf('sealed')).toEqual([]);
  expect(await operationsOf('open')).toMatchObject([{ statements }]);
});
