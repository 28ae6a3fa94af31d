import { readFile, writeFile } from 'node:fs/promises';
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

export async function writeText(path: string, text: string): Promise<void> {
  await writeFile(path, text).catch((cause: Error) => {
    const message = `cannot write ${path}: ${cause.message}`;
    throw new CowproxyError('invalid', message, 'Give a path in a directory that exists and is writable.', { cause });
  });
}
