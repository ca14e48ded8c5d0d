import { once } from 'node:events';
import { expect, test } from 'vitest';
import { eventEnvelope } from '../../../src/dev/github/bodies.js';
import { advanceLargeWakes } from '../../../src/features/bots/queue/wake.js';
import { connect } from '../../../src/index.js';
import { serveAdmin } from '../../support/bot.js';
import { numbersOf, openBots, withOne } from '../../support/named-bots.js';
import { delivery } from '../../support/payloads.js';
import { waitFor } from '../../support/wait.js';

const NO_BACKOFF = { claims: { backoff: { initial: '1ms', max: '1ms' } } };

test('a comment and a review that come before their pull request are given once it has a row', async () => {
  const { github, register, comment, review, change, drain } = await openBots();
  await register();
  const pull = github.addPullRequest(github.addRepository('acme/api'));
  await comment(pull, { body: '/deploy' });
  await review(pull);
  expect(await drain()).toEqual([]);
  await change(pull, {}, 'opened');
  expect(await drain()).toMatchObject([
    { events: [{ comment: '/deploy' }, { event: 'pull_request_review' }, { action: 'opened' }] },
  ]);
  await change(pull, { state: 'closed' });
  await change(pull, { state: 'open' });
  expect((await drain())[0].events).toHaveLength(2);
});

test('pushes to the base of many pull requests are folded, and wake them after the delivery is applied', async () => {
  const { db, pull, apply, register, comment, claim } = await withOne();
  await register('base', { wakeOn: ['base', 'comments'] });
  await db.query(
    `INSERT INTO github_pull_requests (id, repository_id, base_ref) SELECT n, $1, 'main' FROM generate_series(1, 449) n`,
    [pull.repository.id],
  );
  const push = () =>
    delivery('push', { ...eventEnvelope(pull.repository), ref: 'refs/heads/main' });
  const count = async (table) => (await db.query(`SELECT FROM ${table}`)).length;
  await comment(pull, { body: '/hold' });
  await apply(push(), push());
  await apply(push());
  expect([await count('bot_large_wakes'), await count(`bot_queue WHERE bot = 'base'`)]).toEqual([
    1, 1,
  ]);
  await advanceLargeWakes(db);
  const last = push();
  await apply(last);
  while (await advanceLargeWakes(db));
  expect(
    await count(`bot_queue WHERE bot = 'base' AND events -> -1 ->> 'guid' = '${last.id}'`),
  ).toBe(450);
  expect((await claim('base', { limit: 1 }))[0]).toMatchObject({
    events: [{ comment: '/hold' }, { guid: last.id }],
    eventsCut: false,
  });
});

test('a handler that never returns fails at its timeout, and the next pull request is handled', async () => {
  const { open, run, sdk } = await openBots();
  await open();
  await open();
  const [handled, refusals] = [[], []];
  run('bot', { timeout: '200ms' }, async ({ pullRequest, signal, step }) => {
    if (handled.push(pullRequest.number) > 1) return;
    await once(signal, 'abort');
    refusals.push(await step('late', () => 1).catch(({ message }) => message));
    await new Promise(() => undefined);
  });
  await waitFor(() => handled.length === 2);
  expect(await sdk.bots.get('bot')).toMatchObject({
    failures: 1,
    lastError: expect.stringContaining('timeout of 200ms'),
  });
  expect(refusals).toEqual([expect.stringContaining('timeout')]);
});

test('after a lost lease each pull request backs off, and then runs with no other beside it', async () => {
  const { open, register, claim, elapse, run } = await openBots();
  await register();
  for (let n = 0; n < 4; n++) await open();
  await claim();
  await elapse('30 s');
  expect(await claim()).toEqual([]);
  await elapse('30 s');
  for (let n = 0; n < 4; n++) await open();
  const [running, calls] = [new Set(), []];
  run('bot', { concurrency: 8 }, async ({ pullRequest: { number }, step }) => {
    running.add(number);
    const before = running.size;
    await step('k', () => 1);
    calls.push({ number, company: Math.max(before, running.size) - 1 });
    running.delete(number);
  });
  await waitFor(() => calls.length === 8);
  expect(calls.filter(({ number }) => number <= 4).map(({ company }) => company)).toEqual([
    0, 0, 0, 0,
  ]);
  expect(calls.some(({ company }) => company > 0)).toBe(true);
});

