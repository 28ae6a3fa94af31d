import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, onTestFinished, test } from 'vitest';
import { cowproxy } from '../support/cli.js';
import { connect, value } from '../support/database.js';
import { startSidecarOn } from '../support/sidecar.js';
import { contents, useScene } from './scene.js';
import { SCHEMA, SEED } from './tracker.js';

const scene = useScene(SCHEMA, SEED, 'owner');

const WORK = [`UPDATE tasks SET title = E'new\\033[2J' WHERE id = 1`, `INSERT INTO people VALUES (4, 3, 'di')`];

describe('the command', () => {
  const run = (...args) => cowproxy(...args, '--upstream', scene.url);

  test('shows the plan, and applies it only with --yes', async () => {
    await scene.inSession(...WORK);
    const plan = await run('promote', scene.name);
    expect(plan.code).toBe(0);
    expect(plan.stdout).toContain(String.raw`update public.tasks (id = "1"): title "one!" -> "new\u001b[2J"`);
    await scene.expectLikeClone();

    const { stdout } = await run('promote', scene.name, ...plan.stdout.match(/--yes .*/)[0].split(' '));
    expect(stdout).toContain(`Promoted operations 1-2 of session "${scene.name}": 3 rows changed in production.`);
    await scene.inClone(...WORK);
    await scene.expectLikeClone();
  });

  test('fails on a conflict, which an undo clears', async () => {
    await scene.inSession(...WORK);
    await scene.production.query(`UPDATE tasks SET title = 'theirs'`);
    const refused = await run('promote', scene.name, '--yes', '--json');
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('has 1 conflict with production') });
    expect(JSON.parse(refused.stdout).conflicts).toMatchObject([{ kind: 'changed' }]);
    expect((await run('session', 'discard', scene.name, '--operations', '1')).stdout).toContain('Undid operation 1');
    expect(await scene.promote()).toMatchObject({ applied: true, operations: [{ number: 2 }] });
  });

  test('leaves nothing behind when it is killed in the middle, and can be run again', async () => {
    // The swap is written first, with the triggers disabled. The insert then waits for the rival's key.
    const work = [
      'UPDATE tasks SET position = -position; UPDATE tasks SET position = 4 + position',
      `INSERT INTO bookings VALUES (3, 'empty')`,
    ];
    await scene.inSession(...work);
    const rival = await connect(scene.url);
    onTestFinished(() => rival.end());
    await rival.query('BEGIN; INSERT INTO bookings VALUES (3)');

    const child = spawn(process.execPath, [
      'dist/cli/main.js',
      'promote',
      scene.name,
      '--yes',
      '--upstream',
      scene.url,
    ]);
    const waiting = `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'`;
    await expect.poll(() => value(scene.production, waiting), { interval: 10, timeout: 30_000 }).toBe('1');
    child.kill('SIGKILL');
    expect(await once(child, 'exit')).toEqual([null, 'SIGKILL']);
    await rival.query('ROLLBACK');

    expect(await value(scene.production, `SELECT count(*) FROM tasks WHERE xmax <> 0 AND position = id`)).toBe('3');
    await scene.expectLikeClone();
    expect(await value(scene.production, `SELECT count(*) FROM pg_trigger WHERE tgenabled = 'D'`)).toBe('0');
    await scene.inClone(...work);
    await scene.expectLikeClone(scene.session);
    expect(await scene.promote()).toMatchObject({ applied: true });
    await scene.expectLikeClone();
  });
});

describe('over HTTP', () => {
  const path = (action) => `/v1/sessions/${scene.name}/${action}`;

  test('promoting is off unless it is enabled, and undoing is on', async () => {
    await scene.inSession(...WORK);
    expect(await scene.sidecar.call('POST', path('promote'), { yes: true })).toMatchObject({
      status: 404,
      body: { remedy: expect.stringContaining('--allow-promote') },
    });
    expect(await scene.sidecar.call('POST', path('undo'), { operations: [2] })).toMatchObject({
      status: 200,
      body: { operations: [{ number: 2, writes: 2 }] },
    });
    await scene.expectLikeClone();
    await expect(startSidecarOn(scene.url, { allowPromote: true })).rejects.toThrow('needs an API token');
  });

  test('promoting needs the token and a yes', async () => {
    const sidecar = await startSidecarOn(scene.url, { allowPromote: true, apiToken: 'secret', worker: false });
    onTestFinished(sidecar.stop);
    const post = (body) => sidecar.call('POST', path('promote'), body, { authorization: 'Bearer secret' });
    await scene.inSession(...WORK);
    await scene.production.query('INSERT INTO people VALUES (4, 1)');
    const before = await contents(scene.production);

    expect((await sidecar.call('POST', path('promote'), { yes: true, operations: [1] })).status).toBe(401);
    expect((await post({ yes: true, operation: [1] })).status).toBe(400);
    expect(await post({ operations: [1] })).toMatchObject({ status: 200, body: { applied: false } });
    expect(await post({ yes: true })).toMatchObject({ status: 409, body: { conflicts: [{ kind: 'unique' }] } });
    expect(await post({ yes: true, expect: 'other' })).toMatchObject({ status: 409, body: { kind: 'conflict' } });
    expect(await contents(scene.production)).toEqual(before);

    expect(await post({ yes: true, operations: [1] })).toMatchObject({ status: 200, body: { applied: true } });
    expect(await value(scene.production, 'SELECT title FROM tasks WHERE id = 1')).toMatch(/^new/);
  });
});
