import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { inject } from 'vitest';

/** Values arrive as PostgreSQL's text. `settings` are sent at startup. */
export async function connect(url, settings = {}) {
  const options = Object.entries(settings).map(([name, text]) => `-c ${name}=${text.replace(/[\\ ]/g, '\\$&')}`);
  const client = new pg.Client({
    connectionString: url,
    options: options.join(' '),
    types: { getTypeParser: () => (text) => text },
  });
  // A lost connection surfaces through the next query.
  client.on('error', () => {});
  await client.connect();
  return client;
}

export async function using(url, settings, work) {
  const client = await connect(url, settings);
  try {
    return await work(client);
  } finally {
    await client.end();
  }
}

/** The first column of the first row. */
export async function value(client, text, values = []) {
  return (await client.query({ text, values, rowMode: 'array' })).rows[0]?.[0];
}

/** A new database in the test cluster, empty or copied from `template`, in which `setup` has run. */
export async function createDatabase(setup = '', template = 'template1') {
  const cluster = inject('clusterUrl');
  const name = `test_${randomBytes(6).toString('hex')}`;
  const administer = (text) => using(cluster, {}, (client) => client.query(text));
  await administer(`CREATE DATABASE ${name} TEMPLATE ${template}`);
  const url = Object.assign(new URL(cluster), { pathname: name }).href;
  if (setup) await using(url, {}, (client) => client.query(setup));
  return {
    name,
    url,
    drop: () => administer(`DROP DATABASE ${name} WITH (FORCE)`),
  };
}
