import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { startScoring } from '../../src/sidecar/index.js';
import { createSession, discardSession, listSessions, showSession } from '../../src/store/index.js';
import { using } from '../support/database.js';
import { eventually } from '../support/eventually.js';
import { addNote, bodies, NOTES, setBody } from '../support/notes.js';
import { startTestSidecar } from '../support/sidecar.js';

const sidecar = await startTestSidecar(NOTES, { worker: false });
afterAll(() => sidecar.stop());

async function startWorker(options = {}) {
  const worker = await startScoring({ upstream: sidecar.upstream, logger: pino({ level: 'silent' }), ...options });
  onTestFinished(worker.close);
}
// Shorter than the time between sweeps, so that only a job or the first sweep can bring the answer.
const stored = (name) => eventually(() => showSession(sidecar.db, name), 9000);

test('a separate worker rescores when the session or its truth is written to', async () => {
  await startWorker();
  await sidecar.run('goal', setBody('right'), addNote('more'));
  await createSession(sidecar.db, { name: 'live', truth: 'goal' });
  await sidecar.run('live', setBody('right'));
  await stored('live').toMatchObject({
    score: { struct: 0.5, pass: false, operations: [{ struct: 0.5, content: 1 }] },
  });
  await sidecar.run('goal', `DELETE FROM notes WHERE body = 'more'`);
  await stored('live').toMatchObject({ score: { struct: 1, pass: true } });
});

test('a score whose job was lost is found in the journal, and so is a truth that has gone', async () => {
  await sidecar.run('aim', setBody('right'));
  await createSession(sidecar.db, { name: 'lost', truth: 'aim' });
  await sidecar.run('lost', setBody('right'));
  await createSession(sidecar.db, { name: 'former' });
  await createSession(sidecar.db, { name: 'bereft', truth: 'former' });
  await discardSession(sidecar.db, 'former');
  await sidecar.call('GET', '/v1/sessions/lost');
  await sidecar.db.query('DELETE FROM cow_jobs._private_jobs');
  await startWorker();
  await stored('lost').toMatchObject({ score: { pass: true } });
  await stored('bereft').toMatchObject({ score: null, scoreFailure: 'there is no session "former"' });
});

test('a worker that loses its connection as it starts still takes jobs', async () => {
  await sidecar.run('target', setBody('right'));
  await createSession(sidecar.db, { name: 'early', truth: 'target' });
  await using(sidecar.upstream, {}, async (holder) => {
    await holder.query('BEGIN; LOCK TABLE cow_jobs._private_tasks');
    await startWorker();
    const cutOff = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
      WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE 'insert into%_private_tasks%'`;
    await eventually(async () => (await sidecar.db.query(cutOff)).rowCount).toBe(1);
  });
  await sidecar.run('early', setBody('right'));
  await eventually(() => showSession(sidecar.db, 'early')).toMatchObject({ score: { pass: true } });
});

test('live scores follow the rules file, and a slow comparator holds up only its own thread', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'rules-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'rules.yaml'), 'compare:\n  notes.body:\n    function: ./blocking.mjs\n');
  writeFileSync(
    join(folder, 'blocking.mjs'),
    `import fs from 'node:fs';
     export default function () {
       fs.writeFileSync(new URL('started', import.meta.url), '');
       while (!fs.existsSync(new URL('go', import.meta.url))) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
       return 0.25;
     }`,
  );
  await sidecar.run('model', setBody('one'));
  await createSession(sidecar.db, { name: 'ruled', truth: 'model' });
  await sidecar.run('ruled', setBody('two'));
  await startWorker({ rules: join(folder, 'rules.yaml') });
  await eventually(() => existsSync(join(folder, 'started'))).toBe(true);
  expect(await bodies(sidecar, 'ruled')).toBe('two');
  writeFileSync(join(folder, 'go'), '');
  await stored('ruled').toMatchObject({ score: { content: 0.25 } });
});

test('the worker discards sessions that outlive their time to live', async () => {
  await sidecar.run('brief', setBody('x'));
  await startWorker({ sessionTtlMilliseconds: 200 });
  const names = async () => (await listSessions(sidecar.db)).map(({ name }) => name);
  await eventually(names).not.toContain('brief');
});
