import { expect, test } from 'vitest';
import { openBots } from '../../../support/named-bots.js';
import { waitFor } from '../../../support/wait.js';
import { ALL, openWritingBots, textsOf, WRITE } from '../../../support/writing-bots.js';

const commands = { hold: 'write' };

async function withDryRun(options = {}) {
  const bots = await openWritingBots({ options });
  const added = await bots.sdk.bots.add('v2', { permissions: ALL, dryRun: true });
  await bots.register('v2', options);
  const last = async (name = 'v2') => (await bots.sdk.bots.calls(name)).items[0];
  return { ...bots, added, last };
}

test('a dry run stores no wish, and records the very requests that a live bot then sends', async () => {
  const { wish, want, requests, last, added, touch, pull, github, db } = await withDryRun();
  github.addComment(pull, { author: 'ann', role: 'write' });
  await touch(pull, { labels: ['old', 'Kept'] });
  const wanted = {
    ...{
      labels: ['a', 'kept'],
      addLabels: ['b'],
      removeLabels: ['old'],
      comments: { one: 'Hi', none: null },
    },
    ...{
      checks: { lint: { conclusion: 'success' } },
      reviewers: ['ann'],
      assignees: ['ann'],
      state: 'closed',
    },
  };
  await wish(wanted, 'v2');
  expect([await db.query('SELECT FROM bot_wishes'), requests(WRITE)]).toEqual([[], []]);
  const planned = (await last()).writes;
  await want(wanted);
  const shape = (writes, name) =>
    writes.map(({ wish, method, path, body }) => [
      wish,
      method,
      path,
      JSON.parse(JSON.stringify(body ?? null).replaceAll(name, 'NAME')),
    ]);
  expect(shape(planned, 'v2')).toEqual(shape((await last('bot')).writes, 'bot'));
  expect([planned.length, planned.some(({ sent }) => sent)]).toEqual([8, false]);
  expect(added.startsWith).toEqual({
    pull_request: 1,
    issue: 0,
    workflow_run: 0,
    merge_group: 0,
    repository: 1,
  });
});

test.each(['app', 'token'])(
  'its octokit reads, and records each write in place of sending it, with an %s',
  async (credentials) => {
    const { sdk, open, run, github } = await openBots({ credentials });
    await sdk.bots.add('v2', { permissions: ALL, dryRun: true });
    await open();
    run('v2', { githubToken: github.env.GITHUB_TOKEN }, async ({ octokit, step, dryRun }) => {
      const { data } = await octokit.request('GET /repos/acme/api/pulls/1');
      await step(
        'merge',
        async () => (await octokit.request('PUT /repos/acme/api/pulls/1/merge')).status,
      );
      await octokit.graphql('mutation { anything }');
      await octokit.request('POST /graphql', { data: { query: 'mutation { anything }' } });
      await octokit.request('DELETE /repos/acme/api/issues/1/labels/graphql');
      return { note: `${data.number} ${dryRun}` };
    });
    const call = await waitFor(async () => (await sdk.bots.calls('v2')).items[0]);
    expect(call).toMatchObject({
      note: '1 true',
      dryRun: true,
      steps: [{ key: 'merge' }],
      writes: [
        { method: 'PUT', sent: false },
        { path: '/graphql', sent: false },
        { path: '/graphql', sent: false },
        { method: 'DELETE', sent: false },
      ],
    });
    expect(
      github.requests.filter(
        ({ method, path }) => method !== 'GET' && !path.endsWith('/access_tokens'),
      ),
    ).toEqual([]);
  },
);

test('its token cannot write, and it gets none for a write', async () => {
  const { hold, act, github } = await withDryRun();
  const held = await hold('v2');
  const { token } = await act('github-token', held, {}, 'v2');
  const headers = { authorization: `Bearer ${token}` };
  const answer = await fetch(`${github.url}/repos/acme/api/issues/1/labels`, {
    method: 'POST',
    headers,
    body: '{"labels":["a"]}',
  });
  expect([answer.status, (await act('github-token', held, { write: true }, 'v2')).status]).toEqual([
    403, 403,
  ]);
});

test('going live forgets its steps, ends its running calls and wakes every subject, and its old calls still replay', async () => {
  const { hold, act, sdk, claim } = await withDryRun();
  for (let n = 0; n < 2; n++) {
    const held = await hold('v2');
    await act('store-step', held, { key: 'once', result: 7 }, 'v2');
    await act('finish', held, { note: '7' }, 'v2');
  }
  const running = await hold('v2');
  expect((await sdk.bots.update('v2', { dryRun: false })).dryRun).toBe(false);
  expect((await act('finish', running, { want: { labels: ['late'] } }, 'v2')).status).toBe(409);
  expect(await claim('v2')).toMatchObject([{ dryRun: false, stepKeys: [] }]);
  const replayed = await sdk.bots.replay('v2', async ({ step }) => ({
    note: String(await step('once', () => 8)),
  }));
  expect(replayed).toMatchObject({ calls: 2, same: 2 });
});

