import { expect, test } from 'vitest';
import requiredFiles from '../../../../examples/required-files.js';
import { issueBody } from '../../../../src/dev/github/bodies.js';
import { fireSchedules } from '../../../../src/features/bots/queue/cron.js';
import { openWritingBots, WRITE } from '../../../support/writing-bots.js';

const openRepositories = (options = {}) =>
  openWritingBots({
    permissions: { issues: 'write', contents: 'read' },
    options: { on: 'repository', ...options },
  });

test('a repository is woken by its changes and by pushes to its default branch, which it gets once', async () => {
  const { repository, send, drain, addBot, open, why, elapse } = await openRepositories();
  await open('acme/web');
  await addBot('new', {}, { on: 'repository', repositories: ['acme/api'] });
  expect(await drain('new')).toMatchObject([
    { kind: 'repository', repository: { repo: 'api', defaultBranch: 'main' }, pushes: [] },
  ]);
  for (const [ref, after] of [
    ['main', 'a'],
    ['other', 'b'],
    ['main', 'c'],
  ])
    await send('push', repository, { ref: `refs/heads/${ref}`, after });
  expect(await drain('new')).toMatchObject([
    { pushes: [{ after: 'a', sender: 'mona' }, { after: 'c' }] },
  ]);
  await send('repository', repository, { action: 'edited' });
  expect(await drain('new')).toMatchObject([{ pushes: [], events: [{ action: 'edited' }] }]);
  await elapse('2 days');
  expect([await drain('new'), await why('acme/api')]).toEqual([
    [],
    expect.stringContaining('new handled it'),
  ]);
});

test('cron wakes each repository, and the times that were missed run once, with two processes', async () => {
  const options = { on: 'repository', cron: '0 3 * * *', timezone: 'Asia/Tokyo' };
  const { db, drain, register } = await openRepositories(options);
  await fireSchedules(db);
  expect(await drain()).toEqual([]);
  await db.query(`UPDATE bots SET cron_after = '2026-01-01T00:00:00Z'`);
  await register('bot', options);
  await Promise.all([fireSchedules(db), fireSchedules(db)]);
  await fireSchedules(db);
  expect(await drain()).toMatchObject([
    { events: [{ event: 'schedule', guid: 'schedule-2026-01-01T18:00:00.000Z' }] },
  ]);
});

test.each([
  [{ on: 'repository', cron: '61 * * * *' }, 'as its minute'],
  [{ on: 'repository', cron: '@daily', timezone: 'Tokio' }, 'Asia/Tokyo'],
  [{ cron: '@daily' }, "needs on: 'repository'"],
  [{ on: 'issues' }, '"issue"'],
])('the options %j are refused', async (options, words) => {
  const { register } = await openRepositories();
  expect(await register('bot', options)).toMatchObject({
    status: 400,
    detail: expect.stringContaining(words),
  });
});

test('one issue is kept open for a key, also when an answer is lost, and null closes it', async () => {
  const { github, repository, sdk, want, requests, send } = await openRepositories();
  await sdk.bots.wake('bot');
  const keep = (files) => want({ issues: { files } }, 'bot', repository);
  const all = () => [...repository.issues.values()];
  await keep(null);
  github.addFault({ method: 'POST', path: /issues$/, connection: 'drop', times: 1 });
  await keep({ title: 'Missing', body: 'A' });
  requests();
  await keep({ title: 'Missing', body: 'A' });
  expect(requests()).toEqual([]);
  await keep({ title: 'Missing', body: 'B' });
  const [issue] = all();
  await send('issues', repository, {
    action: 'closed',
    issue: issueBody(Object.assign(issue, { state: 'closed' })),
  });
  await keep({ title: 'Missing', body: 'B' });
  expect(all()).toMatchObject([{ state: 'open', body: expect.stringMatching(/\nB$/) }]);
  await keep(null);
  await keep(null);
  expect([all().length, issue.state, requests(WRITE).length]).toEqual([1, 'closed', 3]);
});

test('the example opens an issue for what is missing, and closes it after the push that adds it', async () => {
  const { repository, run, send } = await openRepositories();
  repository.contents.LICENSE = 'MIT';
  run('bot', { on: 'repository', cron: '0 3 * * *' }, requiredFiles);
  const all = () => [...repository.issues.values()];
  await expect
    .poll(all)
    .toMatchObject([{ state: 'open', body: expect.stringContaining('Add a CODEOWNERS file.') }]);
  repository.contents['.github/CODEOWNERS'] = '* @acme/core';
  await send('push', repository, { ref: 'refs/heads/main' });
  await expect.poll(all).toMatchObject([{ state: 'closed' }]);
});
