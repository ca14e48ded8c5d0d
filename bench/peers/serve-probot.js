import { once } from 'node:events';
import { createServer } from 'node:http';
import { createNodeMiddleware, Probot } from 'probot';

/** Runs a Probot app as the App of the simulated GitHub, and logs where it listens. */
export async function serveProbot(app) {
  const {
    GITHUB_API_URL: baseUrl,
    GITHUB_APP_ID: appId,
    GITHUB_APP_PRIVATE_KEY: privateKey,
    GITHUB_WEBHOOK_SECRET: secret,
  } = process.env;
  const middleware = await createNodeMiddleware(app, {
    probot: new Probot({ baseUrl, appId, privateKey, secret, logLevel: 'error' }),
  });
  const server = createServer((request, response) => void middleware(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}/api/github/webhooks`;
  console.error(JSON.stringify({ msg: 'listening', url }));
}
