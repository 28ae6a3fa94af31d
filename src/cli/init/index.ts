import { existsSync } from 'node:fs';
import { appendFile, readFile } from 'node:fs/promises';
import type { Command } from 'commander';
import { CowproxyError } from '../../errors.js';
import { suiteSchema } from '../../eval/suite/suite-schema.js';
import { writeText } from '../../files/text.js';
import { diagnose } from '../../overlay/index.js';
import { parseYaml } from '../../scoring/yaml.js';
import { printable } from '../output.js';
import { type DoctorReport, showDiagnoses } from '../overlay.js';
import { interruptible } from '../signals.js';
import { reachableUpstream, type UpstreamOptions, upstreamOption } from '../upstream.js';
import { firstSuite } from './first-suite.js';
import { type AppGuess, guessApp, guessDump } from './guess.js';

const SUITE = 'suite.yaml';

interface InitOptions extends UpstreamOptions {
  readonly database?: string;
}

export function addInitCommand(program: Command): void {
  program
    .command('init')
    .description(`write a ${SUITE} for the app in this folder, and check its database`)
    .option('--database <source>', 'a dump, or a command that migrates and seeds, for a throwaway database')
    .addOption(upstreamOption())
    .action(init);
}

async function init(options: InitOptions): Promise<void> {
  if (existsSync(SUITE)) {
    const remedy = `Edit it and run "cowproxy record ${SUITE}", or move it away to start again.`;
    throw new CowproxyError('conflict', `${SUITE} exists already`, remedy);
  }
  const app = guessApp('.');
  const database = options.database ?? (options.upstream ? undefined : guessDump('.'));
  const text = firstSuite(app, database);
  parseYaml(text, suiteSchema, SUITE, 'Correct --database. Nothing was written.');
  await writeText(SUITE, text);
  const guessed = app ? `, which starts the app with: ${printable(app.command)}` : '.';
  console.log(`Wrote ${SUITE}${guessed}`);
  if (await ignoreRuns()) console.log('Added runs/ to .gitignore.');

  await interruptible(`${SUITE} is kept.`, async (signal) => {
    const report = database ? await examineThrowaway(database, app, signal) : await examineUpstream(options);
    const steps = [
      ...(report ? [] : [`Name a dump or a command under "database" in ${SUITE}, or set COW_UPSTREAM_URL.`]),
      ...(report && !database && !report.installed ? ['Add the overlay to the database: cowproxy install'] : []),
      ...(app ? [] : [`Say under "app" in ${SUITE} how to start the app.`]),
      `Put a task and your agent's command in ${SUITE}.`,
      `Do the task once, correctly: cowproxy record ${SUITE}`,
      `Let the agent try: cowproxy eval ${SUITE}`,
    ];
    if (report) showDiagnoses(report, database ? 'The database loads.' : undefined);
    console.log(['\nNext:', ...steps.map((step, index) => `  ${index + 1}. ${step}`)].join('\n'));
    console.log('Or add tasks, record and run them in a browser: cowproxy view');
  });
}

/** Says whether the line had to be added. */
async function ignoreRuns(): Promise<boolean> {
  const known = existsSync('.gitignore') ? await readFile('.gitignore', 'utf8') : '';
  if (/^\uFEFF?(\*\*)?\/?runs\/? *$/m.test(known)) return false;
  const newline = known.includes('\r\n') ? '\r\n' : '\n';
  await appendFile('.gitignore', `${/[^\n]$/.test(known) ? newline : ''}runs/${newline}`).catch((cause: Error) => {
    throw new CowproxyError('invalid', `cannot write .gitignore: ${cause.message}`, 'Add runs/ to it yourself.');
  });
  return true;
}

async function examineUpstream(options: UpstreamOptions): Promise<DoctorReport | undefined> {
  return options.upstream ? diagnose(await reachableUpstream(options)) : undefined;
}

async function examineThrowaway(source: string, app: AppGuess | undefined, signal: AbortSignal): Promise<DoctorReport> {
  const { provideDatabase } = await import('../../launch/database.js');
  console.log(`Filling a throwaway database: ${printable(source)}`);
  const { url, close } = await provideDatabase({ source, directory: process.cwd(), env: app?.env ?? {} }, signal);
  return diagnose(url).finally(close);
}
