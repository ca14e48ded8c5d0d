import { expect, test } from 'vitest';
import { insertDeliveries } from '../../../src/core/deliveries/store/deliveries.js';
import { DAY, MINUTE, SECOND } from '../../../src/platform/duration.js';
import { delivery } from '../../support/payloads.js';
import { ago, API_HOOK, openHooks, ORG_HOOK } from './setup.js';

const ONE_DELIVERY = /\/deliveries\/\d+$/;
const allAre = (state) => (rows) => rows.every((row) => row.state === state);
const posts = ({ requests }) => requests.filter(({ method }) => method === 'POST');
const stored = (db) => db.query('SELECT * FROM github_deliveries ORDER BY id');

test('a payload is stored as recovered with its large ids exact, from the reserve of the quota', async () => {
  const { db, github, miss, check, consumeUntil } = await openHooks();
  github.usageOf('token 1').used = 4990;
  const attempt = await miss('a', { id: '9007199254740993' });
  attempt.body = '{"id":9007199254740995,"text":"12n \\u0000 é","payload":{"request":1}}';
  await check();

  expect(await consumeUntil(allAre('recovered'))).toBe(1);
  const [row] = await stored(db);
  expect(row).toMatchObject({ id: 'a', event: 'ping', source: 'recovered', state: 'pending' });
  expect(row.body.toString()).toBe(attempt.body);
  expect(row.headers).toEqual({
    'x-github-hook-id': '7',
    'x-github-hook-installation-target-id': '100',
    'x-github-hook-installation-target-type': 'repository',
  });
  expect(posts(github)).toEqual([]);
});

test('a delivery that arrives before, during or after its recovery is stored once', async () => {
  const { db, github, miss, check, consumeUntil, rows } = await openHooks();
  const arrive = (id) => insertDeliveries(db, [delivery('ping', {}, { id })]);
  const [after, , during] = [await miss('after'), await miss('before'), await miss('during')];
  await check();
  await arrive('before');
  github.addFault({ path: new RegExp(`/${during.item.id}$`), during: () => arrive('during') });

  await consumeUntil((all) => all.every(({ state }) => state !== 'pending'));
  expect(await arrive('after')).toEqual([]);
  expect((await rows()).map(({ state }) => state)).toEqual(['recovered', 'arrived', 'arrived']);
  expect((await stored(db)).map(({ source }) => source)).toEqual([
    'recovered',
    'webhook',
    'webhook',
  ]);
  const fetched = github.requests.slice(1).map(({ path }) => BigInt(path.split('/').at(-1)));
  expect(fetched.sort()).toEqual([after.item.id, during.item.id]);
});

test('a delivery that fails backs off by itself, and is recovered later', async () => {
  const { db, github, miss, check, consumeUntil, rows, makeDue } = await openHooks({
    concurrency: 1,
  });
  const bad = await miss('bad');
  await miss('good');
  await check();
  await db.query(`UPDATE github_missed_deliveries SET attempts = 2 WHERE id = 'bad'`);
  const clear = github.addFault({ path: new RegExp(`/${bad.item.id}$`), status: 500 });

  await consumeUntil(([, good]) => good.state === 'recovered');
  const [row] = await rows();
  expect(row).toMatchObject({
    state: 'pending',
    attempts: 3,
    reason: expect.stringContaining('500'),
  });
  expect(row.next_attempt_at - row.found_at).toBeGreaterThanOrEqual(2 * MINUTE);

  clear();
  await makeDue();
  expect(await consumeUntil(allAre('recovered'))).toBe(1);
});

