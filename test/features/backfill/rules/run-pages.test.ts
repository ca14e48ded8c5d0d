import fc from 'fast-check';
import { expect, test } from 'vitest';
import { timestamp } from '../../../../src/dev/github/state.js';
import { nextRunPage, type RunPage } from '../../../../src/features/backfill/rules/run-pages.js';
import { SECOND } from '../../../../src/platform/duration.js';

const at = (seconds) => timestamp(Date.UTC(2026, 0) + seconds * SECOND);

test('paging by time meets every run, unless one second has over 1,000', () => {
  fc.assert(
    fc.property(fc.array(fc.integer({ min: 0, max: 999 }), { maxLength: 6 }), (perSecond) => {
      const runs = perSecond.flatMap((count, second) =>
        Array.from({ length: count }, () => ({ time: at(-second) })),
      );
      const met = new Set();
      for (let place: RunPage | undefined = {}; place;) {
        const { until, page = 1 } = place;
        const listed = runs
          .filter(({ time }) => !until || time <= until)
          .slice(0, 1000)
          .slice((page - 1) * 100, page * 100);
        for (const run of listed) met.add(run);
        place = nextRunPage(
          place,
          listed.map(({ time }) => time),
        );
      }
      expect(met.size).toBe(runs.length);
    }),
    { seed: 8, numRuns: 25 },
  );
});
