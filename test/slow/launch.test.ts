import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, describe, expect, inject, test, vi } from 'vitest';
import { parse } from 'yaml';
import { provideDatabase } from '../../src/launch/database.js';
import { findPostgresBin } from '../../src/throwaway/binaries.js';
import { directoryWith } from '../eval/files.js';
import { APP, CLOSE, expectNothingLeft, SCHEMA, sql, startedPids, suiteWith, withTakes } from '../launch/suite.js';
import { cowproxy } from '../support/cli.js';
import { createDatabase, using, value } from '../support/database.js';
import { createInstalledDatabase } from '../support/sidecar.js';

const database = await createInstalledDatabase(SCHEMA);
afterAll(database.drop);

const agents = { right: { command: sql(CLOSE) }, idle: { command: 'true' } };
const outcomesOf = ({ stdout }) => JSON.parse(stdout).trials.map(({ agent, outcome }) => `${agent} ${outcome}`);

test('a dump and an app are all that record and eval need, whatever COW_UPSTREAM_URL says', async () => {
  const path = suiteWith({ database: 'dump.sql', app: { instances: 2 }, agents, trials: 2 }, { 'dump.sql': SCHEMA });
  const options = { cwd: path(), env: { COW_UPSTREAM_URL: 'not a database' } };
  expect(await cowproxy('record', 'suite.yaml', options)).toMatchObject({ code: 0 });
  const run = await cowproxy('eval', 'suite.yaml', '--json', options);
  expect(outcomesOf(run).sort()).toEqual(['idle failed', 'idle failed', 'right passed', 'right passed']);
  expect(run.stderr).toMatch(/\[1\/4, .* left\]/);
});

test('with a database and no app, scripts and agents get the lane themselves', async () => {
  const command = `node -e "const c = new (require('${resolve('node_modules/pg')}').Client)();
    c.connect().then(() => c.query(process.argv[1])).then(() => c.end())" "${CLOSE}"`;
  const path = suiteWith(
    {
      app: null,
      database: 'psql "$DATABASE_URL" -f schema.sql',
      workflows: { close: { prompt: 'p', script: command } },
      agents: { ...agents, right: { command } },
    },
    { 'schema.sql': SCHEMA },
  );
  expect(await cowproxy('record', 'suite.yaml', { cwd: path() })).toMatchObject({ code: 0 });
  const run = await cowproxy('eval', 'suite.yaml', '--json', { cwd: path() });
  expect(outcomesOf(run)).toEqual(['right passed', 'idle failed']);
});

test('the commands of the GitHub Actions recipe check a suite, evaluate it and leave a summary', async () => {
  const [, recipe] = /```yaml\n(.*?)```/s.exec(fs.readFileSync('docs/guides/ci.md', 'utf8'));
  const commands = parse(recipe).jobs.evaluate.steps.flatMap(({ name, run }) => (name ? run : []));
  const path = suiteWith({ database: 'dump.sql', agents, thresholds: { pass: 1 } }, { 'dump.sql': SCHEMA });
  fs.mkdirSync(path('node_modules/.bin'), { recursive: true });
  const launcher = `#!/bin/sh\nexec node "${resolve('dist/cli/main.js')}" "$@"`;
  fs.writeFileSync(path('node_modules/.bin/cowproxy'), launcher, { mode: 0o755 });
  const options = { cwd: path(), env: { ...process.env, GITHUB_STEP_SUMMARY: path('summary') }, stdio: 'ignore' };
  const codes = [];
  for (const command of commands) codes.push((await once(spawn('bash', ['-ec', command], options), 'exit'))[0]);
  expect(codes).toEqual([0, 2, 0]);
  expect(fs.readFileSync(path('summary'), 'utf8')).toContain('idle');
}, 240_000);

test('installing stays an explicit step', async () => {
  const bare = await createDatabase(SCHEMA);
  const path = suiteWith({ database: 'unused.sql' });
  const { stderr } = await cowproxy('record', 'suite.yaml', '--upstream', bare.url, { cwd: path() }).finally(bare.drop);
  expect(stderr).toContain('cowproxy install');
  expect(startedPids(path)).toEqual([]);
});

test('an app that goes past the proxy stops the work, even if its migration and its worker do not', async () => {
  // With that port it connects, and then fails to listen.
  const command = [`PORT=99999 ${APP}; OWN_URL="${database.url}" ${APP}`, APP];
  const work = vi.fn();
  await expect(withTakes(database, suiteWith({ app: { command } }), work)).rejects.toThrow(/writing to production/);
  expect(work).not.toHaveBeenCalled();
});

