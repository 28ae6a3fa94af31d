import { type Command, Option } from 'commander';
import { scoreMarkdown } from '../../report/markdown.js';
import { scorePage } from '../../report/score-page.js';
import { changesText, diffText, scoreText } from '../../report/text.js';
import { calibrate } from '../../scoring/calibration/calibrate.js';
import { formatCalibration } from '../../scoring/calibration/rules-file.js';
import { wrongRows } from '../../scoring/diff.js';
import { netChanges, type Recording } from '../../scoring/index.js';
import { loadRecording } from '../../store/index.js';
import { emit, type FileOptions, jsonOption, type OutputOptions, outputOption, print } from '../output.js';
import { type UpstreamOptions, upstreamOption } from '../upstream.js';
import { addScoringOptions, readRules, readSession, type ScoringFlags, SESSION_HELP, scoreSession } from './inputs.js';

const EXIT_FAILED = 2;

interface ReportFlags extends ScoringFlags, FileOptions {
  readonly format?: 'html' | 'markdown' | undefined;
}

export function addScoringCommands(program: Command): void {
  addScoringOptions(program.command('score'), { needsTruth: true })
    .description('score a session against a truth')
    .addOption(jsonOption())
    .option('--check', `exit with ${EXIT_FAILED} if the session does not pass`)
    .action(async (session: string, flags: ScoringFlags & OutputOptions & { check?: boolean }) => {
      const { result } = await scoreSession(session, flags);
      print(flags, result, scoreText);
      if (flags.check && !result.pass) process.exitCode = EXIT_FAILED;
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
    .option('--scripted', 'one script made them all, so whatever differs is the doing of the app')
    .option('--prompt <text>', 'what was asked; a value that it gives is never noise')
    .addOption(outputOption())
    .addOption(upstreamOption())
    .action(
      async (sessions: string[], flags: UpstreamOptions & FileOptions & { scripted?: boolean; prompt?: string }) => {
        const recordings: Recording[] = [];
        for (const session of sessions) recordings.push(await readSession(session, flags));
        await emit(
          flags,
          formatCalibration(calibrate(recordings, { isScripted: flags.scripted, prompt: flags.prompt })),
        );
      },
    );
}

async function diff(session: string, flags: ScoringFlags & OutputOptions): Promise<void> {
  if (flags.truth) {
    const { result } = await scoreSession(session, flags);
    print(flags, wrongRows(result), () => diffText(result));
  } else {
    const options = await readRules(flags, [session]);
    // A fork's rows are promoted with it, so they are reviewed with it.
    const recording = await readSession(session, flags, (db, name) => loadRecording(db, name, { withInherited: true }));
    print(flags, netChanges(recording, options), changesText);
  }
}

async function report(session: string, flags: ReportFlags): Promise<void> {
  const { agent, result, rules } = await scoreSession(session, flags, { withTitles: true });
  const format = flags.format ?? (flags.output?.endsWith('.md') ? 'markdown' : 'html');
  await emit(flags, format === 'html' ? scorePage(result, agent, { rules }) : scoreMarkdown(result));
}
