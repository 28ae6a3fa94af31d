import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import type { Command } from 'commander';
import { CowproxyError } from '../../errors.js';
import type { ShellOptions } from '../../eval/run/shell.js';
import type { SuiteLane } from '../../eval/suite/app.js';
import { loadSuite, select, type Workflow } from '../../eval/suite/suite.js';
import type { RecordRequest } from '../../eval/truths/record.js';
import { recipeOf } from '../../eval/truths/takes.js';
import { readRecording } from '../../files/recording.js';
import { changesText } from '../../report/text.js';
import { isForOtherPrompt } from '../../scoring/drift/staleness.js';
import { netChanges } from '../../scoring/index.js';
import { printable } from '../output.js';
import { interruptible } from '../signals.js';
import { type UpstreamOptions, upstreamOption } from '../upstream.js';
import { Dialogue } from './dialogue.js';
import { withStage } from './stage.js';

interface RecordOptions extends UpstreamOptions {
  readonly script?: string;
  readonly lane?: string;
  readonly overwrite?: boolean;
  readonly allowEmpty?: boolean;
  readonly allowFailed?: boolean;
  readonly confirm?: boolean;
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
    .option('--allow-failed', 'save a truth in which a write failed')
    .option('--confirm', 'keep the truths whose prompts were reworded, and record nothing')
    .addOption(upstreamOption())
    .action(record);
}

async function record(path: string, names: string[], options: RecordOptions): Promise<void> {
  const whole = await loadSuite(path);
  const [lane] = select('lane', whole.lanes, options.lane ? [options.lane] : []) as [SuiteLane];
  const suite = { ...whole, lanes: [lane] };
  const workflows = select('workflow', suite.workflows, names);
  const { confirmPrompt, recordStart, recordTruth } = await import('../../eval/truths/record.js');
  const due: { workflow: Workflow; truth: string }[] = [];
  for (const workflow of workflows) {
    // One with an answer or checks gets a truth only on request.
    const isAskedFor = names.length > 0 || (options.script !== undefined && !workflow.mayChange);
    for (const truth of workflow.truths.length === 0 && isAskedFor ? [workflow.truthPath] : workflow.truths) {
      const isOutworded =
        !options.overwrite && existsSync(truth) && isForOtherPrompt(await readRecording(truth), workflow.prompt);
      if (isOutworded && options.confirm) await confirmPrompt(workflow, truth);
      // A script would only repeat its own way in place of another right one.
      const isOtherWay = truth !== workflow.truthPath && recipeOf(workflow) !== undefined && existsSync(truth);
      if ((options.overwrite || isOutworded || !existsSync(truth)) && !isOtherWay) due.push({ workflow, truth });
    }
  }
  if (options.confirm) return console.log('The truths now hold for their prompts.');
  const starts = workflows.filter(({ setup, start }) => setup && start && (options.overwrite || !existsSync(start)));
  if (due.length + starts.length === 0)
    return console.log('Every truth is recorded. To record again, add --overwrite.');

  const { Harness } = await import('../../eval/run/harness.js');
  await interruptible('What was saved is kept.', (signal) =>
    withStage(suite, options, signal, (db, staged) =>
      Harness.using(db, staged, signal, async (harness) => {
        const dialogue = new Dialogue(signal);
        try {
          for (const workflow of starts.filter(({ truths }) => truths.length === 0))
            await recordStart(harness, { lane, workflow, renewStart: Boolean(options.overwrite) });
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
  const script = options.script ?? recipeOf(workflow);
  const ask = async (question: string): Promise<string> => {
    const answer = await dialogue.ask(question);
    if (answer !== undefined) return answer;
    const remedy = 'Run it in a terminal, or give the workflow a script.';
    throw new CowproxyError('invalid', 'record needs an answer, but its input has ended', remedy);
  };
  const person = async ({ env }: ShellOptions): Promise<void> => {
    const place = env.APP_URL ? `at ${env.APP_URL}` : `on lane "${lane.name}"`;
    await ask(`Do this in the app ${printable(place)}, then press Enter.`);
  };
  return {
    allowFailed: options.allowFailed,
    again: async () =>
      /^\s*y(es)?\s*$/i.test((await dialogue.ask('Do it once more, so that what varies can be learned? [y/N]')) ?? ''),
    onLearned: (lines) => {
      for (const line of lines) console.log(printable(line));
    },
    lane,
    workflow,
    path,
    performer: script ?? person,
    renewStart: Boolean(options.overwrite) && path === workflow.truths[0],
    async accept(truth) {
      const changes = netChanges(truth, workflow.scoring);
      if (changes.length === 0 && workflow.truths.length === 0) return false;
      if (changes.length === 0 && !options.allowEmpty) {
        throw new CowproxyError(
          'invalid',
          `nothing changed in workflow "${workflow.name}"`,
          `Check that the app connects to the proxy on lane "${lane.name}". If no change is right, add --allow-empty.`,
        );
      }
      console.log(changesText(changes));
      return script !== undefined || /^\s*(y(es)?)?\s*$/i.test(await ask('Save this as the truth? [Y/n]'));
    },
  };
}
