import { expect, test } from 'vitest';
import { pullRequestBody } from '../../../src/dev/github/bodies.js';
import { timestamp } from '../../../src/dev/github/state.js';
import { botsHealth } from '../../../src/features/bots/registry/bots.js';
import { keepSyncing } from '../../../src/features/bots/sync.js';
import { openBots } from '../../support/named-bots.js';
import { onFinished } from '../../support/services.js';
import { openSteps } from '../../support/steps.js';
import { waitFor } from '../../support/wait.js';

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

test('filling a gap goes on with a sweep, and goes first where an event or a lost one is the cause', async () => {
  const { open, check, register, drain, sync, db } = await openSync();
  const withGap = () => open('acme/api', { action: 'edited' });
  const swept = await withGap();
  const silent = await check(await open());
  await register();
  await drain();
  const fresh = await withGap();
  await drain();
  const waiting = await withGap();
  await db.query('UPDATE bot_queue SET is_fresh = false WHERE subject_id = $1', [waiting.id]);
  Object.assign(silent, { status: 'completed', conclusion: 'success', completed_at: timestamp() });
  await db.query(`UPDATE github_check_runs SET updated_at = now() - interval '11 min'`);

  expect(await sync()).toMatchObject({ corrected: 4 });
  const rows = await db.query(
    'SELECT subject_id::text AS id, is_fresh FROM bot_queue WHERE woken ORDER BY subject_id',
  );
  expect(rows).toEqual([
    { id: String(swept.id), is_fresh: false },
    { id: expect.any(String), is_fresh: true },
    { id: String(fresh.id), is_fresh: true },
    { id: String(waiting.id), is_fresh: false },
  ]);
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

test.each([403, 404])(
  'a refusal with %i backs off, and health and why name it and the fix',
  async (status) => {
    const { open, register, sync, github, db, config, sdk, drain } = await openSync();
    await register();
    await open('acme/api', { action: 'edited' });
    const off = github.addFault({ path: /check-runs$/, status });
    const problems = async () =>
      (await botsHealth({ db, config })).flatMap(({ problem }) => problem ?? []);
    const waits = [];
    for (let n = 0; n < 3; n++) {
      await db.query('UPDATE github_pull_requests SET next_sync_at = now()');
      expect([(await sync()).failed, (await sync()).failed]).toEqual([1, undefined]);
      const [{ minutes }] = await db.query(
        `SELECT round(date_part('epoch', next_sync_at - now()) / 60) AS minutes FROM github_pull_requests`,
      );
      waits.push(minutes);
    }
    expect(waits).toEqual([10, 20, 40]);
    const words = new RegExp(`answered ${status}.*check-runs.*doctor.*bots wake bot`);
    expect(await problems()).toMatchObject([
      { level: 'degraded', detail: expect.stringMatching(words) },
    ]);
    expect((await sdk.why('acme/api#1')).why.join()).toMatch(words);
    off();
    await sdk.bots.wake('bot');
    await sync();
    expect([await problems(), await drain()]).toMatchObject([[], [{ complete: true }]]);
  },
);

test('a tie is settled between cycles with one request, and a permission that a claim lacked is fetched', async () => {
  const { open, register, drain, send, review, steps, github, db } = await openSync();
  await register();
  const pull = await open('acme/api', { labels: ['ready'] });
  await db.query(`UPDATE github_pull_requests SET next_sync_at = now() + interval '1 hour'`);
  await send('pull_request', pull.repository, {
    action: 'synchronize',
    pull_request: pullRequestBody(pull),
  });
  await send('pull_request', pull.repository, {
    action: 'labeled',
    pull_request: pullRequestBody(Object.assign(pull, { labels: ['hold'] })),
  });
  expect(await drain()).toMatchObject([{ complete: false, pullRequest: { labels: ['ready'] } }]);
  const stop = new AbortController();
  const syncing = keepSyncing(steps, steps.config.settings.workers['bot-sync'], stop.signal);
  onFinished(() => (stop.abort(), syncing));
  const next = () => waitFor(async () => (await drain())[0]);
  expect(await next()).toMatchObject({ complete: true, pullRequest: { labels: ['hold'] } });
  expect(github.requests.filter(({ caller }) => caller !== 'app')).toHaveLength(1);

  github.addFault({ path: /permission$/, status: 502, times: 1 });
  await review(pull);
  expect(await next()).toMatchObject({ complete: false, reviews: [] });
  expect(await next()).toMatchObject({ complete: true, reviews: [{ state: 'approved' }] });
});
