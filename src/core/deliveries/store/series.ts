import type { Sql } from '../../../platform/postgres/database.js';

const EXACT_ROWS = 500;
const LAST_ROWS = 20;
const LAG_SLICES = 5;
const LAG_ROWS_PER_SLICE = 20;

export interface DeliverySlot {
  start: Date;
  received: number;
  /** True from `EXACT_ROWS` on. */
  estimated: boolean;
  /** From receipt to applied, of those applied in the slot. Null if there were none. */
  lagMs: [median: number, p95: number] | null;
}

// A busy slot is measured by the `sequence` at its two ends, which a repeated delivery moves on too.
// A delivery that was stored late has an early time and a late number, so each end takes the least
// number among several rows. The lag is sampled all along the slot, since it comes in bursts.
const SERIES = `
  SELECT start, head.rows >= ${EXACT_ROWS} AS estimated, lag.ms AS "lagMs",
    CASE WHEN head.rows < ${EXACT_ROWS} THEN head.rows ELSE greatest(head.rows, (
      SELECT min(sequence) + ${LAST_ROWS} - head.least FROM (
        SELECT sequence FROM github_deliveries
        WHERE received_at >= start AND received_at < start + $2::interval
        ORDER BY received_at DESC, sequence DESC LIMIT ${LAST_ROWS}
      ) tail
    )) END::float8 AS received
  FROM unnest($1::timestamptz[]) AS start,
  LATERAL (
    SELECT count(*) AS rows, min(sequence) AS least FROM (
      SELECT sequence FROM github_deliveries
      WHERE received_at >= start AND received_at < start + $2::interval
      ORDER BY received_at, sequence LIMIT ${EXACT_ROWS}
    ) first
  ) head,
  LATERAL (
    SELECT percentile_disc('{0.5,0.95}'::float8[]) WITHIN GROUP (ORDER BY ms) AS ms
    FROM generate_series(0, ${LAG_SLICES - 1}) AS slice, LATERAL (
      SELECT greatest(0, 1000 * date_part('epoch', applied_at - coalesce(released_at, received_at))) AS ms
      FROM github_deliveries
      WHERE applied_at >= start + $2::interval * slice / ${LAG_SLICES}
        AND applied_at < start + $2::interval * (slice + 1) / ${LAG_SLICES}
      ORDER BY applied_at LIMIT ${LAG_ROWS_PER_SLICE}
    ) sample
  ) lag
  ORDER BY start`;

/** Slots on the clock, the last of which holds `now`. Its cost does not grow with the traffic. */
export function readDeliverySeries(
  sql: Sql,
  { slots, slotMs }: { slots: number; slotMs: number },
  now: Date,
): Promise<DeliverySlot[]> {
  const last = Math.floor(now.getTime() / slotMs);
  const starts = Array.from({ length: slots }, (_slot, back) => new Date((last - back) * slotMs));
  return sql.query(SERIES, [starts, `${slotMs} milliseconds`]);
}
