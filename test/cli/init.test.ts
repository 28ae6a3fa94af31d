import fs from 'node:fs';
import { afterAll, expect, inject, test } from 'vitest';
import { firstSuite } from '../../src/cli/init/first-suite.js';
import { guessApp, guessDump } from '../../src/cli/init/guess.js';
import { loadSuite } from '../../src/eval/suite/suite.js';
import { directoryWith } from '../eval/files.js';
import { cowproxy } from '../support/cli.js';
import { createDatabase } from '../support/database.js';

const SCHEMA = 'CREATE TABLE notes (id int PRIMARY KEY);';
const database = await createDatabase(SCHEMA);
afterAll(database.drop);

const init = (path, ...flags) =>
  cowproxy('init', ...flags, { cwd: path(), env: { COW_UPSTREAM_URL: '', COW_POSTGRES_URL: inject('clusterUrl') } });

const manifest = (scripts) => JSON.stringify({ scripts });

test.each([
  [{ 'bin/rails': '', 'package.json': manifest({ start: 'webpack' }) }, 'bin/rails server -p $PORT'],
  [{ 'manage.py': '' }, 'python3 manage.py runserver --noreload $PORT'],
  [{ artisan: '' }, 'php artisan serve --no-reload --port $PORT'],
  [{ mvnw: '' }, './mvnw spring-boot:run'],
  [{ 'main.py': 'api = FastAPI()' }, 'uvicorn main:api --port $PORT'],
  [
    { Procfile: 'worker: jobs\r\nweb:  serve --bind :$PORT --title "a: #1" \r\n' },
    'serve --bind :$PORT --title "a: #1"',
  ],
  [{ Procfile: 'worker: jobs', 'package.json': `\uFEFF${manifest({ dev: 'x' })}`, 'yarn.lock': '' }, 'yarn run dev'],
  [{ 'package.json': manifest({ dev: 'x', start: 'y' }) }, 'npm run start'],
  [{ 'package.json': '{ broken', 'main.py': 'print(1)' }, undefined],
])('the suite for %j loads, and starts the app with %s', async (files, command) => {
  const path = directoryWith(files);
  fs.writeFileSync(path('suite.yaml'), firstSuite(guessApp(path()), undefined));
  const suite = await loadSuite(path('suite.yaml'));
  expect(suite.app?.commands[0]).toBe(command);
  expect(suite.database).toBeUndefined();
  expect(suite.thresholds.pass).toBeGreaterThan(0);
});

test('of two dumps, none is guessed', () => {
  expect(guessDump(directoryWith({ 'a.dump': '', 'dump.sql': '' })())).toBeUndefined();
});

test('init checks the dump that it finds, adds to .gitignore, and overwrites nothing', async () => {
  const path = directoryWith({ 'dump.sql': SCHEMA, '.gitignore': 'log\r\ntest-runs/' });
  const { code, stdout } = await init(path);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/database loads.*1\. Say under "app".*cowproxy eval/s)]);
  expect(fs.readFileSync(path('.gitignore'), 'utf8')).toBe('log\r\ntest-runs/\r\nruns/\r\n');
  expect((await loadSuite(path('suite.yaml'))).database).toBe('dump.sql');

  fs.writeFileSync(path('suite.yaml'), 'mine');
  expect(await init(path)).toMatchObject({ code: 1, stderr: expect.stringContaining('exists already') });
  expect(fs.readFileSync(path('suite.yaml'), 'utf8')).toBe('mine');
});

test("init leaves installing into the user's database to the user", async () => {
  const path = directoryWith({ 'dump.sql': SCHEMA, '.gitignore': '/runs\n' });
  const { stdout } = await init(path, '--upstream', database.url);
  expect(stdout).toMatch(/is not installed.*1\. .*cowproxy install/s);
  expect(fs.readFileSync(path('.gitignore'), 'utf8')).toBe('/runs\n');
  expect((await loadSuite(path('suite.yaml'))).database).toBeUndefined();
});

test('a URL, with its password, is never written into the suite', async () => {
  const path = directoryWith({});
  const { code, stderr } = await init(path, '--database', database.url);
  expect([code, stderr]).toEqual([1, expect.stringContaining('COW_UPSTREAM_URL')]);
  expect(fs.readdirSync(path())).toEqual([]);
});
