import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { CowproxyError } from '../errors.js';
import {
  aroundMigration,
  type Diagnosis,
  diagnose,
  type InstallOptions,
  install,
  uninstall,
} from '../overlay/index.js';
import { counted } from '../scoring/wording.js';
import { installJobQueue } from '../store/index.js';
import { jsonOption, type OutputOptions, print, printable } from './output.js';
import { reachableUpstream, type UpstreamOptions, upstreamOption } from './upstream.js';

interface ChangeOptions extends UpstreamOptions {
  readonly lockPatience: number;
}

export function addOverlayCommands(program: Command): void {
  program
    .command('install')
    .description('add the overlay to a database, or upgrade it')
    .addOption(patienceOption())
    .addOption(upstreamOption())
    .action(async (options: ChangeOptions) => {
      const url = await reachableUpstream(options);
      const { tables } = await install(url, changeOptions('Building', options));
      await installJobQueue(url);
      console.log(`Installed for ${counted(tables, 'table')}. "cowproxy doctor" lists any limits.`);
    });

  program
    .command('uninstall')
    .description('remove the overlay and every session')
    .option('--yes', 'confirm that all sessions may be lost')
    .addOption(patienceOption())
    .addOption(upstreamOption())
    .action(async (options: ChangeOptions & { yes?: boolean }) => {
      if (!options.yes) {
        const remedy = 'Export those that you want to keep with "cowproxy session export", then pass --yes.';
        throw new CowproxyError('invalid', 'uninstalling deletes every session', remedy);
      }
      const wasInstalled = await uninstall(await reachableUpstream(options), changeOptions('Removing', options));
      console.log(wasInstalled ? 'Uninstalled.' : 'cowproxy was not installed.');
    });

  program
    .command('doctor')
    .description('name what sessions cannot do in a database, before or after install; exit 1 on an error')
    .addOption(jsonOption())
    .addOption(upstreamOption())
    .action(async (options: UpstreamOptions & OutputOptions) => {
      const report = await diagnose(await reachableUpstream(options));
      showDiagnoses(report, undefined, options);
    });

  program
    .command('migrate')
    .description("run the app's migration with the overlay out of its way, where there are no event triggers")
    .argument('<command...>', 'the migration command, after --')
    .addOption(upstreamOption())
    .action(async ([name = '', ...args]: string[], options: UpstreamOptions) => {
      process.exitCode = await aroundMigration(await reachableUpstream(options), () => run(name, args));
    });
}

export type DoctorReport = Awaited<ReturnType<typeof diagnose>>;

/** Prints what `doctor` found. An error among it is the command's too. */
export function showDiagnoses(report: DoctorReport, heading: string | undefined, options: OutputOptions = {}): void {
  print(options, report, ({ installed, diagnoses }) =>
    [heading ?? `cowproxy is ${installed ? '' : 'not '}installed.`, ...diagnoses.map(describe)].join('\n\n'),
  );
  if (report.diagnoses.some(({ severity }) => severity === 'error')) process.exitCode = 1;
}

function describe({ severity, subject, problem, remedy }: Diagnosis): string {
  return `${severity}: ${printable(subject)}: ${printable(problem)}\n  ${printable(remedy)}`;
}

function patienceOption(): Option {
  return new Option('--lock-patience <seconds>', 'how long to keep trying for each lock')
    .default(60)
    .argParser((text) => {
      if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a whole number of seconds.');
      return Number(text);
    });
}

/** A quick run prints no progress, and a long one a line every two seconds. */
function changeOptions(activity: string, { lockPatience }: ChangeOptions): InstallOptions {
  let printedAt = Date.now();
  return {
    patienceMilliseconds: lockPatience * 1000,
    onProgress({ done, total }) {
      if (Date.now() - printedAt < 2000) return;
      printedAt = Date.now();
      console.error(`${activity} the overlay: ${done} of ${total} parts`);
    },
  };
}

async function run(name: string, args: readonly string[]): Promise<number> {
  try {
    const [code] = await once(spawn(name, args, { stdio: 'inherit' }), 'exit');
    return code ?? 1;
  } catch (error) {
    throw new CowproxyError(
      'invalid',
      `could not run "${name}": ${(error as Error).message}`,
      'Check the command after --.',
    );
  }
}
