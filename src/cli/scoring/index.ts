import { type Command, Option } from 'commander';
import { scoreMarkdown } from '../../report/markdown.js';
import { scorePage } from '../../report/score-page.js';
import { changesText, diffText, scoreText } from '../../report/text.js';
import { calibrate } from '../../scoring/calibration/calibrate.js';
import { formatCalibration } from '../../scoring/calibration/rules-file.js';
import { wrongRows } from '../../scoring/diff.js';
import { netChanges, type Recording } from '../../scoring/index.js';
import { emit, type FileOptions, jsonOption, type OutputOptions, outputOption, print } from '../output.js';
import { type UpstreamOptions, upstreamOption } from '../upstream.js';
import { addScoringOptions, readRules, readSession, type ScoringFlags, SESSION_HELP, scoreSession } from './inputs.js';

interface ReportFlags extends ScoringFlags, FileOptions {
  readonly format?: 'html' | 'markdown' | undefined;
}

export function addScoringCommands(program: Command): void {
  addScoringOptions(program.command('score'), { needsTruth: true })
    .description('score a session against a truth')
    .addOption(jsonOption())
    .action(async (session: string, flags: ScoringFlags & OutputOptions) => {
      print(flags, (await scoreSession(session, flags)).result, scoreText);
    });

  addScoringOptions(program.command('diff'), { needsTruth: false })
    .description('show the rows that a session changed, or those in which it differs from a truth')
    .addOption(jsonOption())
    .action(diff);

  addScoringOptions(program.command('report'), { needsTruth: true })
    .description('write a page that shows why a session scored as it did')
    .addOption(new Option('--format <name>', 'html unless the output file ends in .md').choices(['html', 'markdown']))
    .addOption(outputOption())
    .action(report);

  program
    .command('calibrate')
    .description('propose the scoring rules under which recordings of one workflow agree')
    .argument('<sessions...>', `two or more, each ${SESSION_HELP}`)
    .addOption(outputOption())
    .addOption(upstreamOption())
    .action(async (sessions: string[], flags: UpstreamOptions & FileOptions) => {
      const recordings: Recording[] = [];
      for (const session of sessions) recordings.push(await readSession(session, flags));
      await emit(flags, formatCalibration(calibrate(recordings)));
    });
}

async function diff(session: string, flags: ScoringFlags & OutputOptions): Promise<void> {
  if (flags.truth) {
    const { result } = await scoreSession(session, flags);
    print(flags, wrongRows(result), () => diffText(result));
  } else {
    const rules = await readRules(flags);
    print(flags, netChanges(await readSession(session, flags), rules), changesText);
  }
}

async function report(session: string, flags: ReportFlags): Promise<void> {
  const { agent, result } = await scoreSession(session, flags);
  const format = flags.format ?? (flags.output?.endsWith('.md') ? 'markdown' : 'html');
  await emit(flags, format === 'html' ? scorePage(result, agent) : scoreMarkdown(result));
}
