import { expect, test } from 'vitest';
import { commitSha } from '../../../../src/dev/github/state.js';
import { ALL, openWritingBots, WRITE } from '../../../support/writing-bots.js';

const MERGE = { merge: { method: 'squash' } };

/** A call that makes every read, and then wishes to merge. `meanwhile` happens before the writer looks. */
async function mergeAfter(meanwhile) {
  const bots = await openWritingBots({
    permissions: { ...ALL, members: 'read' },
    options: { commands: { hold: 'write' } },
  });
  const { github, repository, hold, act, review, pull } = bots;
  github.teams.set('acme/core', ['hubot']);
  repository.contents['.github/merge.yml'] = 'on: true';
  await review(pull);
  await bots.stopWriter();
  const claim = await hold();
  const reads = {
    files: {},
    comments: {},
    mergeability: {},
    config: { name: 'merge.yml' },
    permission: { login: 'ann' },
    'is-member': { team: 'core', login: 'hubot' },
  };
  github.user('ann');
  for (const [name, input] of Object.entries(reads))
    expect((await act(name, claim, input)).status).toBe(200);
  await act('finish', claim, { want: MERGE });
  await meanwhile(bots);
  bots.startWriter();
  await bots.written();
  return bots;
}

test('it merges the head that the handler saw, and that wakes nobody but the others', async () => {
  const { pull, github, drain } = await mergeAfter(() => undefined);
  expect(github.requests.filter(({ method }) => method === 'PUT')).toMatchObject([
    { body: { sha: pull.head.sha, merge_method: 'squash' }, status: 200 },
  ]);
  expect(await drain()).toEqual([]);
});

test.each([
  ['an event waits', ({ touch, pull }) => touch(pull, {})],
  ['the head has moved', ({ pull }) => (pull.head = { ...pull.head, sha: commitSha('new') })],
  [
    'a check has failed',
    ({ check, pull }) => check(pull, { conclusion: 'failure', dropped: true }),
  ],
  [
    'changes are requested',
    ({ review, pull }) => review(pull, { state: 'changes_requested', dropped: true }),
  ],
  ['a /hold was dropped', ({ say }) => say('/hold', { dropped: true })],
  [
    'the config has changed',
    ({ repository }) => (repository.contents['.github/merge.yml'] = 'on: false'),
  ],
  [
    'the reviewer has lost access',
    ({ repository, github }) => repository.collaborators.set(github.user('hubot'), 'read'),
  ],
  [
    'a permission has changed',
    ({ repository, github }) => repository.collaborators.set(github.user('ann'), 'admin'),
  ],
  ['a member has left', ({ github }) => github.teams.set('acme/core', [])],
  [
    'a check is now required',
    ({ repository }) => (repository.rulesets.main = { checks: [{ context: 'new' }] }),
  ],
  ['it has conflicts', ({ pull }) => (pull.mergeable = false)],
])('if %s, the handler is called again and nothing is merged', async (_name, meanwhile) => {
  const { requests, drain } = await mergeAfter(meanwhile);
  expect([requests(WRITE), (await drain()).length]).toEqual([[], 1]);
});

test.each([
  ['does not repeat it', ({ wish }) => wish(undefined)],
  ['fails', async ({ hold, act }) => act('release', await hold(), { error: 'Boom' })],
])('a merge lapses if the newest call %s', async (_name, meanwhile) => {
  expect((await mergeAfter(meanwhile)).requests(WRITE)).toEqual([]);
});

test("a merge waits for another bot's call and its wishes, and then judges anew", async () => {
  const { pull, addBot, touch, wish, hold, act, why, written, requests, drain } =
    await openWritingBots();
  await addBot('holder');
  await touch(pull, { title: 'Hold this' });
  const holding = await hold('holder');
  await wish(MERGE);
  await expect.poll(why).toContain('go first');
  await act('finish', holding, { want: { addLabels: ['hold'] } }, 'holder');
  await written();
  expect([requests(WRITE), await drain()]).toMatchObject([
    ['POST /issues/1/labels'],
    [{ pullRequest: { labels: ['hold'] } }],
  ]);
});

test('merges go one at a time in a repository, with two writers', async () => {
  const { github, pull, open, claim, act, written, startWriter } = await openWritingBots();
  const pulls = [pull, await open(), await open()];
  startWriter();
  for (const held of await claim()) await act('finish', held, { want: MERGE });
  await written();
  const order = github.requests.flatMap(({ method, path }) =>
    /\/pulls\/\d(\/merge)?$/.test(path) ? method : [],
  );
  expect([order.join(' '), pulls.every(({ merged_at }) => merged_at)]).toEqual([
    'GET PUT GET PUT GET PUT',
    true,
  ]);
});
