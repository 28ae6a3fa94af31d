// An app for the tests of the clients, in both languages. It runs whatever SQL is posted to /LANE, on that lane.

import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import pg from 'pg';

export const SCHEMA = `
  CREATE TABLE issues (id serial PRIMARY KEY, title text NOT NULL, state text NOT NULL DEFAULT 'open', note text);
  INSERT INTO issues (title) SELECT 'issue ' || n FROM generate_series(1, 9) n;
  CREATE TABLE users (id serial PRIMARY KEY, name text NOT NULL, password text);
  INSERT INTO users (name) VALUES ('ada')`;

/** A GET only reads. /production goes past the proxy, and ?after=SECONDS runs the statement in the background. */
export async function startSqlApp(proxyUrl, upstream) {
  const pools = new Map();
  const poolOf = (lane) => {
    const settings =
      lane === 'production'
        ? { connectionString: upstream }
        : { connectionString: proxyUrl, options: `-c cow.lane=${lane}` };
    if (!pools.has(lane))
      pools.set(
        lane,
        new pg.Pool({ ...settings, idleTimeoutMillis: 0 }).on('error', () => {}),
      );
    return pools.get(lane);
  };
  const server = http.createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://app');
    const statement = (await text(request)) || 'SELECT count(*) FROM issues';
    const run = () =>
      poolOf(pathname.split('/')[1])
        .query(statement)
        .then(
          ({ rows }) => [200, rows],
          ({ message }) => [500, message],
        );
    const after = searchParams.get('after');
    if (after) setTimeout(run, after * 1000);
    const [status, body] = after ? [202, []] : await run();
    response.writeHead(status).end(JSON.stringify(body ?? []));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    async close() {
      server.close().closeAllConnections();
      await Promise.all([...pools.values()].map((pool) => pool.end()));
    },
  };
}
