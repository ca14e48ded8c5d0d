import { once } from 'node:events';
import { expect, test } from 'vitest';
import { connect } from '../../src/index.js';
import { openBots } from '../support/named-bots.js';
import { waitFor } from '../support/wait.js';

const messagesOf = ({ errors }) => errors.map(({ message }) => message);

test('a step runs once for a bot and a pull request, and every call gets the same JSON', async () => {
  const { open, check, run } = await openBots();
  const pull = await open();
  const [ran, seen] = [[], []];
  const handler =
    (name) =>
    async ({ step, pullRequest }) => {
      const work = () => (
        ran.push(`${name} ${pullRequest.number}`),
        { at: new Date(0), id: 2n ** 60n, text: 'a\0b' }
      );
      const [result] = await Promise.all([step('k', work), step('k', work)]);
      seen.push([result, await step('nothing', () => undefined)]);
    };
  const bots = [run('a', {}, handler('a')), run('b', {}, handler('b'))];
  await waitFor(() => seen.length === 2);
  await check(pull);
  await open();
  await waitFor(() => seen.length === 6);
  expect(ran.sort()).toEqual(['a 1', 'a 2', 'b 1', 'b 2']);
  expect(seen).toEqual(
    Array(6).fill([
      { at: '1970-01-01T00:00:00.000Z', id: '1152921504606846976', text: 'a\0b' },
      undefined,
    ]),
  );
  expect(bots.flatMap(messagesOf)).toEqual([]);
});

test('a step that throws runs again after the backoff, and one before it does not', async () => {
  const { open, run, db } = await openBots({
    settings: { claims: { backoff: { initial: '1ms' } } },
  });
  await open();
  const ran = [];
  const bot = run('bot', {}, async ({ step, failures }) => {
    await step('first', () => ran.push('first'));
    await step('second', () => {
      ran.push('second');
      if (failures === 0) throw new Error('Boom');
    });
    return { note: 'done' };
  });
  await waitFor(
    async () =>
      (await db.query(`SELECT FROM bot_queue WHERE note = 'done' AND failures = 0`)).length,
  );
  expect([ran, messagesOf(bot)]).toEqual([['first', 'second', 'second'], ['Boom']]);
});

test.each([
  [({ step }) => step('big', () => 'x'.repeat(65_536)), 'over 65536 bytes'],
  [({ step }) => step('', () => 1), 'a key of 1 to 200'],
  [() => ({ wakeAt: 'soon' }), 'not a time'],
  [() => ({ wakeAt: 60_000 }), 'not a time'],
  [({ octokit }) => octokit.rest.meta.get(), 'bots update bot --permission'],
])('a mistake in a handler fails its call with the cause: %$', async (handler, words) => {
  const { open, run, sdk } = await openBots();
  await open();
  run('bot', {}, handler);
  expect(await waitFor(async () => (await sdk.bots.get('bot')).lastError)).toContain(words);
});

test('a lease is renewed while the handler runs; once it is lost, the signal aborts and step and octokit refuse', async () => {
  const { open, run, db, github, sdk } = await openBots({
    settings: { bots: { lease: '1500ms' } },
  });
  await open();
  await sdk.bots.add('bot', { permissions: { contents: 'write' } });
  let outcomes;
  run('bot', {}, async ({ signal, step, octokit, refresh }) => {
    await once(signal, 'abort');
    outcomes ??= await Promise.allSettled([step('k', () => 1), octokit.rest.meta.get(), refresh()]);
  });
  const lease = async () =>
    (await db.query('SELECT claim_token, due_at FROM bot_queue WHERE claim_token IS NOT NULL'))[0];
  const first = await waitFor(lease);
  await waitFor(async () => (await lease()).due_at > first.due_at);
  expect((await lease()).claim_token).toBe(first.claim_token);
  await db.query(`UPDATE bot_queue SET claim_token = gen_random_uuid(), due_at = 'infinity'`);
  expect((await waitFor(() => outcomes)).map(({ status }) => status)).toEqual(
    Array(3).fill('rejected'),
  );
  expect(github.requests).toEqual([]);
});

test('octokit reaches only its own repository, or uses githubToken where there is no App', async () => {
  const app = await openBots();
  const plain = await openBots({ credentials: 'none' });
  const statuses = [];
  for (const { open, run, sdk, adminUrl, github } of [app, plain]) {
    await open();
    github.addRepository('acme/web');
    const { token: botToken } = await sdk.bots.add('bot', { permissions: { contents: 'read' } });
    const before = statuses.length;
    const handler = async ({ octokit }) => {
      for (const repo of ['api', 'web'])
        statuses.push(
          (await octokit.rest.repos.get({ owner: 'acme', repo }).catch((error) => error)).status,
        );
    };
    run(
      'bot',
      { githubToken: github.env.GITHUB_TOKEN },
      handler,
      await connect({ adminUrl, botToken }),
    );
    await waitFor(() => statuses.length === before + 2);
  }
  expect(statuses).toEqual([200, 404, 200, 200]);
});

test('a bot that stops gives its work back at once, as no failure', async () => {
  const { open, run, claim } = await openBots();
  await open();
  let hasStarted = false;
  const bot = run('bot', { concurrency: 2 }, ({ signal }) => {
    hasStarted = true;
    return once(signal, 'abort').then(() => signal.throwIfAborted());
  });
  await waitFor(() => hasStarted);
  await bot.end();
  expect(await claim('bot', { waitMs: 10_000 })).toMatchObject([{ failures: 0 }]);
});

test.each([
  ['bot', { repository: 'acme/api' }, 'no option repository'],
  ['bot', { wakeOn: ['check'] }, 'wakeOn'],
  ['bot', { repositories: [] }, 'leave it out for all'],
  ['bot', { timeout: 600 }, 'with a unit'],
  ['my bot', {}, 'letters, digits'],
])('bots.run refuses %s with %j', async (name, options, words) => {
  const { sdk } = await openBots({ credentials: 'none' });
  await expect(sdk.bots.run(name, options, () => undefined)).rejects.toThrow(words);
});

test('calls that end together each keep their own result, and a lost claim among them fails alone', async () => {
  const { open, run, db, sdk } = await openBots();
  const pulls = [await open(), await open(), await open()];
  await sdk.bots.add('bot');
  let arrived = 0;
  let proceed;
  const together = new Promise((resolve) => (proceed = resolve));
  const bot = run('bot', { concurrency: 3 }, async ({ step, pullRequest: { number } }) => {
    arrived++;
    await together;
    return {
      note: `${await step('k', () => number)} \0`,
      wakeAt: new Date(Date.now() + number * 3_600_000),
    };
  });
  await waitFor(() => arrived === 3);
  await db.query('UPDATE bot_queue SET claim_token = gen_random_uuid() WHERE subject_id = $1', [
    String(pulls[2].id),
  ]);
  proceed();
  const ended = `SELECT note, result, round(date_part('epoch', due_at - now()) / 3600) AS hours
    FROM bot_queue JOIN bot_steps USING (bot, subject_id) ORDER BY result`;
  await expect
    .poll(() => db.query(ended))
    .toEqual([1, 2].map((n) => ({ note: `${n} \ufffd`, result: `${n}`, hours: n })));
  await expect.poll(() => messagesOf(bot)[0]).toContain('does not hold');
});
