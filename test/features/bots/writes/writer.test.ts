import { expect, test } from 'vitest';
import { botsHealth } from '../../../../src/features/bots/registry/bots.js';
import { waitFor } from '../../../support/wait.js';
import { openWritingBots, WRITE } from '../../../support/writing-bots.js';

test('a check is on the head that the handler saw, and does not wake its bot', async () => {
  const { pull, repository, want, wish, written, drain, push, stopWriter, startWriter, requests } =
    await openWritingBots();
  for (const WIP of [{}, {}, { conclusion: 'success', title: 'Ready' }, {}])
    await want({ checks: { WIP } });
  expect(repository.checkRuns).toMatchObject([
    { name: 'WIP', head_sha: pull.head.sha, conclusion: 'success', output: { title: 'Ready' } },
    { status: 'in_progress', conclusion: null },
  ]);
  expect([requests(WRITE).length, await drain()]).toEqual([3, []]);

  await stopWriter();
  await wish({ checks: { WIP: { conclusion: 'success' } } });
  await push();
  startWriter();
  await written();
  expect(requests(WRITE)).toEqual([]);
  await want({ checks: { WIP: { conclusion: 'success' } } });
  expect(repository.checkRuns.at(-1).head_sha).toBe(pull.head.sha);
});

test('reviewers and assignees are asked for once each', async () => {
  const { pull, github, repository, want, touch, drain, hold, requests } = await openWritingBots();
  repository.collaborators.set(github.user('ann'), 'write');
  const people = { reviewers: ['ann', 'acme/core', 'mona'], assignees: ['Ann'] };
  await want(people);
  expect(await drain()).toEqual([]);
  expect((await hold()).pullRequest).toMatchObject({
    requestedReviewers: ['ann'],
    requestedTeams: ['core'],
    assignees: ['ann'],
  });
  await touch(pull, { requestedReviewers: [], assignees: [] });
  await want(people);
  expect(requests(WRITE)).toHaveLength(3);
});

test('state comes after the comment, and lapses unless the newest call repeats it', async () => {
  const { pull, want, wish, written, drain, stopWriter, startWriter, requests } =
    await openWritingBots();
  await want({ state: 'closed', comments: { why: 'Stale' } });
  expect([pull.state, requests(WRITE)]).toEqual([
    'closed',
    ['POST /issues/1/comments', 'PATCH /pulls/1'],
  ]);
  await want({ state: 'open' });
  expect([pull.state, await drain()]).toEqual(['open', []]);
  await stopWriter();
  await wish({ state: 'closed', labels: ['stale'] });
  await wish(undefined);
  startWriter();
  await written();
  expect(pull).toMatchObject({ state: 'open', labels: ['stale'] });
});

test.each([
  [{ lables: ['a'] }, 'Did you mean labels?'],
  [{ labels: 'a' }, 'want.labels cannot be used'],
  [{ comments: { a: ' ' } }, 'null deletes'],
  [{ addLabels: ['a'], removeLabels: ['A'] }, 'Leave one out'],
  [
    { labels: ['a'], merge: {} },
    'bots update bot --permission pull_requests:write --permission contents:write',
  ],
])('%j fails the call with the fix, and nothing is written', async (want, words) => {
  const { wish, sdk } = await openWritingBots({ permissions: { pull_requests: 'write' } });
  expect(await wish(want)).toMatchObject({ status: 422, detail: expect.stringContaining(words) });
  expect(await sdk.bots.get('bot')).toMatchObject({
    failures: 1,
    unsent: 0,
    lastError: expect.stringContaining(words),
  });
});

test('wishes need an App', async () => {
  const { wish } = await openWritingBots({ credentials: 'token' });
  expect((await wish({ labels: ['a'] })).detail).toContain('needs a GitHub App');
});

