import { expect, test } from 'vitest';
import { alertBacklog, claimAlerts, postponeAlert } from '../../../src/core/alerts/queue-store.js';
import { raiseAlerts } from '../../../src/core/alerts/raise.js';
import { alertsRoutes } from '../../../src/core/alerts/routes.js';
import { startAlertSender } from '../../../src/core/alerts/sender.js';
import { trackFailures } from '../../../src/runtime/health/failures.js';
import { openAlerting, seen } from '../../support/alerts.js';
import { openState } from '../../support/state.js';
import { waitFor } from '../../support/wait.js';

async function open(overrides) {
  const [state, alerting] = await Promise.all([openState(), openAlerting(overrides)]);
  const { settings, log } = alerting;
  return {
    ...state,
    ...alerting,
    raise: (...observations) => raiseAlerts(state.db, settings, log, observations),
    send: (signal = alerting.signal) =>
      startAlertSender({ db: state.db, log, failures: trackFailures(log) }, settings, signal),
    queued: async () =>
      (await state.db.query('SELECT * FROM alert_queue ORDER BY sequence')).map((row) => ({
        ...row,
        ...row.alert,
      })),
  };
}

test('processes that see one change at once raise one alert', async () => {
  const { raise, queued } = await open();
  await Promise.all(Array.from({ length: 8 }, () => raise(seen('db', 'down'))));
  expect(await queued()).toHaveLength(1);
});

test('an observation that changes nothing is one read', async () => {
  const { db, raise, settings, log } = await open();
  const all = (text) =>
    Array.from({ length: 300 }, (_, n) => seen(`s${n}`, n % 2 ? 'ok' : 'down', { text }));
  await raise(...all('For 5 s.'));
  const statements = [];
  const query = (text, values) => (statements.push(text), db.query(text, values));
  await raiseAlerts({ query }, settings, log, all('For 10 s.'));
  expect(statements).toEqual([expect.stringMatching(/^SELECT/)]);
});

test('without a URL an alert is logged and listed, and not queued', async () => {
  const { raise, queued, logged, serve } = await open({ url: undefined });
  await raise(seen('a\0', 'down', { text: '\ud800' }), seen('b', 'down', { flaps: true }));
  expect(await logged('alert')).toMatchObject({ subject: 'a\ufffd', state: 'down' });
  expect(await queued()).toEqual([]);
  const { get } = serve(alertsRoutes);
  const list = async (query) => (await get(`/alerts?${query}`)).json().items;
  expect(await list('')).toHaveLength(2);
  expect(await list('firing=true')).toMatchObject([{ state: 'down', severity: 'warning' }]);
  expect(await list('firing=false')).toMatchObject([{ subject: 'b', suspectedState: 'down' }]);
});

test('subjects that nothing checks are forgotten, and the firing ones raise a withdrawal', async () => {
  const { db, raise, queued } = await open();
  await raise(seen('a', 'down'), seen('b', 'ok'), seen('c', 'down'));
  await db.query(`UPDATE alert_subjects SET forget_at = now() - interval '1s'`);
  await raise(seen('c', 'down'));
  expect(await db.query('SELECT subject FROM alert_subjects')).toEqual([{ subject: 'c' }]);
  expect((await queued()).slice(2)).toMatchObject([{ subject: 'a', kind: 'withdrawal' }]);
});

test('the queue holds 1,000, and what does not fit is counted, logged and announced', async () => {
  const { db, raise, queued, logged } = await open();
  const many = (count, state) => Array.from({ length: count }, (_, n) => seen(`s${n}`, state));
  await raise(...many(600, 'one'));
  await raise(...many(600, 'two'));
  expect(await alertBacklog(db)).toEqual({ queued: 1000, folded: 200 });
  await raise(...many(1005, 'three'));
  expect(await alertBacklog(db)).toEqual({ queued: 1000, folded: 1206 });
  expect((await queued()).at(-1)).toMatchObject({ kind: 'overflow', folded: 18 });
  expect(await logged('the alert queue has no place for this alert')).toMatchObject({
    subject: 's0',
  });
});

test('an alert cannot overtake the one under way that was folded into it', async () => {
  const { db, raise } = await open({ maxQueued: 1 });
  await raise(seen('a', 'down'));
  expect(await claimAlerts(db, 9, 60_000)).toHaveLength(1);
  await raise(seen('a', 'ok'));
  expect(await alertBacklog(db)).toEqual({ queued: 1, folded: 1 });
  expect(await claimAlerts(db, 9, 60_000)).toEqual([]);
});

test("a dead sender's claim runs out, and its late word changes nothing", async () => {
  const { db, raise } = await open();
  await raise(seen('a', 'down'));
  const [first] = await claimAlerts(db, 1, 0);
  expect(await claimAlerts(db, 1, 60_000)).toMatchObject([{ id: first.id }]);
  await postponeAlert(db, first, 0, 'late');
  expect(await claimAlerts(db, 1, 60_000)).toEqual([]);
});

test('a sender that is stopped in mid-post hands its alert over', async () => {
  const { raise, send, endpoint } = await open({ timeout: '1h' });
  const stopping = new AbortController();
  endpoint.reply = () => 'hang';
  await raise(seen('a', 'down'));
  send(stopping.signal);
  await waitFor(() => endpoint.requests.length === 1);
  endpoint.reply = () => undefined;
  stopping.abort();
  send();
  expect(await endpoint.untilTaken(1)).toMatchObject([{ subject: 'a' }]);
});

test('Retry-After is obeyed', async () => {
  const { raise, send, endpoint, queued } = await open();
  endpoint.reply = () => ({ status: 429, headers: { 'retry-after': '600' } });
  await raise(seen('a', 'down'));
  await waitFor(send().failure);
  const [{ due_at, attempts }] = await queued();
  expect(attempts).toBe(1);
  expect(due_at - Date.now()).toBeGreaterThan(500_000);
});
