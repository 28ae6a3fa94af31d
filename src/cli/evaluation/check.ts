import type { Command } from 'commander';
import type { WorkflowCheck } from '../../eval/run/self-check.js';
import { loadSuite, select } from '../../eval/suite/suite.js';
import { printable } from '../../report/printable.js';
import type { OutputOptions } from '../output.js';
import { jsonOption, print, table } from '../output.js';
import { interruptible } from '../signals.js';
import type { UpstreamOptions } from '../upstream.js';
import { upstreamOption } from '../upstream.js';
import { withStage } from './stage.js';

const EXIT_FAULTY = 2;

const PARTS = { truth: 'Truth is fresh', script: 'Script passes', idle: 'Doing nothing fails' } as const;

export function addCheckCommand(program: Command): void {
  program
    .command('check')
    .description('show, with no agent, that each truth is fresh, that its script passes and that doing nothing fails')
    .argument('<suite>', 'the suite file')
    .argument('[workflows...]', 'only these workflows')
    .addOption(jsonOption())
    .addOption(upstreamOption())
    .action(async (path: string, names: string[], options: UpstreamOptions & OutputOptions) => {
      const whole = await loadSuite(path);
      const suite = { ...whole, lanes: whole.lanes.slice(0, 1), workflows: select('workflow', whole.workflows, names) };
      const { checkSuite } = await import('../../eval/run/self-check.js');
      await interruptible('Nothing was changed.', async (signal) => {
        const checks = await withStage(suite, options, signal, (db, staged) => checkSuite(db, staged, signal));
        print(options, checks, checksText);
        if (checks.some(({ truth, script, idle }) => truth || script || idle)) process.exitCode = EXIT_FAULTY;
      });
    });
}

function checksText(checks: readonly WorkflowCheck[]): string {
  const parts = Object.keys(PARTS) as (keyof typeof PARTS)[];
  const rows = checks.map((check) => [
    check.workflow,
    ...parts.map((part) => (check[part] === undefined ? null : !check[part])),
  ]);
  const faults = checks.flatMap((check) =>
    parts.flatMap((part) => (check[part] ? printable(`${check.workflow}: ${check[part]}`) : [])),
  );
  return [table(['Workflow', ...Object.values(PARTS)], rows), ...faults].join('\n\n');
}
