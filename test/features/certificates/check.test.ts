import { expect, test } from 'vitest';
import { probeTargets, forEachWhenDue } from '../../../src/features/certificates/check.js';
import { listCertificates } from '../../../src/features/certificates/store.js';
import { freePort } from '../../support/services.js';
import { openSteps } from '../../support/steps.js';
import { createRoot, issue, startTcpServer, startTlsServer } from '../../support/tls.js';
import { waitFor } from '../../support/wait.js';

async function open(targets, more = {}) {
  const steps = await openSteps('certificates', {
    settings: {
      // No sender runs here, so the alerts stay in the queue.
      alerts: { url: `http://127.0.0.1:${await freePort()}` },
      workers: { certificates: { targets, jitter: '0s', retryDelay: '1ms', ...more } },
    },
  });
  const alerts = async () =>
    (await steps.db.query('SELECT alert FROM alert_queue ORDER BY sequence')).map(
      ({ alert }) => `${alert.kind} ${alert.state} ${alert.severity}`,
    );
  return { ...steps, alerts, own: steps.config.settings.workers.certificates };
}

test('a certificate alerts as it nears its end, expires and is renewed', async () => {
  const root = await createRoot();
  const { server, target } = await startTlsServer(await issue({ by: root }));
  const { call, alerts, db } = await open([{ target, caFile: root.caFile }]);
  for (const days of [90, 20, 19, 5, -1, 90]) {
    server.setSecureContext(await issue({ by: root, days }));
    await call('probeTargets');
  }
  expect(await alerts()).toEqual([
    'change expiring_soon warning',
    'change expiring_soon critical',
    'change expired critical',
    'recovery ok null',
  ]);

  server.close();
  expect(await call('probeTargets')).toMatchObject({ targets: 1, ok: 0, unreachable: 1 });
  expect(await listCertificates(db)).toMatchObject([
    { target, status: 'unreachable', expiresAt: expect.any(Date), subject: 'leaf' },
  ]);
  expect(await alerts()).toHaveLength(4);
  await call('probeTargets');
  expect((await alerts()).at(-1)).toBe('change unreachable critical');
});

test('a step that was cut off keeps its results, and probes only the rest', async () => {
  const done = await startTlsServer(await issue({ days: -1 }));
  const slow = await startTcpServer((socket) => slow.sockets.length > 0 && socket.destroy());
  const services = await open([done.target, slow.target], { timeout: '1h' });
  const { run, log, own, alerts } = services;
  const step = { run: run(), log, saveProgress: (saved) => (step.savedProgress = saved) };
  const attempt = ({ signal }) => probeTargets({ ...step, signal }, services, own);
  const first = new AbortController();
  const cutOff = attempt(first);
  await waitFor(() => step.savedProgress && slow.sockets.length === 1);
  first.abort();
  await expect(cutOff).rejects.toThrow();
  const counts = await attempt(new AbortController());
  expect(counts).toMatchObject({ targets: 2, expired: 1, unreachable: 1 });
  expect(done.sockets).toHaveLength(1);
  expect(await alerts()).toEqual(['change expired critical']);
});

test('a removed target leaves the list, and its alert is withdrawn', async () => {
  const servers = await Promise.all([1, 2].map(async () => startTlsServer(await issue())));
  const { call, alerts, db, own } = await open(servers.map(({ target }) => target));
  await call('probeTargets');
  own.targets.pop();
  await call('forgetRemovedTargets');
  expect(await listCertificates(db)).toMatchObject([{ target: servers[0].target }]);
  expect((await alerts()).slice(2)).toEqual(['withdrawal unwatched null']);
});

test('a result that a later run has outdated is neither stored nor alerted on', async () => {
  const { target } = await startTlsServer(await issue());
  const { call, alerts, db } = await open([target]);
  await db.query(
    `INSERT INTO certificates (target, status, detail, attempts, checked_at)
     VALUES ($1, 'ok', '', 1, now() + interval '1h')`,
    [target],
  );
  await call('probeTargets');
  expect(await listCertificates(db)).toMatchObject([{ status: 'ok' }]);
  expect(await alerts()).toEqual([]);
});

test('sleepers hold no slot, and no more than the slots work at once', async () => {
  const controller = new AbortController();
  const items = [3_600_000, 3_600_000, 0, 5, 0, 0].map((delayMs, item) => ({ item, delayMs }));
  const started = [];
  let working = 0;
  let most = 0;
  const all = forEachWhenDue(items, { concurrency: 2, signal: controller.signal }, async (item) => {
    started.push(item);
    most = Math.max(most, ++working);
    await new Promise(setImmediate);
    working -= 1;
  });
  await waitFor(() => started.length === 4);
  expect({ started, most }).toEqual({ started: [2, 4, 5, 3], most: 2 });
  controller.abort();
  await expect(all).rejects.toThrow();
});
