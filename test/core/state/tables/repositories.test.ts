import { expect, test } from 'vitest';
import { sweepDeliveries } from '../../../../src/core/apply/apply.js';
import {
  at,
  delivery,
  installationPayload,
  pullRequestPayload,
  repository,
  repositoryPayload,
} from '../../../support/payloads.js';
import { log, openState } from '../../../support/state.js';

const pull = (number, fields = {}) =>
  delivery('pull_request', pullRequestPayload({ id: number, number, ...fields }));
const moved = (action, fullName) =>
  delivery('repository', repositoryPayload(repository(fullName), { action }));
const push = (fields, installation) =>
  delivery('push', { repository: repository('acme/api', fields), installation });
const under = (fullName, number) => ({
  repository: fullName,
  url: `https://github.com/${fullName}/pull/${number}`,
});

test.each([
  ['renamed', 'acme/core'],
  ['transferred', 'other/api'],
])('the pull requests of a %s repository show its new name', async (action, fullName) => {
  const { apply, rows } = await openState();
  await apply(pull(1), pull(2));
  const [before] = await rows('github_pull_requests');
  await apply(moved(action, fullName));
  await apply(pull(2, { updated_at: at(1) }), pull(3));
  expect(await rows('github_repositories')).toMatchObject([{ id: '100', full_name: fullName }]);
  expect(await rows('github_pull_requests')).toMatchObject([
    { ...before, ...under(fullName, 1) },
    under(fullName, 2),
    under(fullName, 3),
  ]);
});

test('a rename reaches a pull request that another worker is writing under the old name', async () => {
  const { db, apply, hold, rows, untilBlocked } = await openState();
  await apply(push({}));
  // Stops the first worker once it has read the name.
  const release = await hold('INSERT INTO github_pull_requests (id) VALUES (1)');
  const writing = apply(pull(1));
  await untilBlocked(1);
  const renaming = apply(moved('renamed', 'acme/core'));
  await untilBlocked(2);
  await release();
  await Promise.all([writing, renaming]);
  await db.query('UPDATE github_deliveries SET postponed_until = NULL');
  await sweepDeliveries(db, log);
  expect(await rows('github_pull_requests')).toMatchObject([under('acme/core', 1)]);
});

test('an event that does not change a repository does not wait for its row', async () => {
  const { apply, hold } = await openState();
  await apply(push({}));
  await hold('SELECT FROM github_repositories FOR NO KEY UPDATE');
  expect(await apply(pull(1), push({}))).toBe(2);
});

test('a deleted repository stays deleted after a late event, until it is restored', async () => {
  const { apply, rows } = await openState();
  await apply(moved('deleted', 'acme/api'));
  await apply(push({ pushed_at: at(5) }));
  expect(await rows('github_repositories')).toMatchObject([{ deleted: true }]);
  await apply(push({ updated_at: at(9) }));
  expect(await rows('github_repositories')).toMatchObject([{ deleted: false }]);
});

test("an installation's list adds repositories, and takes nothing from known ones", async () => {
  const { apply, rows } = await openState();
  await apply(push({ default_branch: 'main' }));
  const repositories = [
    { id: 100, full_name: 'acme/old', private: false },
    { id: 200, full_name: 'acme/web', private: true },
  ];
  await apply(delivery('installation', installationPayload({}, { repositories })));
  expect(await rows('github_repositories')).toMatchObject([
    { name: 'api', default_branch: 'main', installation_id: '7' },
    { name: 'web', private: true, installation_id: '7' },
  ]);
});

test('a repository keeps its latest installation through events that name none', async () => {
  const { apply, rows } = await openState();
  await apply(push({}, { id: 10 }));
  await apply(push({}, { id: 9 }));
  await apply(push({ updated_at: at(5) }));
  expect(await rows('github_repositories')).toMatchObject([{ installation_id: '10' }]);
});

test('an installation is suspended, then deleted for good', async () => {
  const { apply, rows } = await openState();
  const event = (action, fields) =>
    delivery('installation', installationPayload(fields, { action }));
  await apply(event('suspend', { suspended_at: at(1), updated_at: at(1) }));
  await apply(event('created', {}), push({}, { id: 7 }));
  expect(await rows('github_installations')).toMatchObject([
    { id: '7', account: 'acme', suspended_at: new Date(at(1)), deleted: false },
  ]);
  await apply(event('deleted', {}));
  await apply(event('unsuspend', { updated_at: at(2) }));
  expect(await rows('github_installations')).toMatchObject([{ deleted: true }]);
});
