import { createServer } from 'node:http';
import { fastify, type FastifyInstance } from 'fastify';
import { SECOND } from '../../platform/duration.js';
import { WEBHOOK_PATH } from '../../platform/http/local-url.js';
import { answerErrorsWithProblems } from '../../platform/http/problem.js';
import { createWebhookRoute, type WebhookParts } from './webhook-route.js';

/** What the internet may reach: the webhook route and `/readyz`. */
export function createPublicListener(parts: WebhookParts): FastifyInstance {
  const server = createServer({
    // Ends what the body timeout cannot: stalled headers, and the rest of a refused body.
    requestTimeout: parts.bodyTimeoutMs + 5 * SECOND,
    connectionsCheckingInterval: SECOND,
    // Longer than the 60 s after which load balancers usually drop an idle connection.
    keepAliveTimeout: 72 * SECOND,
  });
  // A request on a connection that was open before the drain is still worth storing.
  const takeWebhook = createWebhookRoute(parts, () => !server.listening);
  const app = fastify({
    // Webhooks pass Fastify by: they use none of it, and would each pay for its request and reply.
    serverFactory: (route) =>
      server.on('request', (request, response) => {
        const isWebhook = request.method === 'POST' && request.url?.split('?')[0] === WEBHOOK_PATH;
        if (isWebhook) void takeWebhook(request, response);
        else route(request, response);
      }),
    return503OnClosing: false,
  });
  answerErrorsWithProblems(app, parts.log);

  app.get('/readyz', async (_request, reply) => {
    const ready = await parts.intake.isReady();
    return reply.code(ready ? 200 : 503).send({ status: ready ? 'ready' : 'unavailable' });
  });
  return app;
}
