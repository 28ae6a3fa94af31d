import fs from 'node:fs';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { runShell } from '../../src/eval/run/shell.js';
import { loadSuite } from '../../src/eval/suite/suite.js';
import { createInstalledDatabase } from '../support/sidecar.js';
import { APP, CLOSE, SCHEMA, startedPids, suiteWith, withTakes } from './suite.js';

const database = await createInstalledDatabase(SCHEMA);
afterAll(database.drop);

const AT_BOOT = `WITH boot AS (INSERT INTO issues (title) VALUES ('boot')) SELECT state FROM issues WHERE id = 1`;
const look = async (app) => ({
  ...(await app.get('/memory')),
  rows: (await app.query('SELECT title, state FROM issues ORDER BY id')).map((row) => Object.values(row).join(' ')),
});

test('each take gets a fresh instance, booted meanwhile in its starting state, and is not scored for the boot', () => {
  const path = suiteWith({ app: { env: { AT_BOOT } } });
  return withTakes(database, path, async (perform) => {
    const { recording: start } = await perform(async (app) => {
      await vi.waitUntil(() => startedPids(path).length === 2, 20_000);
      await app.get('/memory');
      await app.query(CLOSE);
    });
    expect(start.writes.map(({ after }) => after)).toEqual([['1', 'first', 'closed']]);
    const second = await perform(look, { next: { start } });
    expect(second.result).toMatchObject({ calls: 1, rows: ['first open', 'second open', 'boot open'] });
    expect(second.recording.writes).toEqual([]);
    expect((await perform(look, { start, next: null })).result).toMatchObject({
      atBoot: [{ state: 'closed' }],
      rows: ['first closed', 'second open', 'boot open'],
    });
    expect(startedPids(path)).toHaveLength(3);
    expect((await database.db.query(`SELECT state FROM issues`)).rows).toEqual([{ state: 'open' }, { state: 'open' }]);
  });
});

test('with restart: never an instance stays until it dies, which breaks its take', () => {
  const path = suiteWith({ app: { restart: 'never', env: { AT_BOOT } } });
  return withTakes(database, path, async (perform) => {
    const { recording: start } = await perform((app) => app.get('/memory').then(() => app.query(CLOSE)));
    expect((await perform(look, { start })).result).toMatchObject({
      calls: 2,
      rows: ['first closed', 'second open', 'boot open'],
    });
    const output = fs.openSync(path('output'), 'w');
    onTestFinished(() => fs.closeSync(output));
    const fatal = perform((_, shell) => runShell('curl -s "$APP_URL/die"; sleep 600', shell), { output });
    await expect(fatal).rejects.toThrow('the app exited with status 9');
    expect(fs.readFileSync(path('output'), 'utf8')).toContain('out of memory');
    expect((await perform(look)).result.calls).toBe(1);
  });
});

test("a list starts the instance's own cache before the rest, and only scripts are given the database", () => {
  vi.stubEnv('DATABASE_URL', database.url);
  vi.stubEnv('PGHOSTADDR', '127.0.0.1');
  onTestFinished(vi.unstubAllEnvs);
  const command = [
    `curl -sSf "$CACHE" && ${APP}`,
    'echo $$ >> pids; exec sleep 600',
    `echo $$ >> pids; sleep 0.3; exec node -e "http.createServer((_, reply) => reply.end()).listen($PORT)"`,
  ];
  const env = { CACHE: 'http://127.0.0.1:$PORT_3', PRICE: '$5 or $PORTS' };
  const path = suiteWith({ app: { command, restart: 'never', env } });
  const printed = (take) => async (perform) => {
    await perform((_, shell) => runShell('env > env', shell), take);
    return fs.readFileSync(path('env'), 'utf8');
  };
  return withTakes(database, path, async (perform) => {
    const { env: seen } = (await perform(look)).result;
    expect(seen).toMatchObject({ CACHE: `http://127.0.0.1:${seen.PORT_3}`, PORT_1: seen.PORT, PRICE: env.PRICE });
    expect(new URL(seen.DATABASE_URL).port).toBe(seen.PGPORT);
    expect(seen.PGHOSTADDR).toBeUndefined();
    const [script, agent] = [await printed({})(perform), await printed({ env: { COW_AGENT: 'a' } })(perform)];
    expect(script).toMatch(/^DATABASE_URL=/m);
    expect(script).not.toContain(`:${new URL(database.url).port}/`);
    expect(agent).toContain(`APP_URL=${seen.APP_URL}\n`);
    expect(agent).toContain(`PORT_3=${seen.PORT_3}\n`);
    expect(agent).not.toMatch(/^(DATABASE_URL|PG[A-Z]+)=/m);
  });
});

test.each([
  ['exits', { command: 'echo "no such gem"; exit 3' }, /exited with status 3. Its log ends:\n {2}no such gem/],
  ['never listens', { command: 'echo $$ >> pids; echo wait; exec sleep 600', timeout: 0.5 }, /within 0.5 s.*wait/s],
  ['loses its worker', { command: ['sleep 600', 'exit 4'] }, /lost its command 2, which exited with status 4/],
])('an app that %s stops the work', async (_, app, message) => {
  const work = vi.fn();
  await expect(withTakes(database, suiteWith({ app }), work)).rejects.toThrow(message);
  expect(work).not.toHaveBeenCalled();
});

test.each([
  [{ app: { instances: 0 } }, /app.instances: /],
  [{ app: { ready: 'health' } }, /expected a path/],
  [{ app: { comand: 'x' } }, /comand/],
  [{ settle: 3 }, /write { quiet: 3 }/],
  [{ lanes: { a: null } }, /both "app" and "lanes"/],
  [{ database: 'postgres://localhost/app' }, /A URL goes in COW_UPSTREAM_URL/],
])('a suite with %j is refused', (entries, message) =>
  expect(loadSuite(suiteWith(entries)('suite.yaml'))).rejects.toThrow(message),
);
