import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

const MINUTES = Number(process.env.COW_SOAK_MINUTES ?? 10);

/** The sidecar's resident memory under 200 busy connections, whose every statement has a text of its own. */
export async function memory(stage) {
  const production = await stage.database();
  await stage.pgbench(production, ['-i', '-q', '-s4']);
  await stage.install(production);
  const proxy = await stage.serve(production);
  const megabytes = () =>
    Math.round(execFileSync('ps', ['-o', 'rss=', '-p', String(proxy.pid)], { encoding: 'utf8' }) / 1024);
  const table = { idle: { MB: megabytes() } };
  const mix = ['-b', 'select-only@9', '-b', 'simple-update@1'];
  const load = stage.pgbench(proxy.url, ['-n', '-c200', '-R200', `-T${MINUTES * 60 + 5}`, ...mix], 'soak');
  for (let minute = 1; minute <= MINUTES; minute++) {
    await sleep(60_000);
    table[`minute ${minute}`] = { MB: megabytes() };
  }
  await load;
  return table;
}
