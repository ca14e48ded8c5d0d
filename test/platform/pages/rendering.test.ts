import fc from 'fast-check';
import { expect, test } from 'vitest';
import { recent } from '../../../src/app/dashboard/recent.js';
import { verdict } from '../../../src/app/dashboard/verdict.js';
import { showPayload } from '../../../src/core/deliveries/pages/payload.js';
import { scaleTop } from '../../../src/platform/pages/chart.js';
import { textOf } from '../../support/visitor.js';

const shown = (text, isStart = false) => textOf(String(showPayload(text, isStart).block), '');

test('an indented payload is the same JSON, and any start of it can be shown', () => {
  fc.assert(
    fc.property(fc.json({ stringUnit: 'binary' }), fc.nat(), (json, end) => {
      expect(JSON.parse(shown(json))).toEqual(JSON.parse(json));
      const start = showPayload(json.slice(0, end % json.length), true);
      expect(start.isCut).toBe(true);
    }),
    { seed: 8, numRuns: 200 },
  );
});

test.each([
  [
    'a long id keeps its digits',
    '{"id":9007199254740993,"a":[]}',
    '{\n  "id": 9007199254740993,\n  "a": []\n}',
  ],
  ['what is not JSON stays as it is', '{not, <json>', '{not, <json>'],
  ['a direction mark is written out', '["\u202e"]', '[\n  "\\u202e"\n]'],
])('in a payload, %s', (_name, text, expected) => expect(shown(text)).toBe(expected));

test('deep nesting cannot blow a payload up', () => {
  expect(shown('['.repeat(100_000), true).length).toBeLessThan(200_000);
});

test.each([
  [10, 20],
  [37, 40],
  [81, 100],
  [600, 600],
  [1_000_001, 2_000_000],
])('a plot whose highest bar is %i goes up to %i', (value, top) =>
  expect(scaleTop(value)).toBe(top),
);

test('the verdict names an outage first, and folds a flood of problems', () => {
  const problems = [...Array(400).keys()].map((n) => ({
    subject: `worker:w:${n}`,
    summary: `Loop ${n} failed`,
  }));
  problems.push({ subject: 'rabbitmq', summary: 'RabbitMQ refuses' });
  const services = { postgres: 'up', rabbitmq: 'down', temporal: 'up' };
  const text = textOf(
    String(verdict({ features: [] }, { status: 'failing', problems, services, workers: [] })),
    '',
  );
  expect(text).toMatch(/Something is failing.*RabbitMQ refuses.*Loop 4 failed\.\s*And 395 more/s);
});

test('the verdict does not take alerts that it could not read for none', () => {
  const services = { postgres: 'up', rabbitmq: 'up', temporal: 'up' };
  const report = { status: 'ok', problems: [], services, workers: [] };
  expect(String(verdict({ features: [] }, report, { items: [], nextCursor: null }))).toContain(
    'All is well',
  );
  expect(String(verdict({ features: [] }, report, undefined))).toMatch(
    /needs attention.*alerts cannot be read/s,
  );
});

test('a figure that is late is stood in for by the one before, and is read once at a time', async () => {
  const answers = [Promise.resolve(1), new Promise(() => undefined), Promise.resolve(3)];
  const read = recent(() => answers.shift());
  expect([await read(), await read(), await read()]).toEqual([1, 1, 1]);
  expect(answers).toHaveLength(1);
});