test('a source that hangs holds up no other, and stop gives its attempt back', async () => {
  const { github, miss, check, consumeUntil, rows } = await openHooks({
    sources: [API_HOOK, ORG_HOOK],
  });
  const org = github.addHook({ id: 8, organization: 'acme' });
  await miss('a');
  for (const guid of 'bcdefghijk') await miss(guid, { hook: org });
  await check();
  github.addFault({ path: /^\/repos\//, connection: 'hang' });

  await consumeUntil(([a, ...rest]) => a.attempts === 1 && allAre('recovered')(rest));
  expect((await rows())[0]).toMatchObject({ state: 'pending', attempts: 0, reason: null });
});

test.each(['fetch', 'redeliver'])('a rate limit spends no attempt to %s', async (recovery) => {
  const { github, miss, check, consumeUntil, rows } = await openHooks({ recovery, concurrency: 1 });
  await miss('a');
  await miss('b');
  await check();
  github.addFault({ status: 429, headers: { 'retry-after': '3000' } });

  await consumeUntil((all) => all.every((row) => row.next_attempt_at - Date.now() > 2000 * SECOND));
  const unspent = { state: 'pending', attempts: 0, redeliveries: 0 };
  expect(await rows()).toMatchObject([unspent, unspent]);
  expect(github.requests.filter(({ status }) => status === 429)).toHaveLength(1);
});

test('what cannot be recovered is lost with its reason, until it arrives after all', async () => {
  const { db, github, miss, check, consumeUntil, rows } = await openHooks({ retryDelay: '1ms' });
  (await miss('empty')).body = null;
  await miss('expired');
  const gone = await miss('gone');
  await check();
  gone.visibleAtMs = Infinity;
  // A request takes longer than the delay, and still no other attempt may take its row.
  github.settings.latencyMs = 20;
  await db.query(`UPDATE github_missed_deliveries SET delivered_at = $1 WHERE id = 'expired'`, [
    ago(4 * DAY),
  ]);

  expect(await consumeUntil(allAre('lost'))).toBe(0);
  expect((await rows()).map(({ reason }) => reason)).toEqual([
    expect.stringContaining('no payload'),
    expect.stringContaining('in the 3 days'),
    expect.stringContaining('no longer has'),
  ]);
  expect(github.requests.filter(({ path }) => ONE_DELIVERY.test(path))).toHaveLength(4);

  await insertDeliveries(db, [delivery('ping', {}, { id: 'empty' })]);
  expect(await check()).toEqual({ queued: 0 });
  expect((await rows()).map(({ state }) => state)).toEqual(['arrived', 'lost', 'lost']);
});

test('a 404 that only means no access loses nothing', async () => {
  const { api, miss, check, consumeUntil } = await openHooks({ retryDelay: '1ms' });
  await miss('a');
  await check();
  api.accessible = false;
  await consumeUntil(([row]) => row.attempts > 4);
  api.accessible = true;
  expect(await consumeUntil(allAre('recovered'))).toBe(1);
});

test('redelivery is asked for 3 times at most, though answers are lost and workers race', async () => {
  const { github, miss, check, consumeUntil, rows, makeDue } = await openHooks({
    recovery: 'redeliver',
  });
  await miss('a');
  await check();

  // The step is cut off after GitHub has acted, and before it hears so.
  github.addFault({ method: 'POST', times: 1, during: () => new Promise(() => undefined) });
  await consumeUntil(() => posts(github).length === 1);
  github.addFault({ method: 'POST', times: 1, connection: 'drop' });
  for (const count of [2, 3]) {
    await makeDue();
    await Promise.all([1, 2].map(() => consumeUntil(() => posts(github).length === count)));
  }
  expect(await rows()).toMatchObject([{ state: 'pending', redeliveries: 3 }]);

  await makeDue();
  await consumeUntil(allAre('lost'));
  expect((await rows())[0].reason).toContain('after 3 requests');
  expect(await check()).toEqual({ queued: 0 });
  expect(posts(github)).toHaveLength(3);
});

test('a redelivery that arrives ends the asking', async () => {
  const own = { recovery: 'redeliver' };
  const { db, github, miss, check, consumeUntil } = await openHooks(own);
  await miss('a');
  await check();
  github.addFault({
    method: 'POST',
    during: () => insertDeliveries(db, [delivery('ping', {}, { id: 'a' })]),
  });
  expect(await consumeUntil(allAre('arrived'))).toBe(1);
  expect(posts(github)).toHaveLength(1);
});
