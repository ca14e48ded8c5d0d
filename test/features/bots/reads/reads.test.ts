import { expect, test } from 'vitest';
import { commitSha } from '../../../../src/dev/github/state.js';
import { ALL, openWritingBots } from '../../../support/writing-bots.js';

async function openReads(options) {
  const bots = await openWritingBots(options);
  async function read(name, input) {
    const claim = await bots.hold();
    const { value, status, detail } = await bots.act(name, claim, input);
    await bots.act(
      status === 200 ? 'finish' : 'release',
      claim,
      status === 200 ? {} : { error: detail },
    );
    return status === 200 ? value : `${status} ${detail}`;
  }
  return { ...bots, read };
}
const named = (count) =>
  Array.from({ length: count }, (_, index) => ({ filename: `src/${index}` }));

test('five bots that read the same things at once make the requests of one, once for a head', async () => {
  const files = [{ filename: 'b', status: 'renamed', previous_filename: 'a' }];
  const { addBot, run, repository, requests, touch, push, pull } = await openReads({
    fields: { files },
  });
  repository.contents['.github/areas.yml'] = 'docs: docs/';
  const seen = [];
  for (const name of 'abcde') await addBot(name, {});
  for (const name of 'abcde')
    run(
      name,
      {},
      async ({ files, config, commits }) =>
        void seen.push(await Promise.all([files(), config('areas.yml'), commits()])),
    );
  await expect.poll(() => seen.length).toBe(5);
  expect(seen[4]).toEqual([
    [{ path: 'b', status: 'renamed', additions: 1, deletions: 0, previousPath: 'a' }],
    { docs: 'docs/' },
    [
      {
        sha: expect.any(String),
        message: 'A change',
        author: { name: 'Mona', email: 'mona@example.com', login: 'mona' },
        parents: [expect.any(String)],
      },
    ],
  ]);
  expect(requests()).toHaveLength(5);
  await touch(pull, { title: 'Another' });
  await expect.poll(() => seen.length).toBe(10);
  expect(requests()).toEqual([]);
  await push(pull, { files: named(101) });
  await expect.poll(() => seen.length).toBe(15);
  expect([seen[14][0].length, requests(/files/).length]).toEqual([101, 2]);
});

test('a push during the read poisons nothing, and the call is repeated without a failure', async () => {
  const { github, pull, read, claim, act } = await openReads();
  const first = pull.head;
  Object.assign(pull, {
    head: { ...first, sha: commitSha('new') },
    files: named(2),
    updated_at: new Date().toISOString(),
  });
  expect(await read('files')).toContain('the call is repeated');
  const [again] = await claim();
  expect(again).toMatchObject({ failures: 0, pullRequest: { headSha: pull.head.sha } });
  expect((await act('files', again)).value).toHaveLength(2);
  expect(github.requests.filter(({ path }) => path.endsWith('/files'))).toHaveLength(2);
});

test.each([
  ['files', { files: named(3001) }, 'It has 3001 files, and GitHub lists only 3000'],
  ['commits', { commits: named(251).map(({ filename }) => ({ message: filename })) }, 'only 250'],
])('%s() gives no cut list', async (name, fields, words) => {
  const { read, why } = await openReads({ fields });
  expect([await read(name), await why()]).toEqual([
    expect.stringContaining(words),
    expect.stringContaining(words),
  ]);
});

test('comments come from the table, and GitHub is asked only to fill a gap', async () => {
  const { read, say, announce, requests, db, pull } = await openReads();
  const [kept, gone] = [await say('One'), await say('Two')];
  await announce(Object.assign(kept, { body: 'Edited' }), 'edited');
  await announce(pull.comments.pop(), 'deleted');
  await announce(gone);
  await say('Dropped', { dropped: true });
  expect([await read('comments'), requests()]).toMatchObject([
    [{ body: 'Edited', author: 'hubot' }],
    [],
  ]);
  await db.query('DELETE FROM github_threads');
  await read('comments');
  expect([(await read('comments')).map(({ body }) => body), requests()]).toEqual([
    ['Edited', 'Dropped'],
    ['GET /issues/1/comments'],
  ]);
});

