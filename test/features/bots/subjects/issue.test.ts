import { expect, test } from 'vitest';
import { commentBody, issueBody } from '../../../../src/dev/github/bodies.js';
import { timestamp } from '../../../../src/dev/github/state.js';
import { recordIssueAnswers } from '../../../../src/core/state/tables/issues.js';
import { issueSnapshot } from '../../../../src/core/state/snapshots/issue.js';
import { botsHealth } from '../../../../src/features/bots/registry/bots.js';
import { requestLookUpsForLostEvents } from '../../../../src/features/bots/subjects/look-ups/look-ups.js';
import stale from '../../../../examples/stale.js';
import { openWritingBots, textsOf } from '../../../support/writing-bots.js';

const daysAgo = (days) => timestamp(Date.now() - days * 86_400_000);
const BOT = { login: 'dependabot[bot]', type: 'Bot' };

async function openIssues(options = {}) {
  const bots = await openWritingBots({
    permissions: { issues: 'write' },
    options: { on: 'issue', ...options },
  });
  const { github, repository, send, db } = bots;
  const event = (issue, action, changed = {}, more = {}) =>
    send('issues', repository, {
      action,
      ...more,
      issue: issueBody(Object.assign(issue, changed)),
    });
  /** As `backfill` stores it. */
  const load = (issue) =>
    recordIssueAnswers(db, [issueSnapshot(issueBody(issue), String(repository.id))], new Date());
  async function openIssue(days = 1) {
    const issue = github.addIssue(repository, { created_at: daysAgo(days), body: 'It breaks' });
    await event(issue, 'opened');
    return issue;
  }
  function comment(issue, days, given = {}) {
    const written = github.addComment(issue, { created_at: daysAgo(days), ...given });
    issue.updated_at = written.created_at;
    return send('issue_comment', repository, {
      action: 'created',
      issue: issueBody(issue),
      comment: commentBody(written),
      sender: written.user,
    });
  }
  async function idleDays(issue) {
    const claim = await bots.hold('bot', issue);
    await bots.act('finish', claim);
    return Math.round((Date.now() - Date.parse(claim.issue.lastHumanActivityAt)) / 86_400_000);
  }
  return { ...bots, event, load, openIssue, comment, idleDays };
}

test('an issue bot starts with the open issues, is woken by their events and commands, and gets no pull request', async () => {
  const { openIssue, event, comment, addBot, drain, requests, say } = await openIssues();
  const [open, closed] = [await openIssue(), await openIssue()];
  await event(closed, 'closed', { state: 'closed', updated_at: daysAgo(0) });
  await addBot('new', {}, { on: ['issue'], wakeOn: ['checks'], commands: { close: 'write' } });
  expect(await drain('new')).toMatchObject([
    { kind: 'issue', complete: true, issue: { body: 'It breaks', owner: 'acme', assignees: [] } },
  ]);
  await say('/close');
  await comment(open, 0, { body: '/close' });
  expect(await drain('new')).toMatchObject([
    { issue: { number: open.number }, commands: [{ name: 'close', isNew: true }] },
  ]);
  expect(requests()).toEqual(['GET /collaborators/hubot/permission']);
});

test('a process takes only its own kinds, and a subject of each kind may have the same id', async () => {
  const { github, repository, pull, event, register, claim, act } = await openIssues();
  await register('bot', { on: ['pull_request'] });
  await event(github.addIssue(repository, { id: pull.id }), 'opened');
  const [[issue], [pullRequest]] = [
    await claim('bot', { options: { on: ['issue'] } }),
    await claim(),
  ];
  await act('store-step', issue, { key: 'a', result: 1 });
  expect([
    issue.kind,
    pullRequest.kind,
    (await act('get-step', pullRequest, { key: 'a' })).found,
  ]).toEqual(['issue', 'pull_request', false]);
  expect((await act('files', issue)).detail).toContain('not for a subject of the kind issue');
  expect((await act('finish', issue, { want: { merge: {} } })).detail).toContain(
    'not for a subject of the kind issue',
  );
});

test('lastHumanActivityAt is moved by people and not by bots, in any order', async () => {
  const { github, repository, event, comment, idleDays } = await openIssues();
  const issue = github.addIssue(repository, { created_at: daysAgo(50) });
  const opened = { ...issue };
  await event(issue, 'labeled', { labels: ['a'], updated_at: daysAgo(45) }, { sender: BOT });
  expect(await idleDays(issue)).toBe(45);
  await event(opened, 'opened');
  expect(await idleDays(issue)).toBe(50);
  await comment(issue, 40);
  await comment(issue, 30, { author: BOT.login });
  await comment(issue, 20, { author: 'our-bot[bot]' });
  expect(await idleDays(issue)).toBe(40);
});

