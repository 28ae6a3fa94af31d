import { type Command, Option } from 'commander';
import { writeText } from '../../files/text.js';
import { scoreMarkdown } from '../../report/markdown.js';
import { isRight } from '../../report/phrases.js';
import { scorePage } from '../../report/score-page.js';
import { changesText, diffText, scoreText } from '../../report/text.js';
import { calibrate } from '../../scoring/calibration/calibrate.js';
import { formatCalibration } from '../../scoring/calibration/rules-file.js';
import { netChanges, type Recording } from '../../scoring/index.js';
import { jsonOption, type OutputOptions, print } from '../output.js';
import { type UpstreamOptions, upstreamOption } from '../upstream.js';
import { addScoringOptions, readRules, readSession, type ScoringFlags, SESSION_HELP, scoreSession } from './inputs.js';

interface FileFlags {
  readonly output?: string | undefined;
}

interface ReportFlags extends ScoringFlags, FileFlags {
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
    .action(async (sessions: string[], flags: UpstreamOptions & FileFlags) => {
      const recordings: Recording[] = [];
      for (const session of sessions) recordings.push(await readSession(session, flags));
      await emit(formatCalibration(calibrate(recordings)), flags.output);
    });
}

function outputOption(): Option {
  return new Option('-o, --output <file>', 'write to this file instead of standard output');
}

async function emit(text: string, output: string | undefined): Promise<void> {
  if (output === undefined) process.stdout.write(text);
  else await writeText(output, text);
}

async function diff(session: string, flags: ScoringFlags & OutputOptions): Promise<void> {
  if (flags.truth) {
    const { result } = await scoreSession(session, flags);
    print(
      flags,
      result.diff.filter((row) => !isRight(row)),
      () => diffText(result),
    );
  } else {
    const rules = await readRules(flags);
    print(flags, netChanges(await readSession(session, flags), rules), changesText);
  }
}

async function report(session: string, flags: ReportFlags): Promise<void> {
  const { agent, result } = await scoreSession(session, flags);
  const format = flags.format ?? (flags.output?.endsWith('.md') ? 'markdown' : 'html');
  await emit(format === 'html' ? scorePage(result, agent) : scoreMarkdown(result), flags.output);
}
