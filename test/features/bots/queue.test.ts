import { expect, test } from 'vitest';
import { wakeBots } from '../../../src/features/bots/queue/wake.js';
import { numbersOf, openBots, withOne } from '../../support/named-bots.js';
import { waitFor } from '../../support/wait.js';

test('a new bot starts with every open pull request in its scope, and no bot takes from another', async () => {
  const { open, register, claim, sdk } = await openBots();
  await open();
  await open('acme/api', { state: 'closed' });
  await open('acme/web', { number: 7 });
  await register('all');
  await register('web', { repositories: ['ACME/Web'] });
  expect(numbersOf(await claim('all'))).toEqual([1, 7]);
  expect(numbersOf(await claim('web'))).toEqual([7]);
  expect(await claim('all')).toEqual([]);
  expect(await sdk.pullRequests.claim({ limit: 10 })).toHaveLength(3);
});

test('each kind of event wakes only the bots that ask for it', async () => {
  const { open, register, drain, change, check, status, review, comment, send, github } =
    await openBots();
  const pull = await open();
  const kinds = ['pull_request', 'checks', 'reviews', 'comments', 'base'];
  for (const kind of kinds) await register(kind, { wakeOn: [kind] });
  await register('default');
  async function wokenBy(event) {
    await event;
    const woken = [];
    for (const name of [...kinds, 'default']) if ((await drain(name)).length > 0) woken.push(name);
    return woken.join();
  }
  await wokenBy();
  const { repository } = pull;
  expect(await wokenBy(change(pull, { title: 'New' }))).toBe('pull_request,default');
  expect(await wokenBy(check(pull))).toBe('checks,default');
  expect(await wokenBy(status(pull))).toBe('checks,default');
  expect(await wokenBy(review(pull))).toBe('reviews,default');
  expect(await wokenBy(comment(pull))).toBe('comments,default');
  expect(
    await wokenBy(
      send('pull_request_review_comment', repository, { pull_request: { id: pull.id } }),
    ),
  ).toBe('comments,default');
  expect(await wokenBy(send('push', repository, { ref: 'refs/heads/main' }))).toBe('base');
  const suite = { action: 'rerequested', check_suite: { head_sha: pull.head.sha } };
  expect(await wokenBy(send('check_suite', repository, suite))).toBe('checks,default');
  const thread = { action: 'resolved', pull_request: { id: pull.id } };
  expect(await wokenBy(send('pull_request_review_thread', repository, thread))).toBe(
    'reviews,comments,default',
  );
  const member = { action: 'removed', member: github.user('hubot') };
  expect(await wokenBy(send('member', repository, member))).toBe('reviews,default');
  // Whichever event brings the new head, its checks may have come first.
  expect(await wokenBy(check(pull, { head_sha: 'next' }))).toBe('');
  expect(await wokenBy(change(pull, { head: { ref: 'change', sha: 'next' } }, 'labeled'))).toBe(
    'pull_request,checks,default',
  );
  expect(await wokenBy(change(pull, { baseRef: 'release' }))).toBe(
    'pull_request,reviews,base,default',
  );
  expect(await wokenBy(change(pull, { state: 'closed' }, 'closed'))).toBe('pull_request,default');
  expect(await wokenBy(change(pull, { state: 'open', baseRef: 'main' }, 'reopened'))).toBe(
    `${kinds},default`,
  );

  expect(await wokenBy(send('push', repository, { ref: 'refs/tags/main' }))).toBe('');
  expect(await wokenBy(check(pull, { head_sha: 'another commit' }))).toBe('');
  expect(await wokenBy(comment(pull, { performed_via_github_app: { id: 1 } }))).toBe('');
  expect(await wokenBy(comment(pull, {}, { sender: { login: 'our-bot[bot]' } }))).toBe('');
  expect(await wokenBy(comment(pull, { performed_via_github_app: { id: 2 } }))).toBe(
    'comments,default',
  );
});

