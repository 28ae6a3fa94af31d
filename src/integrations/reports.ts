import { createHash } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Verdict } from '../client/index.js';
import { saveFile } from '../files/text.js';

/** A verdict's explanation, and the path at which its page has been saved. */
export async function explainWithReport(verdict: Verdict, directory: string, title: string): Promise<string> {
  const digest = createHash('sha256').update(title).digest('hex').slice(0, 8);
  const path = resolve(directory, `${title.replace(/\W+/g, '-').slice(-80).replace(/^-/, '')}-${digest}.html`);
  await saveFile(path, verdict.report ?? '');
  // A report shows rows of production's.
  await writeFile(join(directory, '.gitignore'), '*.html\n.gitignore\n', { flag: 'wx' }).catch(() => {});
  return `${verdict.explanation}\nReport: ${path}`;
}
