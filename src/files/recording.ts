import { parseRecording, type Recording } from '../scoring/index.js';
import { readText } from './text.js';

/** Reads a session file. */
export async function readRecording(path: string): Promise<Recording> {
  return parseRecording(await readText(path), path);
}