test('fifty events during a call cause one more call, which gets those and no others', async () => {
  const { pull, claim, act, comment, drain } = await withOne();
  const [held] = await claim();
  expect(held.events).toMatchObject([{ event: 'pull_request', action: 'opened' }]);
  const guids = [];
  for (let n = 0; n < 50; n++)
    guids.push(await comment(pull, { body: `/retest ${n}` }, { sender: { login: 'mona' } }));
  expect(await claim()).toEqual([]);
  await act('finish', held);
  const [next] = await drain();
  expect(next.events.map(({ guid }) => guid)).toEqual(guids);
  expect(next.events[49]).toMatchObject({
    sender: 'mona',
    comment: '/retest 49',
    commentCut: false,
  });
  expect(next.eventsCut).toBe(false);
  expect(await claim()).toEqual([]);
});

test('events and comments are bounded, and say that they were cut', async () => {
  const { pull, drain, comment } = await withOne();
  for (let n = 0; n < 100; n++)
    await comment(pull, { body: n === 99 ? `${'x'.repeat(3999)}😀` : String(n) });
  const [{ events, eventsCut }] = await drain();
  expect([events.length, eventsCut, events[0].comment]).toEqual([100, true, '0']);
  expect(events[99]).toMatchObject({ comment: `${'x'.repeat(3999)}\uFFFD`, commentCut: true });
  await comment(pull);
  expect(await drain()).toMatchObject([{ events: [{ comment: 'Hi' }], eventsCut: false }]);
});

test('a wake-up is undone with its transaction', async () => {
  const { db, pull, drain } = await withOne();
  await drain();
  const wake = (sql) => wakeBots(sql, [{ kind: 'pull_request', ids: [String(pull.id)] }]);
  await expect(
    db.transaction((sql) => wake(sql).then(() => Promise.reject(new Error('No')))),
  ).rejects.toThrow('No');
  expect(await drain()).toEqual([]);
  await db.transaction(wake);
  expect(await drain()).toHaveLength(1);
});

test('a check that is applied beside the push of its commit is seen by the last call', async () => {
  const { pull, change, check, drain } = await withOne();
  for (let round = 0; round < 15; round++) {
    pull.head = { ...pull.head, sha: `commit ${round}` };
    let last;
    const both = Promise.all([
      change(pull, {}, 'synchronize'),
      check(pull, { name: `check ${round}` }),
    ]);
    last = (await drain())[0];
    await both;
    last = (await drain())[0] ?? last;
    expect(last.checks.map(({ name }) => name)).toEqual([`check ${round}`]);
  }
});

test('callers that race get each pull request once', async () => {
  const { open, register, claim } = await openBots();
  for (let n = 0; n < 20; n++) await open();
  await register();
  const claims = await Promise.all(Array.from({ length: 10 }, () => claim('bot', { limit: 3 })));
  expect(numbersOf(claims.flat())).toEqual(Array.from({ length: 20 }, (_, n) => n + 1));
});

test('with onePerRepository, callers that race get one pull request of each repository', async () => {
  const { open, register, claim, act } = await openBots();
  for (const name of ['acme/api', 'acme/api', 'acme/api', 'acme/web', 'acme/web']) await open(name);
  await register('bot', { onePerRepository: true });
  const claims = (await Promise.all([claim(), claim(), claim(), claim()])).flat();
  expect(claims.map(({ pullRequest }) => pullRequest.repo).sort()).toEqual(['api', 'web']);
  await act(
    'finish',
    claims.find(({ pullRequest }) => pullRequest.repo === 'web'),
  );
  expect(await claim()).toMatchObject([{ pullRequest: { repo: 'web', number: 2 } }]);
});

