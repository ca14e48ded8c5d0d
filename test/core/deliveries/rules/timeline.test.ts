import { expect, test } from 'vitest';
import { timelineOf } from '../../../../src/core/deliveries/rules/timeline.js';

test('a refused delivery that was replayed is not said to have passed the address check', () => {
  const [receivedAt, replayedAt] = [new Date(1000), new Date(2000)];
  const timeline = timelineOf({
    delivery: { receivedAt, appliedAt: null, source: 'webhook', state: 'pending', reason: null },
    heldFrom: '203.0.113.9',
    releasedAt: replayedAt,
    deadAt: null,
    missedAt: null,
    notes: [{ kind: 'replayed', times: 1, at: replayedAt }],
    forwards: [],
  });
  expect(timeline.slice(1).map(({ text }) => text)).toEqual([
    'Held, since it came from 203.0.113.9',
    'Released',
    'Replayed once',
  ]);
});
