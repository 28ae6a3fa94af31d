// Turns answers into rules and truths in the suite's files.

import { existsSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { z } from 'zod';
import { zip } from '../../collections.js';
import { CowproxyError } from '../../errors.js';
import { readRecording } from '../../files/recording.js';
import { YamlFile } from '../../files/yaml-file.js';
import { redactTruth } from '../../scoring/privacy/redact.js';
import type { Rules } from '../../scoring/rules.js';
import { phrase } from '../../scoring/rules.js';
import { describeUnfit, unfitRules } from '../../scoring/unfit-rules.js';
import type { Results } from '../results/results.js';
import type { Outcome } from '../results/run-directory.js';
import { readPlan, readResults, readTableNames, trialFiles } from '../results/run-directory.js';
import type { RescoreOptions } from '../run/rescore.js';
import { rescoreRun, suiteOfRun } from '../run/rescore.js';
import type { Suite, Workflow } from '../suite/suite.js';
import { select } from '../suite/suite.js';
import { saveTruth } from '../truths/truth-files.js';
import { FileEdits } from './file-edits.js';
import type { TrialId } from './questions.js';

const about = z.string().min(1).describe('table.column, or a table');
const kind = z.enum(['value', 'write']).describe("The question's kind; value for a column unless set").optional();
const workflow = z.string();

const answerSchema = z.discriminatedUnion(
  'answer',
  [
    z.strictObject({ answer: z.literal('matters'), about, kind }),
    z.strictObject({ answer: z.literal('never'), about, kind }),
    z.strictObject({ answer: z.literal('free'), about, kind, workflow }),
    z.strictObject({
      answer: z.literal('contains'),
      about,
      kind,
      workflow,
      text: z.union([phrase, z.array(phrase).min(1)], 'expected the text that the value must contain, or a list'),
    }),
    z.strictObject({ answer: z.literal('also-right'), workflow, agent: z.string(), trial: z.int().positive() }),
  ],
  'expected matters, never, free, contains or also-right',
);

export const answersSchema = z.strictObject({
  version: z.literal(1, 'expected 1').optional(),
  answers: z.array(answerSchema, 'expected a list of answers'),
});

export type ReviewAnswer = z.output<typeof answerSchema>;

export interface Review {
  readonly results: Results;
  readonly changed: readonly (TrialId & { readonly from: Outcome; readonly to: Outcome })[];
  /** The files that were written. */
  readonly files: readonly string[];
  /** Puts them back, unless one has been edited since, and scores the run again. */
  undo(): Promise<Results>;
}

/** Writes the answers and scores the run again. If one is refused, none is kept. */
export async function applyAnswers(
  run: string,
  answers: readonly ReviewAnswer[],
  options: RescoreOptions = {},
): Promise<Review> {
  const earlier = await readResults(run);
  const plan = await readPlan(run);
  const edits = new FileEdits();
  let results: Results;
  try {
    for (const answer of answers) await write(answer, run, await suiteOfRun(run, plan, options), edits);
    results = await rescoreRun(run, options);
    const emptied = zip(earlier.trials, results.trials).find(
      ([then, now]) => now.idlePasses && !then.idlePasses && then.outcome === 'failed',
    );
    if (emptied) {
      const message = `with this answer, an agent that does nothing would pass workflow "${emptied[0].workflow}"`;
      throw new CowproxyError(
        'conflict',
        message,
        'Nothing was changed. Answer for single workflows, or for a column.',
      );
    }
  } catch (error) {
    await edits.undo();
    await rescoreRun(run, options);
    throw error;
  }
  const changed = zip(earlier.trials, results.trials).flatMap(
    ([{ outcome: from }, { workflow, agent, trial, outcome: to }]) =>
      from === to ? [] : { workflow, agent, trial, from, to },
  );
  return { results, changed, files: edits.paths, undo: () => edits.undo().then(() => rescoreRun(run, options)) };
}

async function write(answer: ReviewAnswer, run: string, suite: Suite, edits: FileEdits): Promise<void> {
  const [own] = 'workflow' in answer ? select('workflow', suite.workflows, [answer.workflow]) : [];
  if (answer.answer === 'also-right') return addTruth(run, suite, own as Workflow, answer, edits);
  const tables = await readTableNames(run);
  const isTable = tables ? unfitRules({ forbidden: [answer.about] }, tables).length === 0 : !answer.about.includes('.');
  const rule = ruleFor(answer, isTable);
  const [unfit] = tables ? unfitRules(rule, tables) : [];
  if (unfit) throw new CowproxyError('invalid', describeUnfit(unfit, 'of the run'), 'Name what a question is about.');

  const shared = own ? undefined : (await YamlFile.open(suite.path)).valueAt(['rules']);
  const file = await YamlFile.open(typeof shared === 'string' ? resolve(dirname(suite.path), shared) : suite.path);
  const place = own ? ['workflows', own.name, 'scoring'] : shared ? [] : ['scoring'];
  for (const [pattern, comparison] of Object.entries(rule.compare ?? {}))
    file.set([...place, 'compare', pattern], comparison);
  for (const pattern of rule.matters ?? []) file.add([...place, 'matters'], pattern);
  for (const part of ['tables', 'columns'] as const)
    for (const pattern of rule.ignore?.[part] ?? []) file.add([...place, 'ignore', part], pattern);
  await edits.change(file.path, () => file.save());
}

/** Any value, where that will do: unlike an ignored column, it must still be written. */
export function ruleFor(answer: Exclude<ReviewAnswer, { answer: 'also-right' }>, isTable: boolean): Rules {
  const { about } = answer;
  if (answer.answer === 'matters') return { matters: [isTable ? `${about}.*` : about] };
  if (answer.answer === 'contains') return { compare: { [about]: { contains: answer.text } } };
  if (isTable) return { ignore: { tables: [about] } };
  return answer.kind === 'write' ? { ignore: { columns: [about] } } : { compare: { [about]: 'any' } };
}

async function addTruth(
  run: string,
  suite: Suite,
  workflow: Workflow,
  { agent, trial }: TrialId,
  edits: FileEdits,
): Promise<void> {
  const { recording: source } = trialFiles(run, workflow.name, agent, trial);
  if (!existsSync(source))
    throw new CowproxyError(
      'not-found',
      `the run has no session of trial ${trial} of agent "${agent}"`,
      'Name a trial that was scored.',
    );
  if (workflow.truths.length === 0)
    throw new CowproxyError(
      'invalid',
      `workflow "${workflow.name}" has no truth to add another to`,
      'Widen its checks, mayChange or answer.',
    );
  const pathOf = (number: number): string => workflow.truthPath.replace(/(\.json)?$/, `.${number}.json`);
  let number = 2;
  while (existsSync(pathOf(number))) number++;
  const truth = { ...redactTruth(await readRecording(source), workflow.scoring.rules), prompt: workflow.prompt };
  await edits.change(pathOf(number), () => saveTruth(pathOf(number), truth));
  const file = await YamlFile.open(suite.path);
  const list = ['workflows', workflow.name, 'truths'];
  const added = [...(file.valueAt(list) ? [] : [workflow.truthPath]), pathOf(number)];
  for (const path of added) file.add(list, relative(dirname(suite.path), path));
  await edits.change(file.path, () => file.save());
}
