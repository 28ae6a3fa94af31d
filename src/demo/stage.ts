import { pino } from 'pino';
import { install } from '../overlay/index.js';
import { createPool, type Database } from '../postgres/index.js';
import { assemble, type Closable, startSidecar } from '../sidecar/index.js';
import { createThrowawayDatabase } from '../throwaway/database.js';
import { startThrowawayPostgres } from '../throwaway/postgres.js';
import { startTracker, trackerSchema } from './tracker.js';

const FREE_PORT = { host: '127.0.0.1', port: 0 };

export interface Stage extends Closable {
  /** Reaches production directly. */
  readonly db: Database;
  readonly upstream: string;
  /** The app's DATABASE_URL, which leads through the proxy. */
  readonly proxyUrl: string;
  readonly httpUrl: string;
  readonly trackerUrl: string;
}

/** A throwaway database, a sidecar in front of it, and the example app behind that. */
export function setStage(): Promise<Stage> {
  return assemble(async (defer) => {
    const postgres = await startThrowawayPostgres();
    defer(postgres.stop);
    const { url: upstream, drop } = await createThrowawayDatabase(postgres.url);
    defer(drop);
    const db = createPool(upstream);
    defer(() => db.end());
    await db.query(await trackerSchema());
    await install(upstream);

    const sidecar = await startSidecar({
      upstream,
      listen: FREE_PORT,
      http: FREE_PORT,
      unbound: 'lane',
      // So that a search which found nothing is reported with what it looked for.
      recordParameters: true,
      limits: { drainMilliseconds: 1000 },
      logger: pino({ level: 'warn' }, process.stderr),
    });
    defer(sidecar.close);
    const proxyUrl = Object.assign(new URL(upstream), { host: `127.0.0.1:${sidecar.address.port}`, search: '' }).href;
    const tracker = await startTracker(proxyUrl);
    defer(tracker.close);
    return { db, upstream, proxyUrl, httpUrl: sidecar.httpUrl, trackerUrl: tracker.url };
  });
}
