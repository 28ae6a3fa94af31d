import { randomBytes } from 'node:crypto';
import { withClient } from '../postgres/index.js';
import { identifier } from '../quote.js';

export interface ThrowawayDatabase {
  readonly url: string;
  drop(): Promise<unknown>;
}

/** An empty database under a name of its own, because the server may be the user's. */
export async function createThrowawayDatabase(serverUrl: string): Promise<ThrowawayDatabase> {
  const name = `cowproxy_${randomBytes(4).toString('hex')}`;
  const run = (statement: string) => withClient(serverUrl, (client) => client.query(statement));
  await run(`CREATE DATABASE ${identifier(name)} TEMPLATE template0`);
  return {
    url: Object.assign(new URL(serverUrl), { pathname: name }).href,
    drop: () => run(`DROP DATABASE ${identifier(name)} WITH (FORCE)`),
  };
}
