import { expect, it } from 'vitest';
import { sweepDeliveries } from '../../../src/core/apply/apply.js';
import { sign } from '../../../src/core/deliveries/rules/signature.js';
import { insertDeliveries } from '../../../src/core/deliveries/store/deliveries.js';
import { replayDeliveries } from '../../../src/core/deliveries/store/replay.js';
import { storeBatch } from '../../../src/core/deliveries/store-batch.js';
import forwardingHook from '../../../src/features/forwarding/apply-hook.js';
import { enqueueForwards } from '../../../src/features/forwarding/store/enqueue.js';
import { startEndpoint } from '../../support/endpoint.js';
import { openForwarder } from '../../support/forwarder.js';
import { at, delivery, pullRequestPayload } from '../../support/payloads.js';
import { freePort } from '../../support/services.js';
import { openState } from '../../support/state.js';
import { waitFor } from '../../support/wait.js';

it("sends the same bytes with GitHub's headers and the bot's signature, also of a dead delivery, but not of a held one", async () => {
  const bot = await startEndpoint();
  const { db, apply, forward, until } = await openForwarder({ bot: { url: bot.url } });
  await db.query(`ALTER TABLE github_pull_requests ADD CHECK (title <> 'refused')`);
  const odd = Buffer.from('{ "zen" : "\\u0000 é" ,"id":9007199254740993}');
  const sent = [
    delivery('ping', odd, { headers: { 'x-github-hook-id': '7' } }),
    delivery('ping', 'payload=%7B%22a%22%3A1%7D', { encoding: 'form' }),
    delivery('push', '{"cut'),
    delivery('pull_request', pullRequestPayload({ title: 'refused' })),
  ];
  await apply(...sent, delivery('ping', {}, { heldFrom: '203.0.113.9' }));
  await apply(sent[0]);
  forward();
  await until('delivered', 4);
  const got = sent.map(({ id }) =>
    bot.requests.find(({ headers }) => headers['x-github-delivery'] === id),
  );
  expect(got.map(({ body }) => body)).toEqual([
    odd.toString(),
    '{"a":1}',
    '{"cut',
    sent[3].body.toString(),
  ]);
  expect(got[0].headers).toMatchObject({
    'content-type': 'application/json',
    'x-github-event': 'ping',
    'x-github-hook-id': '7',
    'x-hub-signature-256': sign('the bot secret', odd),
  });
  expect(await db.query('SELECT FROM forwards')).toHaveLength(4);
});

it('sends bodies that are not plain UTF-8 byte for byte', async () => {
  const bot = await startEndpoint();
  const { apply, forward, until } = await openForwarder({ bot: { url: bot.url, concurrency: 1 } });
  const bodies = [
    Buffer.from('\ufeff{"a":"é🙂"}'),
    Buffer.from('{"a":"é"}', 'latin1'),
    Buffer.from('{\0}'),
    Buffer.alloc(0),
  ];
  forward();
  for (const [index, body] of bodies.entries()) {
    await apply(delivery('ping', body));
    await until('delivered', index + 1);
  }
  expect(bot.requests.map(({ bytes }) => bytes)).toEqual(bodies);
});

it('lets no dead or slow destination hold up another, and no rejected delivery those behind it', async () => {
  const picky = await startEndpoint(({ body }) => ({
    status: body.includes('poison') ? 500 : 200,
  }));
  const slow = await startEndpoint(() => 'hang');
  const moved = await startEndpoint(() => ({ status: 307, headers: { location: picky.url } }));
  const dead = `http://127.0.0.1:${await freePort()}`;
  const { apply, forward, until, alerts } = await openForwarder(
    {
      picky: { url: picky.url },
      slow: { url: slow.url },
      moved: { url: moved.url },
      dead: { url: dead },
    },
    { timeout: '1h', concurrency: 2 },
  );
  await apply(
    ...Array.from({ length: 30 }, (_, n) => delivery('ping', { zen: n < 25 ? 'poison' : 'fine' })),
  );
  // The deadline has passed, and the cycle waits for the slow one's posts.
  forward(0);
  await until('delivered', 5);
  await apply(delivery('ping', {}));
  await until('delivered', 6);
  await expect
    .poll(alerts)
    .toMatchObject({ 'destination:dead': 'down', 'destination:moved': 'rejecting' });
  expect(slow.requests).toHaveLength(2);
});

it('alerts of a destination that is down even if each cycle has only one post for it', async () => {
  const bot = await startEndpoint(() => ({ status: 503 }));
  const { apply, forward, alerts } = await openForwarder(
    { bot: { url: bot.url } },
    { concurrency: 1 },
  );
  await apply(...Array.from({ length: 5 }, () => delivery('ping', {})));
  const seen = [];
  for (let cycle = 0; cycle < 5; cycle++) {
    await forward(0);
    seen.push((await alerts())['destination:bot']);
  }
  expect(bot.requests).toHaveLength(5);
  expect(seen).toEqual(['ok', 'ok', 'ok', 'ok', 'down']);
});

