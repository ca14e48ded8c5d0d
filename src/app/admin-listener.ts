import swagger from '@fastify/swagger';
import { fastify, type FastifyInstance } from 'fastify';
import {
  jsonSchemaTransform,
  serializerCompiler,
  validatorCompiler,
  type ZodTypeProvider,
} from 'fastify-type-provider-zod';
import { alertsRoutes } from '../core/alerts/routes.js';
import { replayRoutes } from '../core/deliveries/replay-routes.js';
import { deliveriesRoutes } from '../core/deliveries/routes.js';
import { pullRequestsRoutes } from '../core/state/pull-request-routes.js';
import { backfillRoutes } from '../features/backfill/routes.js';
import { claimsRoutes } from '../features/bots/claims/routes.js';
import { idlePullRequestsRoutes } from '../features/bots/idle/routes.js';
import { certificatesRoutes } from '../features/certificates/routes.js';
import type { Metrics } from '../features/intake/metrics.js';
import { issuesRoutes } from '../features/issues/routes.js';
import { missedDeliveriesRoutes } from '../features/recovery/routes.js';
import { jobClaimsRoutes } from '../features/runner-jobs/claim-routes.js';
import { jobsRoutes } from '../features/runner-jobs/routes.js';
import { projectJobsRoutes } from '../features/scheduler/job-routes.js';
import { projectsRoutes } from '../features/scheduler/routes.js';
import { workflowRunsRoutes } from '../features/workflow-runs/routes.js';
import { MINUTE } from '../platform/duration.js';
import { bearsToken, NO_TOKEN_ADVICE } from '../platform/http/admin-token.js';
import { answerErrorsWithProblems, sendProblem } from '../platform/http/problem.js';
import type { Logger } from '../platform/log.js';
import { VERSION } from '../platform/package.js';
import { isPage } from '../platform/pages/paths.js';
import type { Database } from '../platform/postgres/database.js';
import type { Publisher } from '../platform/rabbitmq/publisher.js';
import type { Temporal } from '../platform/temporal/connection.js';
import type { Config } from '../runtime/config.js';
import { addDashboard } from './dashboard/dashboard.js';
import { checksRoutes } from './doctor/routes.js';
import type { Monitor } from './health/monitor.js';
import { healthRoutes, HEALTHZ_PATH, healthzRoute } from './health/routes.js';
import { workersRoutes } from './loops/routes.js';
import { createScraper } from './metrics/scrape.js';
import { whyRoutes } from './why/routes.js';

export interface AdminParts {
  config: Config;
  db: Database;
  publisher: Publisher;
  temporal: Temporal;
  metrics: Metrics;
  monitor: Monitor;
  log: Logger;
}

/** The API, the dashboard and the metrics. Without an `ADMIN_TOKEN`, nothing that needs one is served. */
export async function createAdminListener(parts: AdminParts): Promise<FastifyInstance> {
  const { config, db, metrics, log } = parts;
  // A GUID may be longer than the router's default of 100 characters, the more so when escaped.
  const app = fastify({ requestTimeout: MINUTE, routerOptions: { maxParamLength: 600 } });
  app.setValidatorCompiler(validatorCompiler).setSerializerCompiler(serializerCompiler);
  answerErrorsWithProblems(app, log);
  allowEmptyJsonBody(app);
  requireToken(app, config.env.ADMIN_TOKEN);

  // Before the OpenAPI plugin, which lists every route that comes after it.
  await addDashboard(app, parts);
  await app.register(swagger, {
    transform: jsonSchemaTransform,
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Hookwarden admin API', version: VERSION },
      components: { securitySchemes: { adminToken: { type: 'http', scheme: 'bearer' } } },
      security: [{ adminToken: [] }],
    },
  });
  healthzRoute(app, parts.monitor);
  const scrape = createScraper(parts);
  app.get('/metrics', { schema: { hide: true } }, async (_request, reply) =>
    reply.type(metrics.registry.contentType).send(await scrape()),
  );
  await app.register(
    (scope, _options, done) => {
      const api = scope.withTypeProvider<ZodTypeProvider>();
      api.get('/openapi.json', { schema: { hide: true } }, () => app.swagger());
      deliveriesRoutes(api, db);
      replayRoutes(api, parts);
      missedDeliveriesRoutes(api, db);
      pullRequestsRoutes(api, db);
      claimsRoutes(api, db, config);
      idlePullRequestsRoutes(api, db, config);
      issuesRoutes(api, db);
      workflowRunsRoutes(api, db);
      jobsRoutes(api, db, config.settings.jobs);
      jobClaimsRoutes(api, db, config.settings.jobs);
      alertsRoutes(api, db);
      certificatesRoutes(api, db);
      projectsRoutes(api, db);
      projectJobsRoutes(api, db);
      backfillRoutes(api, parts);
      checksRoutes(api, parts);
      workersRoutes(api, parts);
      healthRoutes(api, parts.monitor);
      whyRoutes(api, parts);
      done();
    },
    { prefix: '/api/v1' },
  );
  return app;
}

function requireToken(app: FastifyInstance, token: string | undefined): void {
  app.addHook('onRequest', async (request, reply) => {
    // By the route that matched, however the address was spelt. The pages have their own login.
    const { url: route = '' } = request.routeOptions;
    if (route === HEALTHZ_PATH || route === '/' || isPage(route) || bearsToken(request, token))
      return;
    const advice =
      token === undefined ? NO_TOKEN_ADVICE : 'Send "Authorization: Bearer <ADMIN_TOKEN>".';
    await sendProblem(
      reply.header('www-authenticate', 'Bearer'),
      401,
      `The admin token is missing or wrong. ${advice}`,
    );
  });
}

/** Many clients send a JSON content type on every POST, also on one that has no body. */
function allowEmptyJsonBody(app: FastifyInstance): void {
  const parse = app.getDefaultJsonParser('error', 'error');
  app.addContentTypeParser<string>(
    'application/json',
    { parseAs: 'string' },
    (request, body, done) => {
      if (body === '') done(null, undefined);
      else void parse(request, body, done);
    },
  );
}
