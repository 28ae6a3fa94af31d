// Each row is the cost at ten times a size, as a multiple of the cost at that size. 1 is flat.

import { latency, milliseconds, ratio } from './measure.mjs';
import { SHAPES, tracker } from './reads.mjs';

const moreTables = (count) =>
  Array.from({ length: count }, (_, n) => `CREATE TABLE extra_${n} (id integer PRIMARY KEY, body text);`).join('');

let serial = 0;

async function prepare(stage, { scale = 0.3, changed = 100, sessions = 1, tables = 3, connections = 1 }) {
  const production = await stage.database(`${moreTables(tables - 3)} ${tracker(scale)}`);
  await stage.install(production);
  const proxy = await stage.serve(production);
  const client = await stage.connect(proxy.url, 'measured');
  for (let n = 1; n < sessions; n++)
    await stage.query(proxy.url, 'UPDATE issues SET state = 8 WHERE id <= 10', `stored-${n}`);
  await client.query(`UPDATE issues SET state = 9 WHERE id <= ${changed}`);
  for (let n = 1; n < connections; n++) await (await stage.connect(proxy.url, 'measured')).query(SHAPES.point);
  await stage.query(production, 'VACUUM ANALYZE');
  return {
    'point read': latency(client, SHAPES.point),
    'latest 20': latency(client, SHAPES.latest),
    'open a session': () => milliseconds(() => stage.query(proxy.url, SHAPES.point, `opened-${serial++}`)),
    async 'discard a small one'() {
      const name = `small-${serial++}`;
      await stage.query(proxy.url, 'UPDATE issues SET state = 7 WHERE id <= 10', name);
      return milliseconds(async () => {
        const { status } = await fetch(`${proxy.http}/v1/sessions/${name}`, { method: 'DELETE' });
        if (status !== 204) throw new Error(`discarding answered ${status}`);
      });
    },
  };
}

const STEPS = {
  'base rows, 0.15 to 1.5 million': [{ scale: 0.1 }, { scale: 1 }],
  'changed rows, 1,000 to 10,000': [{ changed: 1000 }, { changed: 10_000 }],
  'changed rows, 10,000 to 100,000': [{ changed: 10_000 }, { changed: 100_000 }],
  'stored sessions, 100 to 1,000': [{ sessions: 100 }, { sessions: 1000 }],
  'tables, 50 to 500': [{ tables: 50 }, { tables: 500 }],
  'connections, 20 to 200': [{ connections: 20 }, { connections: 200 }],
};

export async function growth(stage) {
  const table = {};
  for (const [row, [usual, tenfold]] of Object.entries(STEPS)) {
    const [small, large] = [await prepare(stage, usual), await prepare(stage, tenfold)];
    table[row] = {};
    for (const column of Object.keys(small))
      table[row][column] = await ratio(large[column], small[column], { rounds: 101, seconds: 1 });
    await stage.clear();
  }
  return table;
}
