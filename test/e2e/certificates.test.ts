import { expect, test } from 'vitest';
import { alertBacklog } from '../../src/core/alerts/queue-store.js';
import { connect } from '../../src/index.js';
import { QUICK_ALERTS, startAlertEndpoint } from '../support/alerts.js';
import { createSystem, TOKEN } from '../support/system.js';
import { createRoot, issue, startTlsServer } from '../support/tls.js';
import { waitFor } from '../support/wait.js';

test('50 failing targets and a hanging alert endpoint stall no cycle and lose no alert', async () => {
  const root = await createRoot();
  const [expired, expiring, good] = await Promise.all(
    [-1, 20, 90].map((days) => issue({ by: root, days })),
  );
  const servers = await Promise.all(Array.from({ length: 50 }, () => startTlsServer(expired)));
  const targets = servers.map(({ target }) => ({ target, caFile: root.caFile }));
  const endpoint = await startAlertEndpoint();
  let comeBack;
  const outage = new Promise((resolve) => (comeBack = resolve));
  endpoint.reply = () => outage;
  // No post times out, so a cycle that waited for one would never end.
  const alerts = { ...QUICK_ALERTS, url: `${endpoint.url}/s3cret`, timeout: '1h' };
  const system = await createSystem({
    loops: ['certificates'],
    settings: { alerts, workers: { certificates: { targets, jitter: '50ms' } } },
  });
  const serving = await system.start();
  const cycle = (count) =>
    waitFor(async () => (await system.runs('certificates'))[count - 1]?.event);

  expect(await cycle(1)).toMatchObject({ event: 'certificates_checked', targets: 50, expired: 50 });
  await waitFor(() => endpoint.requests.length > 0);
  const listed = await system.spawn(['certificates', '--status', 'expired'], {
    ADMIN_PORT: new URL(system.addresses.adminUrl).port,
  }).ended;
  expect(listed.stdout.match(/^127\.0\.0\.1:\d+ +expired +critical +1d.* ago/gm)).toHaveLength(50);
  const sdk = await connect({ adminUrl: system.addresses.adminUrl, adminToken: TOKEN });
  const firing = (await sdk.alerts.list({ firing: true, limit: 100 })).items;
  expect(firing.filter(({ state }) => state === 'expired')).toHaveLength(50);

  for (const [index, certificate] of [expiring, good].entries()) {
    for (const { server } of servers) server.setSecureContext(certificate);
    await system.sdk.trigger('certificates');
    expect(await cycle(index + 2)).toMatchObject({ [index === 0 ? 'expiring_soon' : 'ok']: 50 });
  }
  expect((await system.api('/healthz')).status).toBe(200);
  expect(endpoint.taken).toEqual([]);

  endpoint.reply = () => undefined;
  comeBack({ status: 503 });
  await waitFor(async () => (await alertBacklog(system.db)).queued === 0);
  expect(servers.map(({ target }) => endpoint.statesOf(`certificate:${target}`))).toEqual(
    servers.map(() => ['expired', 'expiring_soon', 'ok']),
  );
  expect(serving.output.stderr).not.toContain('s3cret');

  // With the last target gone, no loop is left to clear the results.
  await serving.stop();
  system.writeSettings({ alerts });
  await system.start();
  await waitFor(async () => (await system.api('certificates')).body.items.length === 0);
});
