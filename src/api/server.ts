import swagger from '@fastify/swagger';
import fastify, { type FastifyInstance } from 'fastify';
import {
  jsonSchemaTransform,
  jsonSchemaTransformObject,
  serializerCompiler,
  validatorCompiler,
} from 'fastify-type-provider-zod';
import type { Logger } from 'pino';
import { CowproxyError } from '../errors.js';
import { checkAccess, isLoopback } from './access.js';
import type { ApiContext } from './context.js';
import { failureSender, sendNotFound } from './failures.js';
import { laneRoutes } from './lanes.js';
import { leaseRoutes } from './leases/routes.js';
import { pageRoutes } from './pages.js';
import { probeRoutes } from './probes.js';
import { promotionRoutes, undoRoutes } from './promotion.js';
import { recordingRoutes } from './recordings.js';
import { scoreRoutes } from './scores.js';
import { sessionRoutes } from './sessions.js';
import { suiteRoutes } from './suites.js';
import { verdictRoutes } from './verdicts.js';

export interface Address {
  readonly host: string;
  readonly port: number;
}

export interface ApiOptions {
  /** Port 0 takes a free one. */
  readonly http: Address;
  readonly apiToken?: string | undefined;
  /** `/metrics` needs the token too. */
  readonly protectMetrics?: boolean | undefined;
  /** Serve the route that writes a session to production. */
  readonly allowPromote?: boolean | undefined;
  readonly logger: Logger;
}

export interface RunningApi {
  /** With no trailing slash. */
  readonly url: string;
  close(): Promise<void>;
}

/** Refuses the settings that would leave something open that only the token's holder may use. */
export function requireSafeApi({ http, apiToken, protectMetrics, allowPromote }: ApiOptions): void {
  const remedy = 'Set COW_API_TOKEN or --api-token to a secret, such as the output of "openssl rand -hex 32".';
  if (apiToken !== undefined) {
    if (/^[!-~]+$/.test(apiToken)) return;
    throw new CowproxyError('invalid', 'the API token must be printable ASCII with no spaces', remedy);
  }
  const need =
    (!isLoopback(http.host) && `listening on ${http.host}`) ||
    (allowPromote && '--allow-promote') ||
    (protectMetrics && '--protect-metrics');
  if (need) throw new CowproxyError('invalid', `${need} needs an API token`, remedy);
}

export async function startApi(context: ApiContext, options: ApiOptions): Promise<RunningApi> {
  const app = await buildApp(context, options);
  const { host, port } = options.http;
  try {
    await app.listen({ host, port });
  } catch (cause) {
    const message = `the HTTP API cannot listen on ${host}:${port}: ${(cause as Error).message}`;
    throw new CowproxyError('unavailable', message, 'Stop what uses the port, or choose another with --http.', {
      cause,
    });
  }
  return { url: app.listeningOrigin, close: () => app.close() };
}

async function buildApp(context: ApiContext, options: ApiOptions): Promise<FastifyInstance> {
  const sendFailure = failureSender(options.logger);
  const app = fastify({
    frameworkErrors: sendFailure,
    requestTimeout: 60_000,
    // A prompt travels in the URL, where one character can take nine bytes.
    http: { maxHeaderSize: 2 ** 19 },
    // Long enough that a name which is too long reaches the check that says so.
    routerOptions: { maxParamLength: 16_384 },
  });
  app.setValidatorCompiler(validatorCompiler).setSerializerCompiler(serializerCompiler);
  app.setErrorHandler(sendFailure).setNotFoundHandler(sendNotFound);
  // A web page can post plain text anywhere without asking, but not JSON.
  app.removeContentTypeParser('text/plain');
  app.addHook('onRequest', checkAccess(options.apiToken));
  app.addHook('onRequest', async ({ routeOptions }, reply) => {
    reply.header('x-content-type-options', 'nosniff').header('cache-control', 'no-store');
    // So that an answer about a session includes the statements that it has just run.
    if (routeOptions.url?.includes('/sessions/')) await context.recorder.flush();
  });

  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'cowproxy', version: '1' },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      security: options.apiToken === undefined ? [] : [{ token: [] }],
    },
    transform: jsonSchemaTransform,
    transformObject: jsonSchemaTransformObject,
  });
  app.get('/openapi.json', { schema: { summary: 'This description' } }, async () => app.swagger());
  await app.register(probeRoutes, { ...context, protectMetrics: options.protectMetrics ?? false });
  const always = [sessionRoutes, scoreRoutes, recordingRoutes, undoRoutes, laneRoutes, pageRoutes];
  const shared = { ...context, logger: options.logger, apiToken: options.apiToken };
  for (const routes of options.allowPromote ? [...always, promotionRoutes] : always) await app.register(routes, shared);
  for (const routes of [leaseRoutes, verdictRoutes, suiteRoutes]) await app.register(routes, shared);
  return app;
}
