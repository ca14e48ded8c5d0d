import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hasMoreValuesThan, MAX_JSON_VALUES } from '../../../src/platform/text/raw-json.js';
import { webhookExamples } from '../../support/payloads.js';

function valuesIn(value) {
  if (typeof value !== 'object' || value === null) return 1;
  const inside = Array.isArray(value) ? value : Object.entries(value).flat();
  return 1 + (inside.reduce((sum, item) => sum + valuesIn(item), 0) || 1);
}

test('keys and values are counted exactly, whatever the strings hold', () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => {
      const json = JSON.stringify(value);
      const count = valuesIn(JSON.parse(json));
      expect([count - 1, count].map((limit) => hasMoreValuesThan(json, limit))).toEqual([
        true,
        false,
      ]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("25 MB as dense as any of Octokit's examples are within the limit", () => {
  for (const payload of webhookExamples.flatMap(({ examples }) => examples))
    expect((valuesIn(payload) * 25e6) / JSON.stringify(payload).length).toBeLessThan(
      MAX_JSON_VALUES,
    );
});
