import { beforeAll, expect, test } from 'vitest';
import { HOUR, SECOND } from '../../../../src/platform/duration.js';
import { idsOf, serveAdmin, setPullRequests } from '../../../support/bot.js';
import { at, delivery, pullRequestPayload } from '../../../support/payloads.js';
import { openState } from '../../../support/state.js';

let state, post, pulls;

beforeAll(async () => {
  state = await openState();
  const admin = await serveAdmin(state.db);
  [post, pulls] = [admin.post, admin.sdk.pullRequests];
});

const given = (...rows) => setPullRequests(state.db, rows);
const event = () =>
  state.apply(delivery('pull_request', pullRequestPayload({ updated_at: at(1) })));
const elapse = (column) =>
  state.db.query(`UPDATE github_pull_requests SET ${column} = now() WHERE ${column} IS NOT NULL`);
const conflict = (words) => ({ status: 409, message: expect.stringContaining(words) });

async function claimed(row = {}) {
  await given({ id: 1, days: 2, count: 3, ...row });
  return (await pulls.claim())[0];
}

test('a claim hands out each kind of waiting row, oldest first, and says why it waited', async () => {
  const states = ['NEW', 'UPDATED', 'RE_REQUESTED', 'IDLE', 'PROCESSED'];
  await given(...states.map((processing, id) => ({ id, processing, days: id })));
  const claims = await pulls.claim({ limit: 10 });
  expect(claims.map(({ claimedAs }) => claimedAs)).toEqual(states.slice(0, 4).reverse());
  expect(new Set(claims.map(({ claimToken }) => claimToken)).size).toBe(4);
  expect(await pulls.claim()).toEqual([]);
});

test('with no body it leases one row for an hour, and leaves updated_at alone', async () => {
  await given({ id: 1, days: 2 }, { id: 2 });
  const { updatedAt } = await pulls.get('1');
  const answer = await post('pull-requests/claim');
  expect(answer).toMatchObject({
    items: [{ id: '1', processingState: 'PROCESSING', updatedAt: updatedAt.toISOString() }],
    nextCursor: null,
  });
  expect((Date.parse(answer.items[0].leaseExpiresAt) - Date.now()) / HOUR).toBeCloseTo(1, 1);
});

test.each(['ACME/web', '200'])('a claim for %s takes only its rows', async (repository) => {
  await given({ id: 1, days: 1 }, { id: 2, repository: 'acme/web', repositoryId: 200 });
  expect(idsOf(await pulls.claim({ repository, limit: 5 }))).toEqual([2]);
});

test('callers that race get each row once', async () => {
  await given(...Array.from({ length: 60 }, (_, id) => ({ id })));
  const claims = await Promise.all(Array.from({ length: 25 }, () => pulls.claim({ limit: 3 })));
  expect(idsOf(claims.flat()).sort((a, b) => a - b)).toEqual([...Array(60).keys()]);
});

test('a row that someone has locked is passed over', async () => {
  await given({ id: 1, days: 1 }, { id: 2 });
  const commit = await state.hold('SELECT FROM github_pull_requests WHERE id = 1 FOR UPDATE');
  expect(idsOf(await pulls.claim({ limit: 2 }))).toEqual([2]);
  await commit();
});

test('finish sets PROCESSED and updated_at, and keeps the retry count', async () => {
  const claim = await claimed();
  const row = await pulls.finish(claim);
  expect(row).toMatchObject({
    processingState: 'PROCESSED',
    idleRetryCount: 3,
    leaseExpiresAt: null,
  });
  expect(row.updatedAt - claim.updatedAt).toBeGreaterThan(47 * HOUR);
  expect(await pulls.finish(claim)).toEqual(row);
});

test.each([
  ['an event', 'UPDATED', event],
  ['a re-request', 'RE_REQUESTED', () => pulls.reRequest('1')],
])('after %s the row is kept from others until finish, and stays %s', async (_, waiting, wake) => {
  const claim = await claimed();
  await wake();
  expect(await pulls.claim()).toEqual([]);
  expect(await pulls.finish(claim)).toMatchObject({ processingState: waiting, idleRetryCount: 0 });
  const [next] = await pulls.claim();
  expect(next.claimedAs).toBe(waiting);
  // The first finish comes again, and must not end the second claim.
  expect(await pulls.finish(claim)).toMatchObject({ processingState: 'PROCESSING' });
  expect(await pulls.finish(next)).toMatchObject({ processingState: 'PROCESSED' });
});

test('a lease that ran out lets another caller take over, and the old token is refused', async () => {
  const stale = await claimed({ processing: 'IDLE' });
  await elapse('lease_expires_at');
  const [fresh] = await pulls.claim();
  expect(fresh.claimedAs).toBe('IDLE');
  for (const call of [pulls.finish, pulls.renew, pulls.release]) {
    await expect(call(stale)).rejects.toMatchObject(conflict('another caller took over'));
  }
  await pulls.finish(fresh);
  await expect(pulls.finish(stale)).rejects.toMatchObject(conflict('Nobody has it claimed'));
  await expect(pulls.renew(fresh)).rejects.toMatchObject(conflict('already finished'));
});

