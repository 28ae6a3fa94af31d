import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { Recording } from '../../src/scoring/index.js';
import {
  createSession,
  discardSession,
  expireSessions,
  forkSession,
  importSession,
  keepSession,
  listOperations,
  listSessions,
  loadRecording,
  loadTruth,
  sealSession,
  showSession,
} from '../../src/store/index.js';
import { using, value } from '../support/database.js';
import { eventually } from '../support/eventually.js';
import { addNote, bodies, NOTES, setBody } from '../support/notes.js';
import { startTestSidecar } from '../support/sidecar.js';

const sidecar = await startTestSidecar(NOTES, { worker: false });
const { db } = sidecar;
afterAll(() => sidecar.stop());

const rowsOf = ({ writes }) => writes.map(({ before, after }) => [before?.[1], after?.[1]]);

describe('names', () => {
  test.each(['', ' padded', 'two\nlines', '..', 'x'.repeat(201), 'trial@2'])('%j is refused', async (name) => {
    await expect(createSession(db, { name })).rejects.toMatchObject({ kind: 'invalid' });
  });

  test('any other text is a name', async () => {
    const name = `é🚀 '"; DROP TABLE notes; -- \\/%`;
    await createSession(db, { name });
    await sidecar.run(name, setBody('odd'));
    expect(await listSessions(db)).toContainEqual(expect.objectContaining({ name, writes: 1 }));
  });

  test('a name that is taken, or a truth that is missing, creates nothing', async () => {
    await createSession(db, { name: 'taken' });
    await expect(createSession(db, { name: 'taken' })).rejects.toMatchObject({ kind: 'conflict' });
    await expect(createSession(db, { name: 'orphan', truth: 'nosuch' })).rejects.toMatchObject({ kind: 'not-found' });
    await expect(showSession(db, 'orphan')).rejects.toMatchObject({ kind: 'not-found' });
  });
});

test('sealing waits for a writer, and then takes no more writes', async () => {
  await using(sidecar.url, { 'cow.session': 'sealed' }, async (client) => {
    await client.query(`BEGIN; ${setBody('last')}`);
    const sealing = sealSession(db, 'sealed');
    const waiting = `SELECT count(*)::int FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()`;
    await eventually(() => value(db, waiting)).toBe(1);
    await client.query('COMMIT');
    await sealing;
    await expect(client.query(setBody('late'))).rejects.toThrow(/sealed/);
  });
  expect(await bodies(sidecar, 'sealed')).toBe('last');
});

test('after a discard the name means an empty session, also to an open connection', async () => {
  await using(sidecar.url, { 'cow.session': 'again' }, async (client) => {
    await client.query(setBody('first'));
    await discardSession(db, 'again');
    await client.query(addNote('second'));
  });
  expect(await bodies(sidecar, 'again')).toBe('base second');
  expect(
    await value(db, 'SELECT count(*) FROM cow.journal WHERE session_id NOT IN (SELECT id FROM cow.sessions)'),
  ).toBe('0');
});

describe('a fork', () => {
  beforeAll(() => sidecar.run('source', setBody('one'), addNote('two'), addNote('three')));

  test("starts from its source's state, goes its own way, and records only what follows", async () => {
    await forkSession(db, 'source', { name: 'fork' });
    await sidecar.run('fork', setBody('forked'));
    expect(await bodies(sidecar, 'fork')).toBe('forked two three');
    expect(await bodies(sidecar, 'source')).toBe('one two three');
    expect(rowsOf(await loadRecording(db, 'fork'))).toEqual([['one', 'forked']]);
  });

  test('can stop at an operation', async () => {
    await forkSession(db, 'source', { name: 'early', asOf: 2 });
    expect(await bodies(sidecar, 'early')).toBe('one two');
    await expect(forkSession(db, 'source', { name: 'late', asOf: 99 })).rejects.toMatchObject({ kind: 'not-found' });
  });

  test('is what NAME@N binds to, sealed, for as long as its source exists', async () => {
    await sidecar.run('passing', setBody('one'), addNote('two'));
    expect(await bodies(sidecar, 'passing@1')).toBe('one');
    await expect(sidecar.run('passing@1', setBody('no'))).rejects.toThrow(/sealed/);
    await discardSession(db, 'passing');
    await expect(bodies(sidecar, 'passing@1')).rejects.toThrow('there is no session "passing"');
  });
});

