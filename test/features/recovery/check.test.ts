import { randomUUID } from 'node:crypto';
import { expect, onTestFinished, test, vi } from 'vitest';
import {
  insertDeadDelivery,
  insertDeliveries,
} from '../../../src/core/deliveries/store/deliveries.js';
import { takeCheckLease } from '../../../src/features/recovery/lease.js';
import { DAY, HOUR, MINUTE } from '../../../src/platform/duration.js';
import { listVerdicts } from '../../../src/runtime/runs/verdicts.js';
import { startEndpoint } from '../../support/endpoint.js';
import { delivery } from '../../support/payloads.js';
import { openSteps } from '../../support/steps.js';
import { waitFor } from '../../support/wait.js';
import { ago, API_HOOK, LOG, openHooks, ORG_HOOK } from './setup.js';

async function missMany({ miss }, count, options) {
  for (let index = 0; index < count; index++) await miss(randomUUID(), options);
}

test('every GUID that is not stored is queued once, whatever status GitHub logged', async () => {
  const { db, miss, check, guids } = await openHooks();
  await miss('before-installation', { at: ago(2 * HOUR) });
  await miss('answered-by-a-proxy', { drop: 200 });
  for (const guid of ['twice', 'twice', 'stored', 'dead', 'not a GUID']) await miss(guid);
  await insertDeliveries(db, [delivery('ping', {}, { id: 'stored' })]);
  await insertDeadDelivery(db, delivery('ping', {}, { id: 'dead' }), 'unreadable');

  expect(await check()).toEqual({ queued: 2 });
  expect(await guids()).toEqual(['answered-by-a-proxy', 'twice']);
  expect(await check()).toEqual({ queued: 0 });
});

test('an entry that shows late is found, and the log is not read again from its start', async () => {
  const hooks = await openHooks();
  const { github, miss, check } = hooks;
  await missMany(hooks, 300, { at: ago(30 * MINUTE) });
  const late = await miss('late', { at: ago(5 * MINUTE), logAfterMs: Infinity });
  expect(await check()).toEqual({ queued: 300 });

  late.visibleAtMs = 0;
  github.requests.length = 0;
  expect(await check()).toEqual({ queued: 1 });
  expect(github.requests).toHaveLength(2);
});

test("a catch-up goes as far as GitHub's log, and takes no deleted delivery for missed", async () => {
  const workers = { cleanup: { retention: '3d' } };
  const { github, installed, miss, check, guids } = await openHooks({}, { workers });
  github.settings.logDays = 30;
  await installed(ago(20 * DAY));
  await miss('within', { at: ago(2.9 * DAY) });
  await miss('deleted', { at: ago(4 * DAY) });
  (await miss('deleted', { at: ago(2 * DAY) })).item.redelivery = true;
  await check();
  expect(await guids()).toEqual(['within']);
});

test('a page that is cut off leaves the watermark, and the next check goes on from it', async () => {
  const hooks = await openHooks();
  const { github, miss, check, sources, run } = hooks;
  await missMany(hooks, 250);
  github.addFault({ path: LOG, connection: 'cut', after: 1, times: 1 });
  const failed = run();
  await expect(failed.call('checkDeliveryLogs')).rejects.toMatchObject({ errorClass: 'network' });
  expect(await failed.call('countQueued')).toBe(100);
  expect(await sources()).toMatchObject([{ checked_until: null }]);

  await miss('meanwhile');
  expect(await check()).toEqual({ queued: 151 });
  expect(github.requests[2].query.cursor).toBe(github.requests[1].query.cursor);
  expect(await sources()).toMatchObject([{ checked_until: expect.any(Date), pass_cursor: null }]);
});

test('a check that runs out of time is continued, from the top if its cursor has expired', async () => {
  const hooks = await openHooks();
  const { db, github, check } = hooks;
  await missMany(hooks, 150);
  onTestFinished(() => void vi.useRealTimers());
  github.addFault({ times: 1, during: () => vi.setSystemTime(Date.now() + 6 * MINUTE) });
  expect(await check()).toEqual({ queued: 100, unfinished: true });

  await db.query(`UPDATE github_hook_sources SET pass_cursor = 'expired'`);
  expect(await check()).toEqual({ queued: 50 });
});

