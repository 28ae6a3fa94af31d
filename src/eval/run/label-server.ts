import { randomUUID } from 'node:crypto';
import Fastify from 'fastify';
import { MAX_LABEL_LENGTH } from '../../store/index.js';
import type { Exit, ShellOptions } from './shell.js';
import { runShell } from './shell.js';

export interface LabelServer {
  readonly url: string;
  /** Returns once no label is being applied any more. */
  close(): Promise<void>;
}

/**
 * Lets one command label its operations: the body of a POST is the label, and an empty body ends the operation.
 * The sidecar's API could do this too, but it would also let an agent read the truths and move the lane.
 */
export async function startLabelServer(apply: (label: string | null) => Promise<unknown>): Promise<LabelServer> {
  const path = `/${randomUUID()}`;
  const server = Fastify({ forceCloseConnections: true });
  let applied: Promise<unknown> = Promise.resolve();
  server.removeAllContentTypeParsers();
  server.addContentTypeParser('*', { parseAs: 'string' }, (_request, body, done) => done(null, body));
  server.post<{ Body: string | undefined }>(path, async ({ body = '' }, reply) => {
    // A label is often a tool call with all its arguments, and should not fail the agent for being long.
    const label = body.replaceAll('\0', '').slice(0, MAX_LABEL_LENGTH) || null;
    const applying = applied.then(() => apply(label));
    applied = applying.catch(() => {});
    await applying;
    return reply.code(204).send();
  });
  const address = await server.listen({ host: '127.0.0.1', port: 0 });
  return {
    url: address + path,
    async close() {
      await server.close();
      await applied;
    },
  };
}

/** Runs a command that may label its operations through COW_LABEL_URL. */
export async function runLabelling(
  command: string,
  shell: ShellOptions,
  apply: (label: string | null) => Promise<unknown>,
): Promise<Exit> {
  const labels = await startLabelServer(apply);
  return runShell(command, { ...shell, env: { ...shell.env, COW_LABEL_URL: labels.url } }).finally(labels.close);
}
