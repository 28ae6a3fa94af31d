import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { install } from '../../src/overlay/index.js';
import { readSql, readSqlFolder } from '../../src/postgres/index.js';
import { createDatabase, using, value } from '../support/database.js';
import { startSidecarOn } from '../support/sidecar.js';

const migrations = readSqlFolder('migrations');

test('a migration that databases have had is never edited', () => {
  expect(migrations.map((text) => createHash('sha256').update(text).digest('hex').slice(0, 12))).toEqual([
    '7758450894ae',
    '0d08c8e63f5f',
    '5e9708e9d4cd',
    '56207154933c',
    '1ff8f5caf761',
    '474690f1cc80',
  ]);
});

test('what was stored at version 2 of the control schema opens whole', async () => {
  const stored = readFileSync(new URL('stored-version-2.sql', import.meta.url), 'utf8');
  const { url, drop } = await createDatabase(
    [readSql('bootstrap.sql'), ...migrations.slice(0, 2), stored, 'UPDATE cow.installation SET version = 2'].join('\n'),
  );
  await install(url);
  const sidecar = await startSidecarOn(url, { worker: false });
  onTestFinished(() => sidecar.stop().then(drop));

  const onLane = (text) => using(sidecar.url, { 'cow.lane': 'app' }, (client) => value(client, text));
  expect(await onLane("SELECT string_agg(notes::text, ' ' ORDER BY id) FROM notes")).toBe(
    '(1,one,2030-01-31) (3,three,)',
  );
  expect(await onLane("SELECT string_agg(name, ' ') FROM tags")).toBe('new new');
  await expect(sidecar.run('truth', 'DELETE FROM notes')).rejects.toThrow('sealed');

  const get = async (path) => (await sidecar.call('GET', `/v1/sessions/trial${path}`)).body;
  const counts = { matched: 0, missing: 1, extra: 6 };
  expect(await get('')).toMatchObject({ truth: 'truth', writes: 4, score: { counts } });
  expect(await get('/score')).toMatchObject({ counts, operations: [{ label: 'tidy' }] });
  expect((await get('/recording')).operations[1].statements[0].text).toBe('DELETE FROM notes WHERE id = 2');
});

test('a row of version 2 follows a label that was renamed before the upgrade, and again after it', async () => {
  const { url, drop } = await createDatabase(`${[readSql('bootstrap.sql'), ...migrations.slice(0, 2)].join('\n')}
    UPDATE cow.installation SET version = 2;
    CREATE TYPE state AS ENUM ('open', 'done');
    CREATE TABLE tasks (state state);
    INSERT INTO cow.enum_labels SELECT oid, enumlabel FROM pg_enum;
    INSERT INTO cow.sessions (name) VALUES ('trial');
    INSERT INTO cow.shapes (relation, relation_oid, column_numbers, shape) VALUES ('tasks', 'tasks'::regclass, '{1}',
      '{"schema": "public", "table": "tasks", "key": [], "foreignKeys": [],
        "columns": [{"name": "state", "type": "public.state", "category": "E", "hasDefault": false}]}');
    INSERT INTO cow.journal (session_id, operation_id, written_at, transaction_id, shape_id, after)
      SELECT id, gen_random_uuid(), now(), '5', 1, '{done}' FROM cow.sessions;
    ALTER TYPE state RENAME VALUE 'done' TO 'closed'`);
  await install(url);
  await using(url, {}, (client) => client.query("ALTER TYPE state RENAME VALUE 'closed' TO 'finished'"));
  const sidecar = await startSidecarOn(url, { worker: false });
  onTestFinished(() => sidecar.stop().then(drop));
  expect(await sidecar.run('trial', 'TABLE tasks')).toEqual([{ state: 'finished' }]);
});
