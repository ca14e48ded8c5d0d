import { Registry } from 'prom-client';
import { expect, test } from 'vitest';
import { createScraper } from '../../../src/app/metrics/scrape.js';
import { readLag } from '../../../src/core/deliveries/metrics.js';
import { gauge, render } from '../../../src/platform/metrics.js';
import { configIn } from '../../support/inside.js';
import { samplesOf } from '../../support/metrics.js';
import { createFolder } from '../../support/process.js';
import { log, openState } from '../../support/state.js';

test('overlapping scrapes share one read, and a read that hangs is not piled upon', async () => {
  const { db, hold, untilBlocked } = await openState();
  const statements = [];
  const counted = { query: (text, values) => (statements.push(text), db.query(text, values)) };
  const reads = (table) => statements.filter((text) => text.includes(table)).length;
  const config = configIn(createFolder({ 'hookwarden.yaml': '' }), {});
  const scrape = createScraper({ config, db: counted, registry: new Registry(), log });

  const release = await hold('LOCK worker_cycle_totals');
  const texts = await Promise.all([scrape(), scrape(), scrape()]);
  expect(new Set(texts).size).toBe(1);
  expect(reads('alert_queue')).toBe(1);
  await expect
    .poll(async () => samplesOf(await scrape()))
    .toMatchObject({
      'metrics_source_up{source="cycles"}': 0,
      'metrics_source_up{source="alerts"}': 1,
      alert_backlog: 0,
    });
  expect(await scrape()).not.toContain('cycles_total');
  await untilBlocked(1);
  expect(reads('worker_cycle_totals')).toBe(1);

  await release();
  await expect.poll(scrape).toContain('cycles_total');
});

test('the lag is of what was applied lately, whenever it came, and is absent if nothing was', async () => {
  const { db } = await openState();
  const lag = async () => samplesOf(await render(await readLag(db)));
  const insert = (rows) =>
    db.query(
      `INSERT INTO github_deliveries (id, event, state, applied_at, received_at, released_at)
       SELECT gen_random_uuid(), 'ping', 'applied', now() - ago * s, now() - (ago + lag) * s, now() - released * s
       FROM json_to_recordset($1) AS r (ago int, lag int, released int), CAST('1 second' AS interval) s`,
      [JSON.stringify(rows)],
    );
  await insert([{ ago: 600, lag: 9999 }]);
  expect(await lag()).toEqual({});
  await insert([
    { ago: 0, lag: 1 },
    { ago: 0, lag: 86_400, released: 2 },
    { ago: 0, lag: 3600 },
  ]);
  expect(await lag()).toMatchObject({
    'apply_lag_seconds{quantile="0.5"}': 2,
    'apply_lag_seconds{quantile="1"}': 3600,
  });
});

test("a label's text stays text", async () => {
  const text = await render([gauge('a', 'Help.', [{ labels: { target: 'x"\\\ny' }, value: 1 }])]);
  expect(text).toContain('a{target="x\\"\\\\\\ny"} 1\n');
});