it('retries under one GUID, sets aside with an alert, keeps it from cleanup, and sends it again on request', async () => {
  const bot = await startEndpoint(() => ({ status: 500 }));
  const { steps, db, apply, forward, until, alerts } = await openForwarder({
    bot: { url: bot.url },
  });
  const ping = delivery('ping', {}, { receivedAt: new Date(0) });
  await apply(ping);
  forward();
  await waitFor(() => bot.requests.length >= 3);
  const cleanUp = async () =>
    (await steps.run({ name: 'cleanup' }).call('deleteOldRows')).deliveries;
  expect(await cleanUp()).toBe(0);
  await db.query(`UPDATE forwards SET owed_at = now() - interval '3 days'`);
  await until('set_aside', 1);
  await expect.poll(alerts).toMatchObject({ 'forwards:bot': '1 or more' });
  expect(await cleanUp()).toBe(0);

  bot.answer = () => ({ status: 204 });
  await replayDeliveries(db, { forward: 'set_aside', limit: 10 }, { destination: 'bot' });
  await until('delivered', 1);
  expect(new Set(bot.requests.map(({ headers }) => headers['x-github-delivery']))).toEqual(
    new Set([ping.id]),
  );
  expect(await cleanUp()).toBe(1);
});

it("replays to a destination by the state of its own forward, and not of another's", async () => {
  const url = `http://127.0.0.1:${await freePort()}`;
  const { db, apply, forwards } = await openForwarder({ bot: { url }, other: { url } });
  const [ours, theirs] = [delivery('ping', {}), delivery('ping', {})];
  await apply(ours, theirs);
  await db.query(
    `UPDATE forwards SET state = CASE WHEN (delivery_id = $1) = (destination = 'bot')
       THEN 'set_aside' ELSE 'delivered' END`,
    [ours.id],
  );
  await replayDeliveries(db, { forward: 'set_aside', limit: 10 }, { destination: 'bot' });
  expect(await forwards('pending')).toMatchObject([{ delivery_id: ours.id, destination: 'bot' }]);
});

it('finishes a replayed pull request that was first owed without finishesPullRequests', async () => {
  const bot = await startEndpoint();
  const { steps, db, sweep, forward, until } = await openForwarder({
    bot: { url: bot.url, finishesPullRequests: true },
  });
  const opened = delivery('pull_request', pullRequestPayload());
  await storeBatch(db, steps.publisher, steps.log, [opened]);
  const [destination] = steps.config.settings.destinations;
  await sweepDeliveries(db, steps.log, {
    hooks: [forwardingHook([{ ...destination, finishesPullRequests: false }])],
  });
  await replayDeliveries(db, { id: opened.id, limit: 1 }, {});
  await sweep();
  forward();
  await until('delivered', 1);
  expect(await db.query('SELECT processing_state FROM github_pull_requests')).toEqual([
    { processing_state: 'PROCESSED' },
  ]);
});

it('finishes a pull request with its last 2xx, and hands an idle one and a reaped job to the bot', async () => {
  const bot = await startEndpoint(({ body }) => ({ status: body.includes('Second') ? 500 : 200 }));
  const { steps, db, apply, sweep, forward, until } = await openForwarder({
    bot: { url: bot.url, events: ['*', 'hookwarden'], finishesPullRequests: true },
  });
  const state = async () =>
    (await db.query('SELECT processing_state, idle_retry_count FROM github_pull_requests'))
      .map(Object.values)
      .join();
  await apply(
    delivery('pull_request', pullRequestPayload()),
    delivery('pull_request', pullRequestPayload({ title: 'Second', updated_at: at(1) })),
  );
  forward();
  await until('delivered', 1);
  expect(await state()).toBe('UPDATED,0');
  bot.answer = () => ({});
  await expect.poll(state).toBe('PROCESSED,0');

  await db.query(`UPDATE github_pull_requests SET updated_at = now() - interval '2 days';
    INSERT INTO runner_jobs (id, enqueued_at) VALUES (9007199254740993, now() - interval '2 days')`);
  await steps.run({ name: 'idle-pull-requests' }).call('retryIdlePullRequests');
  await steps.run({ name: 'stale-queued-jobs' }).call('reapJobs');
  await sweep();
  await until('delivered', 4);
  expect(await state()).toBe('PROCESSED,1');
  const repair = (action) =>
    bot.requests.find(
      ({ headers, body }) => headers['x-github-event'] === 'hookwarden' && body.includes(action),
    ).body;
  expect(JSON.parse(repair('idle_retry'))).toMatchObject({
    pull_request: { number: 1, idle_retry_count: 1 },
    repository: { full_name: 'acme/api', owner: { login: 'acme' } },
  });
  expect(repair('job_reaped')).toMatch(/"id": 9007199254740993,.*"conclusion": "stale"/);
});

it.each([
  [['*'], undefined, 'push', null, null, true],
  [['*'], undefined, 'hookwarden', 'idle_retry', 'acme/api', false],
  [['hookwarden.idle_retry'], undefined, 'hookwarden', 'idle_retry', 'acme/api', true],
  [['issues.opened'], undefined, 'issues', 'closed', 'acme/api', false],
  [['issues'], ['acme/api'], 'issues', 'closed', 'Acme/API', true],
  [['issues'], ['acme/*'], 'issues', 'closed', 'Acme/API', true],
  [['issues'], ['acme/api'], 'issues', 'closed', 'acme/web', false],
  [['*'], ['acme/api'], 'installation', 'created', null, false],
])(
  'with the events %j and repositories %j, wants %s.%s of %s: %s',
  async (events, repositories, event, action, repository, wanted) => {
    const { db } = await openState();
    const [id] = await insertDeliveries(db, [delivery(event, {})]);
    await enqueueForwards(
      db,
      [{ name: 'bot', events, repositories }],
      [{ id, event, action, repository, repositoryId: null }],
    );
    expect(await db.query('SELECT FROM forwards')).toHaveLength(Number(wanted));
  },
);