test('a late finish counts if nobody took over', async () => {
  const claim = await claimed();
  await elapse('lease_expires_at');
  expect(await pulls.finish(claim)).toMatchObject({ processingState: 'PROCESSED' });
});

test('a renewal keeps the row from others', async () => {
  const claim = await claimed();
  await elapse('lease_expires_at');
  expect(await pulls.renew(claim)).toMatchObject({ claimToken: claim.claimToken, leaseMs: HOUR });
  expect(await pulls.claim()).toEqual([]);
});

test('a row set to PROCESSING by hand is claimable one lease after its updated_at', async () => {
  const processing = 'PROCESSING';
  await given({ id: 1, processing, days: 0.9 / 24 }, { id: 2, processing, days: 1.1 / 24 });
  expect(await pulls.claim({ limit: 2 })).toMatchObject([{ id: '2', claimedAs: 'UPDATED' }]);
});

test('a row that keeps failing waits longer each time, up to 15 min, until it is finished', async () => {
  let claim = await claimed({ processing: 'IDLE' });
  const waits = [];
  while (waits.length < 7) {
    await pulls.release(claim);
    expect(await pulls.release(claim)).toMatchObject({
      processingState: 'IDLE',
      claimFailures: waits.length + 1,
    });
    const [{ wait }] = await state.db.query(
      'SELECT extract(epoch FROM postponed_until - now()) AS wait FROM github_pull_requests',
    );
    waits.push(Math.ceil(wait / 30) * 30);
    await elapse('postponed_until');
    [claim] = await pulls.claim();
  }
  expect(waits).toEqual([30, 60, 120, 240, 480, 900, 900]);
  expect(await pulls.finish(claim)).toMatchObject({ claimFailures: 0 });
});

test('an event does not end a backoff, but a re-request does', async () => {
  const claim = await claimed();
  await pulls.release(claim);
  await expect(pulls.finish(claim)).rejects.toMatchObject(conflict('already released'));
  await event();
  expect(await pulls.claim()).toEqual([]);
  await pulls.reRequest('1');
  expect(idsOf(await pulls.claim())).toEqual([1]);
});

test('a release with a delay counts no failure', async () => {
  await pulls.release(await claimed(), { delay: '0s' });
  const row = await pulls.release((await pulls.claim())[0], { delay: '2h' });
  expect(row.claimFailures).toBe(0);
  expect((row.postponedUntil - Date.now()) / HOUR).toBeCloseTo(2, 1);
});

test('a re-request sets RE_REQUESTED and updated_at, and resets the count', async () => {
  await given({ id: 1, processing: 'PROCESSED', days: 5, count: 10 });
  const row = await pulls.reRequest('1');
  expect(row).toMatchObject({ processingState: 'RE_REQUESTED', idleRetryCount: 0 });
  expect(Date.now() - row.updatedAt).toBeLessThan(600 * SECOND);
});

test.each([
  ['claim', { limit: 101 }, 400, 'limit'],
  ['claim', { limt: 1 }, 400, 'limt'],
  ['claim', { repository: 'api' }, 400, 'owner/name'],
  ['1/finish', undefined, 400, 'claimToken'],
  ['1/finish', { claimToken: 'not a UUID' }, 409, 'another token'],
  ['1/release', { claimToken: 'x', delay: 'soon' }, 400, 'duration'],
  ['2/finish', { claimToken: 'x' }, 404, 'No pull request'],
  ['2/re-request', undefined, 404, 'No pull request'],
])('%s with %j is a %i problem', async (path, body, status, words) => {
  await claimed();
  expect(await post(`pull-requests/${path}`, body)).toMatchObject({
    status,
    detail: expect.stringContaining(words),
  });
});

test('a row whose bot dies each time goes behind the others, and each lapse is one failure', async () => {
  await given({ id: 1, days: 3 }, { id: 2, days: 2 }, { id: 3, days: 1 });
  const order = [];
  while (order.length < 5) {
    const [claim] = await pulls.claim();
    order.push([claim.id, claim.claimFailures]);
    await (claim.id === '1' ? elapse('lease_expires_at') : pulls.finish(claim));
  }
  expect(order.join(' ')).toBe('1,0 2,0 3,0 1,1 1,2');
});

test.each([
  ['finish', { processingState: 'PROCESSED', claimFailures: 0 }],
  ['renew', { processingState: 'PROCESSING', claimFailures: 1 }],
  ['release', { processingState: 'NEW', claimFailures: 1 }],
])('a late %s still works after the lapse was counted', async (call, expected) => {
  await given({ id: 1, days: 2, processing: 'NEW' }, { id: 2, days: 1 });
  const [late] = await pulls.claim();
  await elapse('lease_expires_at');
  expect(idsOf(await pulls.claim())).toEqual([2]);
  expect(await pulls.get('1')).toMatchObject({ claimFailures: 1 });
  expect(await pulls[call](late)).toMatchObject(expected);
  expect(await pulls.claim()).toEqual([]);
});
