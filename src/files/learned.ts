// What `record` has learned of a workflow, in a file beside its truth.

import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { Document } from 'yaml';
import { z } from 'zod';
import type { Calibration } from '../scoring/calibration/calibrate.js';
import { addProposals, conclusionOf, yamlComment } from '../scoring/calibration/rules-file.js';
import { rulesSchema } from '../scoring/rules.js';
import { parseYaml } from '../scoring/yaml.js';
import { readText, saveFile } from './text.js';

const WEEK_SECONDS = 7 * 24 * 3600;

const learnedSchema = z.strictObject({
  version: z.literal(1, 'expected 1'),
  late: z.number('expected a number of seconds').nonnegative().max(WEEK_SECONDS).default(0),
  scoring: rulesSchema.default({}),
});

export type Learned = z.output<typeof learnedSchema>;

export function learnedPath(truthPath: string): string {
  return `${truthPath.replace(/\.json$/, '')}.learned.yaml`;
}

export async function readLearned(path: string): Promise<Learned | undefined> {
  return existsSync(path) ? parseLearned(await readText(path), path) : undefined;
}

export function parseLearned(text: string, name: string): Learned {
  return parseYaml(text, learnedSchema, name, 'Correct the file, or record the workflow again.');
}

/** How long to wait for an app that was seen to write this late. */
export function waitFor(lateness: number): number {
  return lateness > 0 ? 1.5 * lateness : 0;
}

/** Leaves no file if there is nothing to say. */
export async function saveLearned(path: string, calibration: Calibration | undefined, late: number): Promise<void> {
  const { proposals = [], scores = [] } = calibration ?? {};
  if (late === 0 && proposals.length === 0 && scores.every(({ pass }) => pass)) return rm(path, { force: true });
  await saveFile(path, formatLearned(calibration, late));
}

export function formatLearned(calibration: Calibration | undefined, late: number): string {
  const document = new Document({ version: 1 });
  document.commentBefore = yamlComment([
    "Learned by cowproxy, and replaced when the truth is recorded again. The suite's own rules override these.",
    ...(calibration ? conclusionOf(calibration) : []),
  ]);
  if (late > 0) {
    const value = document.createNode(late);
    value.comment = yamlComment(['seconds for which the app went on writing after the task was done']);
    document.set('late', value);
  }
  addProposals(document, ['scoring'], calibration?.proposals ?? []);
  return document.toString({ lineWidth: 0 });
}
