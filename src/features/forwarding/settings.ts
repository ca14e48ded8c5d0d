import type { z } from 'zod';
import {
  age,
  backoffRange,
  count,
  duration,
  loopFields,
  section,
  windowFields,
} from '../../platform/settings/fields.js';
import type { Config } from '../../runtime/config.js';
import type { Destination } from './rules/destination.js';

export const forwarderSettings = section({
  ...loopFields('1s'),
  ...windowFields('5m', '10s'),
  concurrency: count(8, { max: 100 }).describe(
    'Posts at a time, for a destination that sets none.',
  ),
  timeout: duration('30s').describe('The deadline of each post, for a destination that sets none.'),
  backoff: backoffRange('1s', '10m').describe(
    'The wait of a forward that failed, and of a destination that answers 429 with no Retry-After. It doubles from initial to max.',
  ),
  giveUpAfter: age('3d').describe(
    'A forward that still fails after this long is set aside, unless its destination has `order: strict`.',
  ),
  orderWait: duration('15s', { minMs: 0 }).describe(
    'The longest that a forward waits for earlier deliveries that are not applied yet.',
  ),
  orderHold: age('10m').describe(
    'The longest that a failing delivery holds back later ones about its subject. Time in which the destination is down or paused does not count.',
  ),
  maxRetryAfter: duration('1h').describe(
    'The longest pause that a destination may ask for with Retry-After.',
  ),
  maxInFlightMiB: count(64, { max: 16_384 }).describe(
    'Memory for the large bodies of the posts under way. Each destination has an equal share, and posts a larger body alone.',
  ),
  failingAfter: count(5, { max: 20 }).describe(
    'A destination that fails on this many different deliveries in a row, or keeps rejecting as many, is in trouble.',
  ),
  stalledAfter: age('15m', { minMs: 1 }).describe(
    'A destination with a backlog and no success for this long is in trouble.',
  ),
  pollInterval: duration('250ms').describe(
    'How often the forwarder looks for rows that no notification brought, and for retries. It is an eighth as often while notifications work and nothing is pending.',
  ),
});

export type ForwarderSettings = z.infer<typeof forwarderSettings>;

/** A destination's own settings, with the forwarder's for what it leaves out. */
export type Target = ForwarderSettings & Destination;

export function targetOf(settings: ForwarderSettings, destination: Destination): Target {
  const { concurrency = settings.concurrency, timeout = settings.timeout } = destination;
  const { orderWait = settings.orderWait, orderHold = settings.orderHold } = destination;
  return { ...settings, ...destination, concurrency, timeout, orderWait, orderHold };
}

export const targetsOf = ({ settings }: Config): Target[] =>
  settings.destinations.map((destination) => targetOf(settings.workers.forwarder, destination));

declare module '../../runtime/config.js' {
  interface WorkerSettings {
    forwarder: ForwarderSettings;
  }
}
