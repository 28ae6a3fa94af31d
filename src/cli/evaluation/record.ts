import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import { CowproxyError } from '../../errors.js';
import type { SuiteLane } from '../../eval/suite/app.js';
import { loadSuite, select, type Workflow } from '../../eval/suite/suite.js';
import { type RecordRequest, recordTruth } from '../../eval/truths/record.js';
import { changesText } from '../../report/text.js';
import { netChanges } from '../../scoring/index.js';
import { printable } from '../output.js';
import { interruptible } from '../signals.js';
import { type UpstreamOptions, upstreamOption } from '../upstream.js';
import { withStage } from './stage.js';

interface RecordOptions extends UpstreamOptions {
  readonly script?: string;
  readonly lane?: string;
  readonly overwrite?: boolean;
  readonly allowEmpty?: boolean;
}

export function addRecordCommand(program: Command): void {
  program
    .command('record')
    .description('record the truths that a suite lacks, while a person or a script does each workflow')
    .argument('<suite>', 'the suite file')
    .argument('[workflows...]', 'only these workflows')
    .option('--script <command>', "do each workflow with this command, in place of the workflow's own script")
    .option('--lane <name>', "the lane that the app is on (default: the suite's first)")
    .option('--overwrite', 'also record the truths and starting states that exist')
    .option('--allow-empty', 'save a truth that changes nothing')
    .addOption(upstreamOption())
    .action(record);
}

async function record(path: string, names: string[], options: RecordOptions): Promise<void> {
  const whole = await loadSuite(path);
  const [lane] = select('lane', whole.lanes, options.lane ? [options.lane] : []) as [SuiteLane];
  const suite = { ...whole, lanes: [lane] };
  const due = select('workflow', suite.workflows, names).flatMap((workflow) =>
    workflow.truths.filter((truth) => options.overwrite || !existsSync(truth)).map((truth) => ({ workflow, truth })),
  );
  if (due.length === 0) return console.log('Every truth is recorded. To record again, add --overwrite.');

  const { Harness } = await import('../../eval/run/harness.js');
  await interruptible('What was saved is kept.', (signal) =>
    withStage(suite, options, signal, (db, staged) =>
      Harness.using(db, staged, signal, async (harness) => {
        const dialogue = new Dialogue(signal);
        try {
          for (const { workflow, truth } of due) {
            console.log(`\n${printable(workflow.name)}: ${printable(workflow.prompt.trim())}`);
            const saved = await recordTruth(harness, request(lane, workflow, truth, options, dialogue));
            console.log(saved ? `Saved ${printable(relative('.', truth))}` : 'Not saved.');
          }
        } finally {
          dialogue.close();
        }
      }),
    ),
  );
}

function request(
  lane: SuiteLane,
  workflow: Workflow,
  path: string,
  options: RecordOptions,
  dialogue: Dialogue,
): RecordRequest {
  const script = options.script ?? workflow.script;
  const person = async (): Promise<void> => {
    await dialogue.ask(`Do this in the app on lane "${printable(lane.name)}", then press Enter.`);
  };
  return {
    lane,
    workflow,
    path,
    performer: script ?? person,
    renewStart: Boolean(options.overwrite) && path === workflow.truths[0],
    async accept(truth) {
      const changes = netChanges(truth, workflow.scoring);
      if (changes.length === 0 && !options.allowEmpty) {
        throw new CowproxyError(
          'invalid',
          `nothing changed in workflow "${workflow.name}"`,
          `Check that the app connects to the proxy on lane "${lane.name}". If no change is right, add --allow-empty.`,
        );
      }
      console.log(changesText(changes));
      return script !== undefined || /^\s*(y(es)?)?\s*$/i.test(await dialogue.ask('Save this as the truth? [Y/n]'));
    },
  };
}

/** Opens the standard input only once there is a question, so that scripts can record without one. */
class Dialogue {
  private lines: AsyncIterator<string> | undefined;
  private readonly closing = new AbortController();

  constructor(private readonly signal: AbortSignal) {}

  async ask(question: string): Promise<string> {
    const signal = AbortSignal.any([this.signal, this.closing.signal]);
    this.lines ??= createInterface({ input: process.stdin, signal })[Symbol.asyncIterator]();
    process.stdout.write(`${question} `);
    const { done, value } = await this.lines.next();
    if (!done) return value;
    const remedy = 'Run it in a terminal, or give the workflow a script.';
    throw new CowproxyError('invalid', 'record needs an answer, but its input has ended', remedy);
  }

  close(): void {
    this.closing.abort();
  }
}
