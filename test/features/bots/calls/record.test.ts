import { expect, test } from 'vitest';
import { botsFeature } from '../../../../src/features/bots/index.js';
import { deleteExpired } from '../../../../src/features/cleanup/delete.js';
import { openBots } from '../../../support/named-bots.js';
import { waitFor } from '../../../support/wait.js';
import { openWritingBots } from '../../../support/writing-bots.js';

const callsOf = (sdk, count, name = 'bot', query = {}) =>
  waitFor(async () => {
    const { items } = await sdk.bots.calls(name, query);
    return items.length >= count && items;
  });

test('a call is recorded with what woke it, its steps, its result and the writes that followed', async () => {
  const { run, sdk, written, pull } = await openWritingBots();
  run(
    'bot',
    { version: 'abc123' },
    async ({ step, octokit, files, pullRequest: { owner, repo } }) => {
      await step('count', async () => (await files()).length);
      await octokit.rest.issues.createComment({
        owner,
        repo,
        issue_number: pull.number,
        body: 'Hi',
      });
      return { note: 'greeted', want: { labels: ['new'] } };
    },
  );
  await callsOf(sdk, 1);
  await written();
  expect((await sdk.bots.calls('bot')).items.at(-1)).toMatchObject({
    ...{
      subject: 'acme/api#1',
      outcome: 'succeeded',
      note: 'greeted',
      error: null,
      version: 'abc123',
    },
    ...{
      wokenBy: ['pull_request.opened'],
      want: { labels: ['new'] },
      steps: [{ key: 'count', result: 1 }],
    },
    writes: [
      {
        wish: null,
        method: 'POST',
        path: '/repos/acme/api/issues/1/comments',
        body: { body: 'Hi' },
        status: 201,
      },
      {
        wish: 'labels',
        path: '/repos/acme/api/issues/1/labels',
        body: { labels: ['new'] },
        status: 200,
        sent: true,
      },
    ],
  });
});

test("a write that GitHub refuses is added with GitHub's answer", async () => {
  const { want, sdk } = await openWritingBots();
  await want({ assignees: ['nobody'] });
  expect((await sdk.bots.calls('bot')).items[0].writes).toMatchObject([
    { method: 'POST', status: 201 },
    { method: null, wish: 'assignees.nobody', error: expect.stringContaining('did not assign') },
  ]);
});

test('a failure shows its whole error and the steps before it, and the last error is of a subject that still fails', async () => {
  const { run, sdk, open, register } = await openBots();
  await register();
  await open();
  await open();
  const long = `${'x'.repeat(5000)}\nthe end`;
  let isMended = false;
  run('bot', {}, async ({ step, pullRequest }) => {
    await step('before', () => 1);
    if (pullRequest.number === 1) throw new Error(long);
    if (!isMended) throw { code: 42 };
  });
  await callsOf(sdk, 2, 'bot', { failed: true });
  isMended = true;
  await sdk.bots.wake('bot', 'acme/api#2');
  const [mended, failed] = await callsOf(sdk, 2, 'bot', { subject: 'ACME/api#2' });
  expect([mended.outcome, mended.steps, failed.error, failed.steps]).toMatchObject([
    'succeeded',
    [],
    '{ code: 42 }',
    [{ key: 'before' }],
  ]);
  const { items } = await sdk.bots.calls('bot', { subject: 'acme/api#1', since: '1h' });
  expect(items.map(({ error }) => error)).toEqual([long]);
  expect((await sdk.bots.get('bot')).lastError).toMatch(/^xxx/);
});

test('one subject is woken alone, and one that the bot does not take is refused with the reason', async () => {
  const { open, register, drain, sdk } = await openBots();
  await register('bot', { repositories: ['acme/api'] });
  for (const name of ['acme/api', 'acme/api', 'acme/web']) await open(name);
  await drain();
  await sdk.bots.wake('bot', 'https://github.com/acme/api/pull/2');
  expect((await drain()).map(({ pullRequest }) => pullRequest.number)).toEqual([2]);
  await expect(sdk.bots.wake('bot', 'acme/web#1')).rejects.toThrow(
    'It takes pull_request in acme/api',
  );
  await expect(sdk.bots.wake('bot', 'acme/api#9')).rejects.toThrow('knows no acme/api#9');
  await expect(sdk.bots.calls('bot', { subject: 'nonsense' })).rejects.toThrow(
    'such as acme/api#3',
  );
});

