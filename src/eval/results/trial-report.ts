import { basename } from 'node:path';
import { saveFile, saveJson } from '../../files/text.js';
import type { Recording } from '../../recording/types.js';
import type { Rules } from '../../scoring/rules.js';
import type { Score } from '../../scoring/types.js';
import { brokenTrialPage, trialPage } from './formats/trial-page.js';
import { readAnswer, type ScoredTrial, type TrialFiles } from './run-directory.js';

/** Writes a trial's score and its page. A trial that broke before it could be scored has no `evidence`. */
export async function publishTrial(
  files: TrialFiles,
  trial: ScoredTrial,
  evidence?: { score: Score; recording: Recording; rules: Rules },
): Promise<ScoredTrial> {
  const answer = await readAnswer(files);
  if (!evidence) {
    await saveFile(files.page, brokenTrialPage(trial, answer));
    return trial;
  }
  const { score, recording, rules } = evidence;
  const { outcome, problem } = trial;
  await saveJson(files.score, { ...score, pass: outcome === 'passed', outcome, problem, output: basename(files.log) });
  await saveFile(files.page, trialPage(trial, { score, recording, rules, answer }));
  return trial;
}
