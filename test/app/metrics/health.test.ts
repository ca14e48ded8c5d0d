import fc from 'fast-check';
import { expect, test } from 'vitest';
import { healthFamilies } from '../../../src/app/metrics/health.js';
import { render } from '../../../src/platform/metrics.js';
import { samplesOf } from '../../support/metrics.js';

const at = (seconds) => (seconds === null ? null : new Date(seconds * 1000));
const loop = ({ state = 'sleeping', last = null, from = null, threshold = 300 }, index) => ({
  worker: 'w',
  repository: `acme/r${index}`,
  state,
  lastCycleAt: at(last),
  staleFrom: at(from),
  thresholdMs: threshold * 1000,
});

async function scrape(loops) {
  const report = {
    status: 'ok',
    services: {},
    problems: [],
    supervisor: { state: 'running' },
    workers: loops.map(loop),
  };
  const samples = samplesOf(await render(healthFamilies(report)));
  const [last, from, threshold] = [
    'last_cycle_timestamp',
    'stale_from_timestamp',
    'staleness_threshold',
  ].map((name) => samples[`worker_${name}_seconds{worker="w"}`]);
  return { samples, last, from, threshold };
}

test.each([
  ['that cycles shows its last cycle', { last: 50, from: 50 }, 50, 50],
  ['that has never finished a cycle shows 0', { state: 'not-started', from: 70 }, 0, 70],
  ['that was resumed keeps its true last cycle', { last: 50, from: 900 }, 50, 900],
  ['that is paused has no time to be stale from', { state: 'paused', last: 50 }, 50, undefined],
  ['that is stopped shows neither time', { state: 'stopped' }, undefined, undefined],
  ['that Temporal cannot tell of shows neither time', { state: 'unknown' }, undefined, undefined],
])('a loop %s', async (_name, given, last, from) => {
  expect(await scrape([given])).toMatchObject({ last, from, threshold: 300 });
});

test('hundreds of loops make no more series than two', async () => {
  const pair = [
    { last: 5, from: 5 },
    { state: 'paused', last: 1 },
  ];
  const { samples } = await scrape(Array(200).fill(pair).flat());
  expect(Object.keys(samples)).toEqual(Object.keys((await scrape(pair)).samples));
  expect(samples['worker_loops{worker="w",state="paused"}']).toBe(200);
});

test("a worker's series are stale exactly when one of its loops is", async () => {
  const seconds = fc.integer({ min: 1, max: 1000 });
  const anyLoop = fc
    .record({ last: fc.option(seconds), grace: fc.option(seconds), threshold: seconds })
    .map(({ last, grace, threshold }) => ({
      last,
      threshold,
      from: grace && Math.max(grace, last),
    }));
  await fc.assert(
    fc.asyncProperty(
      fc.array(anyLoop, { minLength: 1, maxLength: 5 }),
      fc.nat(2000),
      async (loops, now) => {
        const { last, from, threshold } = await scrape(loops);
        expect(now - last > threshold && now - from > threshold).toBe(
          loops.some((each) => each.from !== null && now - each.from > each.threshold),
        );
      },
    ),
    { seed: 5 },
  );
});
