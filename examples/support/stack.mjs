// A throwaway PostgreSQL with an app's seed data in it, and cowproxy in front.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { freePort, startThrowawayPostgres } from '../../dist/throwaway/postgres.js';
import { output, startServer } from './programs.mjs';

export const COWPROXY = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

export async function query(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  return client.query(text).finally(() => client.end());
}

/** The app's tables, as quoted names. */
export async function tablesOf(url) {
  const { rows } = await query(url, `SELECT quote_ident(tablename) AS name FROM pg_tables WHERE schemaname = 'public'`);
  return rows.map(({ name }) => name).sort();
}

/** Every row of the app's tables, read directly. */
async function rowsOf(url) {
  const selects = (await tablesOf(url)).map((table) => `SELECT tableoid::regclass || t::text AS row FROM ${table} t`);
  return (await query(url, `${selects.join(' UNION ALL ')} ORDER BY 1`)).rows.map(({ row }) => row);
}

export function report(holds, claim) {
  console.log(`${holds ? 'ok  ' : 'FAIL'} ${claim}`);
  if (!holds) process.exitCode = 1;
}

/**
 * Prepares an app on a new database, runs `work`, and reports whether that database's rows are unchanged.
 * `work` gets the app, the URL of its database (`production`), and functions to clone that and to start cowproxy.
 */
export async function withStack(prepare, work) {
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'cowproxy-example-'));
  const cleanups = [
    () => (process.exitCode ? console.log(`The logs are in ${directory}`) : fs.rmSync(directory, { recursive: true })),
  ];
  const tidy = async () => {
    while (cleanups.length > 0) await cleanups.pop()();
  };
  process.once('SIGINT', () => tidy().finally(() => process.exit(130)));
  const owned = (server) => {
    cleanups.push(() => server.stop());
    return server;
  };
  try {
    const postgres = owned(await startThrowawayPostgres());
    const createDatabase = async (role, template = 'template1') => {
      const name = `${role}_${process.pid}`;
      await query(postgres.url, `CREATE DATABASE ${name} TEMPLATE ${template}`);
      cleanups.push(() => query(postgres.url, `DROP DATABASE ${name} WITH (FORCE)`));
      return Object.assign(new URL(postgres.url), { pathname: name }).href;
    };
    const production = await createDatabase('production');
    const port = await freePort();
    console.log('Installing and seeding the app. The first time takes a minute or two.');
    const { key, start } = await prepare(directory, production, port);
    const seeded = await rowsOf(production);

    async function startCowproxy() {
      const [listen, http] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
      await output(process.execPath, [COWPROXY, 'install', '--upstream', production]);
      const serve = [COWPROXY, 'serve', '--listen', listen, '--http', http, '--upstream', production];
      const log = path.join(directory, 'cowproxy.log');
      owned(await startServer(process.execPath, serve, { log, readyUrl: `http://${http}/readyz` }));
      return { databaseUrl: Object.assign(new URL(production), { host: listen }).href, apiUrl: `http://${http}` };
    }

    await work({
      app: { key, url: `http://127.0.0.1:${port}`, start: async (databaseUrl) => owned(await start(databaseUrl)) },
      production,
      cloneProduction: () => createDatabase('clone', new URL(production).pathname.slice(1)),
      startCowproxy,
    });
    const unchanged = JSON.stringify(await rowsOf(production)) === JSON.stringify(seeded);
    report(unchanged, `production's ${seeded.length} rows are unchanged`);
  } catch (error) {
    report(false, error.message);
  } finally {
    await tidy();
  }
}
