import type { Command } from 'commander';
import { stopSignal } from '../signals.js';
import { type UpstreamOptions, upstreamOption } from '../upstream.js';
import { wholeNumber } from '../values.js';
import { stageOptions } from './stage.js';

interface ViewOptions extends UpstreamOptions {
  readonly runs: string;
  readonly port?: number;
  readonly open: boolean;
}

export function addViewCommand(program: Command): void {
  program
    .command('view')
    .description('open a workbench in the browser, in which to record, run and review a suite')
    .argument('[suite]', 'the suite file', 'suite.yaml')
    .option('--runs <directory>', 'where runs are found and stored', 'runs')
    .option('--port <number>', 'the port on 127.0.0.1 (default: a free one)', wholeNumber(1, 65_535))
    .option('--no-open', 'only print the address')
    .addOption(upstreamOption())
    .action(view);
}

async function view(suitePath: string, options: ViewOptions): Promise<void> {
  const stopped = stopSignal();
  const { startWorkbench } = await import('../../workbench/server.js');
  const { runs, port = 0 } = options;
  const workbench = await startWorkbench({ suitePath, runs, port, stage: stageOptions(options) });
  console.log(`The workbench is at ${workbench.url}`);
  console.log("Whoever has this address can run the suite's commands. Press Ctrl-C to stop.");
  if (options.open) {
    const { default: open } = await import('open');
    await open(workbench.ticketUrl).catch(() =>
      console.error('No browser could be started. Open the address yourself.'),
    );
  }
  await stopped;
  await workbench.close();
}
