// The database announces a transaction's first write in mid-statement, which sends on whatever it was keeping back.
import { setImmediate } from 'node:timers/promises';
import { afterAll, expect, test } from 'vitest';
import { using, value } from '../support/database.js';
import { eventually } from '../support/eventually.js';
import { createStage, fresh } from './support/proxy.js';
import { bind, execute, FLUSH, parse, run, SYNC, types, WireClient } from './support/wire-client.js';

const WRITE_AND_WAIT = "UPDATE notes SET body = 'new' WHERE id = 1 RETURNING pg_advisory_xact_lock(1)";
const WAITING =
  "SELECT count(*)::int FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'";

const stage = await createStage();
const { url } = await stage.proxy();
afterAll(() => stage.stop());

/** Returns the types of the replies that came while the write waited, and of those that came after. */
async function repliesAroundWait(...messages) {
  const parameters = { 'cow.session': fresh() };
  const client = await WireClient.connect(url, parameters);
  await client.exchange(parse({ name: 'write', text: WRITE_AND_WAIT }), SYNC);
  const early = await using(url, parameters, async (holder) => {
    await holder.query('SELECT pg_advisory_lock(1)');
    client.send(messages);
    await setImmediate();
    await setImmediate();
    // The proxy shares this thread, so it then finds all that the server has sent in one chunk.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
    await eventually(() => value(stage.db, WAITING)).toBe(1);
    await holder.query('SELECT');
    const replies = [];
    while (client.socket.readableLength > 0) replies.push(await client.next());
    return replies;
  });
  const late = await client.until('Z');
  client.end();
  return [types(early), types(late)];
}

const BIND = bind({ statement: 'write' });

test('an acknowledgement comes with the result, as in PostgreSQL', async () => {
  expect(await repliesAroundWait(BIND, execute(), SYNC)).toEqual(['', '2DCZ']);
});

test('one that the client flushed does not wait', async () => {
  expect(await repliesAroundWait(BIND, FLUSH, execute(), SYNC)).toEqual(['2', 'DCZ']);
});

test('nor does the answer to an earlier batch', async () => {
  const [early] = await repliesAroundWait(run('SELECT 1'), SYNC, BIND, execute(), SYNC);
  expect(early).toMatch(/^12DCZ/);
});
