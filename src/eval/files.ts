import { createHash } from 'node:crypto';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { CowproxyError } from '../errors.js';
import { readText } from '../files/text.js';
import { parseRecording, type Recording } from '../scoring/index.js';

export function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 12);
}

/** A name that is safe as a segment of a path or URL, and distinct even on a file system that ignores case. */
export function fileName(name: string): string {
  if (/^[a-z0-9][a-z0-9_-]*$/.test(name)) return name;
  return `${name.toLowerCase().replace(/[^a-z0-9]+/g, '_')}.${digest(name)}`;
}

/** Creates the directory if needed. An interruption leaves the old file or the new one, never a part. */
export async function saveFile(path: string, text: string): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(`${path}.part`, text);
    await rename(`${path}.part`, path);
  } catch (cause) {
    const message = `cannot write ${path}: ${(cause as Error).message}`;
    throw new CowproxyError('invalid', message, 'Choose a place where you may write.', { cause });
  }
}

export function saveJson(path: string, value: unknown): Promise<void> {
  return saveFile(path, `${JSON.stringify(value, null, 2)}\n`);
}

export async function readRecording(path: string): Promise<Recording> {
  return parseRecording(await readText(path), path);
}
