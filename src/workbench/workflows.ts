// The suite's workflows: what each still needs, and the edits that a person can make without opening the file.

import { existsSync } from 'node:fs';
import { z } from 'zod';
import { CowproxyError } from '../errors.js';
import { FileEdits } from '../eval/review/file-edits.js';
import { filled, named } from '../eval/suite/fields.js';
import { fileName } from '../eval/suite/file-names.js';
import { loadSuite, type Suite, type Workflow } from '../eval/suite/suite.js';
import { recipeOf } from '../eval/truths/takes.js';
import { readRecording } from '../files/recording.js';
import { YamlFile } from '../files/yaml-file.js';
import type { Recording } from '../recording/types.js';
import { isForOtherPrompt } from '../scoring/drift/staleness.js';

export interface Truth {
  readonly path: string;
  /** Absent until it is recorded. */
  readonly recording: Recording | undefined;
}

export type Standing = 'unrecorded' | 'unprepared' | 'reworded' | 'recorded' | 'scripted' | 'truthless';

export interface WorkflowState {
  readonly workflow: Workflow;
  readonly truths: readonly Truth[];
  readonly standing: Standing;
}

export async function stateOf(workflow: Workflow): Promise<WorkflowState> {
  const truths: Truth[] = [];
  for (const path of workflow.truths)
    truths.push({ path, recording: existsSync(path) ? await readRecording(path) : undefined });
  return { workflow, truths, standing: standingOf(workflow, truths) };
}

function standingOf(workflow: Workflow, truths: readonly Truth[]): Standing {
  const isScripted = recipeOf(workflow) !== undefined;
  // Each run takes a script's truth anew.
  const needed = truths.slice(Number(isScripted));
  if (needed.some(({ recording }) => !recording)) return 'unrecorded';
  if (workflow.start && !existsSync(workflow.start)) return 'unprepared';
  if (needed.some(({ recording }) => recording && isForOtherPrompt(recording, workflow.prompt))) return 'reworded';
  if (isScripted) return 'scripted';
  return truths.length > 0 ? 'recorded' : 'truthless';
}

export function canRun({ standing }: WorkflowState): boolean {
  return standing === 'recorded' || standing === 'scripted' || standing === 'truthless';
}

/** URLs and forms name workflows and agents as files do, since a name itself may be anything, such as "..". */
export function withFileName<Entry extends { readonly name: string }>(
  kind: 'workflow' | 'agent',
  entries: readonly Entry[],
  wanted: string,
): Entry {
  const found = entries.find(({ name }) => fileName(name) === wanted);
  if (found) return found;
  throw new CowproxyError('not-found', `there is no ${kind} "${wanted}"`, 'It may have been renamed or removed.');
}

export function workflowPath({ name }: { readonly name: string }): string {
  return `workflows/${fileName(name)}`;
}

export async function addWorkflow(suite: Suite, name: string, typed: string): Promise<void> {
  if (suite.workflows.some((workflow) => workflow.name === name))
    throw new CowproxyError('conflict', `the suite has a workflow "${name}" already`, 'Choose another name.');
  const prompt = promptFor(name, typed);
  await edit(suite, (file) => file.set(['workflows', name], { prompt }), { name, prompt });
}

export async function rewordWorkflow(suite: Suite, { name }: Workflow, typed: string): Promise<void> {
  const prompt = promptFor(name, typed);
  await edit(suite, (file) => file.replace(['workflows', name, 'prompt'], prompt), { name, prompt });
}

/** Its truths' files stay. */
export async function removeWorkflow(suite: Suite, { name }: Workflow): Promise<void> {
  if (suite.workflows.length === 1)
    throw new CowproxyError('conflict', 'a suite needs at least one workflow', 'Add another one first.');
  await edit(suite, (file) => file.remove(['workflows', name]));
}

function promptFor(name: string, typed: string): string {
  // A browser sends every line break as CRLF.
  const prompt = typed.replace(/\r\n?/g, '\n').trim();
  const [badName] = named(z.unknown()).safeParse({ [name]: prompt }).error?.issues ?? [];
  if (badName?.code === 'invalid_key') throw new CowproxyError('invalid', badName.message, 'Choose another name.');
  if (!filled.safeParse(prompt).success) {
    const message = `a prompt is text of 1 to ${filled.maxLength?.toLocaleString('en')} characters`;
    throw new CowproxyError('invalid', message, 'Say in it what the agent is to do.');
  }
  return prompt;
}

/** The file is put back unless it still loads, and reads back as `expected`. */
async function edit(
  { path }: Suite,
  change: (file: YamlFile) => void,
  expected?: Pick<Workflow, 'name' | 'prompt'>,
): Promise<void> {
  const [file, edits] = [await YamlFile.open(path), new FileEdits()];
  change(file);
  await edits.change(path, () => file.save());
  try {
    const { workflows } = await loadSuite(path);
    if (expected && workflows.find(({ name }) => name === expected.name)?.prompt !== expected.prompt)
      throw new CowproxyError('invalid', `a suite cannot hold a workflow "${expected.name}"`, 'Choose another name.');
  } catch (error) {
    await edits.undo();
    throw error;
  }
}