describe('a run that is stopped', () => {
  async function stopped(signal, own, entries, isUnderWay) {
    const path = suiteWith({ workflows: { a: { prompt: 'p', script: 'touch ran; sleep 5' } }, ...entries });
    const args = [resolve('dist/cli/main.js'), 'record', 'suite.yaml', '--upstream', own.url];
    const child = spawn(process.execPath, args, { cwd: path(), stdio: 'ignore' });
    await vi.waitUntil(() => isUnderWay(path), 30_000);
    child.kill(signal);
    const [status] = await once(child, 'exit');
    return { path, status };
  }
  const inTake = (path) => fs.existsSync(path('ran')) && startedPids(path).length === 2;

  test.each([
    ['a take', {}, inTake],
    [
      'a boot that ignores SIGTERM',
      { command: "trap '' TERM; echo $$ >> pids; sleep 600" },
      (path) => startedPids(path)[0],
    ],
  ])('by Ctrl-C during %s leaves no process, lane or session', async (_, app, isUnderWay) => {
    const { path, status } = await stopped('SIGINT', database, { app }, isUnderWay);
    expect(status).toBe(130);
    await expectNothingLeft(path, database.db);
  });

  test('by SIGKILL leaves no instance', async () => {
    const own = await createInstalledDatabase(SCHEMA);
    const { path } = await stopped('SIGKILL', own, {}, inTake).finally(own.drop);
    await expectNothingLeft(path, database.db);
  });
});

describe('a throwaway database', () => {
  const OWNED = `${SCHEMA}
    CREATE ROLE "Shop's ""owner"""; CREATE ROLE shop_reader; CREATE ROLE shop_clerk;
    ALTER TABLE issues OWNER TO "Shop's ""owner"""; GRANT SELECT ON issues TO shop_reader;
    CREATE POLICY own ON issues TO shop_clerk, shop_reader USING (title <> 'sent TO nobody');
    CREATE TABLE notes (body text); INSERT INTO notes VALUES ('DROP DATABASE shop')`;

  async function filled(source, path, read = 'SELECT count(*) FROM issues') {
    const { url, close } = await provideDatabase({ source, directory: path(), env: {} }, new AbortController().signal);
    return using(url, {}, (client) => value(client, read)).finally(close);
  }

  test('is filled from each format of pg_dump, with the roles that the dump names', async () => {
    const origin = await createDatabase(OWNED);
    const path = directoryWith({});
    const env = { ...process.env, PATH: findPostgresBin() + delimiter + process.env.PATH };
    const dumps = { 'a dump.sql': 'plain', archive: 'custom', folder: 'directory', 'all.tar': 'tar' };
    for (const [name, format] of Object.entries(dumps)) {
      execFileSync('pg_dump', ['--format', format, '--file', path(name), origin.url], { env });
    }
    await origin.drop();
    await using(inject('clusterUrl'), {}, (client) =>
      client.query(`DROP ROLE "Shop's ""owner""", shop_reader, shop_clerk`),
    );
    const newer = `SET transaction_timeout = 0;\n${fs.readFileSync(path('a dump.sql'))}`;
    fs.writeFileSync(path('newer.sql.gz'), gzipSync(newer));
    const read = `SELECT concat_ws(' ', (SELECT count(*) FROM issues), tableowner, to_regrole('nobody'))
                  FROM pg_tables WHERE tablename = 'issues'`;
    for (const name of [...Object.keys(dumps), 'newer.sql.gz']) {
      expect(await filled(name, path, read)).toBe(`2 Shop's "owner"`);
    }
  });

  test.each([
    ['missing.sql', /cannot read the database's dump.*missing\.sql/],
    ['wrong.sql', /cannot load .*wrong\.sql.*:2: ERROR.*"isues"/s],
    ['create.sql', /chooses its own database/],
    ['cut.sql.gz', /cannot load .*unexpected end/],
    ['echo no seeds; exit 2', /exited with status 2.*no seeds/s],
    ['true', /no table/],
  ])('refuses %s', (source, message) => {
    const path = directoryWith({
      'wrong.sql': 'CREATE TABLE issues ();\nDELETE FROM isues;',
      'create.sql': 'CREATE DATABASE shop;\n\\connect shop\n',
      'cut.sql.gz': gzipSync(SCHEMA).subarray(0, 40),
    });
    return expect(filled(source, path)).rejects.toThrow(message);
  });
});
