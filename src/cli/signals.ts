const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** Resolves at the first request to stop. A second one ends the process at once, as it would have without this. */
export function stopSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => {
    const stop = (signal: NodeJS.Signals): void => {
      for (const name of SIGNALS) process.off(name, stop);
      resolve(signal);
    };
    for (const name of SIGNALS) process.on(name, stop);
  });
}