test('a refusal holds up nothing else, and shows in why, in health and in the next call', async () => {
  const bots = await openWritingBots();
  const { pull, want, hold, act, why } = bots;
  await want({ reviewers: ['stranger'], assignees: ['nobody'], labels: ['a'] });
  expect(pull.labels).toEqual(['a']);
  expect(await why()).toMatch(
    /reviewers stranger was refused.*collaborators.*did not assign nobody/,
  );
  expect(JSON.stringify(await botsHealth(bots))).toMatch(/degraded.*want\.\w+ on acme\/api#1/);
  const claim = await hold();
  expect(claim.refused).toMatchObject([
    { field: 'reviewers', key: 'stranger', status: 422 },
    { field: 'assignees' },
  ]);
  await act('finish', claim);
  expect([(await bots.sdk.bots.get('bot')).state, (await hold()).refused]).toEqual(['ok', []]);
});

test.each([
  ['paused', ({ bots }) => bots.pause('bot')],
  ['removed', ({ bots }) => bots.remove('bot')],
  ['moved to another repository', ({ bots }) => bots.update('bot', { repositories: ['acme/web'] })],
  [
    'left without the permission',
    ({ bots }) => bots.update('bot', { permissions: { checks: 'write' } }),
  ],
])('the unsent wishes of a bot that is %s stop', async (_name, change) => {
  const { pull, wish, sdk, addBot, stopWriter, startWriter } = await openWritingBots();
  await addBot('other');
  await stopWriter();
  await wish({ labels: ['stopped'] });
  await change(sdk);
  await sdk.bots.wake('other');
  await wish({ labels: ['later'] }, 'other');
  startWriter();
  await expect.poll(() => pull.labels).toEqual(['later']);
});

test('a wish that is not sent makes its bot stalled, and a repository that fails holds up no other', async () => {
  const { github, wish, open, sdk, db } = await openWritingBots();
  const other = await open('acme/web');
  github.addFault({ method: 'POST', path: /acme\/api/, status: 502 });
  await wish({ labels: ['a'] });
  await wish({ labels: ['a'] }, 'bot', other);
  await expect.poll(() => other.labels).toEqual(['a']);
  await db.query(
    `UPDATE bots SET created_at = '2020-01-01'; UPDATE bot_wishes SET waiting_since = waiting_since - interval '16 min'`,
  );
  await expect
    .poll(() => sdk.bots.get('bot'))
    .toMatchObject({ state: 'stalled', unsent: 1, detail: expect.stringContaining('502') });
});

test("a sweep leaves room in the limits, so a fresh event's write goes first, and octokit shares them", async () => {
  const settings = { github: { writeLimits: [{ writes: 10, per: '1h' }] } };
  const { github, open, addBot, run, touch, sdk, hold, act } = await openWritingBots({ settings });
  const pulls = [];
  for (let count = 0; count < 12; count++) pulls.push(await open());
  const labelled = () => pulls.filter(({ labels }) => labels.length > 0).length;
  await addBot('sweeper');
  run('sweeper', {}, ({ pullRequest }) => ({
    want: { labels: pullRequest.number > 1 ? ['seen'] : [] },
  }));
  await waitFor(async () => labelled() === 8 && (await sdk.bots.get('sweeper')).backlog === 0);
  const last = pulls.findLast(({ labels }) => labels.length === 0);
  await touch(last, { title: 'Fresh' });
  await expect.poll(() => last.labels).toEqual(['seen']);
  expect(labelled()).toBe(9);

  const claim = await hold();
  const ask = async (write) => (await act('github-token', claim, { write })).status;
  expect([await ask(true), await ask(true), await ask(false)]).toEqual([200, 429, 200]);
  expect(github.limitHits).toEqual({ primary: 0, secondary: 0 });
});

test("a subject with an event is claimed before a new bot's sweep", async () => {
  const { open, addBot, touch, claim } = await openWritingBots();
  const last = [await open(), await open()].at(-1);
  await addBot('new');
  await touch(last, { title: 'Fresh' });
  expect(await claim('new', { limit: 1 })).toMatchObject([{ id: String(last.id) }]);
});
