import type { FastifyInstance } from 'fastify';
import type { AdminParts } from '../../core/feature.js';
import type { Api } from '../../platform/http/api.js';
import { loopName } from '../../runtime/health/report.js';
import type { Monitor } from './monitor.js';

export const HEALTHZ_PATH = '/healthz';

/** It needs no token, so it gives only summaries. An error's message may name a host or a user. */
export function healthzRoute(app: FastifyInstance, monitor: Monitor): void {
  app.get(HEALTHZ_PATH, { schema: { hide: true } }, async (_request, reply) => {
    const { status, problems, services, workers } = await monitor.report();
    const global = workers.filter(({ repository }) => repository === null);
    // A repository's name may be private.
    const open = problems.map(({ subject, level, summary }) => {
      const loop = workers.find(({ workflowId }) => workflowId === subject);
      if (!loop?.repository) return { level, summary };
      const unnamed = loopName({ ...loop, repository: 'a repository' });
      return { level, summary: summary.replace(loopName(loop), unnamed) };
    });
    return reply.code(status === 'failing' ? 503 : 200).send({
      status,
      problems: open,
      services,
      workers: Object.fromEntries(global.map(({ worker, state }) => [worker, state])),
    });
  });
}

export function healthRoutes(api: Api, { monitor }: AdminParts): void {
  api.get(
    '/health',
    { schema: { summary: 'The whole health report, with the errors behind it' } },
    () => monitor.report(),
  );
}
