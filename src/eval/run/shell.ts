import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describeExit, GRACE_MILLISECONDS, signalGroup } from '../../launch/program.js';
import { inheritedVariables } from '../../launch/variables.js';
import type { Variables } from '../suite/fields.js';

export interface ShellOptions {
  readonly directory: string;
  readonly env: Variables;
  /** Do not pass on this process's DATABASE_URL and PG* variables, which may lead to production. */
  readonly hidesDatabase?: boolean | undefined;
  readonly input: string;
  /** The descriptor that gets both output streams, or one for each. */
  readonly output: number | readonly [output: number | 'ignore', error: number];
  /** Seconds. */
  readonly timeout: number;
  readonly signal: AbortSignal;
  /** Let what the command started in the background live on, if it ends by itself. */
  readonly keepChildren: boolean;
}

export interface Exit {
  /** Null if a signal ended it. */
  readonly status: number | null;
  readonly timedOut: boolean;
  /** Completes "The agent ...". */
  readonly description: string;
}

/** Runs a command in a process group of its own. If `signal` aborts, it ends the command and then throws. */
export async function runShell(command: string, options: ShellOptions): Promise<Exit> {
  const { output, signal, timeout } = options;
  signal.throwIfAborted();
  const child = spawn(command, {
    shell: true,
    detached: true,
    cwd: options.directory,
    env: { ...inheritedVariables(options), ...options.env },
    stdio: ['pipe', ...(typeof output === 'number' ? [output, output] : output)],
  });
  // A command need not read its input.
  child.stdin?.on('error', () => {}).end(options.input);

  let stopping: NodeJS.Timeout | undefined;
  const stop = (): void => {
    signalGroup(child, 'SIGTERM');
    stopping ??= setTimeout(() => signalGroup(child, 'SIGKILL'), GRACE_MILLISECONDS);
  };
  const deadline = setTimeout(stop, timeout * 1000);
  signal.addEventListener('abort', stop);
  try {
    await once(child, 'exit');
  } finally {
    clearTimeout(deadline);
    clearTimeout(stopping);
    signal.removeEventListener('abort', stop);
    if (stopping || !options.keepChildren) signalGroup(child, 'SIGKILL');
  }
  signal.throwIfAborted();

  if (stopping) return { status: null, timedOut: true, description: `did not finish within ${timeout} s` };
  return { status: child.exitCode, timedOut: false, description: describeExit(child) };
}
