import { randomUUID } from 'node:crypto';
import { pino } from 'pino';
import type { LanePort } from '../proxy/index.js';
import { type Closable, type SidecarOptions, startSidecar } from '../sidecar/index.js';
import { databaseVariables, readLogin, type Variables } from './variables.js';

const FREE_PORT = { host: '127.0.0.1', port: 0 };

export type GatewayOptions = Pick<SidecarOptions, 'limits' | 'recordParameters' | 'traceOperations' | 'directReads'>;

export interface Door extends LanePort {
  /** DATABASE_URL and the PG* variables that lead through it. */
  readonly env: Variables;
}

/** A sidecar that only the programs which a suite starts know of. */
export interface Gateway extends Closable {
  open(lane: string): Promise<Door>;
}

export async function startGateway(upstream: string, options: GatewayOptions = {}): Promise<Gateway> {
  const login = await readLogin(upstream);
  const sidecar = await startSidecar({
    ...options,
    upstream,
    listen: FREE_PORT,
    http: FREE_PORT,
    unbound: 'refuse',
    worker: false,
    // Nobody is told it, since the API would show an agent the truths.
    apiToken: randomUUID(),
    limits: { ...options.limits, drainMilliseconds: 1000 },
    logger: pino({ level: 'warn' }, process.stderr),
  });
  const doors = new Set<LanePort>();
  return {
    close() {
      // A port that still listens would keep the process alive.
      for (const door of doors) door.close();
      return sidecar.close();
    },
    async open(lane) {
      const door = await sidecar.openLanePort(lane);
      const env = databaseVariables({ ...login, host: FREE_PORT.host, port: door.port });
      doors.add(door);
      const close = (): void => {
        if (doors.delete(door)) door.close();
      };
      return { ...door, close, env: { ...env, PGSSLMODE: 'disable' } };
    },
  };
}
