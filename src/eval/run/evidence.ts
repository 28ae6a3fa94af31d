// What the database showed around a trial, stored so that it can be judged again without one.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { saveJson } from '../../files/text.js';
import type { Recording } from '../../recording/types.js';
import { expectedValueSchema } from '../../scoring/answers/reply.js';
import { driftSchema } from '../../scoring/drift/types.js';
import { checkResultSchema } from '../expect/checks.js';
import type { TrialFiles } from '../results/run-directory.js';
import { readJson } from '../results/run-directory.js';
import { digest, fileName } from '../suite/file-names.js';
import type { Workflow } from '../suite/suite.js';

const VERSION = 1;

const obstacle = z.object({ outcome: z.enum(['undecided', 'broken']), problem: z.string() });

const evidenceSchema = z.object({
  version: z.literal(VERSION),
  /** The number of the truth that was taken for the run before the trial began. */
  take: z.int().optional(),
  /** The one taken after it had failed, and what production did between the trial's start and then. */
  retake: z.object({ number: z.int(), drift: driftSchema }).optional(),
  /** By the digest of a truth's writes. */
  drifts: z.record(z.string(), driftSchema).optional(),
  checks: z.array(checkResultSchema).optional(),
  /** The checks before anything was done. */
  idleChecks: z.array(checkResultSchema).optional(),
  /** What the answer's query gave before the trial and after it. */
  answer: z.object({ sql: z.string(), values: z.array(z.array(expectedValueSchema)) }).optional(),
  /** Why the trial has no verdict, however it scores. */
  obstacle: obstacle.optional(),
  /** Why its failure would be none of the agent's. */
  excuse: obstacle.optional(),
});

export type TrialEvidence = Omit<z.output<typeof evidenceSchema>, 'version'>;
export type Obstacle = z.output<typeof obstacle>;

const pathOf = ({ directory }: TrialFiles): string => join(directory, 'evidence.json');

export async function readEvidence(files: TrialFiles): Promise<TrialEvidence> {
  return existsSync(pathOf(files)) ? readJson(pathOf(files), evidenceSchema) : {};
}

export async function addEvidence(files: TrialFiles, more: TrialEvidence): Promise<void> {
  await saveJson(pathOf(files), { version: VERSION, ...(await readEvidence(files)), ...more });
}

export function takePath(run: string, { name }: Workflow, number: number): string {
  return join(run, 'truths', `${fileName(name)}.take-${number}.json`);
}

/** Where a run keeps what it learned of a workflow that was never recorded. */
export function learnedInRun(run: string, { name }: Workflow): string {
  return join(run, 'truths', `${fileName(name)}.learned.yaml`);
}

export function digestOfTruth({ writes }: Recording): string {
  return digest(writes);
}