test('a call whose lease ran out is recorded as interrupted, and a stop only if the call did something', async () => {
  const { open, register, claim, act, elapse, sdk } = await openBots();
  await register();
  await open();
  await act('release', (await claim())[0]);
  await act('store-step', (await claim())[0], { key: 'sent' });
  await elapse('1 hour');
  const [again] = await claim();
  await act('store-step', again, { key: 'more' });
  await act('release', again);
  expect((await sdk.bots.calls('bot')).items).toMatchObject([
    { interrupted: true, error: expect.stringContaining('stopped'), steps: [{ key: 'more' }] },
    {
      interrupted: true,
      error: expect.stringContaining('lease ran out'),
      steps: [{ key: 'sent' }],
    },
  ]);
});

test('no token is stored, whatever a handler does with one', async () => {
  const { run, sdk, open, db, github, register } = await openBots({ credentials: 'token' });
  await register();
  await open();
  const githubToken = github.env.GITHUB_TOKEN;
  const other = `ghs_${'a'.repeat(36)}`;
  run('bot', { githubToken }, async ({ octokit }) => {
    await octokit
      .request('POST /repos/acme/api/issues/1/comments', { body: `${githubToken} ${other}` })
      .catch(() => undefined);
    throw { headers: { authorization: `Bearer ${githubToken}` }, other };
  });
  const [call] = await callsOf(sdk, 1);
  const stored = JSON.stringify([
    await sdk.bots.export(call.id),
    await db.query('SELECT last_error FROM bot_queue'),
  ]);
  expect([stored.includes(githubToken), stored.includes(other), call.writes[0].body]).toEqual([
    false,
    false,
    { body: '[token] [token]' },
  ]);
});

test("a bot's token reads only its own calls", async () => {
  const { sdk, open, drain, request } = await openBots();
  const { token } = await sdk.bots.add('bot');
  await sdk.bots.add('other');
  await open();
  await drain();
  await drain('other');
  const [theirs, own] = (await sdk.bots.calls()).items;
  const paths = [
    'bots/bot/calls',
    'bots/bot/call-records',
    `bot-calls/${own.id}`,
    'bots/other/calls',
    'bots/other/call-records',
    `bot-calls/${theirs.id}`,
    'bot-calls',
    'bots/bot/diff/other',
  ];
  const statuses = await Promise.all(
    paths.map(async (path) => (await request(path, {}, { token, method: 'GET' })).status),
  );
  expect(statuses).toEqual([200, 200, 200, 403, 403, 403, 403, 403]);
});

test('equal states are stored once, and go with their bot or their age', async () => {
  const { sdk, open, drain, register, db, check } = await openBots();
  await register();
  await register('other');
  const pull = await open();
  for (let n = 0; n < 20; n++) await check(pull, { name: `job ${n}` });
  await drain();
  const count = async (table) => (await db.query(`SELECT FROM ${table}`)).length;
  const values = await count('bot_call_values');
  await sdk.bots.wake('bot');
  await drain();
  await drain('other');
  expect([await count('bot_calls'), await count('bot_call_values')]).toEqual([3, values]);
  await sdk.bots.remove('bot');
  const [{ id }] = (await sdk.bots.calls()).items;
  expect([await count('bot_calls'), (await sdk.bots.export(id)).checks.length]).toEqual([1, 20]);
  for (const rows of [botsFeature.expiring.botCalls, botsFeature.expiring.botCallValues])
    await deleteExpired(db, rows, new Date(Date.now() + 60_000), 100);
  expect([await count('bot_calls'), await count('bot_call_values')]).toEqual([0, 0]);
});

test('a record that grows too large is cut, and its call counts as unknown', async () => {
  const { sdk, open, register, claim, act, db } = await openBots();
  await register();
  await open();
  const [held] = await claim();
  await db.query('UPDATE bot_queue SET call_bytes = 8 * 1024 * 1024');
  const entry = { type: 'request', method: 'GET', path: '/', isWrite: false, inStep: false };
  for (let n = 0; n < 3; n++) await act('record', held, { entry });
  await act('finish', held);
  const [{ id }] = (await sdk.bots.calls('bot')).items;
  expect((await sdk.bots.export(id)).log.map(({ type }) => type)).toEqual(['cut', 'result']);
  expect(await sdk.bots.replay('bot', () => undefined)).toMatchObject({ same: 0, unknown: 1 });
});
