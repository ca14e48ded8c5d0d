import { once } from 'node:events';
import { createServer, request as send } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { expect, test } from 'vitest';
import { startEndpoint } from '../support/endpoint.js';
import { startGitHub } from '../support/github.js';
import { pullRequestPayload } from '../support/payloads.js';
import { onFinished } from '../support/services.js';
import { createSystem } from '../support/system.js';
import { createRoot, issue } from '../support/tls.js';
import { waitFor } from '../support/wait.js';

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onFinished(() => server.close().closeAllConnections());
  return server.address().port;
}

const passTo = (port, { method, headers, url }, incoming, response) =>
  incoming.pipe(
    send({ host: '127.0.0.1', port, method, headers, path: url }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    ).on('error', () => response.destroy()),
  );

/** As on a company network: only it knows the outside hosts, which here are all on loopback. */
async function startForwardProxy() {
  const asked = [];
  const server = createServer((incoming, response) => {
    const { hostname, port, pathname } = new URL(incoming.url);
    asked.push(`${hostname} ${atob(incoming.headers['proxy-authorization'].slice(6))}`);
    const { method, headers } = incoming;
    passTo(port, { method, headers, url: pathname }, incoming, response);
  }).on('connect', ({ url }, socket) => {
    const [host, port] = url.split(':');
    asked.push(host);
    const onward = connect(port, '127.0.0.1').on('error', () => socket.destroy());
    socket.on('error', () => onward.destroy()).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(onward).pipe(socket);
  });
  const url = `http://me:secret@127.0.0.1:${await listen(server)}`;
  return { asked, env: { https_proxy: url, HTTP_PROXY: url } };
}

test('with the variables alone, everything starts and nothing goes to the proxy', async () => {
  const proxy = await startForwardProxy();
  const system = await createSystem({ env: proxy.env });
  await system.startProcess('serve');
  await system.delivery((await system.post('pull_request', pullRequestPayload())).id);
  expect(proxy.asked).toEqual([]);
});

test('with the setting, GitHub, pings and outside destinations go through it, and loopback does not', async () => {
  const [proxy, github, endpoint, root] = await Promise.all([
    startForwardProxy(),
    startGitHub(),
    startEndpoint(),
    createRoot(),
  ]);
  const { key, cert } = await issue({ by: root, dns: 'github.invalid' });
  const front = createTlsServer({ key, cert }, (incoming, response) =>
    passTo(new URL(github.url).port, incoming, incoming, response),
  );
  const outside = (host) => endpoint.url.replace('127.0.0.1', host);
  const destination = (name, url) => ({ name, url: `${url}/${name}`, secretEnv: 'ADMIN_TOKEN' });
  const system = await createSystem({
    loops: ['service', 'forwarder'],
    settings: {
      destinations: [destination('far', outside('bot.invalid')), destination('near', endpoint.url)],
    },
    env: {
      ...proxy.env,
      ...github.env,
      GITHUB_API_URL: `https://github.invalid:${await listen(front)}`,
      NODE_EXTRA_CA_CERTS: root.caFile,
      HEALTHCHECKSIO_SERVICE: `${outside('pings.invalid')}/ping`,
      HOOKWARDEN_USE_PROXY: 'true',
    },
  });
  await system.startProcess('serve');
  await system.post('pull_request', pullRequestPayload());
  const paths = ['/far', '/near', '/ping/start'];
  await waitFor(() => paths.every((path) => endpoint.requests.some((it) => it.path === path)));
  const { checks } = (await system.cli('doctor', '--json')).json();
  expect(checks.find(({ name }) => name === 'credentials').status).toBe('ok');
  expect([...new Set(proxy.asked)].sort()).toEqual([
    'bot.invalid me:secret',
    'github.invalid',
    'pings.invalid me:secret',
  ]);
});
