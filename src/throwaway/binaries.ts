import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { CowproxyError } from '../errors.js';

export const OLDEST_VERSION = 15;

// Debian, Red Hat, Alpine, Homebrew and Postgres.app keep the server off the PATH, in a folder for each version.
const VERSIONED = [
  '/usr/lib/postgresql/*/bin',
  '/usr/pgsql-*/bin',
  '/usr/libexec/postgresql*',
  '/opt/homebrew/opt/postgresql@*/bin',
  '/usr/local/opt/postgresql@*/bin',
  '/Applications/Postgres.app/Contents/Versions/*/bin',
];

/** The folder of a PostgreSQL server that is recent enough: COW_POSTGRES_BIN, or else the newest one installed. */
export function findPostgresBin(): string | undefined {
  const chosen = process.env.COW_POSTGRES_BIN;
  if (chosen) {
    if (versionIn(chosen) >= OLDEST_VERSION) return chosen;
    throw new CowproxyError(
      'invalid',
      `COW_POSTGRES_BIN is ${chosen}, which has no initdb of PostgreSQL ${OLDEST_VERSION} or later`,
      'Point it at the folder that holds initdb and pg_ctl, or unset it.',
    );
  }
  const folders = [...VERSIONED.flatMap(expand), ...(process.env.PATH ?? '').split(path.delimiter), setUpBin()];
  return folders
    .map((folder) => ({ folder, version: versionIn(folder) }))
    .filter(({ version }) => version >= OLDEST_VERSION)
    .sort((a, b) => b.version - a.version)[0]?.folder;
}

/** Where scripts/setup puts conda-forge's build. The server does not run as root, so it must stay out of root's home. */
function setUpBin(): string {
  return path.join(
    process.getuid?.() === 0 ? '/var/cache' : path.join(os.homedir(), '.cache'),
    'cowproxy/postgres/bin',
  );
}

function expand(pattern: string): string[] {
  const [, parent = '', prefix = '', rest = ''] = /^(.*\/)([^/]*)\*(.*)$/.exec(pattern) ?? [];
  const entries = fs.existsSync(parent) ? fs.readdirSync(parent) : [];
  return entries.filter((entry) => entry.startsWith(prefix)).map((entry) => parent + entry + rest);
}

function versionIn(folder: string): number {
  const initdb = path.join(folder, 'initdb');
  if (!fs.existsSync(initdb)) return 0;
  return Number(/\d+/.exec(spawnSync(initdb, ['--version'], { encoding: 'utf8' }).stdout ?? '')?.[0] ?? 0);
}