test('permissions and members are cached until a membership event', async () => {
  const { read, github, repository, send, requests, recheck, drain } = await openReads({
    permissions: { ...ALL, members: 'read' },
  });
  const ann = github.user('ann');
  const both = async () => [
    await read('permission', { login: 'ann' }),
    await read('is-member', { team: 'acme/core', login: 'ann' }),
  ];
  repository.collaborators.set(ann, 'triage');
  github.teams.set('acme/core', ['ann']);
  expect(await both()).toEqual(['triage', true]);
  repository.collaborators.set(ann, 'read');
  github.teams.set('acme/core', []);
  expect([await both(), requests()]).toEqual([
    ['triage', true],
    ['GET /collaborators/ann/permission'],
  ]);
  await send('membership', repository, {
    action: 'removed',
    member: ann,
    organization: { id: repository.ownerId },
  });
  await recheck();
  expect([(await drain()).length, await both()]).toEqual([1, ['read', false]]);
  expect(await read('is-member', { team: 'typo', login: 'ann' })).toMatch(/^424.*teams\/typo/);
  expect(await read('is-member', { team: 'other/core', login: 'ann' })).toMatch(/^403/);
});

test('isMember needs its permission', async () => {
  expect(await (await openReads()).read('is-member', { team: 'core', login: 'ann' })).toMatch(
    /^403.*--permission members:read/,
  );
});

test('mergeability joins protection and rulesets, matches Apps, and has what it cannot read as unknown', async () => {
  const { read, github, repository, pull, check, status, send } = await openReads({
    fields: { behindBy: 2 },
  });
  repository.protection.main = {
    checks: [{ context: 'test', app_id: 15368 }, { context: 'ci' }],
    approvals: 2,
  };
  repository.rulesets.main = { checks: [{ context: 'lint', app_id: 15368 }], approvals: 1 };
  await check(pull, { name: 'test', conclusion: 'success' });
  await check(pull, { name: 'lint', conclusion: 'success', app: { id: 666, slug: 'impostor' } });
  await status(pull);
  expect(await read('mergeability')).toMatchObject({
    ...{ hasConflicts: false, isBehind: true, requiredApprovals: null, mustBeUpToDate: null },
    requiredChecks: [
      { name: 'test', passed: true },
      { name: 'ci', appId: null, passed: true },
      { name: 'lint', passed: false },
    ],
    unknown: [expect.stringContaining('administration:read')],
  });
  const changed = () => send('repository_ruleset', repository, {});
  github.app.permissions.administration = 'read';
  await changed();
  expect(await read('mergeability')).toMatchObject({
    requiredApprovals: 2,
    mustBeUpToDate: false,
    unknown: [],
  });
  github.addFault({ path: /\/rules\//, status: 403 });
  await changed();
  expect(await read('mergeability')).toMatchObject({
    requiredChecks: null,
    requiredApprovals: null,
  });
});

test('the bot is woken once GitHub knows of conflicts, and a push to the base ends what was known', async () => {
  const { read, pull, recheck, drain, db, send, repository, github } = await openReads({
    fields: { mergeable: null },
  });
  const again = async () => (
    await db.query(
      'UPDATE bot_reads SET recheck_at = now(), expires_at = now() WHERE recheck_at IS NOT NULL',
    ),
    recheck()
  );
  expect((await read('mergeability')).hasConflicts).toBeNull();
  await again();
  expect([await drain(), github.requests.at(-1).status]).toEqual([[], 304]);
  pull.mergeable = true;
  await again();
  expect([(await drain()).length, await again()]).toEqual([1, false]);
  pull.mergeable = false;
  await send('push', repository, { ref: 'refs/heads/main' });
  expect((await read('mergeability')).hasConflicts).toBe(true);
});
