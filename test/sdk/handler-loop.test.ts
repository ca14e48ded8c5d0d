import { beforeAll, expect, test } from 'vitest';
import { connect, UnreachableError } from '../../src/index.js';
import { whenAborted } from '../../src/platform/deadline.js';
import { adminToken, serveAdmin, setPullRequests } from '../support/bot.js';
import { startProxy } from '../support/proxy.js';
import { onFinished } from '../support/services.js';
import { openState } from '../support/state.js';
import { waitFor } from '../support/wait.js';

let db, admin, shortLease;

beforeAll(async () => {
  ({ db } = await openState());
  admin = await serveAdmin(db);
  shortLease = await serveAdmin(db, { claims: { lease: '3s' } });
});

const given = (count) =>
  setPullRequests(
    db,
    Array.from({ length: count }, (_, id) => ({ id, days: count - id })),
  );
const row = (id = 0) => admin.sdk.pullRequests.get(String(id));
const processed = (id) => waitFor(async () => (await row(id)).processingState === 'PROCESSED');

async function start(handler, { adminUrl = admin.adminUrl, ...options } = {}) {
  const { pullRequests } = await connect({ adminUrl, adminToken });
  const controller = new AbortController();
  const errors = [];
  const ended = pullRequests.handle(handler, {
    pollIntervalMs: 20,
    signal: controller.signal,
    onError: (error) => errors.push(error),
    ...options,
  });
  const stop = () => (controller.abort(), ended);
  onFinished(stop);
  return { errors, stop };
}

/** A handler whose calls the test ends, with `finish` or by aborting them. */
function manual() {
  const calls = [];
  const handler = ({ id }, { signal }) =>
    new Promise((finish, fail) => {
      calls.push({ id, signal, finish });
      whenAborted(signal).then(() => fail(signal.reason));
    });
  return { calls, handler, called: (count) => waitFor(() => calls.length === count) };
}

test('it claims only as many rows as it has free handlers', async () => {
  await given(5);
  const { calls, handler, called } = manual();
  await start(handler, { concurrency: 3 });
  await called(3);
  calls[1].finish();
  await called(4);
  expect(calls.map(({ id }) => id)).toEqual(['0', '1', '2', '3']);
  expect(await row(1)).toMatchObject({ processingState: 'PROCESSED' });
  expect(await row(4)).toMatchObject({ processingState: 'NEW' });
});

test('a handler that throws loses no row and holds up no other', async () => {
  await given(3);
  const { errors } = await start(({ id }) => {
    if (id === '0') throw new Error('poison');
  });
  await processed(2);
  expect(errors).toEqual([new Error('poison')]);
  expect(await row(0)).toMatchObject({ processingState: 'NEW', claimFailures: 1 });
});

test('on abort, work that ends is finished, and work that gives up is free at once', async () => {
  await given(2);
  let begun = 0;
  const handler = async ({ id }, { signal }) => {
    begun++;
    await whenAborted(signal);
    if (id === '1') signal.throwIfAborted();
  };
  const { stop, errors } = await start(handler, { concurrency: 2 });
  await waitFor(() => begun === 2);
  await stop();
  expect(errors).toEqual([]);
  expect(await row(0)).toMatchObject({ processingState: 'PROCESSED' });
  expect(await admin.sdk.pullRequests.claim()).toMatchObject([{ id: '1', claimFailures: 0 }]);
});

test('it renews the lease, and aborts the handler once another caller has the row', async () => {
  await given(1);
  const { calls, handler, called } = manual();
  await start(handler, { adminUrl: shortLease.adminUrl });
  await called(1);
  const { leaseExpiresAt } = await row();
  await waitFor(async () => (await row()).leaseExpiresAt > leaseExpiresAt);
  await db.query(`UPDATE github_pull_requests
    SET claim_token = gen_random_uuid(), lease_expires_at = now() + interval '1 hour'`);
  await whenAborted(calls[0].signal);
  expect(await row()).toMatchObject({ processingState: 'PROCESSING', claimFailures: 0 });
});

test('it aborts a handler whose lease runs out in an outage', async () => {
  await given(1);
  const proxy = await startProxy(shortLease.adminUrl);
  const { calls, handler, called } = manual();
  await start(handler, { adminUrl: proxy.url });
  await called(1);
  await proxy.down();
  await whenAborted(calls[0].signal);
  expect(calls[0].signal.reason.message).toContain('lease ran out');
});

test('it outlasts outages before a claim and before a finish, and tells of each once', async () => {
  await given(1);
  const proxy = await startProxy(admin.adminUrl);
  await proxy.down();
  const { calls, handler, called } = manual();
  const { errors } = await start(handler, { adminUrl: proxy.url });
  await waitFor(() => errors.length === 1);
  await proxy.up();
  await called(1);
  await proxy.down();
  calls[0].finish();
  await waitFor(() => errors.length === 2);
  await proxy.up();
  await processed(0);
  expect(errors).toEqual([expect.any(UnreachableError), expect.any(UnreachableError)]);
  expect(calls).toHaveLength(1);
});

test.each([
  [{ adminToken: 'wrong' }, {}, 'admin token is missing or wrong'],
  [{}, { repository: 'api' }, 'owner/name'],
  [{}, { concurrency: 0 }, 'concurrency must be'],
  [{}, { pollIntervalMs: '1s' }, 'pollIntervalMs must be'],
])('it rejects for %j and %j, which waiting cannot mend', async (client, options, words) => {
  const { pullRequests } = await connect({ adminUrl: admin.adminUrl, adminToken, ...client });
  await expect(pullRequests.handle(() => undefined, options)).rejects.toThrow(words);
});