test('one that replaces another writes nothing twice, and goes on with its labels, comments, commands and steps', async () => {
  const { hold, act, sdk, want, written, say, pull, requests, drain, claim } = await withDryRun({
    commands,
  });
  const wanted = { labels: ['a'], comments: { one: 'Hi' }, checks: { lint: {} } };
  await say('/hold first');
  const held = await hold();
  await act('store-step', held, { key: 'greeted' });
  await act('finish', held, { want: wanted });
  await written();
  await say('/hold second');
  await drain('v2');
  requests();

  await sdk.bots.update('v2', { dryRun: false, replaces: 'bot' });
  const [first] = await claim('v2');
  expect([
    first.stepKeys,
    first.commands.map(({ isNew }) => isNew),
    (await sdk.bots.get('bot')).paused,
  ]).toEqual([['greeted'], [false, true], true]);
  await act('finish', first, { want: wanted }, 'v2');
  await written();
  expect(requests(WRITE)).toEqual([]);
  await want({ labels: [], comments: { one: 'Bye' } }, 'v2');
  expect([
    pull.labels,
    textsOf(pull).filter((text) => !text.startsWith('/')),
    await claim('v2'),
  ]).toEqual([[], ['Bye'], []]);
});

test('the wishes that the replaced bot had not sent yet are sent once', async () => {
  const { sdk, wish, stopWriter, startWriter, written, requests } = await withDryRun();
  await stopWriter();
  await wish({ addLabels: ['hold'] });
  await sdk.bots.update('v2', { dryRun: false, replaces: 'bot' });
  await sdk.bots.resume('bot');
  startWriter();
  await written();
  expect(requests(WRITE)).toEqual(['POST /issues/1/labels']);
});

test.each([
  ['v2', { replaces: 'bot' }, '--live'],
  ['v2', { dryRun: false, replaces: 'v2' }, 'nothing to inherit'],
  ['v2', { dryRun: false, replaces: 'v0' }, 'No bot is named v0'],
  ['bot', { dryRun: false, replaces: 'bot' }, 'live already'],
  ['bot', { dryRun: true }, 'Add another bot'],
])('updating %s with %j is refused, and changes nothing', async (name, options, words) => {
  const { sdk } = await withDryRun();
  await expect(sdk.bots.update(name, options)).rejects.toThrow(words);
  expect((await sdk.bots.list()).items.map(({ paused, dryRun }) => [paused, dryRun])).toEqual([
    [false, false],
    [false, true],
  ]);
});

test('diff lists the subjects on which two bots last disagreed', async () => {
  const { sdk, wish, open, pull, drain, stopWriter } = await withDryRun();
  await stopWriter();
  const [second, third] = [await open(), await open()];
  await drain();
  await drain('v2');
  for (const subject of [pull, second, third]) await wish({ labels: ['a', 'b'] }, 'bot', subject);
  await wish({ labels: ['a', 'b'] }, 'v2', third);
  await wish({ labels: ['c'] }, 'v2', pull);
  await wish({ labels: ['B', 'a'] }, 'v2', pull);
  await wish({ labels: ['a', 'c'], merge: {} }, 'v2', second);
  expect(await sdk.bots.diff('bot', 'v2')).toMatchObject({
    compared: 3,
    items: [{ subject: 'acme/api#2', changes: ['labels: +c -b', 'would have merged'] }],
  });
});

test('one that replaces another is called with the events that the other had not handled, and no others', async () => {
  const { sdk, pull, open, change, drain, claim, act } = await withDryRun();
  await change(pull, { state: 'closed' }, 'closed');
  await drain('v2');
  await open();
  const [first, second] = (await claim()).sort((a, b) => a.id - b.id);
  await act('release', first);
  await act('finish', second);
  await sdk.bots.update('v2', { dryRun: false, replaces: 'bot' });
  // Those with an event of their own come first, in a claim of their own.
  const told = [...(await claim('v2')), ...(await claim('v2'))].map(({ pullRequest, events }) => [
    pullRequest.number,
    events.map(({ action }) => action),
  ]);
  expect(told.sort()).toEqual([
    [1, ['opened', 'closed']],
    [2, []],
  ]);
});

test('a caller that does not say whether it writes is not told to use a token of its own', async () => {
  const { sdk, open, claim, act } = await openBots({ credentials: 'token' });
  await sdk.bots.add('v2', { dryRun: true });
  await open();
  const [held] = await claim('v2');
  const statusOf = async (body) => (await act('github-token', held, body, 'v2')).status;
  expect([await statusOf({}), await statusOf({ write: false })]).toEqual([403, 422]);
});
