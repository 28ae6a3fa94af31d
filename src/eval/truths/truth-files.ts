import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { CowproxyError } from '../../errors.js';
import { readRecording } from '../../files/recording.js';
import { saveFile } from '../../files/text.js';
import type { Recording } from '../../scoring/index.js';
import { formatTruth } from '../../scoring/truth-file.js';
import type { Workflow } from '../suite/suite.js';

export function saveTruth(path: string, truth: Recording): Promise<void> {
  return saveFile(path, formatTruth(basename(path, '.json'), truth));
}

export async function readStart(workflow: Workflow): Promise<Recording | undefined> {
  return workflow.start === undefined ? undefined : readRecorded(workflow, workflow.start);
}

export async function readRecorded({ name }: Workflow, path: string): Promise<Recording> {
  if (existsSync(path)) return readRecording(path);
  const remedy = 'Write it with "cowproxy record", or with "cowproxy session export".';
  throw new CowproxyError('not-found', `workflow "${name}" needs ${path}, which does not exist`, remedy);
}