test('wakeAt is a timer that an event cuts short, and an open pull request comes back after a day', async () => {
  const { pull, claim, act, elapse, drain, check, change } = await withOne();
  const sleep = async () =>
    act('finish', (await claim())[0], { wakeAt: new Date(Date.now() + 3_600_000) });
  await sleep();
  await elapse('59 min');
  expect(await claim()).toEqual([]);
  await elapse('1 min');
  await sleep();
  await check(pull);
  expect(await drain()).toHaveLength(1);

  await elapse('23 hours');
  expect(await drain()).toEqual([]);
  await elapse('1 hour');
  expect(await drain()).toMatchObject([{ events: [] }]);
  await change(pull, { state: 'closed' }, 'closed');
  expect(await drain()).toMatchObject([{ pullRequest: { state: 'closed' } }]);
  await elapse('1000 days');
  expect(await drain()).toEqual([]);
});

test('a failure backs off whatever events come, keeps its events, and holds up no other', async () => {
  const { pull, open, claim, act, elapse, drain, check, sdk } = await withOne();
  const fail = async () => act('release', (await claim())[0], { error: 'Boom' });
  await fail();
  await check(pull);
  await open();
  expect(numbersOf(await drain())).toEqual([2]);
  await elapse('30 s');
  await fail();
  await elapse('30 s');
  expect(await claim()).toEqual([]);
  await sdk.bots.wake('bot');
  expect((await drain()).find(({ failures }) => failures === 2).events).toMatchObject([
    { action: 'opened' },
    { event: 'check_run' },
  ]);
});

test('a lease that ran out cannot be renewed, and its token is refused once another has the row', async () => {
  const { claim, act, elapse } = await withOne();
  const [first] = await claim();
  expect(first.leaseMs).toBe(30_000);
  await elapse('20 s');
  expect(await act('renew', first)).toMatchObject({ status: 200 });
  await elapse('20 s');
  expect(await claim()).toEqual([]);
  await elapse('10 s');
  for (const action of ['renew', 'refresh', 'github-token'])
    expect(await act(action, first)).toMatchObject({ status: 409 });
  expect(await claim()).toEqual([]);
  await elapse('30 s');
  const [second] = await claim();
  expect(second).toMatchObject({ failures: 1, events: first.events });
  for (const [action, body] of [
    ['finish'],
    ['release'],
    ['store-step', { key: 'k' }],
    ['get-step', { key: 'k' }],
  ])
    expect(await act(action, first, body)).toMatchObject({ status: 409 });
  // An answer may be lost, so it can be said twice.
  for (const attempt of [1, 2])
    expect(await act('finish', second), `attempt ${attempt}`).toMatchObject({ status: 200 });
});

test('a claim waits for work, and a paused bot gets none until it is resumed', async () => {
  const { pull, claim, act, drain, check, sdk } = await withOne();
  await drain();
  const waiting = claim('bot', { waitMs: 30_000 });
  await check(pull);
  const [held] = await waiting;
  await act('release', held);
  expect(await sdk.bots.pause('bot')).toMatchObject({ state: 'paused', backlog: 1 });
  expect(await claim()).toEqual([]);
  const next = claim('bot', { waitMs: 30_000 });
  await sdk.bots.resume('bot');
  expect(await next).toMatchObject([{ failures: 0 }]);
});

test('a scope that is narrowed and widened again keeps the steps', async () => {
  const { open, register, claim, act, sdk } = await withOne();
  const [held] = await claim();
  await act('store-step', held, { key: 'greet' });
  await act('release', held);
  await open('acme/web');
  expect(await sdk.bots.update('bot', { repositories: ['acme/web'] })).toMatchObject({
    backlog: 1,
  });
  expect(await claim()).toMatchObject([{ pullRequest: { repo: 'web' } }]);
  await sdk.bots.update('bot', { repositories: null });
  expect(await claim()).toMatchObject([{ stepKeys: ['greet'] }]);
  await sdk.bots.remove('bot');
  await register();
  expect(await waitFor(claim)).toMatchObject([{ stepKeys: [] }, { stepKeys: [] }]);
});
