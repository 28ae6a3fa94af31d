import { constants } from 'node:os';

// One Ctrl-C often arrives twice: from the terminal, and passed on by npm.
const ECHO_MILLISECONDS = 1000;

/** Resolves at the first request to stop. A later one ends the process at once. */
export function stopSignal(): Promise<NodeJS.Signals> {
  let firstAt: number | undefined;
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
      process.on(signal, () => {
        firstAt ??= performance.now();
        if (performance.now() - firstAt > ECHO_MILLISECONDS) process.exit(statusAfter(signal));
        resolve(signal);
      });
    }
  });
}

/** What a shell reports for a command that this signal ended. */
export function statusAfter(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}

/** Runs `work` with a signal that a request to stop aborts, so that it can end its commands and give back its lanes. */
export async function interruptible(advice: string, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const controller = new AbortController();
  void stopSignal().then((signal) => {
    process.exitCode = statusAfter(signal);
    controller.abort();
  });
  try {
    await work(controller.signal);
  } catch (error) {
    if (!controller.signal.aborted) throw error;
    console.error(`\nInterrupted. ${advice}`);
  }
}
