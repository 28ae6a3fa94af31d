import { randomUUID } from 'node:crypto';
import Fastify from 'fastify';
import { type ApplyLabel, fitLabel } from '../../agents/operations.js';
import { type Exit, runShell, type ShellOptions } from './shell.js';

export interface LabelServer {
  readonly url: string;
  /** Returns once no label is being applied any more. */
  close(): Promise<void>;
}

/**
 * Lets one command label its operations: the body of a POST is the label, and an empty body ends the operation.
 * The sidecar's API could do this too, but it would also let an agent read the truths and move the lane.
 */
export async function startLabelServer(apply: ApplyLabel): Promise<LabelServer> {
  const path = `/${randomUUID()}`;
  const server = Fastify({ forceCloseConnections: true });
  let applied: Promise<unknown> = Promise.resolve();
  server.removeAllContentTypeParsers();
  server.addContentTypeParser('*', { parseAs: 'string' }, (_request, body, done) => done(null, body));
  server.post<{ Body: string | undefined }>(path, async ({ body = '' }, reply) => {
    const applying = applied.then(() => apply(fitLabel(body) || null));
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
export async function runLabelling(command: string, shell: ShellOptions, apply: ApplyLabel): Promise<Exit> {
  const labels = await startLabelServer(apply);
  return runShell(command, { ...shell, env: { ...shell.env, COW_LABEL_URL: labels.url } }).finally(labels.close);
}
