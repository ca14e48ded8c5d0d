import { expect, test } from 'vitest';
import { timestamp } from '../../../../src/dev/github/state.js';
import { openBots } from '../../../support/named-bots.js';
import { openSteps } from '../../../support/steps.js';

async function openSync() {
  const bots = await openBots();
  const steps = await openSteps('bot-sync', { env: bots.env });
  return { ...bots, steps, sync: async () => (await steps.call('syncPullRequests')).counts };
}

test("a gap is filled once, only in a bot's scope, and the bot is woken", async () => {
  const { open, check, register, drain, sync, github } = await openSync();
  const old = await open('acme/api', { action: 'edited' });
  await open('acme/api');
  await open('acme/web', { action: 'edited' });
  await check(old, { dropped: true });
  await sync();
  expect(github.requests).toEqual([]);

  await register('bot', { repositories: ['acme/api'] });
  expect((await drain()).map(({ complete }) => complete).sort()).toEqual([false, true]);
  expect(await sync()).toMatchObject({ answered: 1, corrected: 1 });
  expect(await drain()).toMatchObject([{ complete: true, checks: [{ name: 'test' }] }]);
  expect((await sync()).answered).toBeUndefined();
});

test('an unfinished check is looked up once it has gone silent, and then not at every cycle', async () => {
  const { open, check, register, drain, sync, db } = await openSync();
  await register();
  const [ended, running] = [await check(await open()), await check(await open())];
  await drain();
  Object.assign(ended, { status: 'completed', conclusion: 'success', completed_at: timestamp() });
  expect((await sync()).answered).toBeUndefined();
  await db.query(`UPDATE github_check_runs SET updated_at = now() - interval '11 min'`);
  expect(await sync()).toMatchObject({ answered: 2, corrected: 1 });
  expect(await drain()).toMatchObject([
    { checks: [{ id: String(ended.id), conclusion: 'success' }] },
  ]);
  expect([(await sync()).answered, running.status]).toEqual([undefined, 'in_progress']);
});

test('a repository that refuses holds up no other, and repairs leave half of the quota', async () => {
  const { open, register, drain, sync, github } = await openSync();
  await register();
  for (const name of ['acme/api', 'acme/web']) await open(name, { action: 'edited' });
  await drain();
  github.addFault({ path: /web\/.*check-runs$/, status: 403 });
  expect(await sync()).toMatchObject({ failed: 1, corrected: 1 });
  expect(await drain()).toMatchObject([{ pullRequest: { repo: 'api' } }]);

  await open('acme/api', { action: 'edited' });
  github.usageOf('installation 7').used = 3000;
  expect(await sync()).toMatchObject({ deferred: 1 });
});

test('a pull request that no event brought is enqueued', async () => {
  const { register, drain, steps, db } = await openSync();
  await register();
  await db.query(`INSERT INTO github_pull_requests (id, state) VALUES (5, 'open')`);
  expect(await steps.call('alignQueues')).toEqual({ bots: 1, enqueued: 1 });
  expect(await drain()).toMatchObject([{ id: '5', complete: false }]);
});

test('cleanup keeps what belongs to an open pull request, however old', async () => {
  const { open, check, status, review, change, register, claim, act, db, steps } = await openSync();
  await register();
  for (const state of ['open', 'closed']) {
    const pull = await open();
    for (const add of [check, status, review]) await add(pull);
    await change(pull, { state });
  }
  for (const held of await claim()) {
    await act('store-step', held, { key: 'k' });
    await act('finish', held);
  }
  const tables = ['github_check_runs', 'github_commit_statuses', 'github_reviews'];
  for (const table of tables)
    await db.query(`UPDATE ${table} SET updated_at = now() - interval '31 days'`);
  await db.query(`UPDATE bot_queue SET handled_at = now() - interval '31 days'`);
  await steps.run({ name: 'cleanup' }).call('deleteOldRows');
  for (const table of [...tables, 'bot_queue', 'bot_steps'])
    expect(await db.query(`SELECT FROM ${table}`), table).toHaveLength(1);
});