test('work on a closed pull request is given up, and on an open one never', async () => {
  const { pull, open, change, claim, act, elapse, sdk } = await withOne({
    settings: { bots: { maxFailuresWhenClosed: 3 } },
  });
  await open();
  await change(pull, { state: 'closed' }, 'closed');
  const rounds = [];
  for (let n = 0; n < 4; n++) {
    const claims = await claim();
    rounds.push(numbersOf(claims).join());
    for (const held of claims) await act('release', held, { error: 'Boom' });
    await elapse('1 hour');
  }
  expect(rounds).toEqual(['1,2', '1,2', '1,2', '2']);
  expect((await sdk.why('acme/api#1')).why.join()).toContain('bot gave up on it');
  expect(await sdk.bots.wake('bot')).toMatchObject({ backlog: 2 });
});

test.each([
  [
    'writes a status',
    ({ act, status, pull }) =>
      async (held) => {
        await act('github-token', held);
        await act('finish', held);
        await status(pull);
      },
  ],
  [
    'asks to come back at once',
    ({ act }) =>
      (held) =>
        act('finish', held, { wakeAt: new Date() }),
  ],
])('a bot that %s at every call is slowed and reported', async (_, handler) => {
  const bots = await withOne();
  const { claim, sdk, elapse, drain } = bots;
  let calls = 0;
  for (let held; calls < 50 && ([held] = await claim())[0]; calls++) await handler(bots)(held);
  expect(calls).toBeGreaterThan(10);
  expect(calls).toBeLessThan(16);
  expect(await sdk.bots.get('bot')).toMatchObject({
    state: 'looping',
    detail: expect.stringContaining('acme/api#1'),
  });
  expect((await sdk.why('acme/api#1')).why.join()).toContain('woken itself');
  await elapse('5 min');
  await drain();
  await elapse('5 min');
  expect(await sdk.bots.get('bot')).toMatchObject({ state: 'ok' });
});

test('a bot that writes at each of many checks is not slowed', async () => {
  const { pull, claim, act, check } = await withOne();
  for (let n = 0; n < 15; n++) {
    const [held] = await claim();
    await act('github-token', held);
    await act('finish', held);
    await check(pull, { name: `shard ${n}` });
  }
  expect(await claim()).toHaveLength(1);
});

const circular = {};
circular.self = circular;

test.each(
  [
    ['x'.repeat(2_000_000), 'over 65536 bytes'],
    [JSON.parse('{"a":{"__proto__":1}}'), 'a key named __proto__'],
    [{ constructor: { prototype: 1 } }, 'a key named constructor'],
    [circular, 'circular'],
  ].map(([result, words]) => ({ result, words })),
)('a step whose result has $words does not run again', async ({ result, words }) => {
  const { open, run } = await openBots({ settings: NO_BACKOFF });
  await open();
  let ran = 0;
  const { errors } = run('bot', {}, ({ step }) => step('k', () => (ran++, result)));
  await waitFor(() => errors.length >= 2);
  expect([ran, errors[0].message, errors[1].message]).toEqual([
    1,
    expect.stringContaining(words),
    errors[0].message,
  ]);
});

test('a rate limit pauses its installation in every process, and the calls come back as no failure', async () => {
  const { open, run, github, sdk, db, env, elapse } = await openBots();
  github.addRepository('other/web', { installationId: 8 });
  const second = await connect({
    adminUrl: (await serveAdmin(db, {}, env)).adminUrl,
    adminToken: 'an-admin-token',
  });
  for (const name of ['a', 'b']) await sdk.bots.add(name, { permissions: { contents: 'write' } });
  const pulls = [await open(), await open(), await open()];
  const off = github.addFault({
    method: 'PUT',
    path: /acme/,
    status: 403,
    headers: { 'retry-after': '60' },
  });
  const failures = [];
  const merge = async ({ octokit, pullRequest: { owner, repo, number }, ...context }) => {
    failures.push(context.failures);
    // One that hides the error comes back all the same.
    await octokit.rest.pulls.merge({ owner, repo, pull_number: number }).catch((error) => {
      if (number === 1) throw error;
    });
  };
  const postponed = async () =>
    (await db.query('SELECT FROM bot_queue WHERE claim_token IS NULL AND limited_until = due_at'))
      .length;
  run('a', {}, merge);
  await expect.poll(postponed).toBe(3);
  const refreshing = run('b', {}, ({ refresh }) => refresh(), second);
  await expect.poll(postponed).toBe(6);
  await refreshing.end();
  expect(github.requests.filter(({ caller }) => caller === 'installation 7')).toHaveLength(1);
  const other = await open('other/web');
  await waitFor(() => other.merged_at);
  expect((await sdk.why('acme/api#1')).why.join()).toContain('met a rate limit');

  off();
  await db.query('DELETE FROM github_rate_limits');
  await elapse('61 s');
  await waitFor(() => pulls.every(({ merged_at }) => merged_at));
  expect(new Set(failures)).toEqual(new Set([0]));
});