describe('a recording', () => {
  test('has the committed writes, and the operations that only read or failed', async () => {
    await using(sidecar.url, { 'cow.session': 'mixed' }, async (client) => {
      await client.query('SELECT * FROM notes WHERE id = 0');
      await client.query(setBody('kept'));
      await client.query(`BEGIN; ${setBody('dropped')}; ROLLBACK`);
      await client.query('SELECT 1 / 0').catch(() => {});
    });
    await eventually(async () => (await listOperations(db, 'mixed')).map(({ writes }) => writes)).toEqual([0, 1, 0, 0]);
    const recording = await loadRecording(db, 'mixed');
    expect(rowsOf(recording)).toEqual([['base', 'kept']]);
    expect(recording.writes[0].operation).toBe(1);
    expect(recording.operations[0].statements).toMatchObject([{ command: 'SELECT', rows: 0 }]);
    expect(recording.operations[3].statements).toMatchObject([{ error: { code: '22012' } }]);
  });

  test('needs nothing but the journal', async () => {
    await sidecar.run('crashed', `SET cow.operation = 'both'`, setBody('a'), addNote('b'));
    await sidecar.call('GET', '/v1/sessions/crashed');
    await db.query(`DELETE FROM cow.operations USING cow.sessions WHERE session_id = id AND name = 'crashed'`);
    const { operations, writes } = await loadRecording(db, 'crashed');
    expect(operations).toMatchObject([{ label: 'both', statements: [] }]);
    expect(writes.map(({ operation }) => operation)).toEqual([0, 0]);
  });

  test('is refused past the size that can be scored', async () => {
    await sidecar.run('huge', setBody('a'));
    await db.query(`
      INSERT INTO cow.journal SELECT journal.* FROM cow.journal JOIN cow.sessions ON id = session_id, generate_series(1, 200000)
      WHERE name = 'huge'`);
    await expect(loadRecording(db, 'huge')).rejects.toMatchObject({ kind: 'too-large' });
    await db.query(`DELETE FROM cow.journal USING cow.sessions WHERE session_id = id AND name = 'huge'`);
  });
});

describe('an imported session', () => {
  let recording: Recording;
  beforeAll(async () => {
    await sidecar.run('original', setBody('a'), setBody('b'), addNote('c'));
    recording = await loadRecording(db, 'original');
  });
  const withWrites = (edit) => ({
    ...recording,
    writes: recording.writes.map((write) => ({ ...write, ...edit(write) })),
  });
  const withKey = (key) => withWrites(({ before, after }) => ({ after: before ? after : [String(key), after[1]] }));

  test('has the same writes and the same rows, and is sealed', async () => {
    expect(await importSession(db, recording, { name: 'copy' })).toMatchObject({ sealed: true, outdated: null });
    expect((await loadRecording(db, 'copy')).writes).toEqual(recording.writes);
    expect(await bodies(sidecar, 'copy')).toBe('b c');
  });

  test('keeps the order of the file, whatever its times say', async () => {
    await importSession(
      db,
      withWrites(() => ({ writtenAt: '2025-01-01T00:00:00Z' })),
      { name: 'tied' },
    );
    expect(rowsOf(await loadRecording(db, 'tied'))).toEqual(rowsOf(recording));
  });

  test('can be scored but not bound if it does not fit the schema', async () => {
    const renamed = withWrites(({ shape }) => ({ shape: { ...shape, table: 'memos' } }));
    expect((await importSession(db, renamed, { name: 'old' })).outdated).toContain('memos');
    expect((await loadRecording(db, 'old')).writes).toEqual(renamed.writes);
    await expect(bodies(sidecar, 'old')).rejects.toThrow('no longer fits');
    expect((await importSession(db, withKey('seven'), { name: 'mistyped' })).outdated).toContain('seven');
  });

  test('that stays open has its keys reserved, up to a limit', async () => {
    await importSession(db, withKey(500), { name: 'ahead', sealed: false });
    expect(await sidecar.run('ahead', `${addNote('d')} RETURNING id`)).toEqual([{ id: '501' }]);
    await expect(importSession(db, withKey(2e9), { name: 'far', sealed: false })).rejects.toMatchObject({
      kind: 'too-large',
    });
  });
});

test('idle sessions expire, except truths and those that are kept', async () => {
  const names = ['idle', 'busy', 'kept', 'released', 'saved', 'followed', 'compared'];
  for (const name of names) await createSession(db, { name: `ttl-${name}`, kept: ['kept', 'released'].includes(name) });
  await keepSession(db, 'ttl-released', false);
  await sealSession(db, 'ttl-saved');
  await createSession(db, { name: 'follower', truth: 'ttl-followed' });
  await loadTruth(db, 'ttl-compared');
  await bodies(sidecar, 'ttl-busy');
  await sidecar.call('GET', '/v1/sessions/ttl-busy');
  await db.query(`UPDATE cow.sessions SET created_at = now() - interval '2 hours' WHERE name LIKE 'ttl-%'`);
  expect((await expireSessions(db, 3600)).sort()).toEqual(['ttl-idle', 'ttl-released']);
  await expect(showSession(db, 'ttl-idle')).rejects.toMatchObject({ kind: 'not-found' });
});
