import { once } from 'node:events';
import { createServer } from 'node:http';
import { createNodeMiddleware, Probot } from 'probot';
import { expect, it } from 'vitest';
import { startGitHub } from '../support/github.js';
import { pullRequestPayload } from '../support/payloads.js';
import { onFinished } from '../support/services.js';
import { createSystem } from '../support/system.js';

it('stands in front of a real Probot app, and tells and replays what happened', async () => {
  const seen = [];
  const app = (bot) =>
    bot.on(
      'pull_request.opened',
      ({ id, payload }) => void seen.push([id, payload.pull_request.title]),
    );
  const { url: baseUrl } = await startGitHub();
  const probot = new Probot({
    githubToken: 'unused',
    secret: 'its own secret',
    baseUrl,
    logLevel: 'fatal',
  });
  const middleware = await createNodeMiddleware(app, { probot });
  const server = createServer((request, response) => void middleware(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onFinished(() => server.close().closeAllConnections());

  const url = `http://127.0.0.1:${server.address().port}/api/github/webhooks`;
  const system = await createSystem({
    loops: ['service', 'forwarder'],
    settings: { destinations: [{ name: 'probot', url, secretEnv: 'BOT_SECRET' }] },
  });
  expect(await system.cli('config', 'check')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('BOT_SECRET is not set'),
  });
  await system.start('serve', { env: { BOT_SECRET: 'its own secret' } });
  const cli = (...args) =>
    system.spawn(['deliveries', ...args], { ADMIN_PORT: new URL(system.addresses.adminUrl).port })
      .ended;
  const kinds = async (id) =>
    (await system.api(`deliveries/${id}`)).body.timeline.map(({ kind, text }) =>
      kind === 'forward' ? text : kind,
    );

  const form = new URLSearchParams({
    payload: JSON.stringify(pullRequestPayload({ title: 'Hello é' })),
  }).toString();
  const post = () =>
    system.post('pull_request', form, {
      id: 'one',
      headers: { 'content-type': 'application/x-www-form-urlencoded' },
    });
  await post();
  await expect
    .poll(() => kinds('one'))
    .toContain('Forwarded to probot at attempt 1: it answered 200');
  await post();
  expect(await kinds('one')).toEqual([
    'received',
    'applied',
    expect.stringMatching(/^Posted to probot/),
    expect.stringMatching(/^Forwarded/),
    'repeated',
  ]);

  expect(
    (await cli('replay', '--event', 'pull_request', '--since', '1h', '--dry-run')).stdout,
  ).toContain('Would replay: 1.');
  expect(await kinds('one')).not.toContain('replayed');
  expect((await cli('replay', 'one')).code).toBe(0);
  await expect
    .poll(() => seen)
    .toEqual([
      ['one', 'Hello é'],
      ['one', 'Hello é'],
    ]);
  expect((await cli('show', 'one')).stdout).toMatch(/Came again once[^]*Replayed once[^]*Applied/);
  expect((await system.api('deliveries/replay', { method: 'POST', body: {} })).status).toBe(400);
  expect((await system.api('deliveries/none/replay', { method: 'POST' })).status).toBe(404);
});
