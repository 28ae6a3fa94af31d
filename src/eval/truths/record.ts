import { existsSync } from 'node:fs';
import { CowproxyError } from '../../errors.js';
import { learnedPath, saveLearned, waitFor } from '../../files/learned.js';
import { readRecording } from '../../files/recording.js';
import { saveFile } from '../../files/text.js';
import type { Recording } from '../../recording/types.js';
import type { Calibration } from '../../scoring/calibration/calibrate.js';
import { calibrate } from '../../scoring/calibration/calibrate.js';
import { conclusionOf } from '../../scoring/calibration/rules-file.js';
import { asYaml } from '../../scoring/findings/settling-rules.js';
import { concealed } from '../../scoring/privacy/conceal.js';
import { redactStart, redactTruth } from '../../scoring/privacy/redact.js';
import { failedWrites } from '../../scoring/refusals.js';
import { formatRecording } from '../../scoring/session-file.js';
import type { Harness } from '../run/harness.js';
import type { SuiteLane } from '../suite/app.js';
import type { Workflow } from '../suite/suite.js';
import type { Performer } from './takes.js';
import { takeOnce } from './takes.js';
import { readStart, saveTruth } from './truth-files.js';

/** How long a first take listens for the writes of background jobs. */
const LISTEN_SECONDS = 4;

export interface RecordRequest {
  readonly lane: SuiteLane;
  readonly workflow: Workflow;
  /** One of the workflow's truths. */
  readonly path: string;
  readonly performer: Performer;
  /** Runs the workflow's setup even if its starting state is saved already. */
  readonly renewStart: boolean;
  /** Saves a truth in which a write failed. */
  readonly allowFailed?: boolean | undefined;
  /** Leaves out of each take what was no part of the task. */
  readonly narrow?: ((take: Recording) => Recording) | undefined;
  /** Shown the recording, it says whether to save it. */
  accept(truth: Recording): Promise<boolean>;
  /** Whether the person will do the workflow a second time. A script always does. */
  again?(): Promise<boolean>;
  /** Gets what was learned, as sentences. */
  onLearned?(lines: readonly string[]): void;
}

/** Records one truth, after the workflow's starting state if that is due, and learns its noise. Says whether it was saved. */
export async function recordTruth(harness: Harness, request: RecordRequest): Promise<boolean> {
  const { lane, workflow, path, performer, narrow = (whole) => whole } = request;
  const prepared = await prepareStart(harness, request);
  const take = { lane, workflow, performer, start: prepared ?? (await readStart(workflow)) };
  const { quiet, command } = harness.suite.settle;
  const { recording, lateness } = await takeOnce(harness, {
    ...take,
    listen: quiet > 0 && !command ? LISTEN_SECONDS : 0,
  });
  const truth = narrow(recording);
  const [failed] = request.allowFailed ? [] : failedWrites(concealed(truth, workflow.ownRules));
  if (failed) {
    throw new CowproxyError(
      'invalid',
      `a write failed in workflow "${workflow.name}": ${failed.error?.message}`,
      'The truth was not saved. If the app does this on purpose, add --allow-failed.',
    );
  }
  if (!(await request.accept(truth))) return false;
  // Only now, since an earlier truth would not fit the keys that this setup generated.
  if (prepared) await saveStart(workflow, prepared);
  await saveTruth(path, redactTruth(truth, workflow.ownRules));
  if (path !== workflow.truthPath) return true;

  await saveLearned(learnedPath(path), undefined, roundUp(lateness));
  const isScripted = typeof performer !== 'function';
  const second =
    isScripted || (await request.again?.())
      ? await takeOnce(harness, { ...take, listen: waitFor(lateness) })
      : undefined;
  const late = roundUp(Math.max(lateness, second?.lateness ?? 0));
  const calibration = second && calibrateTakes(workflow, [truth, narrow(second.recording)], isScripted);
  await saveLearned(learnedPath(path), calibration, late);
  request.onLearned?.([
    ...(calibration?.proposals.map(({ rules, evidence }) => `Learned ${asYaml(rules)}. ${evidence}`) ?? []),
    ...(calibration?.scores.every(({ pass }) => pass) === false ? conclusionOf(calibration) : []),
    ...(late > 0 ? [`The app went on writing for ${late} s, so each trial will wait for that.`] : []),
  ]);
  return true;
}

/** For a workflow that has a setup and needs no truth. */
export async function recordStart(
  harness: Harness,
  request: Pick<RecordRequest, 'lane' | 'workflow' | 'renewStart'>,
): Promise<void> {
  const prepared = await prepareStart(harness, request);
  if (prepared) await saveStart(request.workflow, prepared);
}

export function calibrateTakes(
  { scoring, ownRules: rules, prompt }: Workflow,
  takes: readonly Recording[],
  isScripted: boolean,
): Calibration {
  const named = takes.map((take, n) => ({ ...take, session: `take ${n + 1}` }));
  return calibrate(named, { ...scoring, rules, prompt, isScripted, rulesChecked: true });
}

const roundUp = (seconds: number): number => Math.ceil(seconds * 10) / 10;

async function prepareStart(
  harness: Harness,
  { lane, workflow, renewStart }: Pick<RecordRequest, 'lane' | 'workflow' | 'renewStart'>,
): Promise<Recording | undefined> {
  const { setup: performer, start } = workflow;
  if (!performer || !start || (!renewStart && existsSync(start))) return undefined;
  return (await takeOnce(harness, { lane, workflow, performer, role: 'setup', start: undefined })).recording;
}

function saveStart({ start, scoring }: Workflow, prepared: Recording): Promise<void> {
  return saveTruth(start as string, { ...redactStart(prepared, scoring.rules), prompt: undefined });
}

/** Keeps a truth for a prompt that was only reworded. */
export async function confirmPrompt({ prompt }: Workflow, path: string): Promise<void> {
  await saveFile(path, formatRecording({ ...(await readRecording(path)), prompt }));
}
