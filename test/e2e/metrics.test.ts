import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { saveCertificates } from '../../src/features/certificates/store.js';
import { openPublisher } from '../../src/platform/rabbitmq/publisher.js';
import { saveQuotas } from '../../src/runtime/health/store.js';
import { namesOf, samplesOf } from '../support/metrics.js';
import { pullRequestPayload } from '../support/payloads.js';
import { onFinished } from '../support/services.js';
import { createSystem } from '../support/system.js';
import { waitFor } from '../support/wait.js';

const sourceUp = (source) => `metrics_source_up{source="${source}"}`;
const scrape = async (system) => samplesOf((await system.api('/metrics')).body);
const isComplete = (samples) =>
  Object.entries(samples).every(
    ([series, value]) => !/^(metrics_source|service)_up/.test(series) || value === 1,
  );
const namedIn = (file) =>
  readFileSync(new URL(`../../${file}`, import.meta.url), 'utf8').match(/(?<=hookwarden_)\w+/g);

test('a scrape shows what the worker process did, and has every metric of the rules and the manual', async () => {
  const certificates = { targets: ['127.0.0.1:8443'] };
  const system = await createSystem({
    loops: ['service'],
    env: { BOT_SECRET: 'a secret' },
    settings: {
      destinations: [{ name: 'bot', url: 'http://127.0.0.1:9', secretEnv: 'BOT_SECRET' }],
      workers: { service: { window: '1s' }, certificates },
    },
  });
  await system.start();
  await system.delivery((await system.post('pull_request', pullRequestPayload())).id);
  await system.delivery((await system.post('pull_request', 'not JSON')).id, 'dead');
  await system.post('ping', {}, { secret: 'wrong' });
  const resetAtMs = Date.now() + 3_600_000;
  const quotas = Array.from({ length: 30 }, (_, n) => [
    `installation ${n}`,
    { limit: 5000, remaining: 100 * n, resetAtMs },
  ]);
  await saveQuotas(system.db, new Map(quotas));
  const probed = {
    status: 'expired',
    detail: '',
    expiresAt: new Date(9000),
    attempts: 1,
    checkedAt: new Date(),
  };
  await saveCertificates(
    system.db,
    ['127.0.0.1:8443', 'removed:443'].map((target) => ({ ...probed, target })),
  );
  await system.db.query(
    `INSERT INTO destinations (name, stats) VALUES ('bot', '{"lastSuccessMs": 5000, "latencyMs": 20}')`,
  );
  await system.db.query(`INSERT INTO bots (name, last_contact_at) VALUES ('merge', now())`);
  const publisher = openPublisher([system.amqpUrl]);
  onFinished(() => publisher.close());
  await publisher.publish('github-database', Buffer.from('waiting'));

  const text = await waitFor(async () => {
    const { body } = await system.api('/metrics');
    const samples = samplesOf(body);
    expect(
      samples['worker_cycles_total{worker="service",trigger="loop",outcome="succeeded"}'],
    ).toBeGreaterThan(0);
    expect(samples['worker_last_cycle_timestamp_seconds{worker="service"}']).toBeGreaterThan(1e9);
    expect(samples['queue_depth{queue="github-database"}']).toBe(1);
    return isComplete(samples) && body;
  });
  // For scripts/check-metrics.sh.
  if (process.env.HOOKWARDEN_TEST_SCRAPE) writeFileSync(process.env.HOOKWARDEN_TEST_SCRAPE, text);

  const samples = samplesOf(text);
  expect(samples).toMatchObject({
    'deliveries_total{outcome="refused"}': 1,
    dead_deliveries: 1,
    'destination_backlog{destination="bot"}': 2,
    'destination_latency_seconds{destination="bot"}': 0.02,
    pending_deliveries: 0,
    oldest_pending_age_seconds: 0,
    'worker_backlog{worker="service"}': 0,
    'worker_backlog{worker="database-service"}': 1,
    'worker_staleness_threshold_seconds{worker="service"}': 63,
    'worker_loops{worker="cleanup",state="disabled"}': 1,
    'github_quota_remaining{quota="installation 19"}': 1900,
    'certificate_status{target="127.0.0.1:8443",status="expired"}': 1,
    'certificate_expiry_timestamp_seconds{target="127.0.0.1:8443"}': 9,
  });
  expect(text).not.toMatch(
    /installation 20|removed:443|stale_from_timestamp_seconds{worker="cleanup"/,
  );
  expect(namesOf(samples)).toEqual(expect.arrayContaining(namedIn('ops/prometheus-rules.yml')));
  expect(new Set(namedIn('docs/reference/metrics.md'))).toEqual(
    new Set(text.match(/(?<=# TYPE hookwarden_)\w+/g)),
  );
});

test('a scrape leaves out what a hung service holds, says so, and has it again afterwards', async () => {
  const system = await createSystem({ proxied: true });
  await system.db.query(
    `INSERT INTO github_deliveries (id, event, received_at) VALUES ('old', 'ping', now() - interval '1 hour')`,
  );
  await system.start('server');
  const before = await waitFor(async () => {
    const samples = await scrape(system);
    return isComplete(samples) && samples;
  });
  expect(before.oldest_pending_age_seconds).toBeGreaterThan(3500);
  expect(before['worker_last_cycle_timestamp_seconds{worker="service"}']).toBe(0);

  const proxies = Object.values(system.proxies);
  await Promise.all(proxies.map((proxy) => proxy.hang()));
  expect(await scrape(system)).toMatchObject({
    [sourceUp('deliveries')]: 0,
    [sourceUp('queues')]: 0,
    [sourceUp('health')]: 1,
  });
  await expect
    .poll(async () =>
      namesOf(await scrape(system)).filter((name) => !name.startsWith('answer_seconds')),
    )
    .toEqual([
      'deliveries_total',
      'refusals_total',
      'metrics_source_up',
      'health_status',
      'service_up',
      'worker_staleness_threshold_seconds',
      'worker_loops',
    ]);

  await Promise.all(proxies.map((proxy) => proxy.up()));
  await expect.poll(async () => isComplete(await scrape(system))).toBe(true);
});
