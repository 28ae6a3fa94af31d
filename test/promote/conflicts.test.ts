import { expect, test } from 'vitest';
import { contents, useScene } from './scene.js';
import { SCHEMA, SEED } from './tracker.js';

const scene = useScene(SCHEMA, SEED);

test.each([
  {
    when: 'changed a column that the session changed',
    session: `UPDATE tasks SET title = 'ours' WHERE id = 1`,
    production: `UPDATE tasks SET title = 'theirs' WHERE id = 1`,
    conflict: {
      kind: 'changed',
      table: 'public.tasks',
      key: { id: '1' },
      detail: 'production has changed title from "one!" to "theirs", and the session set it to "ours"',
    },
  },
  {
    when: 'moved a counter by the same amount',
    session: 'INSERT INTO tasks (id, team_id) VALUES (4, 3)',
    production: 'INSERT INTO tasks (id, team_id) VALUES (5, 3)',
    conflict: { kind: 'changed', table: 'public.teams', key: { id: '3' } },
  },
  {
    when: 'changed a row that the session deleted',
    session: 'DELETE FROM seats WHERE id = 1',
    production: 'UPDATE seats SET holder = NULL WHERE id = 1',
    conflict: { kind: 'changed', detail: expect.stringContaining('to NULL, and the session deleted the row') },
  },
  {
    when: 'deleted a row that the session changed',
    session: `UPDATE seats SET holder = 'cy' WHERE id = 1`,
    production: 'DELETE FROM seats WHERE id = 1',
    conflict: { kind: 'deleted', table: 'public.seats', key: { id: '1' } },
  },
  {
    when: 'deleted a row that the session deleted',
    session: 'DELETE FROM seats WHERE id = 1',
    production: 'DELETE FROM seats WHERE id = 1',
    conflict: { kind: 'deleted' },
  },
  {
    when: 'deleted one of three equal rows that the session deleted',
    session: `DELETE FROM tags WHERE tag = 'bug'`,
    production: `DELETE FROM tags WHERE ctid = (SELECT min(ctid) FROM tags WHERE tag = 'bug')`,
    conflict: { kind: 'deleted', key: { task_id: '1', tag: 'bug' } },
  },
  {
    when: 'taken a unique value',
    session: `UPDATE teams SET code = 'gold' WHERE id = 1`,
    production: `INSERT INTO teams VALUES (4, 'gold')`,
    conflict: { kind: 'unique', key: { id: '1' }, detail: 'code = "gold" is taken by another row (teams_code_key)' },
  },
  {
    when: 'taken a value of a partial index on an expression',
    session: `UPDATE people SET email = 'Di' WHERE id = 1`,
    production: `UPDATE people SET email = 'dI' WHERE id = 2`,
    conflict: { kind: 'unique', detail: expect.stringContaining('people_email') },
  },
  {
    when: 'taken a deferrable key',
    session: 'INSERT INTO seats VALUES (3)',
    production: 'INSERT INTO seats VALUES (3)',
    conflict: { kind: 'unique', table: 'public.seats' },
  },
  {
    when: 'taken a key in a partition',
    session: 'INSERT INTO events VALUES (5, 2001)',
    production: 'INSERT INTO events VALUES (5, 2001)',
    conflict: { kind: 'unique', table: 'public.events', key: { id: '5', year: '2001' } },
  },
  {
    when: 'booked an overlapping range',
    session: `INSERT INTO bookings VALUES (3, '[6,8)')`,
    production: `INSERT INTO bookings VALUES (4, '[7,9)')`,
    conflict: { kind: 'exclusion', detail: expect.stringContaining('no_overlap') },
  },
  {
    when: 'deleted a parent that the session refers to',
    session: `INSERT INTO tags VALUES (3, 'new')`,
    production: 'DELETE FROM tasks WHERE id = 3',
    conflict: { kind: 'missing-parent', detail: 'task_id = "3" refers to no row of public.tasks (tags_task_id_fkey)' },
  },
  {
    when: 'given a child to a parent that the session deleted',
    session: 'DELETE FROM people WHERE id = 2',
    production: 'INSERT INTO events VALUES (5, 2001, 2)',
    conflict: { kind: 'still-referenced', table: 'public.people', key: { id: '2' } },
  },
  {
    when: 'given a child to a key that the session changed',
    session: 'UPDATE tasks SET id = 7 WHERE id = 3',
    production: `INSERT INTO tags VALUES (3, 'new')`,
    conflict: { kind: 'still-referenced', key: { id: '3' } },
  },
  {
    when: 'changed another column of the same check',
    session: 'UPDATE tasks SET low = 6 WHERE id = 1',
    production: 'UPDATE tasks SET high = 5 WHERE id = 1',
    conflict: { kind: 'check', detail: expect.stringContaining('in_order') },
  },
])('nothing is applied if production has $when', async ({ session, production, conflict }) => {
  await scene.inSession(`INSERT INTO audit VALUES ('harmless')`, session);
  await scene.production.query(production);
  const before = await contents(scene.production);
  for (const apply of [false, true, true]) {
    expect(await scene.promote({ apply })).toMatchObject({ applied: false, conflicts: [conflict] });
  }
  expect(await contents(scene.production)).toEqual(before);
});

test('every conflict is listed', async () => {
  await scene.inSession(`UPDATE tasks SET title = 'ours', low = 1`, `INSERT INTO teams VALUES (4, 'gold')`);
  await scene.production.query(`
    UPDATE tasks SET title = 'theirs', low = 2 WHERE id = 1; DELETE FROM tasks WHERE id = 2; INSERT INTO teams VALUES (4, 'gold')`);
  const { conflicts } = await scene.promote();
  expect(conflicts.map(({ kind, key }) => `${kind} ${key.id}`).sort()).toEqual([
    'changed 1',
    'changed 1',
    'deleted 2',
    'unique 4',
    'unique 4',
  ]);
});

test.each([
  ['other columns', 'UPDATE tasks SET low = 2', `UPDATE tasks SET high = 5, title = 'theirs'`],
  ['a row whose key the session changed', 'UPDATE tasks SET id = 7 WHERE id = 1', `UPDATE tasks SET title = 'theirs'`],
  [
    'rows that the session swapped',
    'UPDATE tasks SET position = -position; UPDATE tasks SET position = 4 + position',
    `UPDATE tasks SET title = 'theirs'`,
  ],
  [
    'a value that the session held only for a while',
    'INSERT INTO seats VALUES (3); DELETE FROM seats WHERE id = 3',
    'INSERT INTO seats VALUES (3)',
  ],
  [
    'a row outside a partial index',
    `UPDATE people SET email = 'di' WHERE id = 1`,
    `INSERT INTO people VALUES (4, 3, 'di', false)`,
  ],
])(`production's changes to %s are kept`, async (_, session, production) => {
  await scene.inSession(session);
  await scene.production.query(production);
  await scene.inClone(session, production);
  expect(await scene.promote()).toMatchObject({ applied: true });
  await scene.expectLikeClone();
});
