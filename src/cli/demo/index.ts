import type { Command } from 'commander';

export function addDemoCommand(program: Command): void {
  program
    .command('demo')
    .description('score scripted agents on an example app, in a throwaway database')
    .option('--serve', 'keep running afterwards, so that you can open the reports and try the app')
    .action(async (flags: { serve?: boolean }) => (await import('./run.js')).demo(flags.serve ?? false));
}
