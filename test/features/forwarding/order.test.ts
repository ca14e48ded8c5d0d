import { expect, it } from 'vitest';
import { encodeDelivery } from '../../../src/core/deliveries/messages.js';
import { insertDeliveries } from '../../../src/core/deliveries/store/deliveries.js';
import { findDeliveryDetail } from '../../../src/core/deliveries/store/history.js';
import { replayDeliveries } from '../../../src/core/deliveries/store/replay.js';
import { countForwards, setPaused } from '../../../src/features/forwarding/store/destinations.js';
import { startEndpoint } from '../../support/endpoint.js';
import { edit, openForwarder, titleOf, titlesAt } from '../../support/forwarder.js';
import { at } from '../../support/payloads.js';
import { waitFor } from '../../support/wait.js';

const rejecting = (title) => (request) => ({ status: titleOf(request) === title ? 500 : 200 });
const timeline = async (db, { id }) =>
  (await findDeliveryDetail(db, id)).timeline.map(({ text }) => text).join('\n');

/** A bot that answers only when told to. */
async function startHoldingBot() {
  const held = [];
  const bot = await startEndpoint(() => new Promise((resolve) => held.push(resolve)));
  return Object.assign(bot, {
    release() {
      bot.answer = () => ({});
      for (const resolve of held) resolve({});
    },
  });
}

it('posts one subject one at a time and in the order received, and different ones side by side, from several senders', async () => {
  const underWay = new Set();
  const overlaps = [];
  let most = 0;
  let attempts = 0;
  const accepted = [];
  const bot = await startEndpoint(async (request) => {
    const [number] = titleOf(request).split(' ');
    if (underWay.has(number)) overlaps.push(number);
    most = Math.max(most, underWay.add(number).size);
    await waitFor(() => most > 1, { intervalMs: 1 });
    underWay.delete(number);
    if (++attempts % 7 === 0) return { status: 500 };
    accepted.push(titleOf(request));
    return {};
  });
  const { apply, forward, until } = await openForwarder({ bot: { url: bot.url } });
  const titles = Array.from({ length: 120 }, (_, n) => `${1 + (n % 4)} ${n}`);
  const edits = titles.map((title) => edit(Number(title[0]), title));
  // They are stored in another order than they were received in.
  await apply(...edits.slice(0, 60).reverse());
  forward();
  forward();
  for (const each of edits.slice(60)) await apply(each);
  await until('delivered', 120);
  const bySubject = (list) => list.toSorted((a, b) => a[0] - b[0]);
  expect(bySubject(accepted)).toEqual(bySubject(titles));
  expect(overlaps).toEqual([]);
  expect(titlesAt(bot).filter((title) => title.endsWith('!'))).toEqual([]);
});

it('waits for an earlier delivery that is still pending, but for no event without a subject', async () => {
  const bot = await startEndpoint();
  const { db, apply, sweep, forward, until } = await openForwarder({
    bot: { url: bot.url, orderWait: '1h' },
  });
  await insertDeliveries(db, [edit(1, 'first')]);
  await apply(edit(1, 'second'), { ...edit(1, 'no subject'), event: 'ping' });
  forward();
  await until('delivered', 1);
  await sweep();
  await until('delivered', 3);
  expect(titlesAt(bot)).toEqual(['no subject', 'first', 'second']);
});

it('waits while deliveries are on github-database', async () => {
  const bot = await startEndpoint();
  const { steps, apply, sweep, forward, until } = await openForwarder(
    { bot: { url: bot.url, orderWait: '1h' } },
    {},
    { broker: true },
  );
  const first = edit(1, 'first');
  await steps.publisher.publish('github-database', await encodeDelivery(first));
  await apply(edit(1, 'second'), { ...edit(1, 'no subject'), event: 'ping' });
  forward();
  await until('delivered', 1);
  await waitFor(async () => {
    await steps
      .run({ name: 'database-service' })
      .call('storeDeliveries', { deadlineMs: Date.now() + 200 });
    return (await sweep()) > 0;
  });
  await until('delivered', 3);
  expect(titlesAt(bot)).toEqual(['no subject', 'first', 'second']);
});

