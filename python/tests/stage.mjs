// A throwaway database, a sidecar and an app. It prints their addresses, and stops when its input is closed.

import { once } from 'node:events';
import { pino } from 'pino';
import { install } from '../../dist/overlay/index.js';
import { createPool } from '../../dist/postgres/index.js';
import { assemble, startSidecar } from '../../dist/sidecar/index.js';
import { createThrowawayDatabase } from '../../dist/throwaway/database.js';
import { startThrowawayPostgres } from '../../dist/throwaway/postgres.js';
import { SCHEMA, startSqlApp } from '../../test/harnesses/app.mjs';

const FREE_PORT = { host: '127.0.0.1', port: 0 };
const token = 'a-token-that-is-only-for-these-tests';

const stage = await assemble(async (defer) => {
  const postgres = await startThrowawayPostgres();
  defer(postgres.stop);
  const { url: upstream, drop } = await createThrowawayDatabase(postgres.url);
  defer(drop);
  const db = createPool(upstream);
  await db.query(SCHEMA).finally(() => db.end());
  await install(upstream);
  const logger = pino({ level: 'error' }, process.stderr);
  const options = { upstream, listen: FREE_PORT, http: FREE_PORT, unbound: 'lane', apiToken: token, logger };
  const sidecar = await startSidecar(options);
  defer(sidecar.close);
  const proxyUrl = Object.assign(new URL(upstream), { host: `127.0.0.1:${sidecar.address.port}`, search: '' }).href;
  const app = await startSqlApp(proxyUrl, upstream);
  defer(app.close);
  console.log(JSON.stringify({ api: sidecar.httpUrl, token, app: app.url }));
  return {};
});
await once(process.stdin.resume(), 'end');
await stage.close();
