// Redmine's requests in a session, against a plain clone in turns. It needs what examples/redmine needs.

import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { freePort } from '../dist/throwaway/local.js';
import { median, milliseconds, rounded } from './measure.mjs';

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const EXAMPLE = pathOf('../examples/redmine/');
const ROUNDS = 60;

/** Each round has other values. All sides get the same requests, and so hold the same rows. */
const REQUESTS = {
  show: (n) => ['GET', `/issues/${1 + (n % 18)}.json?include=journals,relations,children`],
  list: (n) => ['GET', `/projects/storefront/issues.json?limit=10&sort=id&offset=${n % 8}`],
  search: (n) => ['GET', `/search.json?q=${['card', 'import', 'payment'][n % 3]}+or${n}&all_words=`],
  create: (n) => ['POST', '/issues.json', { issue: { project_id: 2, subject: `Shelf ${n}`, tracker_id: 1 } }],
  update: (n) => ['PUT', `/issues/${1 + (n % 18)}.json`, { issue: { done_ratio: n % 100, notes: `Step ${n}` } }],
};

async function startRedmine(stage, databaseUrl) {
  const port = await freePort();
  const child = stage.background(
    'bin/rails',
    ['server', '-b', '127.0.0.1', '-p', port, '-c', pathOf('redmine.ru'), '-P', `tmp/${port}.pid`],
    {
      cwd: `${EXAMPLE}app`,
      env: { ...process.env, DATABASE_URL: databaseUrl },
    },
  );
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/robots.txt`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null) throw new Error('Redmine did not start');
    await sleep(500);
  }
  return ([method, path, body], headers) =>
    milliseconds(async () => {
      const response = await fetch(url + path, {
        method,
        // On a connection that is kept, WEBrick's answers wait 40 ms for a delayed acknowledgement.
        headers: {
          'x-redmine-api-key': 'onlyforthisexample',
          'content-type': 'application/json',
          connection: 'close',
          ...headers,
        },
        body: JSON.stringify(body),
      });
      const text = await response.text();
      if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    });
}

export async function redmine(stage) {
  const databases = {};
  for (const side of ['direct', 'relay', 'session']) {
    databases[side] = await stage.database('CREATE EXTENSION pg_stat_statements');
    await promisify(execFile)(`${EXAMPLE}seed.sh`, { env: { ...process.env, DATABASE_URL: databases[side] } });
    await stage.query(databases[side], 'ANALYZE');
  }
  await Promise.all([stage.install(databases.relay), stage.install(databases.session)]);
  const relay = await stage.serve(databases.relay, '--unbound', 'pass');
  const sidecar = await stage.serve(databases.session);
  const [direct, relayed, session] = await Promise.all(
    [databases.direct, relay.url, sidecar.url].map((url) => startRedmine(stage, url)),
  );

  let serial = 0;
  /** The median milliseconds of each kind of request on each side. */
  async function play(rounds, headers) {
    const samples = Object.keys(REQUESTS).map(() => [[], [], []]);
    for (const end = serial + rounds; serial < end; serial++) {
      for (const [kind, request] of Object.values(REQUESTS).entries()) {
        for (let turn = 0; turn < 3; turn++) {
          const side = (turn + serial) % 3;
          samples[kind][side].push(await [direct, relayed, session][side](request(serial), headers));
        }
      }
    }
    return samples.map((sides) => sides.map(median));
  }

  await play(ROUNDS / 2);
  const kept = await play(ROUNDS);
  const split = await splitOf(stage, databases, sidecar, () => play(ROUNDS));
  const renewed = await play(ROUNDS, { 'x-disconnect': 'yes' });
  const total = (times, side) => times.reduce((sum, sides) => sum + sides[side], 0);
  const ratios = (times, side) => ({
    ...Object.fromEntries(
      Object.keys(REQUESTS).map((name, kind) => [name, rounded(times[kind][side] / times[kind][0])]),
    ),
    all: rounded(total(times, side) / total(times, 0)),
  });

  const added = { relay: total(kept, 1) - total(kept, 0), ...split };
  added.rest = total(kept, 2) - total(kept, 0) - Object.values(added).reduce((a, b) => a + b);
  const shares = Object.entries(added).map(([part, time]) => [part, rounded((100 * time) / total(kept, 0))]);
  console.table({ "added, in % of the clone's time": Object.fromEntries(shares) });
  return {
    session: ratios(kept, 2),
    'relay alone': ratios(kept, 1),
    'session, a connection per request': ratios(renewed, 2),
    'relay alone, a connection per request': ratios(renewed, 1),
  };
}

/** The milliseconds that a session adds to a round, by the server's counters and the sidecar's profile. */
async function splitOf(stage, databases, sidecar, play) {
  const server = await stage.connect(databases.direct);
  const track = (level) =>
    server
      .query(`ALTER SYSTEM SET pg_stat_statements.track = ${level}`)
      .then(() => server.query('SELECT pg_reload_conf()'));
  const profile = async (action) => {
    sidecar.child.send(action);
    return (await once(sidecar.child, 'message'))[0];
  };
  await server.query('SELECT pg_stat_statements_reset()');
  await track('top');
  await profile('start');
  await play();
  const { rewriting, recording } = await profile('stop');
  await track('none');

  const spent = async (url) => {
    const { rows } = await server.query(
      `SELECT coalesce(sum(total_plan_time) FILTER (WHERE NOT is_ours), 0) AS planning,
         coalesce(sum(total_exec_time) FILTER (WHERE NOT is_ours), 0) AS execution,
         coalesce(sum(total_plan_time + total_exec_time) FILTER (WHERE is_ours), 0) AS recording
       FROM pg_stat_statements JOIN pg_database ON oid = dbid,
         LATERAL (SELECT query ~ '\\mcow(_jobs)?\\.' AND query !~ 'cow_overlay' AS is_ours) AS kind
       WHERE datname = $1`,
      [new URL(url).pathname.slice(1)],
    );
    return rows[0];
  };
  const [plain, own] = [await spent(databases.direct), await spent(databases.session)];
  return {
    rewriting: rewriting / ROUNDS,
    planning: (own.planning - plain.planning) / ROUNDS,
    execution: (own.execution - plain.execution) / ROUNDS,
    recording: (recording + own.recording) / ROUNDS,
  };
}
