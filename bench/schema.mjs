import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { median, milliseconds, rounded } from './measure.mjs';

/** Longer than the pause between a sidecar's full looks at the catalog. */
const IDLE_SECONDS = 125;

/** Linux alone tells this. */
const cpuSeconds = (pid) => Number(fs.readFileSync(`/proc/${pid}/schedstat`, 'utf8').split(' ')[0]) / 1e9;

async function measure(stage, tables) {
  const production = await stage.database('CREATE TABLE t0 (id serial PRIMARY KEY)');
  const direct = await stage.connect(production);
  for (let n = 1; n < tables; n++) {
    await direct.query(
      `CREATE TABLE t${n} (id serial PRIMARY KEY, name text UNIQUE, parent int REFERENCES t${n - 1}, made timestamptz DEFAULT now())`,
    );
  }
  const plainDump = await stage.schemaDumpBytes(production);
  const install = await milliseconds(() => stage.install(production));
  const session = await stage.connect((await stage.serve(production)).url, 'trial');
  const write = (n) => milliseconds(() => session.query(`INSERT INTO t${10 * n} (name) VALUES ('a')`));
  const firstWrites = [await write(1), await write(2), await write(3)];

  const follows = [];
  for (let n = 0; n < 7; n++) {
    await direct.query(`ALTER TABLE t10 ADD added_${n} int`);
    follows.push(await milliseconds(() => session.query(`SELECT added_${n} FROM t10`)));
  }
  const figures = {
    'install, s': rounded(install / 1000),
    "a table's first write, ms": Math.round(median(firstWrites)),
    'following a migration, ms': Math.round(median(follows)),
    'growth of the dump': rounded((await stage.schemaDumpBytes(production)) / plainDump),
  };

  const { rows } = await direct.query(
    'SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND backend_type = $1',
    ['client backend'],
  );
  const used = () => rows.map(({ pid }) => (fs.existsSync(`/proc/${pid}`) ? cpuSeconds(pid) : undefined));
  const before = used();
  await sleep(IDLE_SECONDS * 1000);
  const idle = used().reduce((sum, seconds, index) => sum + (seconds - before[index] || 0), 0);
  await stage.clear();
  return { ...figures, 'idle, % of a core': rounded((100 * idle) / IDLE_SECONDS) };
}

/** What the overlay costs production, with three tables written. */
export async function schema(stage) {
  const table = {};
  for (const tables of [50, 500, 2000]) table[`${tables} tables`] = await measure(stage, tables);
  return table;
}
