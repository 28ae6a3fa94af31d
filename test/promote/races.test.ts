import { expect, onTestFinished, test } from 'vitest';
import { connect, value } from '../support/database.js';
import { contents, useScene } from './scene.js';
import { SCHEMA, SEED } from './tracker.js';

const scene = useScene(SCHEMA, SEED);

async function openTransaction(sql) {
  const client = await connect(scene.url);
  onTestFinished(() => client.end());
  await client.query(`BEGIN; ${sql}`);
  return client;
}

const WAITING = `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;
const untilBlocked = () =>
  expect.poll(() => value(scene.production, WAITING), { interval: 10, timeout: 20_000 }).not.toBe('0');

test.each([
  ['changed', `UPDATE seats SET holder = 'ours' WHERE id = 1`, `UPDATE seats SET holder = 'theirs' WHERE id = 1`],
  ['deleted', `DELETE FROM tags WHERE tag = 'chore'`, `UPDATE tags SET tag = 'theirs' WHERE tag = 'chore'`],
  ['missing-parent', `INSERT INTO people VALUES (4, 3, 'di')`, 'DELETE FROM teams WHERE id = 3'],
  ['still-referenced', 'DELETE FROM teams WHERE id = 3', `INSERT INTO people VALUES (4, 3, 'di')`],
  ['unique', 'INSERT INTO seats VALUES (3)', 'INSERT INTO seats VALUES (3)'],
  ['unique', `INSERT INTO teams VALUES (4, 'gold')`, `INSERT INTO teams VALUES (5, 'gold')`],
  ['exclusion', `INSERT INTO bookings VALUES (3, '[6,8)')`, `INSERT INTO bookings VALUES (4, '[7,9)')`],
])('a conflict (%s) is found if production commits while "%s" is promoted', async (kind, session, production) => {
  await scene.inSession(session);
  const rival = await openTransaction(production);
  const promotion = scene.promote();
  await untilBlocked();
  await rival.query('COMMIT');
  expect(await promotion).toMatchObject({ applied: false, conflicts: [{ kind }] });
  await scene.inClone(production);
  await scene.expectLikeClone();
  expect((await scene.promote({ apply: false })).operations).toHaveLength(1);
});

test('a change to another column that commits meanwhile is kept', async () => {
  const [session, production] = ['UPDATE tasks SET low = 1', 'UPDATE tasks SET high = 5'];
  await scene.inSession(session);
  const rival = await openTransaction(production);
  const promotion = scene.promote();
  await untilBlocked();
  await rival.query('COMMIT');
  expect(await promotion).toMatchObject({ applied: true });
  await scene.inClone(session, production);
  await scene.expectLikeClone();
});

test('the plan waits for no row, and applying gives up on one that stays locked', async () => {
  await scene.inSession('UPDATE tasks SET low = 1');
  const before = await contents(scene.production);
  await openTransaction('SELECT FROM tasks FOR UPDATE');
  expect(await scene.promote({ apply: false })).toMatchObject({ conflicts: [] });
  await expect(scene.promote()).rejects.toMatchObject({
    kind: 'unavailable',
    message: expect.stringContaining('"tasks"'),
  });
  expect(await contents(scene.production)).toEqual(before);
});

test('of two promotions at once, one applies', async () => {
  const session = `INSERT INTO audit VALUES ('once')`;
  await scene.inSession(session);
  const promotions = await Promise.all([scene.promote(), scene.promote()]);
  expect(promotions.filter(({ applied }) => applied)).toHaveLength(1);
  await scene.inClone(session);
  await scene.expectLikeClone();
});
