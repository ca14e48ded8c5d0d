import { describe, expect, test } from 'vitest';
import { createDirectAlerts } from '../../../src/core/alerts/direct.js';
import { raiseAlerts } from '../../../src/core/alerts/raise.js';
import { startAlertSender } from '../../../src/core/alerts/sender.js';
import { trackFailures } from '../../../src/runtime/health/failures.js';
import { openAlerting, seen } from '../../support/alerts.js';
import { startEndpoint } from '../../support/endpoint.js';
import { freePort } from '../../support/services.js';
import { openState } from '../../support/state.js';
import { waitFor } from '../../support/wait.js';

const ways = {
  async 'the queue in PostgreSQL, with three senders'({ settings, log, signal }) {
    const { db } = await openState();
    const [sender] = [1, 2, 3].map(() =>
      startAlertSender({ db, log, failures: trackFailures(log) }, settings, signal),
    );
    return { ...sender, observe: (observations) => raiseAlerts(db, settings, log, observations) };
  },
  'the direct way': ({ settings, log, signal }) => createDirectAlerts(settings, log, signal),
};

describe.each(Object.keys(ways))('%s', (way) => {
  async function open(overrides) {
    const alerting = await openAlerting(overrides);
    return { ...alerting, ...(await ways[way](alerting)) };
  }

  test('posts a change and a recovery as JSON, and logs them', async () => {
    const { observe, endpoint, output } = await open();
    for (const state of ['ok', 'down', 'down', 'ok']) await observe([seen('db', state)]);
    expect(await endpoint.untilTaken(2)).toMatchObject([
      {
        text: '[warning] db: down. Why.',
        id: expect.stringMatching(/^[0-9a-f-]{36}$/),
        kind: 'change',
        previousState: 'ok',
        time: expect.stringMatching(/Z$/),
        folded: 0,
      },
      { text: '[recovered] db: ok, was down. Why.', kind: 'recovery' },
    ]);
    expect(endpoint.requests[0].headers['content-type']).toBe('application/json');
    expect(output.stderr.match(/"msg":"alert"/g)).toHaveLength(2);
  });

  test("delivers each subject's alerts once and in order to an endpoint that often fails", async () => {
    const { observe, endpoint, failure } = await open();
    let posts = 0;
    endpoint.reply = () => (++posts % 3 === 0 ? { status: 503 } : undefined);
    const subjects = [...'abcdefgh'];
    const states = ['one', 'two', 'ok', 'three'];
    for (const state of states) await observe(subjects.map((subject) => seen(subject, state)));
    await endpoint.untilTaken(32);
    await waitFor(() => failure() === null);
    expect(subjects.map(endpoint.statesOf)).toEqual(subjects.map(() => states));
  });

  test.each([{ status: 400 }, 'hang'])('lets %j hold up only its own subject', async (refusal) => {
    const { observe, endpoint } = await open();
    endpoint.reply = ({ state }) => (state === 'odd' ? refusal : undefined);
    await observe([seen('a', 'odd'), seen('a', 'ok')]);
    await waitFor(() => endpoint.requests.length > 0);
    await observe([seen('b', 'down'), seen('b', 'ok')]);
    expect((await endpoint.untilTaken(2)).map(({ subject }) => subject)).toEqual(['b', 'b']);
  });

  test('says why a post failed without a part of the URL, and retries with the same id', async () => {
    const { observe, endpoint, failure, output } = await open({ timeout: '500ms' });
    const elsewhere = await startEndpoint();
    endpoint.reply = () => ({ status: 307, headers: { location: elsewhere.url }, body: 's3cret' });
    await observe([seen('db', 'down')]);
    await waitFor(() => failure()?.includes('answered 307, and no redirect is followed'));
    endpoint.reply = () => 'hang';
    await waitFor(() => failure() === 'the alert endpoint gave no answer in 500ms');
    endpoint.reply = () => undefined;
    await waitFor(() => failure() === null);
    expect(new Set(endpoint.requests.map(({ body }) => JSON.parse(body).id)).size).toBe(1);
    expect(elsewhere.requests).toEqual([]);
    expect(output.stderr).not.toMatch(/s3cret|127\.0\.0\.1/);
  });

  test("folds a subject's older alerts into its newest when the queue is full", async () => {
    const { observe, endpoint } = await open({ maxQueued: 3 });
    await observe([seen('b', 'down'), ...['one', 'two', 'three'].map((state) => seen('a', state))]);
    await endpoint.untilTaken(2);
    expect(endpoint.statesOf('b')).toEqual(['down']);
    expect(endpoint.taken.filter(({ subject }) => subject === 'a')).toMatchObject([
      { state: 'three', folded: 2, text: expect.stringContaining('2 earlier') },
    ]);
  });
});

test('a refused connection is named by its code alone', async () => {
  const url = `http://127.0.0.1:${await freePort()}/s3cret`;
  const { settings, log, signal } = await openAlerting({ url });
  const { observe, failure } = createDirectAlerts(settings, log, signal);
  observe([seen('db', 'down')]);
  expect(await waitFor(failure)).toBe('the alert endpoint could not be reached (ECONNREFUSED)');
});

test('a login in the URL becomes basic authentication', async () => {
  const { settings, log, signal, endpoint } = await openAlerting();
  const url = settings.url.replace('//', '//me:p%40ss@');
  createDirectAlerts({ ...settings, url }, log, signal).observe([seen('db', 'down')]);
  await endpoint.untilTaken(1);
  expect(endpoint.requests[0].headers.authorization).toBe(`Basic ${btoa('me:p@ss')}`);
});
