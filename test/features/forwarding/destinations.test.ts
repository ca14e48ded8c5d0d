import { expect, it } from 'vitest';
import { explain } from '../../../src/app/why/explain.js';
import { sign } from '../../../src/core/deliveries/rules/signature.js';
import { findDeliveryDetail } from '../../../src/core/deliveries/store/history.js';
import {
  getDestination,
  listDestinations,
  steerDestination,
  testDestination,
} from '../../../src/features/forwarding/destinations.js';
import { destinationsHealth } from '../../../src/features/forwarding/health.js';
import { pausedDestinations } from '../../../src/features/forwarding/page.js';
import { retryForwards, setPaused } from '../../../src/features/forwarding/store/destinations.js';
import { retryAfterMs } from '../../../src/platform/github/rate-limit.js';
import { startEndpoint } from '../../support/endpoint.js';
import { edit, openForwarder, titlesAt } from '../../support/forwarder.js';
import { delivery } from '../../support/payloads.js';
import { waitFor } from '../../support/wait.js';

const pings = (count) => Array.from({ length: count }, () => delivery('ping', {}));

it.each([429, 503])(
  'pauses the whole destination for the Retry-After of a %i, up to 1 h, over the end of a cycle',
  async (status) => {
    const bot = await startEndpoint(() => ({ status, headers: { 'retry-after': '86400' } }));
    const { steps, apply, forward, until } = await openForwarder({
      bot: { url: bot.url, concurrency: 1 },
    });
    await apply(...pings(5));
    await forward(0);
    await forward(Date.now() + 200);
    expect(bot.requests).toHaveLength(1);
    const { state, throttledUntil, lastAttemptAt } = await getDestination(steps, 'bot');
    expect(state).toBe('throttled');
    expect(Math.round((throttledUntil - lastAttemptAt) / 60_000)).toBe(60);

    bot.answer = () => ({});
    forward();
    await steerDestination(steps, 'bot', 'retry');
    await until('delivered', 5);
  },
);

it('starts no more posts than maxPerSecond allows, and gives each the timeout of its destination', async () => {
  const bot = await startEndpoint(() => 'hang');
  const { apply, forward, forwards } = await openForwarder({
    bot: { url: bot.url, maxPerSecond: 0.01, timeout: '100ms' },
  });
  await apply(...pings(3));
  await forward(0);
  await forward(Date.now() + 200);
  expect((await forwards('pending')).flatMap(({ last_result }) => last_result ?? [])).toEqual([
    'could not be reached: no answer in 100ms',
  ]);
});

it('keeps the last 10 attempts with the first 1 kB of each answer, also after a success', async () => {
  const bot = await startEndpoint(() => ({
    status: bot.requests.length < 12 ? 500 : 200,
    body: `${String(bot.requests.length).padStart(2)}\0${'x'.repeat(5000)}`,
  }));
  const { db, apply, forward, until } = await openForwarder({ bot: { url: bot.url } });
  const [ping] = pings(1);
  await apply(ping);
  forward();
  await until('delivered', 1);
  const { forwards, timeline } = await findDeliveryDetail(db, ping.id);
  expect(
    forwards[0].lastAttempts.map(({ status, answer }) => [parseInt(answer), status, answer.length]),
  ).toEqual(Array.from({ length: 10 }, (_, n) => [n + 3, n < 9 ? 500 : 200, 1024]));
  expect(
    timeline.filter(({ text }) => /^Posted to bot: after \d+ ms it answered 500/.test(text)),
  ).toHaveLength(9);
});

it('is degraded by five different rejected deliveries, names the likely cause, and recovers with a success', async () => {
  const bot = await startEndpoint(() => ({ status: 401 }));
  const { steps, apply, forward, alerts } = await openForwarder({ bot: { url: bot.url } });
  await apply(...pings(4));
  while (bot.requests.length < 12) await forward(Date.now() + 50);
  expect(await alerts()).toMatchObject({ 'destination:bot': 'ok' });
  await apply(...pings(1));
  await forward(0);
  expect((await destinationsHealth(steps))[0].problem).toEqual({
    level: 'degraded',
    summary: 'The destination bot is rejecting deliveries',
    detail: expect.stringContaining('answered 401. The secret may be wrong: check that BOT_SECRET'),
  });
  bot.answer = () => ({});
  forward();
  await expect.poll(alerts).toMatchObject({ 'destination:bot': 'ok' });
});

