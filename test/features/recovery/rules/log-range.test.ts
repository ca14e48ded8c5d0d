import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  afterPage,
  mayHaveBeenDeleted,
  readSince,
} from '../../../../src/features/recovery/rules/log-range.js';
import { hooksSettings } from '../../../../src/features/recovery/settings.js';

const limits = { overlapMs: 10, logMs: 300, retentionMs: 400 };

test.each([
  ['at installation, the first time', 900, null, 900],
  ['an overlap before the watermark', 800, 950, 940],
  ['never before installation', 945, 950, 945],
  ["never before the log's start", 100, 200, 700],
])('reading starts %s', (_, startsAt, checkedUntil, expected) => {
  const position = {
    startsAt: new Date(startsAt),
    checkedUntil: checkedUntil && new Date(checkedUntil),
  };
  expect(readSince(position, limits, 1000)).toEqual(new Date(expected));
});

test('no entry of an event that retention has deleted is taken for missed', () => {
  const span = fc.nat(limits.logMs);
  const property = fc.property(span, fc.nat(1000), (redeliveredAfter, extra) => {
    const nowMs = limits.retentionMs + 1 + extra;
    const since = readSince({ startsAt: new Date(0), checkedUntil: null }, limits, nowMs);
    const entries = [
      { redelivery: false, deliveredAt: new Date(0) },
      { redelivery: true, deliveredAt: new Date(redeliveredAfter) },
    ];
    return entries.every((it) => it.deliveredAt < since || mayHaveBeenDeleted(it, limits, nowMs));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
  expect(mayHaveBeenDeleted({ redelivery: true, deliveredAt: new Date(950) }, limits, 1000)).toBe(
    false,
  );
});

test('the watermark moves with the last page, to when the first was read', () => {
  const start = { checkedUntil: new Date(1), scanBeganAt: null, scanCursor: null };
  const midway = afterPage(start, { readAt: new Date(5), nextCursor: 'next' });
  expect(midway).toEqual({ ...start, scanBeganAt: new Date(5), scanCursor: 'next' });
  const end = afterPage(midway, { readAt: new Date(9), nextCursor: null });
  expect(end).toEqual({ ...start, checkedUntil: new Date(5) });
});

test.each([
  [{ hookId: 7 }, 'either `repository` or `organization`'],
  [{ repository: 'acme/api', organization: 'acme', hookId: 7 }, 'either `repository`'],
  [{ repository: 'acme/api' }, "the hook's settings page"],
  [{ organization: 'acme/api', hookId: 7 }, "an organization's login"],
])('the source %j is refused', (source, advice) => {
  expect(hooksSettings.safeParse({ sources: [source] }).error.issues[0].message).toContain(advice);
});
