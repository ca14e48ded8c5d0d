import type { DeliverySlot } from '../../core/deliveries/store/series.js';
import { DAY, describeDuration, HOUR, MINUTE, SECOND } from '../../platform/duration.js';
import { chart } from '../../platform/pages/chart.js';
import { html, type Html } from '../../platform/pages/html.js';
import { withCommas } from '../../platform/text/counted.js';

export const RANGES = {
  '10m': { name: '10 minutes', slots: 60, slotMs: 10 * SECOND },
  '1h': { name: 'hour', slots: 60, slotMs: MINUTE },
  '24h': { name: '24 hours', slots: 48, slotMs: HOUR / 2 },
  '7d': { name: '7 days', slots: 56, slotMs: 3 * HOUR },
};

export type Range = keyof typeof RANGES;

const compact = new Intl.NumberFormat('en-US', { notation: 'compact' });

export function plots(series: DeliverySlot[], range: Range): Html {
  const { name, slots, slotMs } = RANGES[range];
  const timeOf = (start: Date) =>
    start
      .toISOString()
      .replace('T', ' ')
      .slice(slots * slotMs > DAY ? 5 : 11, slotMs < MINUTE ? 19 : 16);
  const countOf = (some: DeliverySlot[]) =>
    (some.some(({ estimated }) => estimated) ? 'about ' : '') +
    withCommas(some.reduce((sum, { received }) => sum + received, 0));
  const latest = series.findLast(({ lagMs }) => lagMs !== null)?.lagMs;
  const worstMs = Math.max(...series.map(({ lagMs }) => lagMs?.[1] ?? 0));

  const deliveries = chart({
    title: 'Deliveries',
    summary: `Received ${countOf(series)} in the last ${name}. Each bar is ${describeDuration(slotMs)}.`,
    floor: 10,
    tick: (value) => compact.format(value),
    slots: series.map((slot) => ({
      time: timeOf(slot.start),
      words: countOf([slot]),
      value: slot.received,
    })),
  });
  const lag = chart({
    title: 'Lag from received to applied',
    summary: latest
      ? `The median is ${describeDuration(latest[0])} lately. The 95th percentile, behind it, reached ${describeDuration(worstMs)}.`
      : `Nothing was applied in the last ${name}.`,
    floor: 10,
    tick: (ms) => (ms < SECOND ? `${ms}ms` : `${compact.format(ms / SECOND)}s`),
    slots: series.map(({ start, lagMs }) => ({
      time: timeOf(start),
      words: lagMs
        ? `median ${describeDuration(lagMs[0])}, 95th percentile ${describeDuration(lagMs[1])}`
        : 'none applied',
      value: lagMs ? Math.max(1, lagMs[0]) : 0,
      upper: lagMs?.[1] ?? 0,
    })),
  });
  return html`<div class="plots">${deliveries}${lag}</div>`;
}
