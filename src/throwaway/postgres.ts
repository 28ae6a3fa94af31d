import { spawnSync } from 'node:child_process';
import { CowproxyError } from '../errors.js';
import { requireReachable } from '../postgres/index.js';
import { findPostgresBin, OLDEST_VERSION } from './binaries.js';
import { startLocalPostgres } from './local.js';

export { freePort } from './local.js';

const IMAGE = 'postgres:18';

export interface ThrowawayPostgres {
  /** A superuser's URL for the maintenance database. */
  readonly url: string;
  stop(): Promise<void>;
}

/** The first way to get a server that this machine offers: a given URL, installed programs, or Docker. scripts/setup asks too. */
export function findPostgres(): (() => Promise<ThrowawayPostgres>) | undefined {
  const url = process.env.COW_POSTGRES_URL;
  if (url) return () => useGiven(url);
  const bin = findPostgresBin();
  if (bin !== undefined) return () => startLocalPostgres(bin);
  return spawnSync('docker', ['info'], { timeout: 10_000 }).status === 0 ? startContainer : undefined;
}

export async function startThrowawayPostgres(): Promise<ThrowawayPostgres> {
  const start = findPostgres();
  if (!start) throw noPostgres('and no Docker engine is running');
  return start();
}

async function useGiven(url: string): Promise<ThrowawayPostgres> {
  await requireReachable(url).catch((cause: Error) => {
    const remedy = "Set it to a superuser's postgres:// URL on a running server, or unset it.";
    throw new CowproxyError('unavailable', `COW_POSTGRES_URL: ${cause.message}`, remedy, { cause });
  });
  return { url, stop: async () => {} };
}

async function startContainer(): Promise<ThrowawayPostgres> {
  const { GenericContainer, Wait } = await import('testcontainers').catch(() => {
    throw noPostgres('and using Docker needs "npm install testcontainers@11"');
  });
  const container = await new GenericContainer(IMAGE)
    .withEnvironment({ POSTGRES_HOST_AUTH_METHOD: 'trust' })
    .withCommand(['-c', 'fsync=off', '-c', 'max_connections=300'])
    .withExposedPorts(5432)
    // The image starts a first server, for set-up, that takes no TCP connections.
    .withWaitStrategy(Wait.forLogMessage('database system is ready to accept connections', 2))
    .start();
  return {
    url: `postgres://postgres@${container.getHost()}:${container.getMappedPort(5432)}/postgres`,
    stop: async () => void (await container.stop()),
  };
}

function noPostgres(docker: string): CowproxyError {
  return new CowproxyError(
    'unavailable',
    `no PostgreSQL ${OLDEST_VERSION} or later is installed, ${docker}`,
    [
      'Do one of these:',
      '  Debian 12, Ubuntu 24.04 or later:  sudo apt-get install postgresql',
      '  Fedora:                            sudo dnf install postgresql-server postgresql-contrib',
      '  macOS:                             brew install postgresql@18',
      "  A server that you already have:    set COW_POSTGRES_URL to a superuser's URL",
    ].join('\n'),
  );
}
