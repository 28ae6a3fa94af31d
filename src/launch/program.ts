import { type ChildProcess, spawn } from 'node:child_process';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { inheritedVariables, type Variables } from './variables.js';

/** How long a program may take to tidy up after SIGTERM. */
export const GRACE_MILLISECONDS = 2000;
const LOG_CHARACTERS = 4000;
const LOG_LINES = 30;

/** Descriptor 3 closes when cowproxy ends, however it ends, and the group goes with it. */
const WATCHED = `(trap '' TERM; read _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec /bin/sh -c "$0" 3<&- 2>&1`;

export interface ProgramOptions {
  readonly directory: string;
  readonly env: Variables;
  readonly input?: Readable;
}

/** A shell command in a process group of its own, with the end of what it has printed. */
export class Program {
  /** Completes "It ...", once the command has ended. */
  readonly ended: Promise<string>;
  private readonly child: ChildProcess;
  /** Resolves once no process of the command's holds its output open. */
  private readonly silent: Promise<unknown>;
  private printed = '';
  private stopping: Promise<void> | undefined;

  constructor(
    readonly command: string,
    private readonly options: ProgramOptions,
  ) {
    const { directory, env, input } = options;
    const child = spawn('/bin/sh', ['-c', WATCHED, command], {
      detached: true,
      cwd: directory,
      env: { ...inheritedVariables({ hidesDatabase: true }), ...env },
      stdio: [input ? 'pipe' : 'ignore', 'pipe', 'ignore', 'pipe'],
    });
    this.child = child;
    // A command that fails stops reading, and says why itself.
    if (child.stdin) input?.pipe(child.stdin.on('error', () => {}));
    child.stdout?.setEncoding('utf8').on('data', (text: string) => {
      this.printed = (this.printed + text).slice(-LOG_CHARACTERS);
    });
    this.silent = new Promise((resolve) => child.stdout?.on('close', resolve));
    this.ended = new Promise((resolve) => {
      child.on('error', ({ message }) => resolve(`could not be started (${message})`));
      child.on('exit', () => resolve(describeExit(child)));
    });
  }

  /** Runs a command to its end. Returns nothing if it succeeded, and otherwise how it ended and the end of its log. */
  static async failureOf(command: string, options: ProgramOptions, signal: AbortSignal): Promise<string | undefined> {
    signal.throwIfAborted();
    const program = new Program(command, options);
    const stop = (): Promise<void> => program.stop();
    signal.addEventListener('abort', stop);
    const ending = await program.ended;
    signal.removeEventListener('abort', stop);
    await stop();
    signal.throwIfAborted();
    return program.child.exitCode === 0 ? undefined : `${ending}. ${program.log}`;
  }

  /** A sentence with the last lines of the output. */
  get log(): string {
    const { PGPASSWORD: password } = this.options.env;
    const lines = stripVTControlCharacters(this.printed)
      .replaceAll('\t', '  ')
      .trimEnd()
      .split(/\r?\n|\r/);
    const end = lines.slice(-LOG_LINES).join('\n  ');
    if (!end) return 'It printed nothing.';
    const secrets = password ? [password, encodeURIComponent(password)] : [];
    return `Its log ends:\n  ${secrets.reduce((text, secret) => text.replaceAll(`:${secret}@`, ':***@'), end)}`;
  }

  /** Ends the command and all that it started. */
  stop(): Promise<void> {
    this.stopping ??= (async () => {
      signalGroup(this.child, 'SIGTERM');
      await Promise.race([Promise.all([this.ended, this.silent]), sleep(GRACE_MILLISECONDS, null, { ref: false })]);
      signalGroup(this.child, 'SIGKILL');
      await this.ended;
      for (const stream of this.child.stdio) stream?.destroy();
    })();
    return this.stopping;
  }
}

export function describeExit({ exitCode, signalCode }: ChildProcess): string {
  return exitCode === null ? `was ended by ${signalCode}` : `exited with status ${exitCode}`;
}

export function signalGroup({ pid }: ChildProcess, name: NodeJS.Signals): void {
  try {
    if (pid !== undefined) process.kill(-pid, name);
  } catch {
    // No process of the group is left.
  }
}
