import { randomBytes } from 'node:crypto';
import { type FastifyError, type FastifyReply, type FastifyRequest, fastify } from 'fastify';
import { validatorCompiler } from 'fastify-type-provider-zod';
import { isLoopback, isSameSecret } from '../api/browser/forgery.js';
import { AccessError, rootFrom, sendPage, serveForms } from '../api/browser/site.js';
import { describeFailure } from '../api/failures.js';
import { CowproxyError } from '../errors.js';
import { errorPage } from '../report/error-page.js';
import { Bench, type BenchOptions } from './bench.js';
import { historyRoutes } from './routes/history.js';
import { recordingRoutes } from './routes/recording.js';
import { reviewRoutes } from './routes/review.js';
import { runRoutes } from './routes/runs.js';
import { siteOf } from './routes/site.js';
import { workflowRoutes } from './routes/workflows.js';

const HOST = '127.0.0.1';

export interface Workbench {
  /** With its token. */
  readonly url: string;
  /** Leads to `url` once. It is for a browser's command line, which other users of the machine can read. */
  readonly ticketUrl: string;
  close(): Promise<void>;
}

const newSecret = (): string => randomBytes(24).toString('base64url');

/** The token is the first segment of every path. A cookie would also go to the app, since cookies ignore ports. */
function splitToken(url = '/'): { token: string; rest: string } {
  const [, token = '', rest = ''] = /^\/([^/?]*)(.*)$/s.exec(url) ?? [];
  return { token, rest };
}

export async function startWorkbench(options: BenchOptions & { readonly port: number }): Promise<Workbench> {
  const bench = new Bench(options);
  await bench.suite();
  const [token, formToken] = [newSecret(), newSecret()];
  const tickets = [newSecret()];
  const app = fastify({
    rewriteUrl: ({ url }) => `/${splitToken(url).rest.replace(/^\//, '')}`,
    frameworkErrors: sendFailure,
    routerOptions: { maxParamLength: 1000 },
    forceCloseConnections: true,
  });
  app.setValidatorCompiler(validatorCompiler).setErrorHandler(sendFailure);
  app.setNotFoundHandler(() => {
    throw new CowproxyError('not-found', 'there is no such page', 'Check the address.');
  });
  app.addHook('onRequest', async ({ originalUrl, hostname }, reply) => {
    reply.header('x-content-type-options', 'nosniff').header('cache-control', 'no-store');
    const presented = splitToken(originalUrl);
    // A page whose own name has been pointed at 127.0.0.1 still sends that name.
    if (!isLoopback(hostname)) throw locked();
    if (tickets.some((ticket) => isSameSecret(presented.token, ticket))) tickets.pop();
    else if (!isSameSecret(presented.token, token)) throw locked();
    else if (presented.rest.startsWith('/')) return;
    return reply.redirect(`/${token}/`, 303);
  });
  serveForms(app, formToken);
  for (const routes of [workflowRoutes, recordingRoutes, runRoutes, reviewRoutes, historyRoutes])
    await app.register(routes, siteOf(bench, formToken));

  await app.listen({ host: HOST, port: options.port }).catch((cause: Error) => {
    const message = `the workbench cannot listen on ${HOST}:${options.port}: ${cause.message}`;
    throw new CowproxyError('unavailable', message, 'Choose another --port, or leave that out.', { cause });
  });
  return {
    url: `${app.listeningOrigin}/${token}/`,
    ticketUrl: `${app.listeningOrigin}/${tickets[0]}/`,
    close: () => app.close().finally(() => bench.close()),
  };
}

function locked(): AccessError {
  return new AccessError({
    kind: 'forbidden',
    message: "this address lacks the workbench's token, which is new at each start",
    remedy: 'Open the address that "cowproxy view" printed.',
  });
}

function sendFailure(error: FastifyError, { url }: FastifyRequest, reply: FastifyReply): void {
  const [status, failure] = describeFailure(error);
  if (status === 500) console.error(error);
  sendPage(reply.code(status), errorPage(failure, { href: rootFrom(url), label: 'Workflows' }));
}
