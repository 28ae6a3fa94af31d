import { join } from 'node:path';
import { type Command, Option } from 'commander';
import type { RescoreOptions } from '../../eval/run/rescore.js';
import { loadSuite, select } from '../../eval/suite/suite.js';
import { MAX_TRIALS } from '../../eval/suite/suite-schema.js';
import { printable } from '../../report/printable.js';
import { PROFILES } from '../../scoring/index.js';
import { jsonOption, type OutputOptions } from '../output.js';
import { interruptible } from '../signals.js';
import { type UpstreamOptions, upstreamOption } from '../upstream.js';
import { collect, wholeNumber } from '../values.js';
import { addCheckCommand } from './check.js';
import { conclude } from './conclusion.js';
import { showProgress } from './progress.js';
import { addReviewCommand } from './review.js';
import { withStage } from './stage.js';

interface EvalOptions extends UpstreamOptions, OutputOptions {
  readonly out?: string;
  readonly workflow?: string[];
  readonly agent?: string[];
  readonly lane?: string[];
  readonly trials?: number;
  readonly resume?: boolean;
  readonly frozen?: boolean;
  readonly keepSessions?: boolean;
}

export function addEvalCommands(program: Command): void {
  const only = (kind: string): Option =>
    new Option(`--${kind} <name>`, `only this ${kind}; may be repeated`).argParser(collect);
  program
    .command('eval')
    .description("run a suite's agents on its workflows, each trial in a fresh session, and score them")
    .argument('<suite>', 'the suite file')
    .option('--out <directory>', 'where the run is stored (default: runs/ and the time)')
    .addOption(only('workflow'))
    .addOption(only('agent'))
    .addOption(only('lane'))
    .option(
      '--trials <number>',
      "trials of each workflow and agent, in place of the suite's",
      wholeNumber(1, MAX_TRIALS),
    )
    .option('--resume', 'finish the run in --out: keep its trials, except the broken and the undecided ones')
    .option('--frozen', "use the truths' files as they are, and take none anew")
    .option('--keep-sessions', "leave each trial's session in the database")
    .addOption(jsonOption())
    .addOption(upstreamOption())
    .action(evaluate);

  program
    .command('rescore')
    .description("score a stored run again with its suite's present truths and rules; needs no database")
    .argument('<run>', "the run's directory")
    .option('--suite <file>', 'the suite file, if it has moved')
    .addOption(new Option('--profile <name>', "in place of the suite's").choices(PROFILES))
    .option('--frozen', "use the truths' files, and not those that the run took")
    .addOption(jsonOption())
    .action(async (directory: string, options: OutputOptions & RescoreOptions) => {
      const { rescoreRun } = await import('../../eval/run/rescore.js');
      conclude(await rescoreRun(directory, options), directory, options);
    });
  addReviewCommand(program);
  addCheckCommand(program);
}

async function evaluate(path: string, options: EvalOptions, command: Command): Promise<void> {
  if (options.resume && !options.out) command.error('error: --resume needs --out, the directory of the run');
  const whole = await loadSuite(path);
  const suite = {
    ...whole,
    trials: options.trials ?? whole.trials,
    workflows: select('workflow', whole.workflows, options.workflow),
    agents: select('agent', whole.agents, options.agent),
    lanes: select('lane', whole.lanes, options.lane),
  };
  const directory = options.out ?? join('runs', new Date().toISOString().slice(0, 19).replaceAll(':', '-'));
  const onNotice = (notice: string): void => console.error(printable(notice));
  const { frozen = false, resume = false, keepSessions = false } = options;
  const { runSuite } = await import('../../eval/run/run.js');
  await interruptible(`To finish, repeat the command with --resume and --out ${directory}`, async (signal) => {
    const progress = showProgress(directory, suite.lanes.length);
    const run = { directory, frozen, onNotice, resume, keepSessions, signal, ...progress };
    conclude(await withStage(suite, options, signal, (db, staged) => runSuite(db, staged, run)), directory, options);
  });
}
