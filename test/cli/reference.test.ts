// Keeps the reference pages in step with the real commands, routes and metrics.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { buildProgram } from '../../src/cli/program.js';
import { serveFlags } from '../../src/cli/sidecar/flags.js';
import { startTestSidecar } from '../support/sidecar.js';

const sidecar = await startTestSidecar('', { worker: false, apiToken: 'token', allowPromote: true });
afterAll(sidecar.stop);

/** The cells of each table row whose first cell matches, without their backticks. */
function rowsOf(page, pattern) {
  const lines = readFileSync(`docs/reference/${page}.md`, 'utf8').split('\n');
  const rows = lines
    .filter((line) => line.startsWith('| `'))
    .map((line) =>
      line
        .replaceAll('`', '')
        .split(/ *(?<!\\)\| */)
        .slice(1),
    );
  return rows.filter(([first]) => pattern.test(first));
}

const leaves = (command, path) =>
  command.commands.length > 0
    ? command.commands.flatMap((child) => leaves(child, [...path, child.name()]))
    : [[path.join(' '), command]];

test('docs/reference/cli.md has every command and flag, and no others', () => {
  const documented = rowsOf('cli', /^[a-z]/).map(([usage, flags]) => [
    /^[a-z]+( [a-z]+)?/.exec(usage)[0],
    (flags.match(/--[\w-]+/g) ?? []).sort(),
  ]);
  const real = leaves(buildProgram(), []).map(([name, { options }]) => {
    const flags = options.map(({ long }) => long).filter((flag) => flag !== '--upstream');
    return [name, ['serve', 'worker'].includes(name) ? [] : flags.sort()];
  });
  expect(Object.fromEntries(documented)).toEqual(Object.fromEntries(real));
});

test('docs/reference/configuration.md has every flag of serve, with its variable and default', () => {
  const shown = ({ defaultValue, defaultValueDescription, optional }) =>
    optional ? (defaultValue ? 'on' : 'off') : String(defaultValueDescription ?? defaultValue ?? '');
  const real = serveFlags()
    .filter(({ negate }) => !negate)
    .map((flag) => [flag.long, flag.envVar, shown(flag)]);
  const documented = rowsOf('configuration', /^--/).map(([flags, variable, fallback]) => [
    flags.split(',')[0],
    variable,
    fallback,
  ]);
  expect(documented.sort()).toEqual(real.sort());
});

test('docs/reference/api.md has every route', async () => {
  const { body } = await sidecar.call('GET', '/openapi.json', undefined, { authorization: 'Bearer token' });
  const real = Object.entries(body.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  expect(
    rowsOf('api', /^[A-Z]+ \//)
      .map(([route]) => route)
      .sort(),
  ).toEqual(real.sort());
});

test('docs/reference/metrics.md has every metric, with its type', async () => {
  const real = (await sidecar.call('GET', '/metrics')).body.match(/(?<=^# TYPE )cow_.*/gm);
  expect(
    rowsOf('metrics', /^cow_/)
      .map(([name, type]) => `${name} ${type}`)
      .sort(),
  ).toEqual(real.sort());
});

test('every link in the manual leads to a file, and to its heading', () => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  const anchorsIn = (page) =>
    readFileSync(page, 'utf8')
      .match(/(?<=^#+ ).*/gm)
      .map(anchorOf);
  const pages = [
    'README.md',
    ...readdirSync('docs', { recursive: true })
      .filter((name) => name.endsWith('.md'))
      .map((name) => `docs/${name}`),
  ];
  const links = pages.flatMap((page) =>
    [...readFileSync(page, 'utf8').matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]+))?\)/g)].map(([, path, anchor]) => ({
      page,
      target: path ? join(dirname(page), path) : page,
      anchor,
    })),
  );
  expect(links).not.toEqual([]);
  expect(
    links.filter(({ target, anchor }) => !existsSync(target) || (anchor && !anchorsIn(target).includes(anchor))),
  ).toEqual([]);
});