it('waits no longer than orderWait, and marks the earlier one late when it comes', async () => {
  const bot = await startEndpoint();
  const { db, apply, sweep, forward, until } = await openForwarder(
    { bot: { url: bot.url } },
    { orderWait: '200ms' },
  );
  const first = edit(1, 'first');
  await insertDeliveries(db, [first]);
  await apply(edit(1, 'second'));
  forward();
  await until('delivered', 1);
  await sweep();
  await until('delivered', 2);
  expect(titlesAt(bot)).toEqual(['second', 'first!']);
  expect(await timeline(db, first)).toContain(
    'marked late, since a later delivery about its subject was posted',
  );
});

it('marks late what GitHub sent after a newer snapshot, what was recovered and what was replayed', async () => {
  const bot = await startEndpoint();
  const { db, apply, sweep, forward, until } = await openForwarder({ bot: { url: bot.url } });
  const [newer, older] = [
    edit(1, 'newer', { updated_at: at(9) }),
    edit(1, 'older', { updated_at: at(1) }),
  ];
  await apply(newer, older);
  await apply(
    edit(1, 'old too', { updated_at: at(2) }),
    edit(1, 'same second', { updated_at: at(9) }),
  );
  await apply({ ...edit(1, 'recovered', { updated_at: at(10) }), source: 'recovered' });
  forward();
  await until('delivered', 5);
  await replayDeliveries(db, { id: newer.id, limit: 1 }, {});
  await sweep();
  await expect
    .poll(() => titlesAt(bot))
    .toEqual(['newer', 'older!', 'old too!', 'same second', 'recovered!', 'newer!']);
  expect(await timeline(db, older)).toContain(
    'marked late, since GitHub had sent a newer snapshot',
  );
});

it('lets later ones pass a rejected delivery after orderHold, unless the order is strict', async () => {
  const [bot, strict] = [
    await startEndpoint(rejecting('bad')),
    await startEndpoint(rejecting('bad')),
  ];
  const { db, apply, forward, until } = await openForwarder(
    { bot: { url: bot.url }, strict: { url: strict.url, order: 'strict' } },
    { orderHold: '300ms' },
  );
  const bad = edit(1, 'bad');
  await apply(bad, edit(1, 'next'), edit(2, 'other'));
  await db.query(
    `UPDATE forwards SET owed_at = now() - interval '9 days' WHERE destination = 'strict'`,
  );
  forward();
  await waitFor(() => titlesAt(bot).includes('bad!'));
  const titles = titlesAt(bot).filter((title) => title !== 'other');
  expect(titles.slice(0, 2)).toEqual(['bad', 'bad']);
  expect(titles[titles.indexOf('bad!') - 1]).toBe('next');
  const seen = strict.requests.length;
  await waitFor(() => strict.requests.length > seen + 2);
  expect(new Set(titlesAt(strict))).toEqual(new Set(['bad', 'other']));

  bot.answer = strict.answer = () => ({});
  await until('delivered', 6);
  expect(titlesAt(strict).slice(-2)).toEqual(['bad', 'next']);
  expect(await timeline(db, bad)).toContain(
    'marked late, since later deliveries about its subject passed it',
  );
});

it('does not count the time in which the destination is down towards orderHold', async () => {
  const bot = await startEndpoint(() => ({ status: 502 }));
  const { apply, forward, until } = await openForwarder({
    bot: { url: bot.url, orderHold: '100ms' },
  });
  await apply(edit(1, 'first'), edit(1, 'second'));
  forward();
  // With the backoff of these tests, that takes five times the hold.
  await waitFor(() => bot.requests.length > 12);
  bot.answer = () => ({});
  await until('delivered', 2);
  expect([...new Set(titlesAt(bot))]).toEqual(['first', 'second']);
});

it('with order: none, posts one subject side by side', async () => {
  const bot = await startHoldingBot();
  const { apply, forward, until } = await openForwarder({ bot: { url: bot.url, order: 'none' } });
  await apply(edit(1, 'a'), edit(1, 'b'), edit(1, 'c'));
  forward();
  await expect.poll(() => titlesAt(bot).sort()).toEqual(['a', 'b', 'c']);
  bot.release();
  await until('delivered', 3);
});

