// What an agent prints: all of it goes to the log, and its standard output is also its reply.

import { createReadStream, createWriteStream, readSync, watch, writeSync } from 'node:fs';
import { open, rename, stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import type { Secrets } from '../../scoring/privacy/secrets.js';
import type { TrialFiles } from '../results/run-directory.js';

/** Of a longer reply the end is kept, where the conclusion is. */
export const MAX_ANSWER_BYTES = 1 << 20;

export interface AgentOutput {
  /** Descriptors. */
  readonly answer: number;
  readonly log: number;
  /** Brings the log up to date with the reply. */
  flush(): void;
  /** An agent prints what the app told it, so both files lose their secrets. */
  close(secrets: Secrets): Promise<void>;
}

/** The reply goes to a file and is copied from there, since a daemon that the agent left would hold a pipe open. */
export async function openAgentOutput(files: TrialFiles): Promise<AgentOutput> {
  const log = await open(files.log, 'a');
  const answer = await open(files.answer, 'a+');
  const buffer = Buffer.alloc(1 << 16);
  let copied = 0;
  const flush = (): void => {
    for (let length = buffer.length; length === buffer.length; copied += length) {
      length = readSync(answer.fd, buffer, 0, buffer.length, copied);
      writeSync(log.fd, buffer, 0, length);
    }
  };
  const watcher = watch(files.answer, flush);
  return {
    answer: answer.fd,
    log: log.fd,
    flush,
    async close(secrets) {
      watcher.close();
      flush();
      await Promise.all([log.close(), answer.close()]);
      await concealFile(files.log, secrets);
      await concealFile(files.answer, secrets);
      await keepEnd(files.answer, MAX_ANSWER_BYTES);
    },
  };
}

async function concealFile(path: string, secrets: Secrets): Promise<void> {
  async function* concealLines(chunks: AsyncIterable<string>): AsyncGenerator<string> {
    let unfinished = '';
    for await (const chunk of chunks) {
      const end = chunk.lastIndexOf('\n') + 1;
      if (end > 0) yield secrets.concealText(unfinished + chunk.slice(0, end));
      unfinished = end > 0 ? chunk.slice(end) : unfinished + chunk;
    }
    yield secrets.concealText(unfinished);
  }
  await pipeline(createReadStream(path, 'utf8'), concealLines, createWriteStream(`${path}.part`));
  await rename(`${path}.part`, path);
}

async function keepEnd(path: string, bytes: number): Promise<void> {
  const start = (await stat(path)).size - bytes;
  if (start <= 0) return;
  // Read as text, so that a character that the cut splits leaves valid UTF-8.
  await pipeline(createReadStream(path, { start, encoding: 'utf8' }), createWriteStream(`${path}.part`));
  await rename(`${path}.part`, path);
}
