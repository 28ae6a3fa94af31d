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
        if (performance.now() - firstAt > ECHO_MILLISECONDS) process.exit(128 + constants.signals[signal]);
        resolve(signal);
      });
    }
  });
}
