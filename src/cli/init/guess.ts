// What a project's files say about how to start it.

import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Variables } from '../../launch/variables.js';

export interface AppGuess {
  /** The file that gave it away. */
  readonly clue: string;
  readonly command: string;
  readonly env?: Variables;
  /** A command that migrates and seeds. */
  readonly migration?: string;
}

const SPRING = {
  SERVER_PORT: '$PORT',
  SPRING_DATASOURCE_URL: 'jdbc:postgresql://$PGHOST:$PGPORT/$PGDATABASE',
  SPRING_DATASOURCE_USERNAME: '$PGUSER',
  SPRING_DATASOURCE_PASSWORD: '$PGPASSWORD',
};

const LOCK_FILES = { 'pnpm-lock.yaml': 'pnpm', 'yarn.lock': 'yarn', 'bun.lock': 'bun' };

type Guesser = (text: string, directory: string) => Omit<AppGuess, 'clue'> | undefined;

/** The first that fits counts. A package.json comes late, since apps of every kind have one for their assets. */
const GUESSERS: Readonly<Record<string, Guesser>> = {
  'bin/rails': () => ({ command: 'bin/rails server -p $PORT', migration: 'bin/rails db:migrate db:seed' }),
  'manage.py': () => ({
    command: 'python3 manage.py runserver --noreload $PORT',
    migration: 'python3 manage.py migrate',
  }),
  artisan: () => ({
    // With reloading, the server takes its database from .env alone.
    command: 'php artisan serve --no-reload --port $PORT',
    env: { DB_CONNECTION: 'pgsql', DB_URL: '$DATABASE_URL' },
    migration: 'php artisan migrate --seed',
  }),
  'mix.exs': () => ({ command: 'mix phx.server', migration: 'mix ecto.migrate' }),
  Procfile(text) {
    const [, command] = /^web:[ \t]*(\S.*)/m.exec(text) ?? [];
    return command ? { command: command.trim() } : undefined;
  },
  mvnw: () => ({ command: './mvnw spring-boot:run', env: SPRING }),
  gradlew: () => ({ command: './gradlew --no-daemon bootRun', env: SPRING }),
  'go.mod': () => ({ command: 'go run .' }),
  'main.py': (text) => {
    const [, name] = /^(\w+) *= *FastAPI\(/m.exec(text) ?? [];
    return name ? { command: `uvicorn main:${name} --port $PORT` } : undefined;
  },
  'package.json'(text, directory) {
    const script = ['start', 'dev'].find((name) => scriptsIn(text)?.[name]);
    const [, manager = 'npm'] = Object.entries(LOCK_FILES).find(([file]) => existsSync(join(directory, file))) ?? [];
    return script ? { command: `${manager} run ${script}` } : undefined;
  },
};

export function guessApp(directory: string): AppGuess | undefined {
  for (const [clue, guesser] of Object.entries(GUESSERS)) {
    const path = join(directory, clue);
    const isFile = existsSync(path) && statSync(path).isFile();
    const guess = isFile && guesser(new TextDecoder().decode(readFileSync(path)), directory);
    if (guess) return { clue, ...guess };
  }
  return undefined;
}

/** The dump in the directory, if there is just one. */
export function guessDump(directory: string): string | undefined {
  const dumps = readdirSync(directory).filter((name) => /\.(pg)?dump$|dump.*\.sql(\.gz)?$/i.test(name));
  return dumps.length === 1 ? dumps[0] : undefined;
}

function scriptsIn(manifest: string): Record<string, unknown> | undefined {
  try {
    return JSON.parse(manifest).scripts;
  } catch {
    return undefined;
  }
}
