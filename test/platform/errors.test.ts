import { expect, it } from 'vitest';
import { backoffMs, extendStreak } from '../../src/platform/backoff.js';
import { ClassedError, classifyError, describeError } from '../../src/platform/errors.js';
import { sharedSettings } from '../../src/runtime/settings.js';

const coded = (code) => Object.assign(new Error(`connect ${code}`), { code });

it.each([
  ['a refused connection', coded('ECONNREFUSED'), 'network'],
  [
    "fetch's wrapper",
    new TypeError('fetch failed', { cause: new AggregateError([coded('ETIMEDOUT')]) }),
    'network',
  ],
  ['a timed-out signal', new DOMException('late', 'TimeoutError'), 'network'],
  [
    'a classed cause',
    new Error('outer', { cause: new ClassedError('service', 'busy') }),
    'service',
  ],
  [
    'a class over a code',
    new ClassedError('permanent', 'no', { cause: coded('EPIPE') }),
    'permanent',
  ],
  ['words that only sound like an outage', new Error('ECONNREFUSED timeout 503'), 'unknown'],
  ['a thrown string', 'oops', 'unknown'],
])('classes %s', (_what, error, errorClass) =>
  expect(classifyError(error).errorClass).toBe(errorClass),
);

it('describes an error with its causes, bounded and without passwords', () => {
  expect(
    describeError(new Error('Broker', { cause: new Error('amqp://me:p@ss@host is gone') })),
  ).toBe('Broker: amqp://host is gone');
  expect(describeError(new Error('x'.repeat(1e6))).length).toBeLessThan(5000);
});

const { backoff } = sharedSettings.parse({});

it.each([
  ['network', [2, 4, 8, 16, 32, 64, 120, 120]],
  ['service', [5, 10, 20, 40, 80, 160, 300, 300]],
  ['unknown', [30, 60, 120, 240, 300, 300]],
])('backs off from a %s error by default for %j seconds', (errorClass, seconds) => {
  let streak = null;
  const waits = seconds.map(
    () => backoffMs(backoff, (streak = extendStreak(streak, { errorClass }))) / 1000,
  );
  expect(waits).toEqual(seconds);
});

it("lets the server's hint win, starts over for another class, and survives a long streak", () => {
  expect(backoffMs(backoff, { errorClass: 'service', count: 1 }, 3_000_000)).toBe(3_000_000);
  expect(extendStreak({ errorClass: 'network', count: 9 }, { errorClass: 'service' }).count).toBe(
    1,
  );
  expect(backoffMs(backoff, { errorClass: 'network', count: 1e6 })).toBe(120_000);
});
