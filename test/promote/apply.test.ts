import { describe, expect, test } from 'vitest';
import { contents, useScene } from './scene.js';
import { SCHEMA, SEED } from './tracker.js';

const WORK = {
  'a trigger that counts, one that edits the row and one that logs': [
    `INSERT INTO tasks (id, team_id, title) VALUES (4, 2, 'four')`,
    'UPDATE tasks SET team_id = 3 WHERE id = 1',
    `INSERT INTO people VALUES (4, 3, 'di')`,
  ],
  'a cascade over three levels': ['UPDATE people SET mentor_id = 1 WHERE id = 3', 'DELETE FROM teams WHERE id = 1'],
  'a changed key that cascades': ['UPDATE tasks SET id = 7 WHERE id = 1', 'UPDATE people SET id = 8 WHERE id = 1'],
  'a cycle of foreign keys': [`INSERT INTO teams VALUES (4, 'gold', 4); INSERT INTO people VALUES (4, 4, 'di')`],
  'rows that refer to each other': [`INSERT INTO people VALUES (4, 1, 'di', true, 5), (5, 1, 'ed', true, 4)`],
  'a swap of unique values': [
    'UPDATE tasks SET position = 0 WHERE id = 1',
    'UPDATE tasks SET position = 1 WHERE id = 2',
    'UPDATE tasks SET position = 2 WHERE id = 1',
  ],
  'a swap that steps out of a partial index': [
    'UPDATE people SET active = false WHERE id = 1',
    `UPDATE people SET email = 'ANN' WHERE id = 2`,
    `UPDATE people SET email = 'Bob', active = true WHERE id = 1`,
  ],
  'a swap under an exclusion constraint': [
    `UPDATE bookings SET during = 'empty' WHERE id = 1`,
    `UPDATE bookings SET during = '[1,4)' WHERE id = 2`,
    `UPDATE bookings SET during = '[4,5)' WHERE id = 1`,
  ],
  'a unique value that passes from a deleted row to an updated one, and on to a new one': [
    'DELETE FROM tasks WHERE id = 1',
    'UPDATE tasks SET position = 1 WHERE id = 3',
    'INSERT INTO tasks (id, position) VALUES (4, 3)',
  ],
  'a shift of a deferrable primary key': [
    'UPDATE seats SET id = id + 1',
    `UPDATE seats SET holder = 'cy' WHERE id = 2`,
  ],
  'equal rows in a table with no key': [
    `INSERT INTO tags VALUES (2, 'chore'), (2, 'chore'), (3, NULL)`,
    `UPDATE tags SET tag = 'defect' WHERE tag = 'bug'`,
    `INSERT INTO tags VALUES (1, 'bug')`,
  ],
  'rows that move between partitions': [
    'UPDATE events SET year = 4019 - year',
    'INSERT INTO events VALUES (3, 2001, 2)',
  ],
  'a generated column': ['UPDATE tasks SET low = 4'],
  'a row that comes and goes': ['INSERT INTO tasks (id, team_id) VALUES (4, 1)', 'DELETE FROM tasks WHERE id = 4'],
  'a row that is deleted and inserted again': [
    'DELETE FROM bookings WHERE id = 1',
    `INSERT INTO bookings VALUES (1, '[0,2)')`,
  ],
};

const NEEDS_REPLICA = {
  'a swap of keys that children follow': [
    'UPDATE tasks SET id = 9 WHERE id = 1',
    'UPDATE tasks SET id = 1 WHERE id = 2',
    'UPDATE tasks SET id = 2 WHERE id = 9',
  ],
  'a parent that is deleted and inserted again with a child': [
    'DELETE FROM tasks WHERE id = 2',
    `INSERT INTO tasks (id) VALUES (2); INSERT INTO tags VALUES (2, 'new')`,
  ],
  'a swap beside a child that moves away from a deleted parent': [
    ...WORK['a swap of unique values'],
    'UPDATE tags SET task_id = 3 WHERE task_id = 2; INSERT INTO tasks (id) VALUES (4)',
    'UPDATE people SET team_id = 3 WHERE id = 3; UPDATE tasks SET team_id = 3 WHERE id = 3; DELETE FROM teams WHERE id = 2',
  ],
};

const FIRING_MODES = 'SELECT tgrelid, tgname, tgenabled FROM pg_trigger ORDER BY 1, 2';

describe.each(['superuser', 'owner'])('promoted by the %s', (role) => {
  const scene = useScene(SCHEMA, SEED, role);
  const possible = role === 'superuser' ? { ...WORK, ...NEEDS_REPLICA } : WORK;

  test.each(Object.entries(possible))('production equals a plain clone after %s', async (_, operations) => {
    await scene.inSession(...operations);
    const modes = (await scene.production.query(FIRING_MODES)).rows;
    await scene.inClone(...operations);
    expect(await scene.promote()).toMatchObject({ applied: true, conflicts: [] });
    await scene.expectLikeClone();
    expect((await scene.production.query(FIRING_MODES)).rows).toEqual(modes);
  });

  test('the plan names the tables that will be locked', async () => {
    await scene.inSession(
      `UPDATE tasks SET title = 'new'; UPDATE seats SET holder = 'cy'; UPDATE teams SET code = upper(code)`,
    );
    const { lockedTables } = await scene.promote({ apply: false });
    expect(lockedTables).toEqual(role === 'superuser' ? ['public.seats'] : ['public.tasks']);
  });

  if (role === 'superuser') return;

  test.each(Object.entries(NEEDS_REPLICA))('%s waits for a grant', async (_, operations) => {
    const before = await contents(scene.production);
    await scene.inSession(...operations);
    await expect(scene.promote()).rejects.toMatchObject({ remedy: expect.stringContaining('GRANT SET ON PARAMETER') });
    expect(await contents(scene.production)).toEqual(before);

    const privilege = 'SET ON PARAMETER session_replication_role';
    const { username } = new URL(scene.url);
    await scene.clone.query(`GRANT ${privilege} TO ${username}`);
    await scene.promote().finally(() => scene.clone.query(`REVOKE ${privilege} FROM ${username}`));
    await scene.inClone(...operations);
    await scene.expectLikeClone();
  });
});
