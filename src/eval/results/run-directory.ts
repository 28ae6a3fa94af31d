// A run on disk. docs/guides/runs.md lists the files.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { type Transcript, transcriptSchema } from '../../agents/transcript.js';
import { usageSchema } from '../../agents/usage.js';
import { CowproxyError } from '../../errors.js';
import { readText } from '../../files/text.js';
import type { TableNames } from '../../scoring/unfit-rules.js';
import { fileName } from '../suite/file-names.js';

/** Version 1 has whole rows in its sessions, no tables.json, and nothing on what its trials were judged by. */
export const RUN_VERSION = 2;

const version = z.literal([1, RUN_VERSION]);

const planSchema = z.object({
  version,
  /** Relative to the run's directory. */
  suite: z.string(),
  startedAt: z.string(),
  trials: z.int().positive(),
  /** `digest` covers what shapes a trial, and stands in for commands and variables, which may hold secrets. */
  agents: z.array(z.object({ name: z.string(), digest: z.string() })).min(1),
  workflows: z.array(z.object({ name: z.string(), prompt: z.string(), digest: z.string() })).min(1),
});

const attemptSchema = z.object({
  session: z.string(),
  lane: z.string(),
  seconds: z.number(),
  ending: z.enum(['finished', 'crashed', 'timed-out', 'broken']),
  problem: z.string().nullable(),
});

const scoredTrialSchema = z.object({
  workflow: z.string(),
  agent: z.string(),
  trial: z.int(),
  outcome: z.enum(['passed', 'failed', 'undecided', 'crashed', 'timed-out', 'broken']),
  overall: z.number(),
  struct: z.number(),
  content: z.number(),
  truth: z.string().nullable(),
  findings: z.array(z.object({ kind: z.string(), message: z.string() })),
  warnings: z.array(z.string()),
  /** How many operations the proxy saw, reads included. */
  operations: z.int(),
  /** An agent that does nothing would pass this workflow. */
  idlePasses: z.boolean().optional(),
  /** Null if the relay saw no request to a model. */
  usage: usageSchema.nullable().optional(),
  tools: z
    .array(
      z.object({
        tool: z.string(),
        calls: z.int(),
        errors: z.int().nullable(),
        wrongWrites: z.int(),
        utility: z.number(),
      }),
    )
    .optional(),
  ...attemptSchema.omit({ ending: true }).shape,
});

/** Digests of what each workflow was judged by. */
const criteriaSchema = z.array(z.object({ workflow: z.string(), rules: z.string(), truths: z.string() }));

const tablesSchema = z.array(z.object({ schema: z.string(), table: z.string(), columns: z.array(z.string()) }));

const resultsSchema = z.object({
  version,
  profile: z.string(),
  scoringVersion: z.int().default(1),
  criteria: criteriaSchema.default([]),
  trials: z.array(scoredTrialSchema).min(1),
});

/** What a run set out to do. */
export type RunManifest = z.output<typeof planSchema>;
/** How a trial went, before any scoring. */
export type Attempt = z.output<typeof attemptSchema>;
export type ScoredTrial = z.output<typeof scoredTrialSchema>;
export type Criteria = z.output<typeof criteriaSchema>;
export type Outcome = ScoredTrial['outcome'];
/** The part of results.json from which all the rest follows. */
export type StoredResults = z.output<typeof resultsSchema>;

export type TrialFiles = Readonly<
  Record<'directory' | 'attempt' | 'recording' | 'log' | 'answer' | 'transcript' | 'score' | 'page', string>
>;

/** With `run` as '.', the paths are also relative URLs. */
export function trialFiles(run: string, workflow: string, agent: string, trial: number): TrialFiles {
  const directory = `${run}/trials/${fileName(workflow)}/${fileName(agent)}/${trial}`;
  return {
    directory,
    attempt: `${directory}/attempt.json`,
    recording: `${directory}/session.json`,
    log: `${directory}/output.txt`,
    answer: `${directory}/answer.txt`,
    transcript: `${directory}/transcript.json`,
    score: `${directory}/score.json`,
    page: `${directory}/report.html`,
  };
}

export const planPath = (run: string): string => join(run, 'run.json');
export const resultsPath = (run: string): string => join(run, 'results.json');

export const tablesPath = (run: string): string => join(run, 'tables.json');

/** The names that the database had, against which rules are checked when there is no database. */
export async function readTableNames(run: string): Promise<TableNames[] | undefined> {
  return existsSync(tablesPath(run)) ? readJson(tablesPath(run), tablesSchema) : undefined;
}

/** Where a trial's output is, from the run's directory. */
export function outputOf({ workflow, agent, trial }: ScoredTrial): string {
  return trialFiles('.', workflow, agent, trial).log.slice('./'.length);
}

export async function readPlan(run: string): Promise<RunManifest> {
  if (existsSync(planPath(run))) return readJson(planPath(run), planSchema);
  throw new CowproxyError('not-found', `${run} holds no run`, 'Give a directory that "cowproxy eval" wrote.');
}

export async function readAttempt({ attempt }: TrialFiles): Promise<Attempt | undefined> {
  return existsSync(attempt) ? readJson(attempt, attemptSchema) : undefined;
}

/** The agent's final reply. A run of an earlier release has none. */
export async function readAnswer({ answer }: TrialFiles): Promise<string | undefined> {
  return existsSync(answer) ? readText(answer) : undefined;
}

export async function readTranscript({ transcript }: TrialFiles): Promise<Transcript | undefined> {
  return existsSync(transcript) ? readJson(transcript, transcriptSchema) : undefined;
}

export async function readResults(run: string): Promise<StoredResults> {
  await readPlan(run);
  if (!existsSync(resultsPath(run))) throw unfinished(run);
  return readJson(resultsPath(run), resultsSchema);
}

export function unfinished(run: string): CowproxyError {
  const remedy = 'Finish it: repeat the "cowproxy eval" command with --resume and this directory as --out.';
  return new CowproxyError('conflict', `the run in ${run} was interrupted`, remedy);
}

export async function readJson<Schema extends z.ZodType>(path: string, schema: Schema): Promise<z.output<Schema>> {
  const text = await readText(path);
  try {
    return schema.parse(JSON.parse(text));
  } catch (cause) {
    const message = `${path} is damaged, or was written by a later cowproxy`;
    throw new CowproxyError('invalid', message, 'Upgrade cowproxy, or run the evaluation again.', { cause });
  }
}
