import { CowproxyError } from '../errors.js';
import type { Recording } from './recording.js';
import type { RowChange, Score, ScoreOptions } from './types.js';

/** Scores an agent's session against a truth, or against the best of several. */
export function score(_agent: Recording, _truth: Recording | readonly Recording[], _options: ScoreOptions = {}): Score {
  throw new CowproxyError('unavailable', 'scoring is not built yet', 'Use a later commit.');
}

/** What a session changed, row by row. */
export function netChanges(_recording: Recording, _options: ScoreOptions = {}): RowChange[] {
  throw new CowproxyError('unavailable', 'scoring is not built yet', 'Use a later commit.');
}
