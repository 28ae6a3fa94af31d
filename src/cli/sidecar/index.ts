import type { Command } from 'commander';
import { type ServeFlags, serveFlags, type WorkerFlags, workerFlags } from './flags.js';

// The servers are loaded only when they run, so that every other command starts sooner.
export function addSidecarCommands(program: Command): void {
  const serve = program
    .command('serve')
    .description('run the proxy, the HTTP API and the worker')
    .action(async (flags: ServeFlags) => (await import('./run.js')).serve(flags));
  for (const flag of serveFlags()) serve.addOption(flag);

  const worker = program
    .command('worker')
    .description('run only the worker, which keeps scores current and discards expired sessions')
    .action(async (flags: WorkerFlags) => (await import('./run.js')).work(flags));
  for (const flag of workerFlags()) worker.addOption(flag);
}
