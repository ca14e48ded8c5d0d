import { expect, test } from 'vitest';
import { pullRequestBody, reviewBody } from '../../../src/dev/github/bodies.js';
import { verdictsOf, withOne } from '../../support/named-bots.js';

const reasonsOf = ({ otherReviews }) =>
  otherReviews.map(({ author, reason }) => `${author}: ${reason}`);
const lookUps = ({ requests }) =>
  requests.filter(({ path }) => path.endsWith('/permission')).length;

test('only those who may write count, whatever their association, and why shows the rest', async () => {
  const { pull, review, look, github, sdk } = await withOne({
    settings: { bots: { approvingApps: ['trusted'] } },
  });
  await review(pull, { author: 'stranger', role: 'none' });
  await review(pull, { author: 'heckler', role: 'none', state: 'changes_requested' });
  await review(pull, { author: 'reader', role: 'triage', author_association: 'MEMBER' });
  await review(pull, { author: 'private', role: 'maintain', author_association: 'CONTRIBUTOR' });
  for (const author of ['trusted[bot]', 'other[bot]']) await review(pull, { author });
  await review(pull, { author: 'linter[bot]', state: 'changes_requested' });
  await review(pull, { user: null });
  await review(pull, { user: null, state: 'changes_requested' });
  const state = await look();
  expect([state.complete, verdictsOf(state)]).toEqual([
    true,
    [
      'null changes_requested',
      'linter[bot] changes_requested',
      'private approved',
      'trusted[bot] approved',
    ],
  ]);
  expect(state.otherReviews.map(({ author }) => author)).toEqual([
    null,
    'heckler',
    'other[bot]',
    'reader',
    'stranger',
  ]);
  await look();
  expect(lookUps(github)).toBe(4);
  expect((await sdk.why('acme/api#1')).why).toContain(
    'This review does not count, since its author has no write access: stranger approved.',
  );
});

test('a permission is asked for again by refresh, after a while, and after an event about it', async () => {
  const { pull, review, look, db, send } = await withOne();
  const { user } = await review(pull);
  await look();
  const { repository } = pull;
  const causes = [
    () => look({ refresh: true }),
    () => db.query(`UPDATE github_permissions SET asked_at = now() - interval '5 min'`),
    () => send('membership', repository, { action: 'removed', member: user }),
    () => send('team', repository, { action: 'removed_from_repository' }),
  ];
  for (const [index, cause] of causes.entries()) {
    repository.collaborators.set(user, index % 2 ? 'write' : 'read');
    expect((await look()).reviews).toHaveLength(1 - (index % 2));
    await cause();
    expect((await look()).reviews).toHaveLength(index % 2);
  }
});

test.each([403, 404, 502])(
  'while GitHub answers %i, an approval does not count, an objection does, and it is a gap',
  async (status) => {
    const { pull, review, look, github } = await withOne();
    await review(pull, { author: 'ann' });
    await look();
    await review(pull, { author: 'bob', role: 'none', state: 'changes_requested' });
    github.addFault({ path: /permission$/, status });
    for (const refresh of [true, false]) {
      const state = await look({ refresh });
      expect([state.complete, verdictsOf(state), reasonsOf(state)]).toEqual([
        false,
        ['bob changes_requested'],
        [expect.stringContaining('ann: it is not known yet')],
      ]);
    }
  },
);

test('with no credentials the association decides', async () => {
  const { pull, review, look } = await withOne({ credentials: 'none' });
  for (const kind of ['OWNER', 'MEMBER', 'COLLABORATOR', 'CONTRIBUTOR', 'NONE'])
    await review(pull, { author: kind, author_association: kind });
  const state = await look();
  expect([state.complete, verdictsOf(state)]).toEqual([
    true,
    ['COLLABORATOR approved', 'MEMBER approved', 'OWNER approved'],
  ]);
});

test('a verdict and a permission follow the user, and not the login', async () => {
  const { pull, review, look, github } = await withOne();
  const { user: ann } = await review(pull, { author: 'ann' });
  ann.login = 'anna';
  await review(pull, { author: 'anna', state: 'changes_requested' });
  const { user: stranger } = await review(pull, { author: 'eve', role: 'none' });
  stranger.login = 'eve-old';
  pull.repository.collaborators.set(github.user('eve'), 'admin');
  github.users.delete((await review(pull, { author: 'gone' })).user);
  const state = await look();
  expect([state.complete, verdictsOf(state), reasonsOf(state)]).toEqual([
    true,
    ['anna changes_requested'],
    ['eve: its author has no write access', "gone: its author's account is deleted"],
  ]);
});

test('after a force-push an approval keeps the commit that its event named', async () => {
  const { pull, review, change, look, github, later, send } = await withOne();
  const reviewed = pull.head.sha;
  for (let n = 0; n < 12; n++) await review(pull, { author: `user-${n}` });
  const late = reviewBody(await review(pull, { author: 'zoe', dropped: true }));
  github.forcePush(pull, 'forced', later());
  await change(pull, {}, 'synchronize');
  const commits = async () =>
    (await look({ refresh: true })).reviews.map(({ commitId }) => commitId);
  expect(await commits()).toEqual([...Array(12).fill(reviewed), null]);
  await send('pull_request_review', pull.repository, {
    action: 'submitted',
    review: late,
    pull_request: pullRequestBody(pull),
  });
  expect(await commits()).toEqual(Array(13).fill(reviewed));
});

test.each([
  ['with its event', ['release'], false],
  ['with no event', ['release'], true],
  ['and back, with the events', ['release', 'main'], false],
  ['and back, with no event', ['release', 'main'], true],
])('an approval ends when the base is changed %s', async (_, bases, dropped) => {
  const { pull, review, change, look, github, later } = await withOne();
  await review(pull, { author: 'ann' });
  await review(pull, { author: 'bob', state: 'changes_requested' });
  await review(pull, { author: 'cy', dropped });
  for (const base of bases) {
    const changes = github.changeBase(pull, base, later());
    if (!dropped) await change(pull, {}, 'edited', { changes });
  }
  await review(pull, { author: 'di', dropped });
  const state = await look({ refresh: dropped });
  expect([verdictsOf(state), reasonsOf(state)]).toEqual([
    ['bob changes_requested', 'di approved'],
    ['ann: the base branch was changed after it', 'cy: the base branch was changed after it'],
  ]);
});