test('lastHumanActivityAt is never earlier than a change that no event explains', async () => {
  const { github, repository, load, comment, idleDays, sdk, db } = await openIssues();
  const issue = github.addIssue(repository, { created_at: daysAgo(400), updated_at: daysAgo(60) });
  await load(issue);
  await sdk.bots.wake('bot');
  await comment(issue, 50, { author: BOT.login });
  expect(await idleDays(issue)).toBe(60);
  await load(Object.assign(issue, { updated_at: daysAgo(40) }));
  expect(await idleDays(issue)).toBe(40);
  await comment(issue, 10, { author: BOT.login });
  expect(await idleDays(issue)).toBe(40);
  await db.query('UPDATE github_repositories SET unwatched_until = $1', [daysAgo(20)]);
  expect(await idleDays(issue)).toBe(20);
});

test('the stale example warns, is not woken by that, and takes it back when a person comments', async () => {
  const { openIssue, run, comment, written, why } = await openIssues();
  const [old, recent] = [await openIssue(31), await openIssue(29)];
  let calls = 0;
  run('bot', { on: 'issue' }, (context) => (calls++, stale(context)));
  await expect.poll(() => [old.labels, textsOf(old).length]).toEqual([['stale'], 1]);
  await written();
  await comment(old, 0);
  await expect.poll(() => [old.labels, textsOf(old)]).toEqual([[], ['Hi']]);
  expect([calls, recent.labels, await why(recent)]).toEqual([
    3,
    [],
    expect.stringMatching(/bot is called with it\. Due in (23h|1d)/),
  ]);
});

test.each([
  ['deleted', {}, 1],
  [
    'transferred',
    {
      changes: {
        new_issue: { id: 77, number: 9, state: 'open' },
        new_repository: { id: 78, full_name: 'acme/web' },
      },
    },
    2,
  ],
])('an issue that is %s is given once more, and retires', async (action, more, calls) => {
  const { openIssue, event, drain, elapse } = await openIssues();
  const issue = await openIssue();
  await event(issue, action, {}, more);
  const claims = await drain();
  expect([claims.length, claims.find(({ id }) => id === String(issue.id)).issue.removed]).toEqual([
    calls,
    action,
  ]);
  await elapse('2 days');
  expect((await drain()).map(({ id }) => id)).not.toContain(String(issue.id));
});

test('two events of one second that disagree are a gap, which GitHub settles', async () => {
  const { openIssue, event, drain, lookUp, requests } = await openIssues();
  const issue = await openIssue();
  await event({ ...issue }, 'labeled', { labels: ['a', 'b'] });
  await event(issue, 'unlabeled', { labels: ['b'] });
  expect(await drain()).toMatchObject([{ complete: false }]);
  await lookUp();
  expect(await drain()).toMatchObject([{ complete: true, issue: { labels: ['b'] } }]);
  expect([await lookUp(), requests()]).toEqual([false, ['GET /issues/2']]);
});

test('after lost events each open issue is asked about once, and a refusal shows', async () => {
  const bots = await openIssues();
  const { openIssue, drain, lookUp, requests, db, github, why, sdk } = bots;
  const [changed, same, gone] = [await openIssue(), await openIssue(), await openIssue()];
  await drain();
  const cycle = async () => (await requestLookUpsForLostEvents(db), lookUp());
  expect(await cycle()).toBe(false);
  await db.query('UPDATE github_repositories SET unwatched_until = now()');
  Object.assign(changed, { title: 'New', updated_at: daysAgo(0.5) });
  github.addFault({ path: `/repos/acme/api/issues/${gone.number}`, status: 410 });
  const mend = github.addFault({ path: `/repos/acme/api/issues/${same.number}`, status: 403 });
  await cycle();
  expect((await drain()).map(({ issue }) => issue.removed ?? issue.title).sort()).toEqual([
    'New',
    'deleted',
  ]);
  expect([await why(same), JSON.stringify(await botsHealth(bots))]).toEqual([
    expect.stringContaining('403'),
    expect.stringContaining('acme/api#3 stays incomplete'),
  ]);
  mend();
  await sdk.bots.wake('bot');
  await cycle();
  expect([await cycle(), requests().length, JSON.stringify(await botsHealth(bots))]).toEqual([
    false,
    4,
    expect.not.stringContaining('incomplete'),
  ]);
});
