import { existsSync } from 'node:fs';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { CowproxyError } from '../../errors.js';

/** Changes to files that can be taken back. */
export class FileEdits {
  private readonly texts = new Map<string, { before: Buffer | undefined; after: Buffer | undefined }>();

  get paths(): string[] {
    return [...this.texts.keys()];
  }

  async change(path: string, write: () => Promise<void>): Promise<void> {
    const { before } = this.texts.get(path) ?? { before: await contentOf(path) };
    await write();
    this.texts.set(path, { before, after: await contentOf(path) });
  }

  async undo(): Promise<void> {
    for (const [path, { after }] of this.texts) {
      if (!isDeepStrictEqual(await contentOf(path), after))
        throw new CowproxyError(
          'conflict',
          `${path} has been edited since`,
          'Take the answer back in the file itself.',
        );
    }
    for (const [path, { before }] of this.texts) await (before ? writeFile(path, before) : rm(path));
    this.texts.clear();
  }
}

async function contentOf(path: string): Promise<Buffer | undefined> {
  return existsSync(path) ? readFile(path) : undefined;
}
