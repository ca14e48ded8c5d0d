import { expect, it } from 'vitest';
import { connect } from '../../src/index.js';
import { startEndpoint } from '../support/endpoint.js';
import { pullRequestPayload } from '../support/payloads.js';
import { createSystem, TOKEN } from '../support/system.js';
import { loggedIn } from '../support/visitor.js';

it('shows a bot that rejects everything, everywhere, and lets an operator put it right', async () => {
  const bot = await startEndpoint(() => ({ status: 401, body: '<b>bad signature</b>\u001b[2J' }));
  const pager = await startEndpoint();
  const system = await createSystem({
    loops: ['service', 'forwarder'],
    env: { BOT_SECRET: 'wrong' },
    settings: {
      destinations: [
        { name: 'bot', url: `${bot.url}/?key=private`, secretEnv: 'BOT_SECRET', timeout: '5s' },
      ],
      alerts: { url: pager.url },
      health: { interval: '200ms' },
      workers: { forwarder: { backoff: { initial: '1h', max: '1h' } } },
    },
  });
  await system.start();
  const { adminUrl } = system.addresses;
  const cli = (...args) => system.spawn(args, { ADMIN_PORT: new URL(adminUrl).port }).ended;
  const { destinations, why } = await connect({ adminUrl, adminToken: TOKEN });
  const user = await loggedIn(system);
  for (const number of [1, 2, 3, 4, 5])
    await system.post('pull_request', pullRequestPayload({ id: number, number }), {
      id: `guid-${number}`,
    });

  await expect.poll(async () => (await system.api('/healthz')).body.status).toBe('degraded');
  const cause = 'answered 401. The secret may be wrong';
  expect(await cli('status')).toMatchObject({ code: 1, stdout: expect.stringContaining(cause) });
  expect((await user.open()).text).toContain('The destination bot is rejecting deliveries');
  await expect.poll(() => pager.requests.map(({ body }) => body).join()).toContain(cause);
  expect((await system.api('/metrics')).body).toContain(
    'hookwarden_destination_state{destination="bot",state="rejecting"} 1',
  );
  expect((await cli('destinations')).stdout).toMatch(/bot +rejecting +5 /);
  expect(await destinations.get('bot')).toMatchObject({
    url: `${bot.url}/?***`,
    oldestForwardAt: expect.any(Date),
    failed: 5,
  });
  expect((await why('acme/api#2')).why).toContain(
    'bot has not taken 1 of its deliveries: guid-2 (pull_request.opened; it answered 401).',
  );
  expect((await user.open('/deliveries/guid-2')).html).toContain(
    '&lt;b&gt;bad signature&lt;/b&gt;',
  );
  expect(await cli('destinations', 'test', 'bot')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('<b>bad signature</b>\\u001b[2J'),
  });
  expect(
    JSON.parse((await cli('config', 'check', '--json')).stdout).settings.destinations,
  ).toMatchObject([{ timeout: '5s', order: 'subject' }]);

  bot.answer = () => ({});
  const paused = await user.press(await user.open('/destinations'), 'Pause bot');
  expect(paused.text).toContain('bot is paused, with 5 forwards pending');
  expect((await user.press(paused, 'Test bot')).text).toContain('bot answered 200');
  expect((await cli('destinations', 'retry', 'bot')).stdout).toContain('but it is paused');
  await destinations.resume('bot');
  await expect
    .poll(() => destinations.list())
    .toMatchObject({ items: [{ state: 'ok', backlog: 0, accepted: 5 }] });
  await expect.poll(async () => (await system.api('/healthz')).body.status).toBe('ok');
  await expect(destinations.pause('none')).rejects.toMatchObject({ status: 404 });
});