test('a failing source fails the run, but holds up neither the others nor the loop', async () => {
  const sources = [API_HOOK, ORG_HOOK, { repository: 'acme/api', hookId: 9 }];
  const hooks = await openHooks({ sources }, { asApp: true });
  const { github, miss, check, guids } = hooks;
  const [app, org] = [github.addHook(), github.addHook({ id: 8, organization: 'acme' })];
  for (const hook of [app, org]) await miss('shared', { hook });
  await miss('of-the-app', { hook: app });
  await miss('of-the-organization', { hook: org });
  await miss('of-the-repository');
  github.addFault({ path: LOG, status: 503, headers: { 'retry-after': '3000' }, times: 1 });

  const error = await check().catch((thrown) => thrown);
  expect(error.message).toMatch(/acme\/api:9 could not be checked.*404.*workers\.hooks\.sources/);
  expect(error.message).toContain('503');
  expect(error.retryAfterMs).toBeUndefined();
  expect(await guids()).toEqual(['of-the-app', 'of-the-organization', 'shared']);
  const behind = (await hooks.sources()).filter((row) => row.checked_until === null);
  expect(behind.map(({ source }) => source)).toEqual(['acme/api:7', 'acme/api:9']);

  await expect(check()).rejects.toThrow('acme/api:9');
  expect(await guids()).toContain('of-the-repository');
});

test('a source that is added later starts at the last check that went without it', async () => {
  const { db, miss, check, guids } = await openHooks();
  const other = `INSERT INTO github_hook_sources VALUES ('app', $1, $2)`;
  await db.query(other, [ago(HOUR), ago(5 * MINUTE)]);
  await miss('for-the-former-receiver', { at: ago(6 * MINUTE) });
  await miss('during-the-restart', { at: ago(4 * MINUTE) });
  await check();
  await check();
  expect(await guids()).toEqual(['during-the-restart']);
});

test('an overlapping run skips the check, while a retry takes it over from its first attempt', async () => {
  const { github, miss, check, run } = await openHooks({ checkLease: '1s' });
  await miss('a');
  github.addFault({ connection: 'hang', times: 1 });
  const first = run();
  const stalled = first.call('checkDeliveryLogs').catch((error) => error.message);
  await waitFor(() => github.requests.length === 1);

  expect(await check()).toEqual({ queued: 0, skipped: 'overlap' });
  expect(await first.call('checkDeliveryLogs')).toEqual({ queued: 1 });
  expect(await stalled).toContain('another took over');
  expect(await check()).toEqual({ queued: 0 });
});

test('a check that crashed keeps others out only until its lease ends', async () => {
  const { db, check } = await openHooks();
  await takeCheckLease(db, randomUUID(), randomUUID(), HOUR);
  expect(await check()).toMatchObject({ skipped: 'overlap' });
  await db.query('UPDATE github_hook_check SET held_until = now()');
  expect(await check()).toEqual({ queued: 0 });
});

test('a check ends on stop, and frees its lease', async () => {
  const { github, check, run } = await openHooks();
  const stop = new AbortController();
  github.addFault({ times: 1, during: () => stop.abort(new Error('stopped')) });
  await expect(run({ signal: stop.signal }).call('checkDeliveryLogs')).rejects.toThrow('stopped');
  expect(await check()).toEqual({ queued: 0 });
});

test('an answer that is no list, or a next link with no cursor, is not the end of the log', async () => {
  const json = { 'content-type': 'application/json' };
  const server = await startEndpoint(() => ({ body: {}, headers: json }));
  const { db, call } = await openSteps('hooks', {
    env: { GITHUB_API_URL: server.url, GITHUB_TOKEN: 'token' },
    settings: { workers: { hooks: { sources: [API_HOOK] } } },
  });
  await expect(call('checkDeliveryLogs')).rejects.toThrow('is no list');
  const link = `<${server.url}${LOG}?page=2>; rel="next"`;
  server.answer = () => ({ body: [], headers: { ...json, link } });
  await expect(call('checkDeliveryLogs')).rejects.toThrow('has no cursor');
  expect(await db.query('SELECT checked_until FROM github_hook_sources')).toEqual([
    { checked_until: null },
  ]);
});

test('with no credentials or no sources, the check says that it was skipped', async () => {
  const { call } = await openSteps('hooks');
  expect(await call('checkDeliveryLogs')).toEqual({ queued: 0, skipped: 'no_credentials' });
  const { check } = await openHooks({ sources: [], checkApp: false }, { asApp: true });
  expect(await check()).toEqual({ queued: 0, skipped: 'no_sources' });
});

test('a dry run reports what it would queue and fetch, and changes nothing', async () => {
  const { db, miss, check, run, rows, sources } = await openHooks();
  await miss('known');
  await run({ dryRun: true }).call('checkDeliveryLogs');
  expect([await rows(), await sources()]).toEqual([[], []]);

  await check();
  await miss('new');
  const before = [await rows(), await sources()];
  const dry = run({ dryRun: true });
  expect(await dry.call('checkDeliveryLogs')).toEqual({ queued: 1 });
  expect(
    await dry.call('recoverDeliveries', { deadlineMs: Date.now() + HOUR, lengthMs: HOUR }),
  ).toBe(0);
  expect(await listVerdicts(db, dry.runId)).toMatchObject([
    { subject: 'delivery new', verdict: 'queue' },
    { subject: 'delivery known', verdict: 'fetch' },
  ]);
  expect([await rows(), await sources()]).toEqual(before);
});
