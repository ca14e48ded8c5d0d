import swagger from '@fastify/swagger';
import { fastify, type FastifyInstance } from 'fastify';
import {
  jsonSchemaTransform,
  serializerCompiler,
  validatorCompiler,
  type ZodTypeProvider,
} from 'fastify-type-provider-zod';
import type { Registry } from 'prom-client';
import { featuresOf, type AdminParts } from '../core/feature.js';
import { MINUTE } from '../platform/duration.js';
import { bearsToken, NO_TOKEN_ADVICE } from '../platform/http/admin-token.js';
import { answerErrorsWithProblems, sendProblem } from '../platform/http/problem.js';
import { VERSION } from '../platform/package.js';
import { isPage } from '../platform/pages/paths.js';
import { addDashboard } from './dashboard/dashboard.js';
import { doctorRoutes } from './doctor/routes.js';
import { healthRoutes, HEALTHZ_PATH, healthzRoute } from './health/routes.js';
import { workersRoutes } from './loops/routes.js';
import { createScraper } from './metrics/scrape.js';
import { whyRoutes } from './why/routes.js';

/** The API, the dashboard and the metrics. Without an `ADMIN_TOKEN`, nothing that needs one is served. */
export async function createAdminListener(
  parts: AdminParts & { registry: Registry },
): Promise<FastifyInstance> {
  const { config, registry, log } = parts;
  // A GUID may be longer than the router's default of 100 characters, the more so when escaped.
  const app = fastify({ requestTimeout: MINUTE, routerOptions: { maxParamLength: 600 } });
  app.setValidatorCompiler(validatorCompiler).setSerializerCompiler(serializerCompiler);
  answerErrorsWithProblems(app, log);
  allowEmptyJsonBody(app);
  requireToken(app, parts);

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
    reply.type(registry.contentType).send(await scrape()),
  );
  await app.register(
    async (scope) => {
      const api = scope.withTypeProvider<ZodTypeProvider>();
      api.get('/openapi.json', { schema: { hide: true } }, () => app.swagger());
      const ofFeatures = featuresOf(config).flatMap(({ routes = [] }) => routes);
      for (const add of [...ofFeatures, doctorRoutes, workersRoutes, healthRoutes, whyRoutes])
        await add(api, parts);
    },
    { prefix: '/api/v1' },
  );
  return app;
}

function requireToken(app: FastifyInstance, parts: AdminParts): void {
  const token = parts.config.env.ADMIN_TOKEN;
  app.addHook('onRequest', async (request, reply) => {
    // By the route that matched, however the address was spelt. The pages have their own login.
    const { url: route = '' } = request.routeOptions;
    if (route === HEALTHZ_PATH || route === '/' || isPage(route) || bearsToken(request, token))
      return;
    for (const feature of featuresOf(parts.config))
      if (await feature.authorize?.(request, parts)) return;
    const advice =
      token === undefined
        ? NO_TOKEN_ADVICE
        : 'Send "Authorization: Bearer <ADMIN_TOKEN>", or a bot\'s current token.';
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
