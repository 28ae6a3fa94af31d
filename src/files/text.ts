import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { CowproxyError } from '../errors.js';

/** Reads a UTF-8 file that the user named. */
export async function readText(path: string): Promise<string> {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path));
  } catch (cause) {
    const message = `cannot read ${path}: ${(cause as Error).message}`;
    throw new CowproxyError('invalid', message, 'Give the path of a readable UTF-8 file.', { cause });
  }
}

/** Writes where the user said, which may be a pipe or a device. */
export function writeText(path: string, text: string): Promise<void> {
  return writing(path, 'Give a path in a directory that exists and is writable.', () => writeFile(path, text));
}

/** Creates the directory if needed. An interruption leaves the old file or the new one, never a part. */
export function saveFile(path: string, text: string): Promise<void> {
  return writing(path, 'Choose a place where you may write.', async () => {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(`${path}.part`, text);
    await rename(`${path}.part`, path);
  });
}

export function saveJson(path: string, value: unknown): Promise<void> {
  return saveFile(path, `${JSON.stringify(value, null, 2)}\n`);
}

function writing(path: string, remedy: string, write: () => Promise<void>): Promise<void> {
  return write().catch((cause: Error) => {
    throw new CowproxyError('invalid', `cannot write ${path}: ${cause.message}`, remedy, { cause });
  });
}
