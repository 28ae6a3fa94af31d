import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';

/** A directory with these files, for the length of the test. Returns a function that gives paths in it. */
export function directoryWith(files) {
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'cowproxy-eval-'));
  onTestFinished(() => fs.rmSync(directory, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(directory, name)), { recursive: true });
    fs.writeFileSync(path.join(directory, name), text);
  }
  return (...parts) => path.join(directory, ...parts);
}
