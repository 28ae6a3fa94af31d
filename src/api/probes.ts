import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { CowproxyError } from '../errors.js';
import type { ApiContext } from './context.js';

export const probeRoutes: FastifyPluginAsyncZod<ApiContext & { protectMetrics: boolean }> = async (
  app,
  { metrics, whyUnready, protectMetrics },
) => {
  app.get(
    '/healthz',
    { config: { open: true }, schema: { summary: 'Answers while the process is alive', security: [] } },
    async () => 'ok\n',
  );

  app.get(
    '/readyz',
    {
      config: { open: true },
      schema: { summary: 'Answers 200 if the proxy can serve a client, or 503', security: [] },
    },
    async () => {
      const reason = await whyUnready();
      if (reason !== undefined) throw new CowproxyError('unavailable', reason, "The sidecar's log says more.");
      return 'ok\n';
    },
  );

  app.get(
    '/metrics',
    {
      config: { open: !protectMetrics },
      schema: { summary: 'Prometheus metrics', ...(!protectMetrics && { security: [] }) },
    },
    async (_request, reply) => reply.type(metrics.contentType).send(await metrics.scrape()),
  );
};
