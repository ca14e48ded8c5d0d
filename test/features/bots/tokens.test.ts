import { expect, test } from 'vitest';
import { connect } from '../../../src/index.js';
import { openBots } from '../../support/named-bots.js';

const MERGER = { permissions: { contents: 'write' }, repositories: ['acme/api'] };
const saying = (status, words) => ({ status, detail: expect.stringContaining(words) });

test("a bot's token opens its own queue and its repositories' state, and nothing else", async () => {
  const { sdk, open, request, register, db } = await openBots();
  const [own, other] = [await open(), await open('acme/web')];
  const { token } = await sdk.bots.add('bot', MERGER);
  await register('other');
  expect(JSON.stringify(await db.query('SELECT b::text FROM bots b'))).not.toContain(
    token.slice(4),
  );

  const statusOf = async (route) => {
    const [method, path] = route.split(' ');
    return (await request(path, {}, { token, method })).status;
  };
  for (const route of [
    'POST bots/bot/register',
    'POST bots/bot/claim',
    'GET bots/bot',
    `GET pull-requests/${own.id}`,
    'GET check-runs?repository=ACME/api',
    `GET reviews?repository=${own.repository.id}`,
  ])
    expect(await statusOf(route), route).toBe(200);
  for (const route of [
    'POST bots/other/claim',
    'POST bots/bot/rotate',
    'POST bots/bot/resume',
    'DELETE bots/bot',
    'POST bots',
    'GET bots',
    'GET deliveries?repository=acme/api',
    'POST pull-requests/claim',
    'GET pull-requests',
    'GET pull-requests/idle?repository=acme/api',
    'GET pull-requests?repository=acme/web',
    'GET pull-requests?repository=acme/api&repository=acme/web',
    `GET pull-requests/${other.id}?repository=acme/api`,
    'GET workers',
  ])
    expect(await statusOf(route), route).toBe(403);
  expect(await request('bots/bot/claim', {}, { token: 'hwb_wrong' })).toMatchObject({
    status: 401,
  });
});

test('bots.run cannot widen a scope, even with the admin token', async () => {
  const { sdk, adminUrl } = await openBots();
  const { token: botToken } = await sdk.bots.add('bot', MERGER);
  for (const client of [sdk, await connect({ adminUrl, botToken })])
    await expect(
      client.bots.run('bot', { repositories: ['acme/api', 'acme/web'] }, () => undefined),
    ).rejects.toThrow('only on acme/api');
  await expect(sdk.bots.add('bot')).rejects.toThrow('bots rotate');
});

test('the old token works for the overlap, and removal ends both', async () => {
  const { sdk, request, db } = await openBots();
  const tokens = [(await sdk.bots.add('bot')).token, (await sdk.bots.rotate('bot')).token];
  const statuses = () =>
    Promise.all(
      tokens.map(async (token) => (await request('bots/bot/claim', {}, { token })).status),
    );
  expect(await statuses()).toEqual([200, 200]);
  await db.query(`UPDATE bots SET previous_token_until = previous_token_until - interval '1 day'`);
  expect(await statuses()).toEqual([401, 200]);
  tokens.push(
    (await sdk.bots.rotate('bot', { overlap: '0s' })).token,
    (await sdk.bots.rotate('bot')).token,
  );
  expect(await statuses()).toEqual([401, 401, 200, 200]);
  await sdk.bots.remove('bot');
  expect(await statuses()).toEqual([401, 401, 401, 401]);
});

test("an installation token is narrowed to the repository and the bot's permissions", async () => {
  const { sdk, open, claim, act, github } = await openBots();
  await open();
  await open();
  await sdk.bots.add('bot', MERGER);
  const [first, second] = await claim();
  const { token } = await act('github-token', first);
  expect(await act('github-token', second)).toMatchObject({ token });
  expect(github.requests).toMatchObject([
    {
      path: '/app/installations/7/access_tokens',
      body: {
        repository_ids: [github.findRepository('acme/api').id],
        permissions: { contents: 'write' },
      },
    },
  ]);
  await act('finish', first);
  expect(await act('github-token', first)).toMatchObject({ status: 409 });
});

test.each([
  ['app', {}, 'no permissions'],
  ['token', MERGER, 'no GitHub App'],
  ['none', MERGER, 'no GitHub App'],
])(
  'with the credentials %s and the scope %j there is no token',
  async (credentials, scope, words) => {
    const { sdk, open, claim, act, github } = await openBots({ credentials });
    await open();
    await sdk.bots.add('bot', scope);
    expect(await act('github-token', (await claim())[0])).toMatchObject(saying(422, words));
    expect(github.requests).toEqual([]);
  },
);
