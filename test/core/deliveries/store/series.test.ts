import { expect, test } from 'vitest';
import { readDeliverySeries } from '../../../../src/core/deliveries/store/series.js';
import { openState } from '../../../support/state.js';

test('quiet slots are counted and busy ones measured, also when a delivery is stored late', async () => {
  const { db } = await openState();
  const add = (count, start, lagMs) =>
    db.query(
      `INSERT INTO github_deliveries (id, event, received_at, applied_at)
       SELECT gen_random_uuid(), 'ping', at, at + $3 * interval '1 ms'
       FROM generate_series(0, $1 - 1) n, LATERAL (SELECT $2::timestamptz + n * interval '10 ms' AS at) t ORDER BY n`,
      [count, `2026-01-01T12:${start}Z`, lagMs],
    );
  await add(2000, '00:00', 40);
  await add(9, '02:00', 10);
  await add(1, '02:30', 900);
  await add(3000, '03:00', null);
  await add(1, '00:59', null);

  const series = await readDeliverySeries(
    db,
    { slots: 4, slotMs: 60_000 },
    new Date('2026-01-01T12:03:40Z'),
  );
  expect(series).toMatchObject([
    { start: new Date('2026-01-01T12:00:00Z'), received: 2001, estimated: true, lagMs: [40, 40] },
    { received: 0, estimated: false, lagMs: null },
    { received: 10, estimated: false, lagMs: [10, 900] },
    { received: 3000, estimated: true, lagMs: null },
  ]);
});