it('posts nothing while paused, and retries what is set aside', async () => {
  const bot = await startEndpoint();
  const { steps, db, apply, forward, until } = await openForwarder({ bot: { url: bot.url } });
  await steerDestination(steps, 'bot', 'pause');
  await apply(edit(1, 'set aside'));
  await db.query(`UPDATE forwards SET state = 'set_aside', finished_at = now()`);
  await apply(edit(2, 'backing off'));
  await db.query(`UPDATE forwards SET next_attempt_at = now() + interval '1 h'`);
  await apply(edit(3, 'due'));
  await forward(Date.now() + 200);
  expect(await getDestination(steps, 'bot')).toMatchObject({
    state: 'paused',
    backlog: 2,
    setAside: 1,
    accepted: 0,
  });
  forward();
  await steerDestination(steps, 'bot', 'resume');
  await waitFor(() => bot.requests.length > 0);
  expect(titlesAt(bot)).toEqual(['due']);
  await steerDestination(steps, 'bot', 'retry');
  await until('delivered', 3);
});

it('tests a destination with a signed ping, and names the known ones for a wrong name', async () => {
  const bot = await startEndpoint(() => ({ status: 404, body: 'Cannot POST /' }));
  const { steps } = await openForwarder({ bot: { url: bot.url } });
  expect(await testDestination(steps.config, 'bot')).toMatchObject({
    ok: false,
    answer: 'Cannot POST /',
    likelyCause: expect.stringContaining('The path may be wrong'),
  });
  const [{ headers, bytes }] = bot.requests;
  expect(headers).toMatchObject({
    'x-github-event': 'ping',
    'x-hub-signature-256': sign('the bot secret', bytes),
  });
  await expect(testDestination(steps.config, 'bott')).rejects.toThrow('There are: bot.');
});

it('posts large bodies one at a time if two exceed its share of maxInFlightMiB, also beside a destination that hangs', async () => {
  const hung = await startEndpoint(() => 'hang');
  let underWay = 0;
  let most = 0;
  const bot = await startEndpoint(async () => {
    most = Math.max(most, ++underWay);
    await db.query('SELECT pg_sleep(0.02)');
    underWay--;
    return {};
  });
  const { db, apply, forward, until } = await openForwarder(
    { a: { url: bot.url }, b: { url: hung.url } },
    { maxInFlightMiB: 10 },
  );
  const large = Array.from({ length: 3 }, (_, n) =>
    delivery('ping', { zen: `${n}é`.repeat(1_000_000) }),
  );
  await apply(...large);
  forward();
  await until('delivered', 3);
  expect(most).toBe(1);
  expect(bot.requests.every(({ bytes }) => large.some(({ body }) => body.equals(bytes)))).toBe(
    true,
  );
});

it('is in trouble for as long as it owes one kind of event, whatever else it takes', async () => {
  const bot = await startEndpoint(({ headers }) => ({
    status: headers['x-github-event'] === 'push' ? 200 : 500,
  }));
  const { apply, forward, until, steps, db } = await openForwarder(
    { bot: { url: bot.url } },
    { backoff: { initial: '1h', max: '1h' } },
  );
  const health = async () => (await destinationsHealth(steps))[0];
  await apply(...[1, 2, 3, 4, 5].map((number) => edit(number, 'rejected')));
  forward();
  await waitFor(
    async () => (await db.query('SELECT FROM forwards WHERE attempts > 0')).length === 5,
  );
  await apply({ ...edit(6, 'taken'), event: 'push' });
  await waitFor(async () => (await listDestinations(steps))[0].accepted === 1);
  expect(await health()).toMatchObject({
    state: 'rejecting',
    text: expect.stringContaining('of pull_request'),
  });
  bot.answer = () => ({});
  await retryForwards(db, 'bot');
  await until('delivered', 6);
  expect((await health()).state).toBe('ok');
});

it('a pause with work waiting is on the overview, and in the explanation of a delivery', async () => {
  const { apply, steps, db } = await openForwarder({ bot: { url: 'http://127.0.0.1:1' } });
  await setPaused(db, 'bot', true);
  expect(await pausedDestinations(steps)).toEqual([]);
  const waiting = edit(1, 'waits');
  await apply(waiting);
  expect(String(await pausedDestinations(steps))).toContain(
    'bot is paused, with 1 forward waiting',
  );
  const { why, next } = await explain(
    { ...steps, monitor: { report: async () => ({ workers: [] }) } },
    waiting.id,
  );
  expect([why.join(' '), next[0]]).toMatchObject([
    expect.stringContaining('bot is paused'),
    { blocked: true },
  ]);
});

it('waits until the date of a Retry-After, also if the answer has no Date', () => {
  const waitMs = retryAfterMs({ 'retry-after': new Date(Date.now() + 600_000).toUTCString() });
  expect(Math.round(waitMs / 60_000)).toBe(10);
});
