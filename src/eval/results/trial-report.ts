import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { z } from 'zod';
import { callsOf, toolUses, withHints } from '../../agents/hints.js';
import { repliesOf } from '../../agents/transcript.js';
import { usageOf } from '../../agents/usage.js';
import { readRecording } from '../../files/recording.js';
import { saveFile, saveJson } from '../../files/text.js';
import type { Recording } from '../../recording/types.js';
import type { ScorePageOptions } from '../../report/score-page.js';
import type { Rules } from '../../scoring/rules.js';
import type { Score } from '../../scoring/types.js';
import { trialPage } from './formats/trial-page.js';
import {
  readAnswer,
  readJson,
  readTranscript,
  type ScoredTrial,
  type TrialFiles,
  trialFiles,
} from './run-directory.js';

/**
 * Adds what the agent's calls show to a trial, and writes its score and its page. A trial that broke before it could be
 * scored has no `evidence`.
 */
export async function publishTrial(
  files: TrialFiles,
  judged: ScoredTrial,
  evidence?: { score: Score; recording: Recording; rules: Rules },
): Promise<ScoredTrial> {
  const [answer, transcript] = [await readAnswer(files), await readTranscript(files)];
  const usage = transcript ? usageOf(repliesOf(transcript)) : null;
  if (!evidence) {
    const trial = { ...judged, usage };
    await saveFile(files.page, trialPage(trial, { answer, transcript }));
    return trial;
  }
  const { recording, rules } = evidence;
  const calls = callsOf(transcript, recording);
  const score = { ...evidence.score, findings: withHints(evidence.score, calls, recording) };
  const findings = score.findings.map(({ kind, message }) => ({ kind, message }));
  const trial = { ...judged, findings, usage, tools: toolUses(calls, score, Boolean(usage?.toolCalls)) };
  const { outcome, problem } = trial;
  await saveJson(files.score, { ...score, pass: outcome === 'passed', outcome, problem, output: basename(files.log) });
  await saveFile(files.page, trialPage(trial, { answer, transcript, scored: { score, recording } }, { rules }));
  return trial;
}

/** The page of a trial that has been published, for a server that gives it a frame of its own. */
export async function storedTrialPage(
  run: string,
  trial: ScoredTrial,
  options: ScorePageOptions = {},
): Promise<string> {
  const files = trialFiles(run, trial.workflow, trial.agent, trial.trial);
  const scored = existsSync(files.score)
    ? { score: await readJson(files.score, z.custom<Score>()), recording: await readRecording(files.recording) }
    : undefined;
  return trialPage(
    trial,
    { answer: await readAnswer(files), transcript: await readTranscript(files), scored },
    options,
  );
}