it.each([[{}], [{ destination: 'bot' }]])(
  'posts again what is replayed with %j while its post is under way',
  async (options) => {
    const bot = await startHoldingBot();
    const { db, apply, sweep, forward, until } = await openForwarder({ bot: { url: bot.url } });
    const only = edit(1, 'only');
    await apply(only);
    forward();
    await waitFor(() => bot.requests.length === 1);
    await replayDeliveries(db, { id: only.id, limit: 1 }, options);
    await sweep();
    bot.release();
    await until('delivered', 1);
    expect(titlesAt(bot)).toEqual(['only', 'only!']);
    expect((await findDeliveryDetail(db, only.id)).forwards[0].lastAttempts).toHaveLength(2);
  },
);

it('posts a delivery about a new subject ahead of a backlog', async () => {
  const waiting = [];
  const bot = await startEndpoint(() => new Promise((resolve) => waiting.push(resolve)));
  const { db, apply, forward } = await openForwarder({ bot: { url: bot.url, concurrency: 1 } });
  await setPaused(db, 'bot', true);
  await apply(...Array.from({ length: 600 }, (_, n) => edit(n + 1, 'backlog')));
  forward();
  await setPaused(db, 'bot', false);
  await waitFor(() => waiting.length === 1);
  await apply(edit(9999, 'new'));
  await waitFor(() => (waiting.shift()?.({}), titlesAt(bot).includes('new')));
  expect(titlesAt(bot).indexOf('new')).toBeLessThan(20);
});

const accepting = (isTaken, failure) => {
  const taken = [];
  const answer = (request) => {
    if (!isTaken(titleOf(request))) return failure;
    taken.push(titleOf(request) + (request.headers['x-hookwarden-late'] ? '!' : ''));
    return {};
  };
  return { taken, answer };
};

it.each([{ status: 500 }, { status: 502 }, { status: 504 }, 'reset'])(
  'passes eight deliveries that a healthy destination answers with %j, after one hold and not eight',
  async (failure) => {
    const { taken, answer } = accepting((title) => title === 'good', failure);
    const bot = await startEndpoint(answer);
    const { apply, forward, until, db } = await openForwarder({
      bot: { url: bot.url, orderHold: '300ms' },
    });
    await apply(...Array.from({ length: 8 }, (_, n) => edit(1, `bad ${n}`)), edit(1, 'good'));
    forward();
    await until('delivered', 1);
    const titles = bot.requests.map(titleOf);
    // A hold of its own would have given the second one many tries before the third had any.
    const between = titles.slice(titles.indexOf('bad 1'), titles.indexOf('bad 2'));
    expect([taken, between.filter((title) => title === 'bad 1').length < 3]).toEqual([
      ['good'],
      true,
    ]);
    expect(await countForwards(db, 'bot')).toEqual({ backlog: 8, setAside: 0 });
  },
);

it('keeps the order through an outage behind a gateway that outlasts the hold', async () => {
  let isUp = false;
  const { taken, answer } = accepting(() => isUp, { status: 502 });
  const bot = await startEndpoint(answer);
  const { apply, forward, until, db } = await openForwarder({
    bot: { url: bot.url, orderHold: '1s' },
  });
  await apply(edit(1, 'first'), edit(1, 'second'), edit(1, 'third'));
  forward();
  const heldAgain = `SELECT FROM forwards WHERE attempts > 0 AND holds_subject`;
  await waitFor(async () => (await db.query(heldAgain)).length === 3, { intervalMs: 10 });
  isUp = true;
  await until('delivered', 3);
  expect(taken).toEqual(['first', 'second', 'third']);
});

it('marks nothing late that came in order, and was applied after later ones', async () => {
  const bot = await startEndpoint();
  const { apply, forward, until } = await openForwarder({ bot: { url: bot.url } });
  const edits = [1, 2, 3, 4, 0].map((second) =>
    edit(1, `at ${second}`, { updated_at: at(second) }),
  );
  await apply(edits[3], edits[2]);
  await apply(edits[0]);
  await apply(edits[1]);
  await apply(edits[4]);
  forward();
  await until('delivered', 5);
  expect(titlesAt(bot)).toEqual(['at 1', 'at 2', 'at 3', 'at 4', 'at 0!']);
});
