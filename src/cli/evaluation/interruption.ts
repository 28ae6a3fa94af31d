const SIGNALS = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };

/** Runs `work` with a signal that Ctrl-C aborts, so that it can end its commands and give back its lanes. */
export async function interruptible(advice: string, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const controller = new AbortController();
  for (const [name, status] of Object.entries(SIGNALS)) {
    process.once(name, () => {
      process.exitCode = status;
      controller.abort();
    });
  }
  try {
    await work(controller.signal);
  } catch (error) {
    if (!controller.signal.aborted) throw error;
    console.error(`\nInterrupted. ${advice}`);
  }
}
